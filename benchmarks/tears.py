"""Count the pixels at which a posed face is broken."""

from dataclasses import replace

import numpy as np
import torch
from scipy.ndimage import binary_fill_holes

from nerf_diffusion.animation.pose import Pose
from nerf_diffusion.animation.rig import Rig
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import polygon, signed_distance
from nerf_diffusion.rendering.interpolation import interpolate_view

PARTS = ("solid", "eyes", "teeth", "tongue", "mouth")
_SIZE, _SIDE_M, _SLACK_M = 400, 0.2, 0.002


def face_camera(yaw: float) -> Camera:
    camera = Camera.orbit(yaw, 0, 1, 1 / _SIDE_M)
    across, down, _ = camera.project(torch.tensor([0, -0.025, 0.07])).tolist()
    return replace(camera, centre=(1 - across, 1 - down))


def part_map(meshes: list[Mesh], camera: Camera) -> np.ndarray:
    """The number, from 1, of the mesh that each pixel shows."""
    numbers = [torch.full((len(mesh.uv), 1), float(number)) for number, mesh in enumerate(meshes, 1)]
    return interpolate_view(meshes, numbers, camera, _SIZE)[0][..., 0].round().numpy()


def faults(rig: Rig, pose: Pose, yaw: float) -> dict[str, int]:
    """Holes in the face, and the mouth's parts or the eyes more than 2 mm outside the lips or the lids."""
    camera, parts = face_camera(yaw), rig.posed(pose).parts
    landmarks, meshes = camera.project(rig.landmarks(pose)), [parts[name].mesh for name in PARTS]

    def beyond(*loops: list[int]) -> np.ndarray:
        inside = torch.stack([polygon(landmarks[loop], _SIZE) for loop in loops]).any(0)
        return signed_distance(inside).numpy() > _SLACK_M / _SIDE_M * _SIZE

    drawn = part_map(meshes, camera) > 0
    # Some viewers show the backs of faces too.
    both = [Mesh(mesh.vertices, torch.cat([mesh.faces, mesh.faces.flip(1)]), mesh.uv) for mesh in meshes[1:]]
    shown = part_map([meshes[0], *both], camera)
    return {
        "holes": int((binary_fill_holes(drawn) & ~drawn & ~beyond(anatomy.OVAL)).sum()),
        "through_lips": int(((shown > 2) & beyond(anatomy.MOUTH)).sum()),
        "through_lids": int(((shown == 2) & beyond(anatomy.RIGHT_EYE, anatomy.LEFT_EYE)).sum()),
    }
