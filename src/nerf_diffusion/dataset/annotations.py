"""The ground truth that a dataset adds to a result's frames."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from scipy.ndimage import distance_transform_edt
from torch import Tensor

from nerf_diffusion.animation.expression import NAMES
from nerf_diffusion.api.framing import lengthened
from nerf_diffusion.api.head import Head
from nerf_diffusion.api.shots import Shot
from nerf_diffusion.dataset.face_parts import PartPainter
from nerf_diffusion.dataset.settings import DatasetSettings
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.geometry.surface import Surface
from nerf_diffusion.media.cameras import save_landmarks
from nerf_diffusion.media.pictures import save_picture
from nerf_diffusion.rendering.interpolation import interpolate_view
from nerf_diffusion.rendering.raster import draw

_DEPTH_MAP_SIZE = 512
_UNDER_SKIN_M = 0.005  # a landmark that lies no deeper than this behind the surface is on it


def annotate(folder: Path, head: Head, shots: Sequence[Shot], dataset: DatasetSettings) -> list[dict[str, object]]:
    """Add files to a folder that has its depth maps. Returns more keys for each frame of transforms.json."""
    painter = PartPainter(head.person, head.rig) if dataset.parts and head.person and head.rig else None
    entries, landmarks, visible = [], [], []
    for view, shot in enumerate(shots):
        surface = head.posed(shot.pose) if head.surface else head.model.prior.surface(head.subject.code)
        surface = lengthened(surface, shot.lengthening_m)
        entry, name, maps = _facts(head, shot, dataset), f"{view:04d}.png", {}
        with Image.open(folder / "depth" / name) as file:
            depth_m = np.asarray(file) / 1000
        if painter:
            maps["parts"] = painter.paint(surface, shot.camera, dataset.size)
        if dataset.normals:
            maps["normals"] = _normals(surface, shot.camera, torch.from_numpy(depth_m))
        for kind, values in maps.items():
            (folder / kind).mkdir(exist_ok=True)
            save_picture(folder / kind / name, _filling(depth_m > 0, values))
            entry[f"{kind}_file_path"] = f"{kind}/{name}"
        if (points := head.landmarks(shot.pose)) is not None:
            landmarks.append(points)
            visible.append(visibility(points, surface, shot.camera))
        entries.append(entry)
    if landmarks:
        still, cameras = all(shot.pose == shots[0].pose for shot in shots), [shot.camera for shot in shots]
        save_landmarks(folder / "landmarks.json", landmarks[0] if still else landmarks, cameras, dataset.size, visible)
    return entries


def visibility(points: Tensor, surface: Surface, camera: Camera) -> Tensor:
    """Whether each point [point, 3] is in the picture, with nothing that has depth before it."""
    depth = torch.from_numpy(draw(surface, camera, _DEPTH_MAP_SIZE).depth)
    # The farthest of a pixel's neighbours, so that a surface seen edge on does not hide its own points.
    farthest = F.max_pool2d(depth.where(depth > 0, torch.inf)[None], 3, stride=1, padding=1)[0]
    places, distances = camera.project(points).split([2, 1], dim=1)
    column, row = (places * _DEPTH_MAP_SIZE).long().clamp(0, _DEPTH_MAP_SIZE - 1).T
    return ((places >= 0) & (places < 1)).all(1) & (distances[:, 0] < farthest[row, column] + _UNDER_SKIN_M)


def _facts(head: Head, shot: Shot, dataset: DatasetSettings) -> dict[str, object]:
    """What was drawn, which is not always what was asked for: eyes turn only so far."""
    facts: dict[str, object] = {}
    if dataset.roll_range:
        facts["roll_deg"] = round(float(torch.atan2(*shot.camera.to_head[1, :2]).rad2deg()), 3)
    if isinstance(shot.background, str | Path):
        facts["background"] = Path(shot.background).name
    if shot.pose and head.rig:
        weights = head.rig.weights(shot.pose).tolist()
        facts["expression"] = {name: round(weight, 4) for name, weight in zip(NAMES, weights, strict=True)}
        facts["gaze"] = {
            side: {"yaw_deg": round(eye.yaw, 3), "pitch_deg": round(eye.pitch, 3)}
            for side, eye in zip(("right", "left"), head.rig.gaze(shot.pose), strict=True)
        }
    return facts


def _normals(surface: Surface, camera: Camera, depth_m: Tensor) -> np.ndarray:
    """In the camera's axes, from -1 to 1 as bytes, and black where a pixel's centre is empty."""

    def seen(meshes: Sequence[Mesh]) -> tuple[Tensor, Tensor]:
        turned = [mesh.normals @ camera.to_head[:3, :3] for mesh in meshes]
        normals, depth = interpolate_view(meshes, turned, camera, len(depth_m))
        return (F.normalize(normals, dim=-1) + 1) * 255 / 2 * (depth[..., None] > 0), (depth - depth_m).abs()

    normals, miss = seen(surface.occluders)
    if surface.visor:  # dark lenses have depth, and clear ones have none
        of_lenses, lenses_miss = seen([surface.visor.mesh])
        normals = of_lenses.where((lenses_miss < miss)[..., None], normals)
    return normals.round().byte().numpy()


def _filling(mask: np.ndarray, values: np.ndarray) -> np.ndarray:
    """A map that covers the mask exactly. At outlines and under stray hair, pixels take their nearest's value."""
    empty = ~np.atleast_3d(values).any(axis=2)
    filled = values[tuple(distance_transform_edt(empty, return_distances=False, return_indices=True))]
    filled[~mask] = 0
    return filled
