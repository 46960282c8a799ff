"""A sketch of a person: a linear model's face among flat colours. A network finishes it into a photograph."""

from dataclasses import dataclass
from typing import Annotated

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.imaging.channels import Channels, Stored
from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.imaging.strands import combed
from nerf_diffusion.imaging.unet import GUIDE_SHRINK, UNet

SKETCH_SIZE = 512
GUIDE_SIZE = SKETCH_SIZE // GUIDE_SHRINK


@dataclass(frozen=True)
class Guides(Channels):
    """Smooth maps [..., channel, rows, columns] over a portrait. Depths are millimetres inside an outline."""

    depth: Annotated[Tensor, Stored(1, 8)]
    hair_depth: Annotated[Tensor, Stored(1, 8)]
    face_depth: Annotated[Tensor, Stored(1, 15)]
    cloth: Annotated[Tensor, Stored(1)]
    flow: Annotated[Tensor, Stored(2, 0.6)]  # the hair's direction as a doubled angle, shorter where strands cross
    roughness: Annotated[Tensor, Stored(2, 0.6, -3.0)]  # log strength of grain, and of lines and locks
    place: Annotated[Tensor, Stored(2, 70)]  # the same point on the average head: from its middle, and upward


def finishing_network() -> UNet:
    return UNet(inputs=8, guides=Guides.channel_count(), outputs=5)


def _enlarged(maps: Tensor, like: Tensor) -> Tensor:
    return F.interpolate(maps, like.shape[2:], mode="bilinear")


def finish(network: UNet, tone: Tensor, packed: Tensor, noise: Tensor) -> Tensor:
    """What to add to a sketch's log colour `tone`, then the logits of the person and of their hair.

    All are [picture, channel, rows, columns], and `noise` has two channels of unit variance.
    """
    guides = Guides.unpack(packed)
    locks = combed(noise[:, 1:, ::GUIDE_SHRINK, ::GUIDE_SHRINK], guides.flow, (1.2, 3.2))
    smooth = torch.cat([guides.depth, guides.hair_depth, guides.flow, (guides.roughness + 3).exp(), locks], dim=1)
    depths, flow, grain, lines, locks = _enlarged(smooth, tone).split([2, 2, 1, 1, 1], dim=1)
    hairy = smoothstep(depths[:, 1:], -8, -2)
    strands = combed(noise[:, :1], flow, (1.2, 3.4, 9)) * hairy * grain.sqrt()
    maps = [
        1.5 * (tone + 1),
        (depths / 4).tanh(),
        strands,
        locks * hairy * lines.sqrt(),
        0.5 * noise[:, 1:] * grain.sqrt(),
    ]
    change = network(torch.cat(maps, dim=1), packed)
    return torch.cat([0.5 * change[:, :3], depths.clamp(-10, 10) + 4 * change[:, 3:]], dim=1)
