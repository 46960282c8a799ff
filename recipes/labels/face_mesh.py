"""The average of the labelled faces, which sets the head frame."""

import numpy as np
import torch
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.pose import similarity, solve_pose
from recipes.workshop import Workshop

_SCAN_ORIGIN_CM = torch.tensor([0.0, 0.5, 0.6])
_SCAN_NOD_DEG = 7  # the scan holds its chin this much higher than the median portrait
# MediaPipe's points, and the same ones among the scan's 68.
_MATCHES = {33: 36, 133: 39, 362: 42, 263: 45, 168: 27, 4: 30, 2: 33, 61: 48, 291: 54, 0: 51, 17: 57, 152: 8}
_FLIP = torch.tensor([-1.0, 1, 1])


def _canonical_face(shop: Workshop) -> Tensor:
    lines = (shop.shared / "models/canonical_face_model.obj").read_text().splitlines()
    return torch.tensor([[float(n) for n in line.split()[1:]] for line in lines if line.startswith("v ")]) / 100


def mirror_order(shop: Workshop) -> Tensor:
    """Each point's twin on the other side of the face."""
    canonical = _canonical_face(shop)
    return torch.cdist(canonical * _FLIP, canonical).argmin(1)


def average_face(shop: Workshop) -> Tensor:
    """[468, 3] in the head frame."""
    scan = np.load(shop.shared / "heads/ict_head.npz")
    nod = Camera.orbit(0, _SCAN_NOD_DEG, 1, 1).to_head[:3, :3]
    vertices = (torch.from_numpy(scan["neutral"]).float() - _SCAN_ORIGIN_CM) @ nod / 100
    marks = vertices[torch.from_numpy(scan["landmarks68"]).long()][list(_MATCHES.values())]

    def onto_scan(points: Tensor) -> Tensor:
        rotation, scale, shift = similarity(points[list(_MATCHES)], marks)
        return scale * points @ rotation.T + shift

    average, mirror = onto_scan(_canonical_face(shop)), mirror_order(shop)
    seen = [portrait.points() / 512 for portrait in shop.portraits if not portrait.held_out]
    for _ in range(2):
        poses = [solve_pose(points, average) for points in seen]
        average = torch.stack([face for camera, face in poses if abs(camera.angles_deg[0]) < 20]).mean(0)
        average = onto_scan((average + average[mirror] * _FLIP) / 2)
    return average
