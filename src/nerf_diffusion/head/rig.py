"""How the body turns under the head, about a joint in the neck."""

import torch
from torch import Tensor

from nerf_diffusion.imaging.maps import smoothstep

NECK_JOINT_M = (0.0, -0.075, -0.012)
NECK_TOP_M, NECK_BASE_M = -0.062, -0.135  # as `neck_height` measures
_NECK_SLOPE = 0.55


def neck_height(points: Tensor) -> Tensor:
    """Height along the neck, whose cross-sections slope as the jaw and a collar do: [...]."""
    return points[..., 1] + _NECK_SLOPE * points[..., 2]


def body_share(points: Tensor) -> Tensor:
    """The skin weight of the body, from 0 on the head to 1 below the neck: [..., 1]."""
    return smoothstep(neck_height(points), NECK_TOP_M, NECK_BASE_M)[..., None]


def rotated(vectors: Tensor, turn: Tensor) -> Tensor:
    """Rodrigues' formula. `turn` [..., 3] is the axis times the angle in radians."""
    angle = turn.norm(dim=-1, keepdim=True)
    across = torch.linalg.cross(*torch.broadcast_tensors(turn, vectors))
    inward = torch.linalg.cross(*torch.broadcast_tensors(turn, across))
    return vectors + (angle / torch.pi).sinc() * across + (angle / (2 * torch.pi)).sinc().square() / 2 * inward


def posed(points: Tensor, body_turn: Tensor, share: Tensor | None = None) -> Tensor:
    """Points of an upright person, once their body is turned. The head frame stays with the head."""
    joint = points.new_tensor(NECK_JOINT_M)
    return joint + rotated(points - joint, body_turn * (body_share(points) if share is None else share))
