"""Turn hair as grey as the portrait model drew it for an age."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from nerf_diffusion.diffusion.portrait.maps import HairMaps
from nerf_diffusion.editing.growing.age import GUIDANCE
from nerf_diffusion.editing.growing.measuring import HAIR_WINDOW
from nerf_diffusion.editing.makeup.beard import beard_share, dyed_beard
from nerf_diffusion.editing.makeup.hair import Hair
from nerf_diffusion.geometry.extrapolation import Extrapolation
from nerf_diffusion.head.parts import Person
from nerf_diffusion.imaging.maps import luminance, smoothstep
from nerf_diffusion.imaging.shading import weighted_mean
from nerf_diffusion.priors.compact.warping import PORTRAIT_SIDE_M
from nerf_diffusion.prompts.look import OWN, Edit

_WHITE, _BEFORE_GREY = torch.tensor([0.68, 0.67, 0.65]), torch.tensor([0.2, 0.15, 0.12])
_COLOURLESS, _LEAST_GREY = (0.35, 0.2), 0.2  # saturations; a share


def _grey_share(hair: HairMaps) -> Tensor:
    return weighted_mean(hair.grey, smoothstep(hair.depth, 0, 6) + 1e-4).clamp(0, 1)


@dataclass(frozen=True)
class Greying:
    """One drawn head of hair, at the person's age and at the one that is wanted."""

    now: HairMaps
    then: HairMaps
    older: bool

    def of(self, colour: Tensor) -> Tensor:
        """Going back, only as much as is grey takes a colour."""
        now, then = _grey_share(self.now), _grey_share(self.then)
        if self.older:
            # Grey shows far less in colour than it takes out, so a few white hairs already dull the rest.
            share = (GUIDANCE * (then - now) / (1 - now).clamp_min(_LEAST_GREY)).clamp(0, 1)
            dulled = colour.lerp(luminance(colour), smoothstep(share, 0, 0.5))
            return dulled.lerp(_WHITE.maximum(luminance(colour)), share)
        colourless = smoothstep((colour.max() - colour.min()) / colour.max(), *_COLOURLESS)
        return colour.lerp(
            _BEFORE_GREY.minimum(colour), colourless * ((now - then) / now.clamp_min(_LEAST_GREY)).relu()
        )

    def pattern(self) -> Extrapolation:
        """Where it is greyer than the rest, such as at the temples."""
        across, down = ((HAIR_WINDOW.places() - 0.5) * PORTRAIT_SIDE_M).flatten(0, 1).T
        points, inside = torch.stack([across, -down, 0 * down], dim=1), smoothstep(self.then.depth, 0, 6).flatten()
        grey = (self.then.grey + self.then.grey.flip(-1)) / 2  # a side that a portrait's light fell on seems greyer
        return Extrapolation(points, (grey - _grey_share(self.then)).view(-1, 1) * self.older, inside)


def with_beard_colour(person: Person, colour: Tensor) -> Person:
    red, green, blue = colour.tolist()
    return replace(person, skin=dyed_beard(person.skin, beard_share(person), Edit(OWN, (red, green, blue))))


def dyed(person: Person, colour: Tensor, pattern: Extrapolation | None = None) -> Person:
    even = Extrapolation(torch.zeros(1, 3), torch.zeros(1, 1), torch.ones(1))
    return Hair(person).dyed(person, colour, pattern or even)
