"""Tell whether photos that were given as one person seem to show two. It is too weak to recognise anybody."""

from collections.abc import Mapping
from functools import cache

import torch
import torch.nn.functional as F
from scipy.interpolate import LinearNDInterpolator
from scipy.spatial import Delaunay
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import resize, sample_image
from nerf_diffusion.perception.network import PATCH
from nerf_diffusion.perception.observation import Observation
from nerf_diffusion.perception.parser import exposed
from nerf_diffusion.perception.projector import WEIGHTS, load_projector
from nerf_diffusion.storage import read_tensors

_PIXEL_M = 0.0009
_CORNER_M, _PATCHES = (-0.012, 0.062), (12, 6)  # a little past the middle line, on the forehead; down and across
_FLIPS = torch.tensor([[1.0, 1], [-1, 1]])
_INNER_LIPS, _MOUTH_CORNERS, _LIDS = [13, 14], [61, 291], [159, 145]
_FAVOUR = 8  # the log odds of the nearer half, for each radian of turn


@cache
def _triangles() -> Delaunay:
    return Delaunay(load_projector().average[:, :2].numpy())


def half_faces(colour: Tensor, camera: Camera, landmarks: Tensor) -> Tensor:
    """The left half and the mirrored right, each drawn onto the average face: premultiplied [2, 4, rows, columns]."""
    down, across = (torch.arange(count * PATCH) * _PIXEL_M for count in _PATCHES)
    grid = torch.stack(torch.meshgrid(_CORNER_M[0] + across, _CORNER_M[1] - down, indexing="xy"), dim=-1)
    seen = LinearNDInterpolator(_triangles(), camera.project(landmarks)[:, :2].numpy())
    places = torch.from_numpy(seen((grid * _FLIPS[:, None, None]).numpy())).float()
    smaller = F.pad(
        resize(colour, round(float(camera.position.norm()) / camera.focal / _PIXEL_M)), (0,) * 5 + (1,), value=1
    )
    return torch.stack([sample_image(smaller, each.nan_to_num(-1), "zeros") for each in places])


def circumstances(camera: Camera, landmarks: Tensor) -> Tensor:
    """For each half, what changes its look but not who it is: the turn, the nod and the expression. [2, cause]."""
    side, up, _ = camera.to_head[:3, 2].tolist()
    gaps = [float(torch.dist(*landmarks[ends])) / anatomy.FACE_WIDTH_M for ends in (_INNER_LIPS, _MOUTH_CORNERS, _LIDS)]
    return torch.tensor([[toward, toward**2, up, *gaps, 1] for toward in (side, -side)])


def embedded(features: Tensor, causes: Tensor, metric: Mapping[str, Tensor]) -> Tensor:
    """From the encoder's features of halves [half, channel, rows, columns], and their `circumstances`."""
    narrow = torch.einsum("hcyx,ck->hkyx", features, metric["channels"].float()).flatten(1)
    return narrow @ metric["projection"].float() - causes @ metric["explained"]


@cache
def _metric() -> dict[str, Tensor]:
    return read_tensors(WEIGHTS.with_name("identity.safetensors"), "identity", 2)[0]


@torch.no_grad()
def embedding(seen: Observation) -> Tensor:
    features = load_projector().encoder(exposed(half_faces(seen.colour, seen.camera, seen.landmarks)))
    causes = circumstances(seen.camera, seen.landmarks)
    return (_FAVOUR * causes[:, 0]).softmax(0) @ embedded(features, causes, _metric())


def seem_different(first: Tensor, second: Tensor) -> bool:
    """For two `embedding`s."""
    return bool(torch.dist(first, second) > _metric()["threshold"])
