"""Give a sketch of skin its creases and pores, with the portrait model's skin decoder."""

from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.diffusion.portrait import WEIGHTS
from nerf_diffusion.imaging.maps import resize
from nerf_diffusion.imaging.unet import GUIDE_SHRINK, UNet
from nerf_diffusion.priors.compact.sketch import SKETCH_SIZE, Guides, finish, finishing_network
from nerf_diffusion.priors.compact.warping import PORTRAIT_SIDE_M
from nerf_diffusion.seeds import generator
from nerf_diffusion.storage import read_tensors

PIXEL_MM = 1000 * PORTRAIT_SIDE_M / SKETCH_SIZE
"""The scale at which the network learned."""
SKIN_BLUR_PX = 3.0
"""How blurred the skin of its sketches is."""
_MULTIPLE = 32


@cache
def _network() -> UNet:
    return finishing_network().loaded(read_tensors(WEIGHTS / "skin_decoder.safetensors", "finishing", 1)[0])


def finished(tone: Tensor, guides: Guides, noise_seed: int) -> Tensor:
    """Log colour. The guides may be of any size, and `tone` too."""
    _, height, width = tone.shape
    margins = (0, -width % _MULTIPLE, 0, -height % _MULTIPLE)
    sketch, packed = (F.pad(each, margins, "replicate") for each in (tone, resize(guides.pack(), (height, width))))
    noise = torch.randn(1, 2, *sketch.shape[1:], generator=generator("growth", noise_seed))
    output = finish(_network(), sketch[None], F.avg_pool2d(packed[None], GUIDE_SHRINK), noise)
    return tone + output[0, :3, :height, :width]
