"""Press hair under a hat. It needs only the hat's mesh, so a new haircut can go under one that is already worn."""

from dataclasses import replace

import cv2
import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.head.parts import Part, Person
from nerf_diffusion.imaging.maps import sample_image, smoothstep
from nerf_diffusion.rendering.interpolation import interpolate_texture, spread

_SIZE = 192  # from the crown to straight down is half of it, so on the skull a texel is about 3 mm wide
_GAP_M, _SOFTNESS_M = 0.002, 0.001
_PUFF_M, _FREEING_M = 0.0022, 0.00005  # how much further out hair may stand with each texel, and with its square
_FREE_TEXELS = 40
_FADED_M = 0.004  # stray hair that would have to move so far is gone


def _bearings(points: Tensor) -> Tensor:
    """The direction of each from the head's middle, on a map of the sphere from above: [point, 2] from 0 to 1."""
    level = points[:, [0, 2]]
    polar = torch.atan2(level.norm(dim=1), points[:, 1])
    return 0.5 + F.normalize(level, dim=1) * polar[:, None] / (2 * torch.pi)


def _limits(hat: Mesh) -> Tensor:
    """How far from the head's middle hair may be in each direction: [1, size, size]."""
    distances, nearness = hat.vertices.norm(dim=1, keepdim=True), torch.zeros(_SIZE, _SIZE)
    screen = torch.cat([_bearings(hat.vertices) * _SIZE - 0.5, 1 / distances], dim=1)
    # Only the outside counts, since the lining goes into the head.
    spread(screen, hat.faces, distances[:, :0], nearness, torch.zeros(_SIZE, _SIZE, 0))
    nearest = 1 / nearness.clamp_min(1)
    limits = nearest.clone()
    for texels in range(_FREE_TEXELS):
        step = cv2.getStructuringElement(cv2.MORPH_CROSS if texels % 2 else cv2.MORPH_RECT, (3, 3))
        nearest = torch.from_numpy(cv2.erode(nearest.numpy(), step))
        limits = limits.minimum(nearest + texels * (_PUFF_M + texels * _FREEING_M))
    return limits[None] - _GAP_M


def _excess(points: Tensor, limits: Tensor) -> Tensor:
    """How far each must move in: [point, 1]."""
    beyond = points.norm(dim=1) - sample_image(limits, _bearings(points)[None])[0, 0]
    return F.softplus(beyond, beta=1 / _SOFTNESS_M)[:, None]


def _pressed(part: Part, limits: Tensor) -> Part:
    points = part.mesh.vertices
    return replace(
        part, mesh=replace(part.mesh, vertices=points - _excess(points, limits) * F.normalize(points, dim=1))
    )


def _thinned(fringe: Part, limits: Tensor) -> Part:
    room = _FADED_M - _excess(fringe.mesh.vertices, limits)
    kept = smoothstep(interpolate_texture(fringe.mesh, room, fringe.texture.shape[1:])[0][..., 0], 0, _FADED_M)
    alpha = fringe.texture[3:] * kept
    return replace(_pressed(fringe, limits), texture=torch.cat([fringe.texture[:3], alpha]))


def pressed(part: Part, hat: Mesh) -> Part:
    return _pressed(part, _limits(hat))


def pressed_under(person: Person, hat: Mesh) -> Person:
    """The hair of a head of one piece is part of its skin."""
    limits = _limits(hat)
    return replace(
        person,
        skin=_pressed(person.skin, limits) if person.identity is None else person.skin,
        hair=person.hair and _pressed(person.hair, limits),
        fringe=person.fringe and _thinned(person.fringe, limits),
    )
