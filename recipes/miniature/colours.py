"""Recolour hair, skin and clothes, so that one person's render shows any colouring."""

import torch
from torch import Tensor

from nerf_diffusion.imaging.retouch import BLACK_LEVEL, log_colour
from recipes.miniature.views import Views

BACKGROUND_SIZE = 4
_USUAL_TONES = log_colour(torch.tensor([[0.25, 0.19, 0.15], [0.7, 0.52, 0.43], [0.3, 0.3, 0.3]]))


def tones(views: Views) -> Tensor:
    """The mean log colour of each region [region, 3]. One that hardly shows takes a usual colour."""
    rgba, regions = views["rgba"] / 255, views["regions"] / 255
    weights = regions**4 * (rgba[:, 3:] > 0.99)
    sums = torch.einsum("vrhw,vchw->rc", weights, log_colour(rgba[:, :3]))
    return (sums + 100 * _USUAL_TONES) / (weights.sum((0, 2, 3))[:, None] + 100)


def recoloured(colour: Tensor, regions: Tensor, own: Tensor, wanted: Tensor) -> Tensor:
    """A picture [3, size, size] whose regions [region, size, size] have the tones `wanted` in place of their `own`."""

    def mixed(each: Tensor) -> Tensor:
        eyes = (0.45 * each[1].mean() - 0.4).exp()  # they follow the skin's brightness part of the way
        return torch.einsum("rhw,rc->chw", regions, each.exp()) + (1 - regions.sum(0)).clamp_min(0) * eyes

    before, after = mixed(own).log(), mixed(wanted).log()
    detail, gain = log_colour(colour) - before, (after - before).mean(0)
    # A dark colour's glints and hue would be garish once it is brightened, and so would any error in its mask.
    gentle = 0.4 * (detail.mean(0).lerp(detail, 0.4) / 0.5).tanh()
    return ((after + detail.lerp(gentle, (gain / 0.7).clamp(0, 1))).exp() - BLACK_LEVEL).clamp(0, 1)


def background(code: Tensor) -> Tensor:
    """The plain colour [3, 1, 1] that a unit normal code stands for."""
    return (0.76 + 0.06 * code[0] + 0.02 * code[1:]).clamp(0, 1)[:, None, None]
