"""Where the parts of a beard lie, for styles that the portrait model has no caption for. Shares are over `points`."""

from collections.abc import Callable

import torch
from torch import Tensor

from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import smoothstep

_LOWER_LIP = 17  # the landmark in the middle of its lower edge
_EDGE_M, _FULLNESS = 0.008, 0.88  # hair thins out over the edge, and some skin shows even in the middle
_MOUSTACHE_M = 0.014  # how far it reaches past the corners of the mouth
_SIDEBURN_M, _BELOW_NOSE_M = 0.025, 0.016  # its width, and how far down it goes
_CHOPS_FROM_MOUTH_M, _CHOPS_SLOPE = 0.016, 1.1  # they reach so much further forward for each unit down
_PATCH_M = 0.012  # half its width


def _within(*insides_m: Tensor) -> Tensor:
    """Inside every bound, with rounded corners."""
    return _FULLNESS * smoothstep(torch.stack(insides_m), -_EDGE_M, _EDGE_M).prod(0)


def _beside_mouth_m(landmarks: Tensor, points: Tensor) -> Tensor:
    left, right = landmarks[anatomy.LIPS, 0].aminmax()
    return torch.maximum(left - points[..., 0], points[..., 0] - right)


def below_lips_m(landmarks: Tensor, points: Tensor) -> Tensor:
    return landmarks[anatomy.LIPS, 1].mean() - points[..., 1]


def moustache(landmarks: Tensor, points: Tensor) -> Tensor:
    below = below_lips_m(landmarks, points).relu()
    apart = torch.hypot(_beside_mouth_m(landmarks, points).relu(), below * 3 / 2)
    return smoothstep(apart, _MOUSTACHE_M + _EDGE_M, _MOUSTACHE_M - _EDGE_M / 2)


def _from_ear_m(landmarks: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
    """How far ahead of the ears, and how far below the nose."""
    return points[..., 2] - landmarks[anatomy.BEFORE_EARS, 2].mean(), landmarks[anatomy.NOSE_BASE, 1] - points[..., 1]


def _sideburns(landmarks: Tensor, points: Tensor) -> Tensor:
    ahead, below = _from_ear_m(landmarks, points)
    return _within(_SIDEBURN_M - ahead, _BELOW_NOSE_M - below)


def _mutton_chops(landmarks: Tensor, points: Tensor) -> Tensor:
    ahead, below = _from_ear_m(landmarks, points)
    reach = _SIDEBURN_M + _CHOPS_SLOPE * (below + _BELOW_NOSE_M).relu()
    above_chin = points[..., 1] - landmarks[anatomy.CHIN, 1]
    return _within(
        reach - ahead, *(each - _CHOPS_FROM_MOUTH_M for each in (_beside_mouth_m(landmarks, points), above_chin))
    )


def _soul_patch(landmarks: Tensor, points: Tensor) -> Tensor:
    across, up = ((points - landmarks[_LOWER_LIP])[..., :2] / _PATCH_M).unbind(-1)
    return smoothstep(torch.hypot(across, (up + 1 / 2) * 2 / 3), 1, 1 / 2)


PARTS: dict[str | None, Callable[[Tensor, Tensor], Tensor]] = {
    "sideburns": _sideburns,
    "mutton chops": _mutton_chops,
    "soul patch": _soul_patch,
}
