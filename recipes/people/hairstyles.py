"""Hairstyles, each the mean of many portraits: where the hair is, which way it runs, and how it is lit."""

import torch
from torch import Tensor

from nerf_diffusion.imaging.maps import blur, fill, masked_blur, resize, smoothstep
from nerf_diffusion.priors.compact.bust import skull_depth
from nerf_diffusion.priors.compact.warping import depth_mm, grid_mm
from recipes.people.clusters import clusters

_STYLES, _FEWEST_WEARERS, _SIZE = 90, 5, 64


def _measured(wide: Tensor) -> Tensor:
    """Millimetres inside the hair, its flow, its shading, and whether there is any: [5, size, size]."""
    colour, hair, _, framed, flow = wide.split([3, 1, 1, 1, 2])
    hair = fill(hair, (framed > 0.99).float())
    depth = depth_mm(blur(hair, 0.7)[0] > 0.5)[None]
    # Where the photo ends, hair is taken to round off, and none may leave the picture.
    x, y = grid_mm(wide.shape[-1])
    dome = (1 - torch.hypot(x / 140, (y - 35).relu() / 120)) * 120
    depth = torch.minimum(depth, dome)
    inside = (depth > 2) * framed
    brightness = colour.mean(0, keepdim=True)
    shading = brightness - (brightness * inside).sum() / inside.sum().clamp_min(1)
    return torch.cat([depth.clamp(-14, 25), flow * inside, shading.clamp(-0.8, 0.8) * inside, inside])


def _curl(maps: Tensor) -> Tensor:
    """0 where strands keep their direction over a few centimetres, up to 1 where they do not at all."""
    steady = masked_blur(maps[1:3], maps[4:] + 1e-6, 3).norm(dim=0)
    return smoothstep(((steady * maps[4]).sum() + 25) / (maps[4].sum() + 50), 0.52, 0.12)


def _balanced(depth: Tensor) -> Tensor:
    """Partings stay, but the lopsided outline that comes of turned heads goes, and temples are never left bare."""
    y, skull = grid_mm(depth.shape[-1])[1], skull_depth(depth.shape[-1]) + 4
    even = 0.35 * torch.minimum(depth, depth.flip(-1)) + 0.65 * torch.maximum(depth, depth.flip(-1))
    depth = torch.lerp(depth, even, 0.85 * smoothstep(skull, 22, 8))
    cap = torch.minimum(
        skull + 2, 1 + 13 * smoothstep(y, 5, 60) + 24 * smoothstep(y, 70, 115) - skull
    ) - 14 * smoothstep(y, 22, 0)
    return torch.maximum(depth, cap) if depth.max() > 6 else depth


def hairstyles(wide: Tensor) -> tuple[dict[str, Tensor], Tensor]:
    """What ships, and the style that each person wears."""
    maps = torch.stack([_measured(person) for person in wide])
    # A style and its mirror image are one, so everybody's hair is turned to lie heavier on the same side.
    brow = maps[:, 4, 30:60, 40:88]
    flipped = brow[..., :24].sum((1, 2)) < brow[..., 24:].sum((1, 2))
    maps[flipped] = maps[flipped].flip(-1) * torch.tensor([1, 1, -1, 1, 1])[:, None, None]
    near_face = torch.ones(32, 32)
    near_face[7:18, 9:23] = 1.8
    shapes = torch.stack(
        [resize(each[[4, 1, 2]], 32) * near_face * torch.tensor([1, 0.8, 0.8])[:, None, None] for each in maps]
    )
    curl = torch.stack([_curl(each) for each in maps])
    worn = clusters(torch.cat([shapes.flatten(1), 9 * curl[:, None]], dim=1), _STYLES, _FEWEST_WEARERS)
    styles, shadings = [], []
    for style in range(int(worn.max()) + 1):
        wearers = maps[worn == style]
        mean = wearers.mean(0)
        flow, shading = masked_blur(mean[1:4] / mean[4:].clamp_min(1e-3), mean[4:], 1.2).split([2, 1])
        styles.append(resize(torch.cat([_balanced(blur(mean[:1], 0.5)), flow]), _SIZE))
        shadings.append(resize(masked_blur(shading, mean[4:], 8), 16))
    return {
        "hairstyles": torch.stack(styles).half(),
        "hair_shading": torch.stack(shadings).half(),
        "curl": torch.stack([curl[worn == style].mean() for style in range(len(styles))]),
    }, worn
