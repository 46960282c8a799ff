"""What "slightly" and "very" do to a colour."""

from torch import Tensor

from nerf_diffusion.imaging.retouch import relit
from nerf_diffusion.imaging.shading import chroma_of, tone_of

_PAST_THE_COLOUR = 0.5, 0.12  # for each unit of strength above 1: more chroma, and more of the change in tone


def at_strength(own: Tensor, named: Tensor, strength: float) -> Tensor:
    """Part of the way from a thing's own colour [3] to the named one, or a bolder colour of the named hue."""
    if strength <= 1:
        return own.lerp(named, strength**0.7)
    richer, further = (share * (strength - 1) for share in _PAST_THE_COLOUR)
    return relit(named, richer * chroma_of(named) + further * (tone_of(named) - tone_of(own)).clamp(-1, 1)).clamp(0, 1)
