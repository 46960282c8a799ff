"""The network that parses the person in the middle of a crop, over the encoder's features."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nerf_diffusion.perception.network import FEATURES, PATCH, on_grey, stage
from nerf_diffusion.perception.observation import Parts

STRIDE = 32
"""The parser's pixels across one of the encoder's patches."""

_WIDTH = 160
_CHANNELS = (1, 1, 1, Parts.channel_count())
_MOST_GAIN = 8


def exposed(premultiplied: Tensor) -> Tensor:
    """RGBA crops [crop, 4, size, size] as the networks see them: on grey, and brightened if they are dark."""
    colour, opacity = premultiplied.split([3, 1], dim=1)
    brightest = F.avg_pool2d(colour, STRIDE // 2).amax((1, 2, 3), keepdim=True).clamp_min(1 / _MOST_GAIN)
    return on_grey(torch.cat([colour / brightest, opacity], dim=1)).clamp_max(1)


def for_encoder(colour: Tensor) -> Tensor:
    return F.interpolate(colour, colour.shape[-1] // STRIDE * PATCH, mode="bilinear", antialias=True)


def cell_centres(count: int) -> Tensor:
    """Across and down [2, count, count], from 0 to 1."""
    places = (torch.arange(count) + 0.5) / count
    return torch.stack(torch.meshgrid(places, places, indexing="xy"))


def _enlarged(maps: Tensor, factor: int) -> Tensor:
    return F.interpolate(maps, scale_factor=factor, mode="bilinear")


@dataclass(frozen=True)
class Regions:
    """Logits [crop, channel, any, any]. The matte and the parts carry on behind what hides the person."""

    matte: Tensor
    glasses: Tensor
    hidden: Tensor
    parts: Tensor


class _Rise(nn.Module):
    """Double the resolution, and take in the picture's own features at it."""

    def __init__(self, coarse: int, skip: int, outputs: int) -> None:
        super().__init__()
        self.narrow, self.skip = nn.Conv2d(coarse, outputs, 1), nn.Conv2d(skip, 2 * outputs, 1)
        self.mix = nn.Sequential(stage(outputs, outputs), stage(outputs, outputs))

    def forward(self, coarse: Tensor, skip: Tensor) -> Tensor:
        # The product lets the coarse state say which side of an edge is the person.
        raised, (added, gate) = _enlarged(self.narrow(coarse), 2), self.skip(skip).chunk(2, dim=1)
        joined = torch.addcmul(raised + added, raised, gate)
        return joined + self.mix(joined)


class Parser(nn.Module):
    """Attention over the patches settles what and whose each is, and a U-Net on the picture then draws the edges."""

    def __init__(self) -> None:
        super().__init__()
        self.squeeze = stage(FEATURES, _WIDTH, kernel=1)
        self.place = nn.Sequential(nn.Conv2d(2, 32, 1), nn.GELU(), nn.Conv2d(32, _WIDTH, 1))
        self.local = nn.ModuleList(stage(_WIDTH, _WIDTH) for _ in range(2))
        self.attention = nn.TransformerEncoderLayer(_WIDTH, 2, _WIDTH, 0, "gelu", batch_first=True, norm_first=True)
        self.spread = nn.Sequential(stage(_WIDTH, 4 * 64, kernel=1), nn.PixelShuffle(2))
        self.sketch = nn.Conv2d(64, sum(_CHANNELS), 1)
        self.descent = nn.ModuleList(
            [
                stage(3, 16, stride=2),
                nn.Sequential(stage(16, 32, stride=2), stage(32, 32)),
                nn.Sequential(stage(32, 48, stride=2), stage(48, 48)),
            ]
        )
        self.ascent = nn.ModuleList([_Rise(64, 48, 48), _Rise(48, 32, 32), _Rise(32, 16, 16)])
        self.areas = nn.Conv2d(32, sum(_CHANNELS), 1)
        self.edges = nn.Conv2d(16, 8, 3, padding=1)

    def context(self, features: Tensor) -> Tensor:
        """A state at a sixteenth of the crop's size."""
        state = self.squeeze(features) + self.place((cell_centres(features.shape[-1]).to(features)[None] - 0.5) * 8)
        state = state + self.local[0](state)
        state = self.attention(state.flatten(2).mT).mT.reshape(state.shape)
        return self.spread(state + self.local[1](state))

    def rough(self, context: Tensor) -> Regions:
        return Regions(*self.sketch(context).float().split(_CHANNELS, dim=1))

    def fine(self, context: Tensor, colour: Tensor) -> Regions:
        """Of a crop, or of any window of both it and its context."""
        half = self.descent[0](colour * 2 - 1)
        quarter = self.descent[1](half)
        state = self.ascent[1](self.ascent[0](context, self.descent[2](quarter)), quarter)
        areas = self.areas(state) + _enlarged(self.sketch(context), 4)
        edges = F.pixel_shuffle(self.edges(self.ascent[2](state, half)), 2).float()
        matte, glasses = (edges + _enlarged(areas[:, :2].float().contiguous(), 4)).split(1, dim=1)
        return Regions(matte, glasses, *areas[:, 2:].float().split(_CHANNELS[2:], dim=1))
