"""What the linear model of faces misses: broad colour, and how lined each part is."""

import torch
from torch import Tensor

from nerf_diffusion.imaging.maps import masked_blur, resize, smoothstep
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.priors.compact.measures import roughness
from nerf_diffusion.priors.compact.sketch import SKETCH_SIZE
from nerf_diffusion.priors.compact.warping import grid_mm, on_portrait
from recipes.people.likeness import Likeness

SIZE = 64
_LINES = {"young": -3.08, "old": -2.65}  # the usual log roughness in plain light
_AGEING_YEARS = (35, 85)


def described(face: Tensor, tone: Tensor, likeness: Likeness) -> tuple[Tensor, Tensor]:
    """A face's code, and its complexion: the broad colour that the code misses, and how lined each part is."""
    code, drawn = likeness(face, tone)
    regions, (x, y) = likeness.regions, grid_mm(SKETCH_SIZE)
    whole = on_portrait(torch.cat([face / 255, 1 - regions.features, regions.face]))
    colour, shown, plain, inside = resize(whole, SKETCH_SIZE).split([3, 1, 1, 1])
    broad = masked_blur(log_colour(colour) - resize(drawn, SKETCH_SIZE), shown * inside + 1e-6, 15)
    lines = roughness(log_colour(colour), shown * plain * (x.abs() < 90) * (y.abs() < 125))[1:]
    complexion = torch.cat([resize(each, SIZE) for each in (broad, lines)])
    return code, (complexion + complexion.flip(-1)) / 2


def calmed(complexions: Tensor, plain: Tensor, age: Tensor) -> Tensor:
    """Take out what harsh light adds: it colours a face, and lines it as age does."""
    x, y = grid_mm(SIZE)
    face = smoothstep(torch.hypot(x / 66, (y + 8) / 92), 1.15, 0.85)
    broad, lines = complexions.split([3, 1], dim=1)
    level = (lines * face).sum((2, 3), keepdim=True) / face.sum()
    old = smoothstep(age, *_AGEING_YEARS)[:, None, None, None]
    wanted = _LINES["young"] + old * (_LINES["old"] - _LINES["young"]) + 0.3 * (level - level.mean())
    frown = smoothstep(torch.hypot(x / 24, (y - 42) / 26), 1.3, 0.4)  # most of the portraits scowl
    brow = smoothstep(y, 45, 75) * (0.6 - 0.3 * old)  # stray hair would count as lines
    lines = wanted + torch.lerp(torch.tensor(-0.25), 0.8 * (lines - level), face) - 0.5 * frown - brow
    return torch.cat([broad * (0.6 + 0.3 * plain)[:, None, None, None], lines], dim=1)
