"""The average face of the portraits, and a smooth earless head that fits it."""

import numpy as np
import torch
import trimesh
from torch import Tensor

from nerf_diffusion.geometry import capsule
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.interpolation import interpolate
from nerf_diffusion.geometry.pose import similarity, solve_pose
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import blur, fill, sample_grid, smoothstep
from nerf_diffusion.storage import read_tensors, write_tensors
from recipes.workshop import Workshop

GRID = 193
_SCAN_ORIGIN_CM = torch.tensor([0.0, 0.5, 0.6])
_SCAN_NOD_DEG = 7  # the scan holds its chin this much higher than the median portrait
# MediaPipe's points, and the same ones among the scan's 68.
_MATCHES = {33: 36, 133: 39, 362: 42, 263: 45, 168: 27, 4: 30, 2: 33, 61: 48, 291: 54, 0: 51, 17: 57, 152: 8}
_FLIP = torch.tensor([-1.0, 1, 1])


def _canonical_face(shop: Workshop) -> Tensor:
    lines = (shop.shared / "models/canonical_face_model.obj").read_text().splitlines()
    return torch.tensor([[float(n) for n in line.split()[1:]] for line in lines if line.startswith("v ")]) / 100


def _moved_onto(points: Tensor, marks: Tensor) -> Tensor:
    rotation, scale, shift = similarity(points[list(_MATCHES)], marks)
    return scale * points @ rotation.T + shift


def _average_face(shop: Workshop, start: Tensor, mirror: Tensor, marks: Tensor) -> Tensor:
    average = _moved_onto(start, marks)
    seen = [portrait.points() / 512 for portrait in shop.portraits if not portrait.held_out]
    for _ in range(2):
        poses = [solve_pose(points, average) for points in seen]
        average = torch.stack([face for camera, face in poses if abs(camera.angles_deg[0]) < 20]).mean(0)
        average = _moved_onto((average + average[mirror] * _FLIP) / 2, marks)
    return average


def _outermost(vertices: Tensor, triangles: np.ndarray) -> Tensor:
    """The scan as a radius map, without its ears."""
    mesh = trimesh.Trimesh(vertices.numpy(), triangles, process=False)
    where, radius = capsule.locate(torch.from_numpy(trimesh.sample.sample_surface(mesh, 2_000_000, seed=0)[0]).float())
    column, row = ((where + 1) / 2 * (GRID - 1)).round().long().clamp(0, GRID - 1).unbind(-1)
    found = torch.zeros(GRID * GRID).scatter_reduce(0, row * GRID + column, radius, "amax").view(GRID, GRID)
    x, y, z = capsule.points(found).unbind(-1)
    ear = (x.abs() > 0.05) & (torch.hypot((y - 0.008) / 0.042, (z - 0.002) / 0.032) < 1)
    known = ((found > 0.03) & ~ear & (y > -0.175)).float()[None]
    filled = fill(found[None], known)
    for _ in range(200):
        filled = torch.lerp(blur(filled, 1.5), filled, known)
    return (filled[0] + filled[0].flip(1)) / 2


def _with_shoulders(radius: Tensor) -> Tensor:
    """The scan ends at the collar bones, so below the neck each row becomes an ellipse."""
    grid = capsule.coordinates(GRID, GRID)
    height, around = capsule.rays(grid)[0][..., 1], capsule.azimuth(grid[..., 0])
    across = 0.056 + 0.135 * smoothstep(height, -0.12, -0.215)
    along = torch.where(
        around.cos() > 0,
        0.032 + 0.05 * smoothstep(height, -0.125, -0.25),
        0.066 + 0.045 * smoothstep(height, -0.1, -0.22),
    )
    return torch.lerp(
        radius, 1 / torch.hypot(around.sin() / across, around.cos() / along), smoothstep(height, -0.1, -0.125)
    )


def build(shop: Workshop) -> None:
    scan = np.load(shop.shared / "heads/ict_head.npz")
    nod = Camera.orbit(0, _SCAN_NOD_DEG, 1, 1).to_head[:3, :3]
    vertices = (torch.from_numpy(scan["neutral"]).float() - _SCAN_ORIGIN_CM) @ nod / 100
    marks = vertices[torch.from_numpy(scan["landmarks68"]).long()][list(_MATCHES.values())]
    canonical = _canonical_face(shop)
    mirror = torch.cdist(canonical * _FLIP, canonical).argmin(1)
    average = _average_face(shop, canonical, mirror, marks)

    grid = capsule.coordinates(GRID, GRID)
    where, wanted = capsule.locate(average)
    matched = where[list(_MATCHES)]
    warp = interpolate(matched, capsule.locate(marks)[0] - matched, grid, {0.1: 1.0})
    radius = blur(sample_grid(_outermost(vertices, scan["triangles"])[None], grid + warp), 1.5)
    # The labels' depth is least sure along the outline, which also lies on the cliff under the jaw.
    outline = torch.cdist(average, average[anatomy.OVAL]).amin(1)
    noise = 0.02 + 3 * smoothstep(outline, 0.02, 0.0)
    gap = wanted - sample_grid(radius, where[None])[0, 0]
    radius = radius[0] + interpolate(average, gap[:, None], capsule.points(radius[0]), {0.015: 1.0}, noise)[..., 0]
    tensors = {"radius": _with_shoulders(radius), "landmarks": average, "mirror": mirror}
    write_tensors(shop.build / "template.safetensors", "template", 1, tensors)


def load(shop: Workshop) -> dict[str, Tensor]:
    return read_tensors(shop.build / "template.safetensors", "template", 1)[0]
