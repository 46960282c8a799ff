"""Give a thing a new colour, and keep its light and shade."""

import cv2
import torch
from torch import Tensor

from nerf_diffusion.imaging.maps import luminance, smoothstep
from nerf_diffusion.imaging.retouch import BLACK_LEVEL, log_colour, rolled_off

_TONES = torch.linspace(-2.5, 2, 256)
_CHROMA_IN_SHADOW, _CHROMA_IN_SHINE = 1.2, 0.5
_SHADOW_AND_SHINE = (-0.5, 0.6)
"""As in the fair hair of the training portraits: light that is scattered many times is richer, and shine is paler."""
_BROWNING = torch.tensor([0.26, -0.13, -0.02])  # the shadows of gold are brown, not olive
_BRIGHTEST = 0.85  # a mean colour that leaves room for highlights
_SAMPLES, _ROUNDS = 2048, 8


def tone_of(colour: Tensor) -> Tensor:
    """Log luminance: [3, ...] to [1, ...]."""
    return log_colour(luminance(colour))


def chroma_of(colour: Tensor) -> Tensor:
    """Log colour less its tone: [3, ...]."""
    return log_colour(colour) - tone_of(colour)


def lab_of(colour: Tensor) -> tuple[float, complex]:
    """The CIELAB lightness of one sRGB colour [3], and its a + ib, whose angle is its hue."""
    lightness, *chroma = cv2.cvtColor(colour.clamp(0, 1).numpy()[None, None], cv2.COLOR_RGB2Lab)[0, 0].tolist()
    return lightness, complex(*chroma)


def srgb_of(lightness: float, chroma: complex) -> Tensor:
    lab = torch.tensor([[[lightness, chroma.real, chroma.imag]]])
    return torch.from_numpy(cv2.cvtColor(lab.numpy(), cv2.COLOR_Lab2RGB))[0, 0]


def _shades(base: Tensor, tones: Tensor) -> Tensor:
    """A log colour [3] at tones [count] about its own: [3, count]."""
    grey = luminance(base.exp()).log()
    richness = _CHROMA_IN_SHADOW + (_CHROMA_IN_SHINE - _CHROMA_IN_SHADOW) * smoothstep(tones, *_SHADOW_AND_SHINE)
    # The black level is grey, so the darker a shade is, the less chroma its logarithm has.
    richness = (
        richness * (1 - BLACK_LEVEL / (grey + tones.clamp_max(0)).exp()).relu() / (1 - BLACK_LEVEL / grey.exp() + 1e-4)
    )
    red, green, blue = base
    golden = torch.minimum(green - blue, 2 * (red - green)).clamp_min(0)
    browned = golden * _BROWNING[:, None] * (-tones).clamp(0, 1)
    shades = grey + tones + (base - grey)[:, None] * richness + browned
    colours = (shades.exp() - BLACK_LEVEL).clamp_min(0)
    # Rolled off channel by channel, the highlights of gold would turn green.
    brightest = colours.amax(0).clamp_min(1e-6)
    shown = rolled_off(brightest, torch.zeros(1))
    return shown * (1 - (1 - colours / brightest) * (shown / brightest) ** 2)


class Ramp:
    """A colour from its shadows to its highlights, such that its mean over some tones is the colour itself."""

    def __init__(self, colour: Tensor, tones: Tensor) -> None:
        wanted = log_colour(colour / (colour.max() / _BRIGHTEST).clamp_min(1))
        base, tones = wanted, tones.flatten()[:: tones.numel() // _SAMPLES + 1]
        for _ in range(_ROUNDS):
            base = base + wanted - log_colour(_shades(base, tones).mean(1))
        self._table = _shades(base, _TONES).numpy()

    def __call__(self, tones: Tensor) -> Tensor:
        """[1, height, width] to colours [3, height, width]."""
        steps = ((tones[0] - _TONES[0]) / (_TONES[1] - _TONES[0])).round_().clamp_(0, len(_TONES) - 1).byte().numpy()
        return torch.stack([torch.from_numpy(cv2.LUT(steps, channel)) for channel in self._table])


def weighted_mean(image: Tensor, weight: Tensor) -> Tensor:
    """Of [channel, height, width], by [1, height, width]: [channel]."""
    return (image * weight).sum((1, 2)) / weight.sum().clamp_min(1e-6)
