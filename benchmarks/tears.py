"""Count the pixels at which a posed face is broken."""

from dataclasses import replace

import numpy as np
import torch
import torch.nn.functional as F
from scipy.ndimage import binary_fill_holes
from torch import Tensor

from nerf_diffusion.animation.pose import Pose
from nerf_diffusion.animation.rig import Rig
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import polygon, sample_image, signed_distance
from nerf_diffusion.rendering.interpolation import interpolate_view

PARTS = ("solid", "eyes", "teeth", "tongue", "mouth")
_SIZE, _SIDE_M, _SLACK_M = 400, 0.2, 0.002


def face_camera(yaw: float) -> Camera:
    camera = Camera.orbit(yaw, 0, 1, 1 / _SIDE_M)
    across, down, _ = camera.project(torch.tensor([0, -0.025, 0.07])).tolist()
    return replace(camera, centre=(1 - across, 1 - down))


def _seen(meshes: list[Mesh], camera: Camera) -> Tensor:
    """At each pixel: the number, from 1, of the mesh that shows, and the point on it."""
    values = [F.pad(mesh.vertices, (1, 0), value=number) for number, mesh in enumerate(meshes, 1)]
    return interpolate_view(meshes, values, camera, _SIZE)[0]


def part_map(meshes: list[Mesh], camera: Camera) -> np.ndarray:
    return _seen(meshes, camera)[..., 0].round().numpy()


def faults(rig: Rig, pose: Pose, yaw: float) -> dict[str, int]:
    """Holes in the face, and the mouth's parts or the eyes more than 2 mm outside the lips or the lids.

    From the side, front teeth rightly stand before the far lip, so a point must be outside from the front as well.
    """
    camera, parts, landmarks = face_camera(yaw), rig.posed(pose).parts, rig.landmarks(pose)
    meshes = [parts[name].mesh for name in PARTS]

    def distance(view: Camera, *loops: list[int]) -> Tensor:
        inside = torch.stack([polygon(view.project(landmarks[loop]), _SIZE) for loop in loops]).any(0)
        return signed_distance(inside) * _SIDE_M / _SIZE

    drawn = part_map(meshes, camera) > 0
    # Some viewers show the backs of faces too.
    both = [Mesh(mesh.vertices, torch.cat([mesh.faces, mesh.faces.flip(1)]), mesh.uv) for mesh in meshes[1:]]
    seen, front = _seen([meshes[0], *both], camera), face_camera(0)
    shown, from_front = (
        seen[..., 0].round(),
        sample_image(distance(front, anatomy.MOUTH)[None], front.project(seen[..., 1:])),
    )
    return {
        "holes": int((binary_fill_holes(drawn) & ~drawn & (distance(camera, anatomy.OVAL) < 0).numpy()).sum()),
        "through_lips": int(((shown > 2) & (distance(camera, anatomy.MOUTH).minimum(from_front) > _SLACK_M)).sum()),
        "through_lids": int(((shown == 2) & (distance(camera, anatomy.RIGHT_EYE, anatomy.LEFT_EYE) > _SLACK_M)).sum()),
    }
