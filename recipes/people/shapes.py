"""The shapes of faces: the portraits' landmarks, and how the scanned heads behind the template vary."""

import torch
from torch import Tensor

from nerf_diffusion.head.template import Template

_COMPONENTS = 40
_FLIP = torch.tensor([-1, 1, 1])


def symmetric(landmarks: Tensor, mirror: Tensor) -> Tensor:
    return (landmarks + landmarks[:, mirror] * _FLIP) / 2


def scanned_variations(template: Template, usual: Tensor, mirror: Tensor) -> Tensor:
    """What the template's identities do to landmarks [component, 1404], without moving, tipping or scaling the face."""
    moves = symmetric(template.at_landmarks(template.identities), mirror).flatten(1)
    axes = torch.eye(3)[:, None].expand(-1, *usual.shape)
    rigid = torch.linalg.qr(torch.stack([*axes, axes[0].cross(usual, dim=1), usual]).flatten(1).T).Q
    return moves - moves @ rigid @ rigid.T


def shape_basis(landmarks: Tensor, scanned: Tensor) -> Tensor:
    """Principal components of both together, each as long as its deviation."""
    own = (landmarks - landmarks.mean(0)).flatten(1) / len(landmarks) ** 0.5
    _, strengths, directions = torch.linalg.svd(torch.cat([own, scanned]), full_matrices=False)
    return (strengths[:, None] * directions)[:_COMPONENTS]
