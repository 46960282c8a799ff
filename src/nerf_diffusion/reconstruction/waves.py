"""What is broader than a patch of hair: locks that sway from side to side, and catch the light as they do."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.seeds import generator

_WAVELENGTH_M, _SWAY_RAD = 0.06, 0.05
_THICK_M = (0.008, 0.022)  # hair that lies closer to the skull has no room to wave
_RIPPLES = 8
_LOCKS = torch.tensor(
    [[5.0, 12], [14, 18]]
)  # radians around a unit circle, and per metre down: of phases, and of shade


@dataclass(frozen=True)
class Waves:
    crown: Tensor
    waviness: float  # from 0 to 1
    contrast: float  # the deviation of broad log brightness

    def _fields(self, points: Tensor, thickness_m: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The phase, noise that is drawn out from the crown, and how much room there is, at points [..., 3]."""
        random, (x, y, z) = generator("waves"), (points - self.crown).unbind(-1)
        around = torch.hypot(x, z) + 1e-6
        down = torch.hypot(around, y)
        places = torch.stack([x / around, z / around, down], dim=-1)
        rates = torch.randn(2, _RIPPLES, 3, generator=random) * _LOCKS[:, None, [0, 0, 1]]
        ripples = (places @ rates.view(-1, 3).T + torch.rand(2 * _RIPPLES, generator=random) * math.tau).sin_()
        lag, locks = (ripples.unflatten(-1, (2, -1)).sum(-1) * (2 / _RIPPLES) ** 0.5).unbind(-1)
        return down * math.tau / _WAVELENGTH_M + 2 * lag, locks, smoothstep(thickness_m, *_THICK_M)

    def swayed(self, points: Tensor, thickness_m: Tensor) -> Tensor:
        """Where on straight hair each of the points [..., 3] would be."""
        phase, _, room = self._fields(points, thickness_m)
        x, y, z = points.unbind(-1)
        turn = _SWAY_RAD * self.waviness * room * phase.sin()
        return torch.stack([x - turn * z, y, z + turn * x], dim=-1)

    def shade(self, points: Tensor, thickness_m: Tensor) -> Tensor:
        """Log brightness."""
        phase, locks, room = self._fields(points, thickness_m)
        return self.contrast * (1 + room) / 2 * (locks + room * self.waviness * phase.sin())
