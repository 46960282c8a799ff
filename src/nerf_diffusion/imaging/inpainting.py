"""Fill a hole in a picture with patches from the rest of it (Wexler et al. 2007, with Newson's texture feature)."""

import itertools

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.imaging.maps import fill

_SIDES = (24, 48, 96)  # of the pyramid's levels, in cells
_PATCH, _ROUNDS = 5, 3
_ROUGHNESS_WEIGHT = 4
_PLACE_WEIGHTS = (0.5, 2.0)  # across and down: a scene changes more slowly from side to side


def inpaint(picture: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """A float32 picture [height, width, channel] made up within a mask [height, width], and nearly kept beyond it."""
    height, width = hole.shape
    shapes = [tuple(max(_PATCH, round(n * side / max(hole.shape))) for n in (width, height)) for side in _SIDES]
    smooth = cv2.resize(_shrunk(picture, shapes[-1]), (width, height))
    features = np.dstack([picture, _ROUGHNESS_WEIGHT * cv2.absdiff(picture, smooth).mean(2)])
    cells, offsets = None, None
    for shape in shapes:
        seen = torch.from_numpy(_shrunk(features, shape)).permute(2, 0, 1)
        missing = torch.from_numpy(_shrunk(hole.astype(np.float32), shape) > 0)[None]
        guess = fill(seen, 1 - missing.float()) if offsets is None else _enlarged(cells, shape)
        cells, offsets = _patched(guess.where(missing, seen), missing)
    assert cells is not None
    smooth = cv2.resize(cells[:-1].permute(1, 2, 0).numpy(), (width, height))
    return smooth if offsets is None else smooth + _carried(picture - smooth, offsets)


def _shrunk(picture: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return cv2.resize(picture, shape, interpolation=cv2.INTER_AREA)


def _enlarged(cells: Tensor | None, shape: tuple[int, ...]) -> Tensor:
    assert cells is not None
    return F.interpolate(cells[None], shape[::-1], mode="bilinear")[0]


def _patched(cells: Tensor, missing: Tensor) -> tuple[Tensor, Tensor | None]:
    """Cells [channel, rows, columns] whose missing ones agree with whole patches, and the way to each one's patch."""
    shape, reach = cells.shape[1:], _PATCH // 2
    places = torch.cartesian_prod(*map(torch.arange, shape)).flip(1).float()
    broken = F.max_pool2d(missing.float(), _PATCH, 1, reach).flatten() > 0
    whole = F.max_pool2d(F.pad(missing.float(), (reach,) * 4, value=1), _PATCH, 1).flatten() == 0
    if not whole.any():
        return cells, None
    nearness = places * torch.tensor(_PLACE_WEIGHTS) / max(shape)
    for _ in range(_ROUNDS):
        patches = F.unfold(F.pad(cells, (reach,) * 4, mode="replicate"), _PATCH).T.contiguous()
        keys = torch.cat([patches, nearness], dim=1)
        sources = keys[whole]
        best = torch.addmm(sources.square().sum(1), keys[broken], sources.T, alpha=-2).numpy().argmin(1)
        patches[broken] = patches[whole][best]
        votes, count = (F.fold(each.T, shape, _PATCH, padding=reach) for each in (patches, torch.ones_like(patches)))
        cells = (votes / count).where(missing, cells)
    offsets = torch.zeros_like(places)
    offsets[broken] = places[whole][best] - places[broken]
    return cells, offsets.view(*shape, 2)


def _carried(detail: np.ndarray, offsets: Tensor) -> np.ndarray:
    """Fine detail, moved by every other cell's offset in windows that overlap by half."""
    lines = [np.arange(count, dtype=np.float32) for count in detail.shape[:2]]
    scales = np.divide(detail.shape[:2], offsets.shape[:2])
    pixels = (offsets.numpy() * scales[::-1]).round().astype(np.float32)
    own = np.dstack(np.meshgrid(*lines[::-1]))
    total = np.zeros_like(detail)
    for later in itertools.product((0, 1), repeat=2):
        cells, weights = [], []
        for line, scale, count, step in zip(lines, scales, offsets.shape, later, strict=False):
            place = ((line + 0.5) / scale - 0.5) / 2
            cells.append((2 * (np.floor(place) + step)).clip(0, count - 1).astype(int))
            weights.append(np.sin((place % 1 if step else 1 - place % 1) * np.pi / 2, dtype=np.float32) ** 2)
        moved = cv2.remap(detail, own + pixels[cells[0]][:, cells[1]], None, cv2.INTER_NEAREST)
        total += moved * np.outer(*weights)[..., None]
    return total
