"""A small probe of DINOv2's and SAM's features, which carries the hints to every pixel."""

from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nerf_diffusion.seeds import generator
from nerf_diffusion.storage import atomic_file
from recipes.fitting import fit
from recipes.labels.classes import Class
from recipes.labels.frames import Frame, frames
from recipes.labels.hints import Hints
from recipes.labels.segmenter import Segmenter
from recipes.workshop import Workshop

STEPS = 600
_BATCH = 8
_INPUTS = {"dino": 1152, "sam2": 256, "sam1": 64, "sam0": 32}
_WIDTHS = (96, 48, 32, 24)
_WEIGHTS = {Class.EARS: 4.0, Class.BEARD: 8.0, Class.HEADWEAR: 1.5, Class.SUNGLASSES: 10.0, Class.HAND: 3.0}


class Probe(nn.Module):
    """It sees a pixel at a time, so that it learns how things look rather than where the hints were given."""

    def __init__(self) -> None:
        super().__init__()
        self.taps = nn.ModuleList(
            nn.Sequential(nn.Conv2d(inputs, width, 1), nn.BatchNorm2d(width))
            for inputs, width in zip(_INPUTS.values(), _WIDTHS, strict=True)
        )
        self.mixers = nn.ModuleList(
            nn.Conv2d(width, outputs, 1) for width, outputs in zip(_WIDTHS, (*_WIDTHS[1:], len(Class)), strict=True)
        )

    def forward(self, batch: list[Frame]) -> Tensor:
        state = None
        for name, tap, mixer in zip(_INPUTS, self.taps, self.mixers, strict=True):
            features = torch.cat([frame.features[name] for frame in batch]).to(next(self.parameters()).device)
            tapped = tap(features if torch.is_autocast_enabled(features.device.type) else features.float())
            state = tapped if state is None else tapped + F.interpolate(state, tapped.shape[2:], mode="bilinear")
            state = mixer(state.relu())
        assert state is not None
        return state.float()


def _hints_file(shop: Workshop, frame: Frame) -> Path:
    return shop.build / "hints" / f"{frame.portrait.path.stem}.npz"


def hints(shop: Workshop, frame: Frame) -> Tensor:
    return torch.from_numpy(np.load(_hints_file(shop, frame))["allowed"])


def gather_hints(shop: Workshop) -> None:
    segmenter = Segmenter(shop.device, shop.dtype)
    for frame in frames(shop):
        if not _hints_file(shop, frame).exists():
            with atomic_file(_hints_file(shop, frame)) as partial, partial.open("wb") as file:
                np.savez_compressed(file, allowed=Hints(frame, segmenter).allowed.numpy())


def trained_probe(shop: Workshop) -> Probe:
    every = list(frames(shop))
    allowed = torch.stack([hints(shop, frame) for frame in every])
    certain = allowed & (allowed.sum(1, keepdim=True, dtype=torch.uint8) == 1)
    rare = [Class.HAND, Class.SUNGLASSES, Class.HEADWEAR, Class.BEARD]
    shows = certain[:, rare].flatten(2).any(-1).float()
    chances = 1 / len(every) + (0.1 * shows / shows.sum(0).clamp_min(1)).sum(1)
    extra = torch.tensor([_WEIGHTS.get(each, 1) - 1.0 for each in Class])[:, None, None]
    torch.manual_seed(0)
    probe = Probe().to(shop.device)

    def losses(step: int) -> dict[str, Tensor]:
        picks = torch.multinomial(chances, _BATCH, True, generator=generator("probe", step))
        with shop.autocast():
            logits = probe([every[pick] for pick in picks])
        likelihood = (logits.softmax(1) * allowed[picks].to(logits)).sum(1)
        weight = 1 + (certain[picks] * extra).sum(1).to(logits)
        # The floor keeps a wrong hint from weighing much, but under one a rare class would never be learned.
        return {"hints": -(weight * (likelihood + torch.where(weight > 1, 1e-6, 0.02)).log()).mean()}

    fit(probe, losses, STEPS, 6e-3, shop.build / "probe.pt", shop.dtype)
    return probe
