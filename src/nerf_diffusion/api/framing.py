"""The lens of a result: hair and hats stay in the frame, and the bust leaves it through the bottom edge.

Lengths here are tangents from the camera's axis, which for the built-in prior are metres at the head.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.editing.memory import remembered
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.surface import Surface
from nerf_diffusion.head.rig import body_share
from nerf_diffusion.priors.base import Prior
from nerf_diffusion.rendering.interpolation import interpolate_texture

_STEP_DEG = 15
_FILLED = 0.97  # of the way to the frame's edge. The rest is for views between the steps.
_FRINGE_TEXELS = (96, 96)
_NARROWEST = 0.8  # of the prior's own frame, which still holds a nose in profile
_BUST_SHOWN = 0.82  # of its length: the far shoulder's end rises by the rest in a turned view
_MOST_LENGTHENING_M, _LENGTHENED_M = 0.08, 0.075


@dataclass(frozen=True)
class Reach:
    """How far hair and headwear stand out from the middle of the picture."""

    sideways: float = 0.0
    upward: float = 0.0

    @classmethod
    def of(cls, points: Tensor, cameras: Iterable[Camera]) -> "Reach":
        if not len(points):
            return cls()
        to_cameras = torch.stack([camera.to_head for camera in cameras]).inverse()[:, :3]
        x, y, z = (to_cameras.transpose(0, 1) @ F.pad(points, (0, 1), value=1).T).unbind()
        return cls(float(x.div_(z).abs_().max()) / _FILLED, max(0, -float(y.div_(z).min())) / _FILLED)

    def __or__(self, other: "Reach") -> "Reach":
        return Reach(max(self.sideways, other.sideways), max(self.upward, other.upward))


def crown(surface: Surface, with_fringe: bool = True) -> Tensor:
    """Points [point, 3] of the hair and of what is worn. What lies on the shoulders may leave the frame, as they do."""
    points = [torch.zeros(0, 3), *(part.mesh.vertices for part in (surface.hair, *surface.extras.values()) if part)]
    if with_fringe and surface.hair and (fringe := surface.fringe):
        places, used = interpolate_texture(fringe.mesh, fringe.mesh.vertices, _FRINGE_TEXELS)
        points.append(places[used & (F.adaptive_max_pool2d(fringe.texture[3:], _FRINGE_TEXELS)[0] > 0.5)])
    joined = torch.cat(points)
    return joined[body_share(joined)[:, 0] < 1]


def reach_in_range(prior: Prior, surfaces: Sequence[Surface]) -> Reach:
    """Over every view that the prior allows, so that no view depends on which others were asked for."""
    return reduce(or_, (Reach.of(crown(surface), _cameras_in_range(prior)) for surface in surfaces))


@remembered
def _cameras_in_range(prior: Prior) -> list[Camera]:
    yaws, pitches = (
        np.linspace(-limit, limit, int(2 * limit / _STEP_DEG) + 2)
        for limit in (prior.camera_range.yaw_deg, prior.camera_range.pitch_deg)
    )
    return [prior.camera(yaw, pitch) for yaw in yaws for pitch in pitches]


@dataclass(frozen=True)
class ShotFraming:
    width: float  # in widths of the prior's own frame, as are the next
    drop: float  # from the top of the frame to the middle of the head, less half of the prior's frame
    lengthening_m: float  # that the bust needs to reach the bottom of the frame

    @classmethod
    def fit(cls, own: Camera, surface: Surface, reach: Reach, aspect: float, zoom: float) -> "ShotFraming":
        """For a frame whose width is `aspect` times its height. A square one is the prior's `own`, if all fits."""
        scale, distance = float(own.focal), float(own.position.norm())
        sideways, upward = reach.sideways * scale, reach.upward * scale
        chest = max(0.5, -_BUST_SHOWN * _lowest(surface) / distance * scale)
        narrowest = min(1, max(_NARROWEST, math.sqrt(aspect))) if surface.clothes else 1
        height = max(1, upward + min(upward, chest), max(narrowest, 2 * sideways) / aspect) / zoom
        per_m = _BUST_SHOWN / distance * scale
        spare = _MOST_LENGTHENING_M * per_m if surface.clothes and (aspect < 1 or zoom < 1) else 0
        below = min(height / 2, chest + spare, max(chest, height - upward))
        return cls(height * aspect, height - below - 0.5, max(0, below - chest) / per_m)

    def applied(self, camera: Camera) -> Camera:
        across, down = camera.centre
        centre = 0.5 + (across - 0.5) / self.width, (down + self.drop) / self.width
        return replace(camera, focal=camera.focal / self.width, centre=centre)


def _lowest(surface: Surface) -> float:
    return min(float(mesh.vertices[:, 1].min()) for mesh in surface.occluders)


def lengthened(surface: Surface, metres: float) -> Surface:
    """The bust's last few centimetres drawn downward, more and more, as cloth hangs."""
    if not metres:
        return surface
    start, parts = _lowest(surface) + _LENGTHENED_M, {}
    for name, part in surface.parts.items():
        share = ((start - part.mesh.vertices[:, 1:2]) / _LENGTHENED_M).clamp_min(0)
        parts[name] = part.moved(part.mesh.vertices - F.pad(metres * share.square(), (1, 1)))
    return surface.with_parts(parts)
