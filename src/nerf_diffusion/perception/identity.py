"""Tell whether photos that were given as one person seem to show two. It is too weak to recognise anybody."""

from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import resize, sample_image
from nerf_diffusion.perception.network import PATCH
from nerf_diffusion.perception.observation import Observation
from nerf_diffusion.perception.parser import cell_centres, exposed
from nerf_diffusion.perception.projector import WEIGHTS, load_projector
from nerf_diffusion.storage import read_tensors

SIZE = 10 * PATCH
_SIDE_M = 0.19
_REGIONS = (anatomy.RIGHT_EYE + anatomy.LEFT_EYE, anatomy.RIGHT_BROW + anatomy.LEFT_BROW, anatomy.NOSE, anatomy.OVAL)


def face_crop(colour: Tensor, points: Tensor, focal: float) -> tuple[Tensor, Tensor]:
    """The face alone [3, SIZE, SIZE], and its points [468, 2] in that crop's widths. `focal` is a `Camera`'s."""
    side, centre = _SIDE_M * focal, points.mean(0)
    where = centre + (cell_centres(2 * SIZE).permute(1, 2, 0) - 0.5) * side
    return resize(sample_image(colour, where), SIZE), (points - centre) / side + 0.5


def for_identity(crop: Tensor) -> Tensor:
    return exposed(F.pad(crop[None], (0, 0, 0, 0, 0, 1), value=1))


def pooled(features: Tensor, points: Tensor) -> Tensor:
    """The encoder's features, averaged over each region of the face. The mouth is left out, since it moves."""
    return torch.cat([sample_image(features, points[None, region])[:, 0].mean(1) for region in _REGIONS])


@cache
def _metric() -> dict[str, Tensor]:
    return read_tensors(WEIGHTS.with_name("identity.safetensors"), "identity", 1)[0]


@torch.no_grad()
def _embedding(seen: Observation) -> Tensor:
    crop, points = face_crop(seen.colour, seen.camera.project(seen.landmarks)[:, :2], seen.camera.focal)
    features = pooled(load_projector().encoder(for_identity(crop))[0], points)
    return (features - _metric()["mean"]) @ _metric()["projection"].float()


def resemblance(first: Observation, second: Observation) -> float:
    """From -1 to 1."""
    return float(F.cosine_similarity(_embedding(first), _embedding(second), dim=0))


def seem_different(first: Observation, second: Observation) -> bool:
    """It prefers misses to false alarms: most strangers pass for one person."""
    return resemblance(first, second) < float(_metric()["threshold"])
