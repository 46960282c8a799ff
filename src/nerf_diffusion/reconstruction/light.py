"""How a picture's light shades the places that it does not show."""

from dataclasses import dataclass

from torch import Tensor

from nerf_diffusion.reconstruction.canvas import Texels


@dataclass(frozen=True)
class Light:
    contrast: Tensor  # the share of the usual shading that it gives
    hue: Tensor  # [3, 1, 1]: the skin's log colour about its mean

    @classmethod
    def of(cls, skin: Texels, tone: Tensor, bare: Tensor) -> "Light":
        """From the log colour that is seen on the skin, weighted by how surely it is `bare`."""
        weight = bare * skin.used * (1 - skin.inner)
        weight = weight / weight.sum().clamp_min(1)
        usual = skin.shade - (skin.shade * weight).sum()
        slope = (weight * usual * tone.mean(0)).sum() / (weight * usual**2).sum().clamp_min(1e-6)
        return cls(slope.clamp(0.5, 1), ((tone - tone.mean(0)) * weight).sum((1, 2), keepdim=True))

    def shade(self, texels: Texels, materials: Tensor) -> Tensor:
        """What it adds to log colour. Shadows on skin are lit by other skin, so they are richer in its hue."""
        return self.contrast * texels.shade * (1 - materials[:1] * self.hue / 2)
