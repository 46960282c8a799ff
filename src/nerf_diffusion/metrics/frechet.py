"""The Fréchet distance between two sets of pictures. It is FID only with Inception's features."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import islice

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from nerf_diffusion.errors import UserError
from nerf_diffusion.storage import downloading

_DINO = "facebook/dinov2-small"
_BATCH = 8


def frechet_distance(first: np.ndarray, second: np.ndarray) -> float:
    """Between the Gaussians that fit two sets of features [count, size], each of two or more.

    With covariances RᵀR and SᵀS, the trace of the root of their product is the nuclear norm of RSᵀ. That needs no
    matrix root, and is exact even with fewer pictures than features.
    """
    first, second = first.astype(np.float64), second.astype(np.float64)
    r, s = (np.linalg.qr((each - each.mean(0)) / np.sqrt(len(each) - 1)).R for each in (first, second))
    spread = np.square(r).sum() + np.square(s).sum() - 2 * np.linalg.norm(r @ s.T, "nuc")
    return max(0.0, float(np.square(first.mean(0) - second.mean(0)).sum() + spread))


@dataclass(frozen=True)
class Extractor:
    key: str  # what its distance is called in a result
    name: str
    size: int | None  # None where the network resizes pictures itself
    network: Callable[[Tensor], Tensor]  # from uint8 [picture, 3, size, size] on the CPU

    @torch.no_grad()
    def features(self, pictures: Iterable[np.ndarray]) -> np.ndarray:
        """Of square uint8 RGB pictures, read a few at a time: [picture, feature]."""
        resized, parts = map(self._resized, pictures), []
        while batch := list(islice(resized, _BATCH)):
            parts.append(self.network(torch.from_numpy(np.stack(batch)).permute(0, 3, 1, 2)).float().cpu().numpy())
        return np.concatenate(parts)

    def _resized(self, picture: np.ndarray) -> np.ndarray:
        if self.size is None:
            return picture
        return np.asarray(Image.fromarray(picture).resize((self.size, self.size), Image.Resampling.BICUBIC))


def dinov2(device: str | torch.device = "cpu") -> Extractor:
    from transformers import Dinov2Model
    from transformers.image_utils import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD

    with downloading(_DINO):
        model = Dinov2Model.from_pretrained(_DINO, use_safetensors=True).to(device)
    mean, deviation = torch.tensor([IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD])[..., None, None]

    def network(pictures: Tensor) -> Tensor:
        return model(((pictures / 255 - mean) / deviation).to(device)).pooler_output

    return Extractor("frechet_dinov2", _DINO, 224, network)


def inception(device: str | torch.device = "cpu") -> Extractor:
    if find_spec("torch_fidelity") is None:
        raise UserError("--extractor inception needs the fid extra: run `pip install torch-fidelity`.")
    from torch_fidelity import FeatureExtractorInceptionV3

    with downloading("torch-fidelity's Inception weights"):
        model = FeatureExtractorInceptionV3("inception-v3-compat", ["2048"]).to(device).eval()
    # FID is defined with TensorFlow's bilinear resize, which this network does.
    return Extractor("fid", "Inception v3 (torch-fidelity)", None, lambda pictures: model(pictures.to(device))[0])
