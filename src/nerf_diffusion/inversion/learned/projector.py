"""The network that reads w and the camera from one aligned picture."""

from pathlib import Path

import torch
from torch import Tensor, nn

from nerf_diffusion.errors import UserError
from nerf_diffusion.options import option
from nerf_diffusion.priors.base import Prior
from nerf_diffusion.storage import read_tensors, write_tensors

SIZE = 64
FILE = "projector.safetensors"

_KIND, _VERSION = "projector", 1
_WIDTHS = (24, 48, 96, 192)
_HIDDEN = 512


class Projector(nn.Module):
    """It predicts standard scores of w, then yaw and pitch, then the four amounts of a `Framing.nudge`."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, style_size: int) -> None:
        super().__init__()
        self.parts = [style_size, 2, 4]
        layers: list[nn.Module] = []
        for inputs, width in zip((3, *_WIDTHS), _WIDTHS, strict=False):
            layers += [nn.Conv2d(inputs, width, 4, stride=2, padding=1), nn.GroupNorm(8, width), nn.SiLU()]
        cells = (SIZE >> len(_WIDTHS)) ** 2
        head = [nn.Linear(cells * _WIDTHS[-1], _HIDDEN), nn.LayerNorm(_HIDDEN), nn.SiLU()]
        self.layers = nn.Sequential(*layers, nn.Flatten(), *head, nn.Linear(_HIDDEN, sum(self.parts)))
        self.register_buffer("mean", torch.zeros(sum(self.parts)))
        self.register_buffer("deviation", torch.ones(sum(self.parts)))

    def forward(self, pictures: Tensor) -> Tensor:
        """From colours less a half, which are zero where nothing is known [batch, 3, SIZE, SIZE]."""
        return self.layers(pictures * 4)

    @property
    def style_deviation(self) -> Tensor:
        return self.deviation[: self.parts[0]].cpu()

    @torch.no_grad()
    def estimate(self, crop: Tensor) -> tuple[Tensor, ...]:
        """From premultiplied RGBA [4, SIZE, SIZE]: w, the yaw and pitch in degrees, and the nudge, on the CPU."""
        scores = self((crop[:3] - 0.5 * crop[3:])[None].to(self.mean))[0]
        return (self.mean + self.deviation * scores).cpu().split(self.parts)

    def save(self, folder: Path, prior: Prior, steps: int) -> None:
        weights = {name: value.half() if value.ndim > 1 else value for name, value in self.state_dict().items()}
        write_tensors(folder / FILE, _KIND, _VERSION, weights, {"prior": prior.fingerprint, "steps": steps})

    @classmethod
    def load(cls, folder: Path | None, prior: Prior) -> "Projector":
        way_out = f"Train one with `nerf-diffusion train`, and pass its folder as {option('model')}."
        if folder is None or not (folder / FILE).exists():
            raise UserError(f"A photo needs a projector for this {prior.name} prior.", way_out)
        tensors, content = read_tensors(folder / FILE, _KIND, _VERSION)
        if content.get("prior") != prior.fingerprint:
            raise UserError(f"{folder / FILE} was trained for another prior.", way_out)
        projector = cls(prior.style_size)
        projector.load_state_dict(tensors)
        return projector


def trained_steps(folder: Path) -> int:
    return read_tensors(folder / FILE, _KIND, _VERSION)[1]["steps"] if (folder / FILE).exists() else 0
