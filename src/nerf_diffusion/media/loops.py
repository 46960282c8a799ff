"""Write short looping pictures."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from nerf_diffusion.media import marks

_GIF_TICK_MS, _GIF_SHORTEST_MS = 10, 20  # browsers slow down anything shorter
_GIF_COLOURS, _REFINEMENTS = 255, 6
_BIN = 8  # levels of each channel
_MOST_SAMPLES = 500_000


def save_webp(path: Path, pictures: Sequence[np.ndarray], fps: float, from_photo: bool) -> None:
    """From RGB or RGBA pictures."""
    first, *rest = (Image.fromarray(picture) for picture in pictures)
    xmp, durations = marks.xmp(from_photo).encode(), _durations(len(pictures), fps, 1)
    first.save(path, "WEBP", append_images=rest, duration=durations, loop=0, quality=85, method=2, xmp=xmp)


def save_gif(path: Path, pictures: Sequence[np.ndarray], fps: float, from_photo: bool) -> None:
    """From RGB pictures. They share one palette, so that colours do not flicker."""
    palette = Image.new("P", (1, 1))
    palette.putpalette(_palette(pictures).tobytes())
    first, *rest = (Image.fromarray(picture).quantize(palette=palette) for picture in pictures)
    durations = [max(_GIF_SHORTEST_MS, each) for each in _durations(len(pictures), fps, _GIF_TICK_MS)]
    comment = marks.comment(from_photo)
    first.save(path, "GIF", save_all=True, append_images=rest, duration=durations, loop=0, comment=comment)


def _durations(count: int, fps: float, tick_ms: int) -> list[int]:
    """Whole ticks whose roundings do not add up."""
    return (np.diff((np.arange(count + 1) * 1000 / fps / tick_ms).round()).astype(int) * tick_ms).tolist()


def _palette(pictures: Sequence[np.ndarray]) -> np.ndarray:
    """K-means in which a rare colour, such as that of lips or eyes, counts for more than its area."""
    step = 1 + len(pictures) * pictures[0][..., 0].size // _MOST_SAMPLES
    pixels = np.concatenate([picture.reshape(-1, 3)[index % step :: step] for index, picture in enumerate(pictures)])
    bins = np.unique(np.ravel_multi_index(tuple(pixels.T // _BIN), (256 // _BIN,) * 3), return_inverse=True)[1]
    colours, weights = _means(pixels, bins, np.ones(len(bins))), np.sqrt(np.bincount(bins))
    nearest, apart = np.zeros(len(colours), int), np.full(len(colours), 3.0 * 256**2)
    for number in range(min(_GIF_COLOURS, len(colours))):  # each next colour is the one that is served worst
        distances = np.square(colours - colours[np.argmax(apart * weights)]).sum(1)
        nearest[distances < apart], apart = number, np.minimum(apart, distances)
    for _ in range(_REFINEMENTS):
        centres = _means(colours, nearest, weights)
        nearest = np.unique((np.square(centres).sum(1) - 2 * colours @ centres.T).argmin(1), return_inverse=True)[1]
    # By area at last, so that a plain background keeps its exact colour.
    return _means(colours, nearest, weights**2).round().astype(np.uint8)


def _means(colours: np.ndarray, groups: np.ndarray, weights: np.ndarray) -> np.ndarray:
    sums = np.stack([np.bincount(groups, weights * channel) for channel in colours.T], axis=1)
    return sums / np.bincount(groups, weights)[:, None]
