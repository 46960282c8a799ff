"""Fill a hole with patches from the rest of a picture, from coarse to fine (Wexler et al. 2007; Newson et al. 2017)."""

from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

from nerf_diffusion.imaging.membrane import membrane
from nerf_diffusion.imaging.patch_match import PATCH, STRIDE, search, vote

_COARSEST_PX, _LEAST_SOURCES, _LENIENCE = 80, 30, 0.82
_ROUNDS = (16, 8, 3, 1)  # of searching and voting, from the coarsest level
_NOISE, _REUSE_COST, _GUESS_COST = 0.015, 0.15, 3
_TEXTURE_GAIN = 4.0
_TRAVEL_COST = 0.003  # across the whole picture, as a mean squared difference
_DOUBT_PER_PX = 0.15


@dataclass(frozen=True)
class _Level:
    image: np.ndarray  # colour and then texture, which are right where they are `known`
    known: np.ndarray
    hole: np.ndarray
    least_known: float = 1  # of a patch that may be copied

    def halved(self) -> "_Level":
        size = (self.known.shape[1] + 1) // 2, (self.known.shape[0] + 1) // 2
        sums, known, hole = (
            cv2.resize(np.float32(each), size) for each in (self.image * self.known[..., None], self.known, self.hole)
        )
        return _Level(sums / known.clip(1e-6)[..., None], known > 0.5, hole > 0, self.least_known * _LENIENCE)

    @cached_property
    def guessed(self) -> np.ndarray:
        """The share of each patch that is not known."""
        return _patch_means((~self.known).astype(np.float32))[: 1 - PATCH, : 1 - PATCH]

    @cached_property
    def usable(self) -> np.ndarray:
        """Coarse patches may be partly guessed, or a narrow strip of background would lend none."""
        return self.guessed <= 1 - self.least_known

    def matches(self, coarser: np.ndarray | None) -> np.ndarray:
        """Those of the level below, enlarged, or else the nearest usable patches."""
        missing = (self.hole & ~self.known).astype(np.float32)
        sought = _patch_means(missing)[: 1 - PATCH : STRIDE, : 1 - PATCH : STRIDE] > 0
        grid = np.moveaxis(np.indices(sought.shape), 0, -1)
        places = grid * STRIDE
        if coarser is not None:
            cells = np.clip((grid - 1) // 2, 0, np.subtract(coarser.shape[:2], 1))
            sources = coarser[cells[..., 0], cells[..., 1]]
            places = np.where(sources < 0, places, places + 2 * (sources - cells * STRIDE))
        rows, columns = np.moveaxis(places.clip(0, np.subtract(self.usable.shape, 1)), -1, 0)
        nearest = distance_transform_edt(~self.usable, return_distances=False, return_indices=True)
        return np.ascontiguousarray(np.where(sought[..., None], np.dstack(nearest[:, rows, columns]), -1), np.int64)


def inpaint(picture: np.ndarray, hole: np.ndarray, known: np.ndarray, sideways: float = 1) -> np.ndarray:
    """A float32 picture of RGB or RGBA with a `hole` made up of what is `known`, and the rest left smooth.

    The picture is taken to be `sideways` times as alike from side to side as from top to bottom.
    """
    if not known.any():
        return picture
    levels = [_Level(np.dstack([picture[..., :3], _texture(picture, known)]), known, hole)]
    while max(levels[-1].known.shape) > 2 * _COARSEST_PX:
        levels.append(levels[-1].halved())
    levels = list(takewhile(lambda level: level.usable.sum() >= _LEAST_SOURCES, levels))
    if not levels:
        return np.where(known[..., None], picture, membrane(picture, known, sideways=sideways))
    image, matches = membrane(levels[-1].image, levels[-1].known, sideways=sideways), None
    for number, level in enumerate(reversed(levels)):
        image, matches = _synthesised(level, image, matches, _ROUNDS[min(number, len(_ROUNDS) - 1)], sideways)
    if picture.shape[2] == 3:
        return image[..., :3]
    opacity = picture[..., 3]
    image[..., 3] = 1 if opacity[known].min() == 1 else np.where(known, opacity, membrane(opacity, known).clip(0, 1))
    return image


def _texture(picture: np.ndarray, known: np.ndarray) -> np.ndarray:
    """How busy each place is. Without it, smooth patches would win, since they differ least from any other."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    slopes = sum(np.abs(cv2.Sobel(grey, -1, across, 1 - across, ksize=1)) for across in (0, 1)) / 2
    inner = np.float32(cv2.erode(np.uint8(known), None))
    return _TEXTURE_GAIN * cv2.blur(slopes * inner, (PATCH - 1,) * 2) / cv2.blur(inner, (PATCH - 1,) * 2).clip(0.01)


def _synthesised(
    level: _Level, guess: np.ndarray, coarser: np.ndarray | None, rounds: int, sideways: float
) -> tuple[np.ndarray, np.ndarray]:
    """The level's image with its hole filled, and the matches that filled it."""
    known, hole, matches = level.known, level.hole & ~level.known, level.matches(coarser)
    image = cv2.copyTo(level.image, np.uint8(known), cv2.resize(guess, known.shape[::-1]))
    travel = np.array([sideways, 1], np.float32) * np.float32(_TRAVEL_COST / max(known.shape))
    # Patches at the rim are surer than those deep in the hole.
    depth = cv2.distanceTransform(np.uint8(~known), cv2.DIST_L2, 3)[PATCH // 2 :: STRIDE, PATCH // 2 :: STRIDE]
    sure = np.exp(-(_DOUBT_PER_PX * depth[: matches.shape[0], : matches.shape[1]]).clip(0, PATCH))
    if coarser is not None:
        vote(image, _patch_means(image), matches, sure, hole)
    for seed in range(rounds):
        means = _patch_means(image)
        costs = search(image, means, _prices(level, matches), travel, matches, seed)
        vote(image, means, matches, sure / (costs.clip(0) + np.float32(_NOISE**2)) ** 2, hole)
    return image, matches


def _patch_means(image: np.ndarray) -> np.ndarray:
    return cv2.blur(image, (PATCH, PATCH), anchor=(0, 0))


def _prices(level: _Level, matches: np.ndarray) -> np.ndarray:
    """A guess costs more, and so does what has been copied, so that it does not tile the hole (Kaspar et al. 2015)."""
    sources = np.ravel_multi_index(matches[matches[..., 0] >= 0].T, level.usable.shape)
    uses = np.float32(np.bincount(sources, minlength=level.usable.size).reshape(level.usable.shape))
    return level.usable * (1 + _REUSE_COST * STRIDE**2 * cv2.blur(uses, (PATCH, PATCH)) + _GUESS_COST * level.guessed)
