"""How a picture's light shades the places that it does not show."""

from dataclasses import dataclass

from torch import Tensor

from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.reconstruction.canvas import Texels

_SHEEN, _BEHIND = 0.24, -0.2  # in log brightness
_SHEEN_AT, _SHEEN_WIDTH = 0.45, 0.22  # in the upward part of a normal


@dataclass(frozen=True)
class Light:
    contrast: Tensor  # the share of the usual shading that it gives
    gloss: Tensor  # the share of the usual sheen that the hair has: fair hair scatters it
    hue: Tensor  # [3, 1, 1]: the skin's log colour about its mean

    @classmethod
    def of(cls, skin: Texels, tone: Tensor, bare: Tensor, hair_tone: Tensor) -> "Light":
        """From the log colour that is seen on the skin, weighted by how surely it is `bare`, and the hair's mean."""
        weight = bare * skin.used * (1 - skin.inner)
        weight = weight / weight.sum().clamp_min(1)
        usual = skin.shade - (skin.shade * weight).sum()
        slope = (weight * usual * tone.mean(0)).sum() / (weight * usual**2).sum().clamp_min(1e-6)
        return cls(
            slope.clamp(0.5, 1), (-hair_tone).clamp(0, 1), ((tone - tone.mean(0)) * weight).sum((1, 2), keepdim=True)
        )

    @property
    def on_skin(self) -> Tensor:
        """The log colour of a unit of shade there. Shadows on skin are lit by other skin, so are richer in its hue."""
        return 1 - self.hue / 2

    def shade(self, texels: Texels, materials: Tensor) -> Tensor:
        """What it adds to log colour."""
        shade = self.contrast * texels.shade * (1 + materials[:1] * (self.on_skin - 1))
        return shade + self.gloss * materials[2:3] * sheen(texels.normals)


def sheen(normals: Tensor) -> Tensor:
    """The log brightness of hair that is lit from above and in front, at normals [3, ...]."""
    _, up, forward = normals.split(1)
    band = _SHEEN * (-((up - _SHEEN_AT) / _SHEEN_WIDTH).square()).exp()
    return band + _BEHIND * smoothstep(forward, 0.5, 0) - _SHEEN / 3
