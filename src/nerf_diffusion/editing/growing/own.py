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
from nerf_diffusion.imaging.maps import luminance, smoothstep
from nerf_diffusion.imaging.shading import weighted_mean
from nerf_diffusion.perception.observation import Observation
from nerf_diffusion.priors.compact.prior import CompactPrior
from nerf_diffusion.reconstruction.rendered import observe_person

_BROW_HAIRS = 0.2  # the darkest share of a brow, which is hair and not the skin between
_THIN_HAIR_M2 = (0.0035, 0.005)


def _seen_hair(person: Person) -> tuple[Tensor, Tensor]:
    """Its colour in sRGB, and its area from the front."""
    front = FrontView(person)
    hair = front.shares[HAIR, None]
    colour = front.of({name: part.texture[:3] for name, part in front.parts.items()})
    return weighted_mean(colour, hair**4 + 1e-9), (hair * front.pixel_m2).sum()


def _brow_colour(person: Person) -> Tensor:
    face = face_of(person)
    brows = face.colour[:, face.depth_mm(anatomy.RIGHT_BROW, anatomy.LEFT_BROW)[0] > 0]
    brightness = luminance(brows)[0]
    darkest = brows[:, brightness <= brightness.quantile(_BROW_HAIRS)].mean(1)
    return darkest.lerp(brightness.quantile(_BROW_HAIRS / 2), 0.5)


class Own:
    def __init__(self, prior: CompactPrior, person: Person) -> None:
        self.person, self._average = prior.on_template(person), prior.average_face
        self._seen_colour, self._hair_m2 = _seen_hair(self.person)
        self.has_hair = bool(self._hair_m2 > LEAST_HAIR_M2)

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
        """That of the brows, where there is so little hair that its colour is mostly the scalp's."""
        own = smoothstep(self._hair_m2, *_THIN_HAIR_M2)
        return self._seen_colour if own == 1 else _brow_colour(self.person).lerp(self._seen_colour, own)


own_of = remembered(Own)
