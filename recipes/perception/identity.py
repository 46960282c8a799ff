"""Learn a metric between faces. No two portraits show one person, so a face's two halves stand for two photos."""

import torch
from torch import Tensor

from nerf_diffusion.imaging.maps import resize
from nerf_diffusion.perception.identity import circumstances, embedded, half_faces
from nerf_diffusion.perception.network import Encoder
from nerf_diffusion.perception.parser import exposed
from nerf_diffusion.seeds import generator
from nerf_diffusion.storage import write_tensors
from recipes.observations import cutout
from recipes.perception.parser.train import relit
from recipes.workshop import Workshop

_CHANNELS, _COMPONENTS, _DIMENSIONS = 24, 200, 32
_MOST_YAW_DEG = 45
_SHARED_CAUSES = 30  # both halves have one expression, so what it explains is counted as noise this many times
_HELD_OUT_EVERY = 4


@torch.no_grad()
def _describe(shop: Workshop) -> tuple[Tensor, Tensor]:
    """The features [portrait, 2, channel, rows, columns] of halves, each in another light, and their circumstances."""
    encoder, features, causes = Encoder().to(shop.device, shop.dtype), [], []
    for index, seen in enumerate(cutout(shop, portrait) for portrait in shop.portraits):
        if abs(seen.camera.angles_deg[0]) < _MOST_YAW_DEG:
            colour, inside = half_faces(seen.colour, seen.camera, seen.landmarks).split([3, 1], dim=1)
            rows, columns = colour.shape[2:]
            square = resize(colour.flatten(0, 1), rows).unflatten(0, (2, 3))
            lit = resize(relit(square, generator("identity", index)).flatten(0, 1), (rows, columns)).view_as(colour)
            halves = exposed(torch.cat([lit * inside, inside], dim=1))
            features.append(encoder(halves.to(shop.device, shop.dtype)).half().cpu())
            causes.append(circumstances(seen.camera, seen.landmarks))
    return torch.stack(features), torch.stack(causes)


def _discriminant(people: Tensor, noise: Tensor, count: int) -> Tensor:
    """The directions [feature, count] in which these rows vary most, beside those of the noise."""
    strengths, axes = torch.linalg.eigh(noise.T @ noise / len(noise))
    whitening = axes / (strengths + 0.5 * strengths.mean()).sqrt()
    white = (people - people.mean(0)) @ whitening
    return whitening @ torch.linalg.eigh(white.T @ white).eigenvectors[:, -count:]


def _metric(features: Tensor, causes: Tensor) -> dict[str, Tensor]:
    """Linear discriminant analysis: of each patch's channels, and then of the whole half."""
    left, right = features.flatten(3).mT.unbind(1)
    some = slice(None, None, 7)
    middles = (left + right) / 2
    channels = _discriminant(
        (middles - middles.mean(0)).flatten(0, 1)[some].float(), (left - right).flatten(0, 1)[some].float(), _CHANNELS
    )
    narrow = torch.stack([torch.einsum("hcyx,ck->hkyx", pair.float(), channels).flatten(1) for pair in features])
    basis = torch.pca_lowrank(narrow.flatten(0, 1), _COMPONENTS)[2]
    reduced = narrow @ basis
    explained = torch.linalg.lstsq(causes.flatten(0, 1), reduced.flatten(0, 1)).solution
    left, right = (reduced - causes @ explained).unbind(1)
    shared = (causes - causes.mean((0, 1))).mean(1) @ explained
    projection = _discriminant((left + right) / 2, torch.cat([left - right, shared * _SHARED_CAUSES**0.5]), _DIMENSIONS)
    return {"channels": channels.half(), "projection": (basis @ projection).half(), "explained": explained @ projection}


def learned(features: Tensor, causes: Tensor) -> dict[str, Tensor]:
    """With a threshold, from faces that the metric has not seen.

    Two photos differ more than two halves do, so it lies midway, by ratio, between one person's halves and strangers'.
    """
    torch.manual_seed(0)
    held = torch.arange(len(features)) % _HELD_OUT_EVERY == 0
    metric = _metric(features[~held], causes[~held])
    left, right = (embedded(features[held, half].float(), causes[held, half], metric) for half in (0, 1))
    apart = torch.cdist(left, right)
    return metric | {"threshold": (apart.diag().median() * apart.median()).sqrt()}


def train(shop: Workshop) -> None:
    write_tensors(shop.weights / "identity.safetensors", "identity", 2, learned(*_describe(shop)))
