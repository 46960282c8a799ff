"""A linear model of evenly lit faces, drawn on the average face."""

from collections.abc import Mapping

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.imaging.maps import blur, sample_image, smoothstep
from nerf_diffusion.imaging.retouch import BLACK_LEVEL
from nerf_diffusion.priors.compact.mouth import with_teeth
from nerf_diffusion.priors.compact.warping import on_portrait

EYE_TONE = -0.5  # log colour
_LOPSIDED = 0.3
_SHARPENING = {0.9: 0.65, 2.2: 0.3}  # a linear model loses this much of each band of detail


class Faces:
    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        self.weights = weights

    def _halves(self, codes: Tensor) -> Tensor:
        """What codes [code, component] add to half a face's log colour."""
        weights = self.weights
        brightness, hue = (
            torch.tensordot(codes * weights[f"{name}_steps"], weights[name].float(), 1)
            for name in ("brightness", "hue")
        )
        hue = F.interpolate(hue, brightness.shape[2:], mode="bicubic")
        return brightness + torch.cat([hue, -hue.sum(1, keepdim=True)], dim=1)

    def face(self, code: Tensor, noise: Tensor, tone: Tensor) -> Tensor:
        """Log colour over the whole portrait. `noise` holds the code's own noise, and more that makes it lopsided."""
        even, own, uneven = self._halves(torch.cat([code[None], noise]))
        # Beards and flushes are not Gaussian: a kind's mean has them, but as noise they are blotches.
        even = self.weights["usual_half"] + even - 0.6 * (1 - self.weights["features"]) * blur(own, 6)
        difference = (
            _LOPSIDED
            * (0.4 + 0.6 * self.weights["features"])
            * uneven
            * smoothstep(torch.arange(even.shape[-1]), 0, 24)
        )
        face = torch.cat([(even - difference).flip(-1), even + difference], dim=-1)
        brightness = face.mean(0, keepdim=True)
        face = face + sum(gain * (brightness - blur(brightness, sigma)) for sigma, gain in _SHARPENING.items())
        # Dark skin shows its form by its shine.
        face = face + 0.6 * smoothstep(tone.mean(), -0.6, -1.2) * (brightness - blur(brightness, 14)).clamp(-0.2, 0.4)
        return on_portrait(
            face + torch.lerp(torch.tensor(EYE_TONE), tone[:, None, None], self.weights["toned"].float())
        )

    def worn(self, face: Tensor, tone: Tensor, pinned: Tensor, moving: Tensor) -> Tensor:
        """A face's colour once it is moved onto its owner's landmarks, with teeth between the lips."""
        colour = sample_image(face.exp() - BLACK_LEVEL, moving, mode="bicubic").clamp(0, 1)
        return with_teeth(colour, pinned, self.weights["teeth"].float(), (0.3 * (tone.mean() + 0.35)).exp())
