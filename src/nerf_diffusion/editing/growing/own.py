"""What a person has before anything is grown on them."""

from dataclasses import replace
from functools import cached_property

from torch import Tensor

from nerf_diffusion.diffusion.portrait.maps import Growth
from nerf_diffusion.editing.front import FrontView
from nerf_diffusion.editing.growing.describing import Description, describe
from nerf_diffusion.editing.growing.measuring import Cropped, measure
from nerf_diffusion.editing.makeup.beard import shows_beard
from nerf_diffusion.editing.makeup.face import face_of
from nerf_diffusion.editing.memory import remembered
from nerf_diffusion.editing.transfer import HAIR
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Person
from nerf_diffusion.head.regions import LEAST_HAIR_M2
from nerf_diffusion.imaging.maps import luminance
from nerf_diffusion.imaging.shading import weighted_mean
from nerf_diffusion.perception.observation import Observation
from nerf_diffusion.priors.compact.prior import CompactPrior
from nerf_diffusion.reconstruction.rendered import observe_person

_BROW_HAIRS = 0.2  # the darkest share of a brow, which is hair and not the skin between


def hair_colour(person: Person) -> Tensor | None:
    """In sRGB, unless they are bald or covered."""
    front = FrontView(person)
    hair = front.shares[HAIR, None]
    colour = front.of({name: part.texture[:3] for name, part in front.parts.items()})
    return weighted_mean(colour, hair**4) if (hair * front.pixel_m2).sum() > LEAST_HAIR_M2 else None


class Own:
    def __init__(self, prior: CompactPrior, person: Person) -> None:
        self.person, self._average = prior.on_template(person), prior.average_face
        self._hair_colour = hair_colour(self.person)
        self.has_hair = self._hair_colour is not None

    @cached_property
    def front(self) -> Observation:
        return observe_person(replace(self.person, worn={}, glasses=None))

    @cached_property
    def growth(self) -> Growth:
        return measure(Cropped(self.front), self._average)[0]

    @cached_property
    def description(self) -> Description:
        guess = describe(self.growth)
        return guess if self.has_hair else replace(guess, haircut="bald", texture="straight")

    @cached_property
    def has_beard(self) -> bool:
        return shows_beard(self.person, FrontView(self.person))

    @cached_property
    def hair_colour(self) -> Tensor:
        """That of the brows, where no hair shows."""
        if self._hair_colour is not None:
            return self._hair_colour
        face = face_of(self.person)
        brows = face.colour[:, face.depth_mm(anatomy.RIGHT_BROW, anatomy.LEFT_BROW)[0] > 0]
        return (
            brows[:, luminance(brows)[0] <= luminance(brows).quantile(_BROW_HAIRS)]
            .mean(1)
            .lerp(luminance(brows).quantile(_BROW_HAIRS / 2), 0.5)
        )


own_of = remembered(Own)
