"""Find the faces in an uncropped photo."""

import math

import torch
from PIL import Image
from torch import Tensor

from nerf_diffusion.imaging.maps import resize
from nerf_diffusion.perception.crop import Crop
from nerf_diffusion.perception.face import FaceBox
from nerf_diffusion.perception.network import CROP_SIZE, PATCH, on_grey
from nerf_diffusion.perception.projector import load_projector

_SIDES = (10 * PATCH, 28 * PATCH)
"""The photo is searched at the areas of these two squares: for close faces, and for small ones."""

_LONGEST = 80 * PATCH
_SUSPECTED, _SURE = 0.3, 0.95
_FEWEST_VOTES, _NARROWEST_PX = 5, 20
_MOST_SUSPECTS = 24


def _clusters(guesses: Tensor, least: float) -> list[Tensor]:
    """Merge guesses [guess, 4] of chance, centre and width that name the same face. The likeliest comes first."""
    guesses = guesses[guesses[:, 0] > least]
    merged = []
    while len(guesses):
        best = guesses[guesses[:, 0].argmax()]
        same = (guesses[:, 1:3] - best[1:3]).norm(dim=1) <= 0.6 * guesses[:, 3].maximum(best[3])
        votes = guesses[same, :1] ** 4
        merged.append(torch.cat([best[:1], (guesses[same, 1:] * votes).sum(0) / votes.sum()]))
        guesses = guesses[~same]
    return merged


def _guesses(photo: Image.Image) -> Tensor:
    longer = max(photo.size)
    sizes = [
        min(round(side * longer / math.sqrt(photo.width * photo.height) / PATCH) * PATCH, _LONGEST) for side in _SIDES
    ]
    square = on_grey(Crop(longer / 2, longer / 2, longer).cut(photo, sizes[-1]))
    found = []
    for size in sizes:
        columns, rows = (math.ceil(length / longer * size / PATCH) * PATCH for length in photo.size)
        guesses = load_projector().faces(resize(square, size)[:, :rows, :columns])
        guesses[:, 1:] *= longer / size
        found.append(guesses)
    return torch.cat(found)


def _second_look(photo: Image.Image, suspect: Tensor) -> Tensor:
    """The guesses about a suspected face, from a crop of the size at which the network is surest."""
    _, x, y, width = suspect.tolist()
    crop = Crop(x, y, 2.4 * width)
    guesses = load_projector().faces(on_grey(crop.cut(photo, CROP_SIZE)))
    guesses[:, 1:] *= crop.side / CROP_SIZE
    guesses[:, 1:3] += torch.tensor([x, y]) - crop.side / 2
    near = (guesses[:, 1:3] - suspect[1:3]).norm(dim=1) < 0.6 * width
    votes = guesses[near & (guesses[:, 0] > _SURE) & (guesses[:, 3] > _NARROWEST_PX)]
    return votes if len(votes) >= _FEWEST_VOTES else votes[:0]


def find_faces(photo: Image.Image) -> list[FaceBox]:
    """The largest 24 faces at most, the largest first. One under about a twentieth of the frame wide is missed."""
    suspects = sorted(_clusters(_guesses(photo), _SUSPECTED), key=lambda suspect: -float(suspect[3]))[:_MOST_SUSPECTS]
    if not suspects:
        return []
    faces = _clusters(torch.cat([_second_look(photo, suspect) for suspect in suspects]), _SURE)
    return sorted((FaceBox(*face[1:].tolist()) for face in faces), key=lambda box: -box.width)
