"""A new person's clothes, in flat colours with a little shade. Lengths are millimetres."""

import colorsys

import torch
from torch import Tensor

from nerf_diffusion.imaging.maps import sample_image, smoothstep
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.priors.compact.bust import Bust
from nerf_diffusion.priors.compact.warping import LAYOUT_SIZE, grid_mm, lumps

_HUES = (0.04, 0.07, 0.09, 0.11, 0.13, 0.24, 0.36, 0.5, 0.57, 0.6, 0.62, 0.64, 0.98)
_NOWHERE = torch.tensor(-99.0)


def _dye(draw: torch.Generator, pale: bool) -> Tensor:
    """A log colour [3, 1, 1]."""
    which, richness, light = torch.rand(3, generator=draw).tolist()
    light = 0.55 + 0.22 * light if pale else 0.13 + 0.5 * light**1.6
    hue = _HUES[int(which * len(_HUES))]
    richness = max(0.0, 1.25 * richness - 0.25) * (0.3 if pale else 0.7)
    return log_colour(torch.tensor(colorsys.hsv_to_rgb(hue, richness, light)))[:, None, None]


def _shadow(depth: Tensor, reach: float) -> Tensor:
    """What a flap of cloth casts beyond its edge, from 0 to 1."""
    return smoothstep(depth, 0.8, -0.8) * (depth.clamp_max(0) / reach).exp()


def _neckline(body: Bust, side: Tensor, cut: float, scoop: float) -> tuple[Tensor, Tensor, Tensor]:
    """Depth inside the cloth, its shading, and depth inside whatever stands up beyond the body's outline."""
    neck, rise, drop = body.neck, body.rise, (-body.rise).relu()
    if cut < 0.42:  # round
        inside = 50 * (torch.hypot(side / (neck + 6 + 6 * scoop), drop / (46 + 34 * scoop)) - 1)
        return inside, -0.22 * _shadow(10 - inside, 4), _NOWHERE
    inside = 0.8 * (side - (neck + 4) * (1 - (drop / (72 + 35 * scoop)) ** 1.6))
    if cut < 0.54:  # pointed
        return inside, -0.22 * _shadow(8 - inside, 4), _NOWHERE
    # A shirt's collar, whose points lie on the chest.
    collar = torch.minimum(
        neck + 11 - side + 0.3 * (18 - rise).clamp_max(50) - 0.25 * (drop - 32).relu(),
        0.7 * (rise + 22 + 25 * scoop + 0.9 * side),
    )
    standing = torch.minimum(collar, 18 - rise)
    shade = 0.15 * smoothstep(collar, -1, 1) - 0.6 * _shadow(collar, 7) - 0.3 * smoothstep(inside, 9, 0)
    return inside, shade, standing


def clothes(body: Bust, face_depth: Tensor, broad: float, draw: torch.Generator) -> tuple[Tensor, Tensor, Tensor]:
    """Depth inside the dressed outline, depth inside the clothes, and their log colour."""
    cut, scoop, layered, pale = torch.rand(4, generator=draw).tolist()
    x, rise = grid_mm(LAYOUT_SIZE)[0], body.rise
    side = (x + 3 * lumps(7, draw)[0]).abs()
    inside, shade, standing = _neckline(body, side, cut, scoop * (1 - 0.6 * broad))
    tone = _dye(draw, pale < 0.3) + shade
    if layered < 0.45:  # an open jacket
        front = 0.9 * (side - body.neck - 10 - 0.22 * rise)
        lapel = body.neck + 36 - side - 0.12 * rise
        jacket = _dye(draw, pale=False) + 0.15 * smoothstep(lapel, -1, 1) - 0.45 * _shadow(lapel, 7)
        tone = torch.lerp(tone - 0.6 * _shadow(front, 9), jacket, smoothstep(front, -1, 1))
        inside = torch.maximum(inside, front)
        standing = torch.maximum(standing, torch.minimum(0.6 * (body.neck + 34 - side - 1.3 * rise), 16 - rise))
    # Creases run down from the neck and out along the shoulders.
    fan = torch.stack([0.5 + torch.atan2(x, 60 - rise) / 3.2, torch.hypot(x, 60 - rise) / 300], dim=-1)
    creases = sample_image(lumps((9, 30), draw), fan + 0.02 * lumps(14, draw)[0, ..., None]).clamp(-2, 0.7)
    light = (
        0.13 * creases
        + 0.15 * lumps(11, draw)
        + 0.22 * smoothstep(body.shoulders, 60, 0)
        - 0.2 * smoothstep(face_depth, -45, 0)
    )
    inside = torch.minimum(torch.minimum(inside, 24 - rise), -face_depth)
    return torch.maximum(body.depth, standing), inside, tone + light - 0.1
