"""A first guess: continue hair, skin and clothes over what a plate does not show. Maps are over capsule coordinates."""

import torch
from torch import Tensor

from nerf_diffusion.imaging.maps import blur, masked_blur, resize, smoothstep
from nerf_diffusion.imaging.retouch import BLACK_LEVEL, log_colour

_PLAIN_SHIRT = 0.22
_GREEN = torch.tensor([-1, 2, -1])[:, None, None] / 6**0.5


def unlike_skin(colour: Tensor, skin: Tensor) -> Tensor:
    """1 where a colour [3, height, width] is clearly not that skin's, in light or in shade."""
    own, usual = log_colour(colour), log_colour(skin)
    hue, skin_hue = own - own.mean(0), usual - usual.mean(0)
    # Skin in shade is richer in colour, but hardly ever greyer.
    richness = ((hue * skin_hue).sum(0) / (skin_hue.square().sum() + 1e-4)).clamp(0.85, 2.2)
    other_hue = smoothstep((hue - richness * skin_hue).norm(dim=0, keepdim=True), 0.11, 0.21)
    return torch.maximum(other_hue, smoothstep((own - usual).mean(0), -1.3, -1.7))


def _round_the_head(values: Tensor, known: Tensor) -> Tensor:
    """Continue along rows far more than across them, as collars, hat bands and hairlines run."""
    rows, columns = values.shape[1:]
    sums = resize(torch.cat([values * known, known]), (rows, columns // 5))
    return resize(masked_blur(sums[:-1] / sums[-1:].clamp_min(1e-8), sums[-1:], 1.4), (rows, columns))


def _rounded(region: Tensor) -> Tensor:
    """Take the steps out of a border that was decided row by row."""
    return smoothstep(blur(region, 6), 0.35, 0.65)


def _between(hair: Tensor, around: Tensor) -> Tensor:
    """1 on each side of the face wherever its row has hair both before and behind: no cheek shows between them."""
    sides = []
    for half in (hair * (around > 0.8)).chunk(2, dim=-1):
        sides.append(torch.minimum(half.cummax(-1).values, half.flip(-1).cummax(-1).values.flip(-1)))
    return smoothstep(blur(torch.cat(sides, dim=-1), 1.5), 0.4, 0.8)


def _evened(colour: Tensor, seen: Tensor, region: Tensor) -> Tensor:
    """With less of any green or purple cast, which at the edges of a region comes from the background."""
    tone = log_colour(colour)
    usual = (log_colour(seen) * region).sum((1, 2), keepdim=True) / region.sum().clamp_min(1e-3)
    cast = 0.5 * ((tone - usual) * _GREEN).sum(0) * smoothstep(region.sum(), 0, 300)
    return (tone - cast * _GREEN).exp() - BLACK_LEVEL


def continued(
    colour: Tensor, hair: Tensor, worn: Tensor, known: Tensor, points: Tensor, skin: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Smooth colours of skin, clothes and hair everywhere [3, 3, rows, columns], then where hair and cloth go."""
    x, height, z = points
    around = torch.atan2(x, z).abs()
    unlike = unlike_skin(blur(colour, 1), skin)
    nearby = masked_blur(colour, known, 2.5)
    # Ears would spread backward if they counted.
    beside = smoothstep(around, 1.1, 1.25) * smoothstep(height, -0.06, -0.045) * smoothstep(height, 0.04, 0.025)
    known = known * (1 - 0.97 * beside * (1 - hair) * (1 - worn))
    is_hair, bare = known * smoothstep(hair, 0.5, 0.9), known * smoothstep(hair, 0.4, 0.1)
    is_cloth, is_skin = bare * smoothstep(worn, 0.5, 0.9), bare * smoothstep(worn, 0.5, 0.1)
    # The mask of the clothes is loose, and the skin that it takes in would stain them.
    purely_cloth = is_cloth * (0.02 + smoothstep(masked_blur(is_skin, known, 3), 0.12, 0.02) * (0.05 + unlike))

    temples = known * smoothstep(around, 1.1, 1.3) * smoothstep(height, 0.04, 0.055) * smoothstep(height, 0.1, 0.08)
    has_hair = smoothstep((hair * temples).sum() / temples.sum().clamp_min(1e-3), 0.25, 0.5)
    nape = 0.025 - 0.06 * smoothstep(around, 1.62, 1.95) - 0.025 * smoothstep(around, 1.85, 2.4)
    scalp = (
        has_hair
        * smoothstep(height - nape, -0.012, 0.012)
        * smoothstep(height, 0.07, 0.05)
        * smoothstep(around, 1.3, 1.5)
    )
    grows = torch.maximum(smoothstep(_round_the_head(hair, is_hair + bare), 0.3, 0.7), scalp)
    grows = _rounded(
        torch.maximum(grows, _between(hair * smoothstep(known, 0, 0.1), around) * smoothstep(height, -0.12, -0.1))
    )

    # Below a collar's line, what was not seen is dressed.
    collar = -0.165 + 0.045 * smoothstep(around, 0.4, 1.7)
    dressed = smoothstep(height - collar, 0.004, -0.004) * smoothstep(blur(known, 5), 0.12, 0.01)
    # A row that is wider than any neck, hair aside, crosses the shoulders, whose backs are dressed as their fronts are.
    shoulders = known * smoothstep(around, 0.9, 1.1) * smoothstep(height, -0.1, -0.12) * (1 - hair)
    clad = smoothstep((worn * shoulders).sum() / shoulders.sum().clamp_min(1e-3), 0.3, 0.6)
    wide = smoothstep((x.abs() * (1 - grows)).amax(-1, keepdim=True), 0.072, 0.082) * smoothstep(height, -0.055, -0.07)
    dressed = torch.maximum(dressed, clad * wide * smoothstep(around, 1.4, 1.7))
    cloth = _rounded(torch.maximum(smoothstep(_round_the_head(worn, is_cloth + is_skin), 0.4, 0.6), dressed))
    on_body = smoothstep(height, -0.07, -0.1)[None]
    shirt = (colour * is_cloth * on_body).sum((1, 2), keepdim=True) + 40 * _PLAIN_SHIRT
    shirt = shirt / ((is_cloth * on_body).sum() + 40)
    fallback = 0.02 * smoothstep(height, -0.19, -0.21) * (1 - known)
    weight = purely_cloth + fallback
    clothes = _round_the_head(torch.lerp(shirt, colour, purely_cloth / (weight + 1e-8)), weight)
    is_flesh = is_skin * smoothstep(unlike, 0.6, 0.1)
    flesh = masked_blur(colour, is_flesh + 1e-4 * known, 7)
    locks = _evened(masked_blur(colour, is_hair + 1e-4 * known, 8), colour, is_hair)
    # Under the chin only a thin band is missing, and a beard must not be cut by it.
    under_chin = smoothstep(around, 1.0, 0.7) * smoothstep(height, -0.06, -0.075) * smoothstep(height, -0.135, -0.12)
    colours = torch.lerp(torch.stack([flesh, clothes, locks]), nearby, under_chin)
    return colours, grows, cloth
