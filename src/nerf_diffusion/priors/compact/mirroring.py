"""Take what a plate does not show of one side from the other. Maps are over capsule coordinates."""

import math

import torch
from torch import Tensor

from nerf_diffusion.geometry import capsule
from nerf_diffusion.geometry.interpolation import interpolate
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import blur, masked_blur, polygon, resize, resize_grid, sample_grid, smoothstep
from nerf_diffusion.imaging.retouch import log_colour, relit
from nerf_diffusion.priors.compact.plate import Plate
from nerf_diffusion.priors.compact.turned.gaze import with_same_gaze
from nerf_diffusion.priors.compact.turned.neckline import untwisted

_SMALL = 192
_MOSTLY_HIDDEN_DEG = (24, 32)


def _opposite(where: Tensor, mirror: Tensor, size: int) -> Tensor:
    """For each texel, the coordinates of the same place on the other side of this face: [size, size, 2]."""
    flip, keys, grid = torch.tensor([-1, 1]), anatomy.KEYPOINTS, capsule.coordinates(65, 65)
    lopsided = interpolate(where[keys], (where[mirror] - where * flip)[keys], grid, {0.1: 1.0}, noise=0.01)
    return resize_grid((grid * flip + lopsided).permute(2, 0, 1), size).permute(1, 2, 0)


def _plain_skin(where: Tensor, size: int) -> Tensor:
    """0 on the eyes, brows, nostrils and lips."""
    features = (
        anatomy.RIGHT_EYE,
        anatomy.LEFT_EYE,
        anatomy.RIGHT_BROW,
        anatomy.LEFT_BROW,
        anatomy.LIPS,
        anatomy.NOSTRILS,
    )
    busy = torch.stack([polygon((where[loop] + 1) / 2, _SMALL) for loop in features]).any(0)[None].float()
    return resize(smoothstep(blur(busy, 1), 0.2, 0.02), size)


def _in_this_light(other: Tensor, seen: Tensor, alike: Tensor, strength: Tensor) -> Tensor:
    """The other side's maps, in the light that this side has where both are `alike`."""
    here, there = log_colour(masked_blur(torch.cat([seen[:3], other[:3]]), alike, 14)).split(3)
    gain = (here - there).clamp(-0.7, 0.7)
    gain = strength * torch.lerp(gain.mean(0), gain, 0.5)
    return torch.cat([relit(other[:3], gain), other[3:]])


def _uncreased(maps: Tensor, plain: Tensor, nose: Tensor, throat: Tensor) -> Tensor:
    """The shade along the edge of a nose or a throat, met by its mirror image, would be a crease."""
    skin = plain * smoothstep(maps[3:].sum(0), 0.5, 0.2)
    fine, middling, broad = (log_colour(masked_blur(maps[:3], skin, sigma)) for sigma in (1.2, 7, 22))
    gain = skin * (
        torch.maximum(nose, throat) * (middling - fine).clamp(0, 0.5) + throat * (broad - middling).clamp(-0.5, 0.5)
    )
    return torch.cat([relit(maps[:3], gain), maps[3:]])


def _swept_across(hair: Tensor) -> Tensor:
    """Hair that runs unbroken from the middle of its row. Other hair on a far brow really hangs behind it."""
    right, left = smoothstep(blur(hair, 3), 0.1, 0.5).chunk(2, dim=-1)
    return hair * blur(torch.cat([right.flip(-1).cummin(-1).values.flip(-1), left.cummin(-1).values], dim=-1), 3)


def _regions(plate: Plate, points: Tensor, chin_m: Tensor) -> Tensor:
    """Where a mirror is allowed, where it is preferred, how fully it is relit, and the creases of face and throat."""
    yaw, turned, (x, height, z) = plate.camera.angles_deg[0], plate.turned, points
    past_middle = -math.copysign(1, yaw) * x
    body = torch.maximum(
        smoothstep(height, chin_m + 0.005, chin_m - 0.01), smoothstep(z, 0.05, 0.035) * smoothstep(height, -0.04, -0.06)
    )
    face = (1 - body) * smoothstep(torch.tensor(abs(yaw)), *_MOSTLY_HIDDEN_DEG) * smoothstep(height, 0.11, 0.09)
    # A far cheek is seen at a slant, and a far shoulder would be drawn on the neck.
    preferred = face * smoothstep(past_middle, -0.001, 0.01) + turned * body * smoothstep(past_middle, -0.002, 0.016)
    creases = face * smoothstep(x.abs(), 0.011, 0.005), turned * body * smoothstep(x.abs(), 0.024, 0.008)
    lit = 1 - 0.75 * turned * smoothstep(past_middle, 0.01, 0.05)
    # From the front, each side of the neck has its own ponytail or collar, and the other's would tear it.
    neck = torch.maximum(body, smoothstep(z, 0.08, 0.065) * smoothstep(height, -0.02, -0.04))
    return torch.stack([(1 - neck).clamp_min(turned), preferred, lit, *creases])


def with_mirror(
    plate: Plate, points: Tensor, landmarks: Tensor, mirror: Tensor, observed: tuple[Tensor, Tensor, Tensor]
) -> tuple[Tensor, Tensor, Tensor]:
    """`texture.observe`'s maps, with the other side wherever it was seen much better, relit to match this one."""
    maps, chin, where = torch.cat(observed), landmarks[anatomy.CHIN, 1], capsule.locate(landmarks)[0]
    size = maps.shape[-1]
    if plate.turned:
        maps = untwisted(maps, points, chin, plate.turned)
    seen, known, square = maps.split([5, 1, 1])
    other, other_known, other_square = sample_grid(maps, _opposite(where, mirror, size)).split([5, 1, 1])
    if plate.turned:
        other = with_same_gaze(other, seen, where, plate.camera.angles_deg[0])
    plain = _plain_skin(where, size)
    allowed, preferred, lit, *creases = resize_grid(_regions(plate, points, chin), size).split(1)
    better = smoothstep(other_square - square, 0.2, 0.45) * smoothstep(square, 0.5, 0.25)
    better = torch.maximum(better, preferred * (1 - _swept_across(seen[3:4])) * (1 - other[3:4]))
    share = allowed * other_known * torch.maximum(better, 1 - known)
    alike = plain * known * other_known * (1 - share) * smoothstep((seen[3:] - other[3:]).abs().amax(0), 0.4, 0.1)
    total = known * (1 - share) + share
    mixed = torch.lerp(seen, _in_this_light(other, seen, alike, lit), share / total.clamp_min(1e-4))
    if plate.turned:
        mixed = _uncreased(mixed, plain * total, *creases)
    return mixed, total, torch.lerp(square, other_square, share)
