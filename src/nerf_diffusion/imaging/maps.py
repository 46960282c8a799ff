"""Small operations on maps [channel, height, width]: looking up, blurring and filling holes."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor


def sample_image(image: Tensor, where: Tensor, padding: str = "border", mode: str = "bilinear") -> Tensor:
    """Sample at (across, down) in picture widths [rows, columns, 2 or more]: [channel, rows, columns]."""
    height, width = image.shape[1:]
    grid = where[..., :2] * where.new_tensor([2, 2 * width / height]) - 1
    return F.grid_sample(image[None], grid[None], mode, padding, align_corners=False)[0]


def sample_grid(values: Tensor, coordinates: Tensor) -> Tensor:
    """Sample a map that is stretched over a grid, at coordinates from -1 to 1 [rows, columns, 2]."""
    return F.grid_sample(values[None], coordinates[None], padding_mode="border", align_corners=True)[0]


def resize(image: Tensor, size: int | tuple[int, int]) -> Tensor:
    """Antialiased, with pixel centres kept in place."""
    return F.interpolate(image[None], size, mode="bilinear", antialias=True)[0]


def enlarged(image: Tensor, size: Sequence[int]) -> Tensor:
    """`resize` to a larger height and width, on the CPU, where it is several times as fast."""
    result = torch.empty(len(image), *size)
    for plane, larger in zip(image.contiguous().numpy(), result.numpy(), strict=True):
        cv2.resize(plane, (size[1], size[0]), larger)
    return result


def resize_grid(values: Tensor, size: int | tuple[int, ...]) -> Tensor:
    """For maps that are stretched over a grid, whose corners stay in place."""
    return F.interpolate(values[None], size, mode="bilinear", align_corners=True)[0]


def blur(image: Tensor, sigma: float) -> Tensor:
    """Gaussian, with sigma in pixels, on the CPU."""
    return torch.from_numpy(np.stack([cv2.GaussianBlur(plane, (0, 0), sigma) for plane in image.contiguous().numpy()]))


def signed_distance(inside: Tensor) -> Tensor:
    """Pixels to the edge of a mask [height, width], negative within it."""
    mask = inside.numpy().astype(np.uint8)
    outward, inward = (cv2.distanceTransform(plane, cv2.DIST_L2, 5).clip(0.5, 1e4) for plane in (1 - mask, mask))
    return torch.from_numpy(outward - inward)


def polygon(corners: Tensor, size: int) -> Tensor:
    """A mask [size, size] of what lies within corners [corner, 2 or more], given in picture widths."""
    sixteenths = ((corners[:, :2] * size - 0.5) * 16).round().int().numpy()
    return torch.from_numpy(cv2.fillPoly(np.zeros((size, size), np.uint8), [sixteenths], 1, shift=4)).bool()


def luminance(colour: Tensor) -> Tensor:
    """[3, height, width] to [1, height, width]."""
    return 0.3 * colour[:1] + 0.59 * colour[1:2] + 0.11 * colour[2:3]


def masked_blur(image: Tensor, weight: Tensor, sigma: float) -> Tensor:
    """A local mean in which each pixel counts by its weight [1, height, width], continued where there is none."""
    shrink = max(1, int(sigma / 1.5))
    sums = blur(F.avg_pool2d(torch.cat([image * weight, weight]), shrink, ceil_mode=True), sigma / shrink)
    mean = fill(sums[:-1] / sums[-1:].clamp_min(1e-8), smoothstep(sums[-1:], 0, 0.2))
    return F.interpolate(mean[None], image.shape[1:], mode="bilinear")[0]


def smoothstep(values: Tensor, start: float | Tensor, end: float | Tensor) -> Tensor:
    """Rise smoothly from 0 at `start` to 1 at `end`, which may be the smaller."""
    share = ((values - start) / (end - start)).clamp(0, 1)
    return share * share * (3 - 2 * share)


def fill(image: Tensor, known: Tensor) -> Tensor:
    """Keep the image where `known` [1, height, width] is 1, and continue it smoothly elsewhere (pull-push)."""
    if max(image.shape[1:]) == 1:
        return image
    pooled = F.avg_pool2d(torch.cat([image * known, known]), 3, stride=2, padding=1, count_include_pad=False)
    coarse = fill(pooled[:-1] / pooled[-1:].clamp_min(1e-12), (pooled[-1:] * 2).clamp_max(1))
    return torch.lerp(F.interpolate(coarse[None], image.shape[1:], mode="bilinear")[0], image, known)


def off_background(picture: Tensor, depth: Tensor) -> Tensor:
    """Continue a head's colour over its outline and beyond, so that no background is lifted onto its surface."""
    inside = resize(blur((depth > 0).float(), depth.shape[-1] / 128), picture.shape[-1])
    return fill(picture, smoothstep(inside, 0.85, 0.99)) if inside.max() > 0.99 else picture
