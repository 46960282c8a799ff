"""Give a person the age, facial hair and hairstyle of a look."""

from functools import cache, cached_property

import torch
from torch import Tensor

from nerf_diffusion.diffusion.portrait.backbone import PortraitModel
from nerf_diffusion.diffusion.portrait.maps import FaceMaps, HairMaps
from nerf_diffusion.editing.growing.age import aged, evenly_dyed, greyed, hair_at_age, sagged
from nerf_diffusion.editing.growing.baring import shorn
from nerf_diffusion.editing.growing.beard import bearded, joined, shaved
from nerf_diffusion.editing.growing.collar import tucked
from nerf_diffusion.editing.growing.complexion import Complexion
from nerf_diffusion.editing.growing.front_hair import Hairstyle
from nerf_diffusion.editing.growing.hair import grown
from nerf_diffusion.editing.growing.own import Own, own_of
from nerf_diffusion.editing.growing.requests import HANGING, hair_caption, wanted_age
from nerf_diffusion.editing.makeup.hair import dye_for
from nerf_diffusion.editing.worn.limits import RESHAPING
from nerf_diffusion.head.parts import Person
from nerf_diffusion.imaging.maps import luminance
from nerf_diffusion.imaging.shading import chroma_of
from nerf_diffusion.priors.compact.prior import CompactPrior
from nerf_diffusion.progress import Progress
from nerf_diffusion.prompts.look import NONE, OWN, Edit, Look

_BARE_FACE = {"haircut": "buzz cut", "fringe": NONE}  # so that no hair hides the face's maps
_CLIPPED = {"buzz cut": {"haircut": "short", "hair texture": "afro"}}
_FRINGED = {"haircut": "bob", "hair texture": "straight"}  # the cut of most portraits that have a fringe
_BROWN, _LIGHTEST, _RICHEST = torch.tensor([0.38, 0.28, 0.2]), 0.5, 0.45
_WELL_GROOMED = {"facial hair": NONE, "age": 30, "source": "sfhq-t2i"}  # the old have thin hair

portrait_model = cache(PortraitModel)


class _Growing:
    def __init__(self, prior: CompactPrior, own: Own, look: Look, noise_seed: int, progress: Progress) -> None:
        self.prior, self.own, self.look, self.noise_seed, self.progress = prior, own, look, noise_seed, progress

    @cached_property
    def years(self) -> float:
        return wanted_age(self.own.description.age, self.look.get("age"))

    def _faces(self, *said: tuple[str, float]) -> list[FaceMaps]:
        """One drawn face with each facial hair and age."""
        captions = [{**_BARE_FACE, "facial hair": kind, "age": age} for kind, age in said]
        return [each.face for each in portrait_model().draw(captions, self.noise_seed, self.progress)]

    def _complexion(self, person: Person) -> Complexion:
        return Complexion(person, self.prior.average_face)

    def aged(self, person: Person) -> Person:
        years = self.own.description.age
        now, then = self._faces((NONE, years), (NONE, self.years))
        return sagged(aged(self._complexion(person), now, then, self.noise_seed), self.years - years)

    def bearded(self, person: Person, edit: Edit) -> Person:
        if edit.kind == NONE or self.own.has_beard:
            person = shaved(self._complexion(person), self._faces((NONE, self.years))[0], self.noise_seed)
        if edit.kind == NONE:
            return person
        # The labels often miss the moustache of a larger beard, so it is drawn apart.
        maps = joined(*self._faces(*((kind, self.years) for kind in dict.fromkeys((edit.kind, "moustache")))))
        colour = torch.tensor(edit.colour) if edit.colour else self._beard_colour()
        return bearded(self._complexion(person), maps, colour, edit, self.noise_seed)

    def _beard_colour(self) -> Tensor:
        own, dye = self.own.hair_colour, self.look.get("hair colour")
        return dye_for(own, dye) if dye else hair_at_age(own, self.own.description.age, self.years)

    def _drawn_hair(self, said: dict[str, str], asked: set[str], only_fringe: bool) -> HairMaps:
        # A buzz cut is too thin for the maps to hold, so it takes the hairline of short hair.
        caption = said | _WELL_GROOMED | _CLIPPED.get(said["haircut"], {})
        if only_fringe and said["fringe"] != NONE:
            caption |= _FRINGED
        if caption["hair texture"] == "afro" or said["haircut"] == "pixie" or _is_voluminous(said):
            caption["source"] = "faker"  # the other source's are outsized
        textures = {said["hair texture"], self.own.description.texture}
        # A shorter cut stands up when it curls.
        same_outline = said["haircut"] in HANGING and asked == {"hair texture"} and "afro" not in textures
        kept = self.own.growth.hair if same_outline else None
        strength = max(self.look.edits[slot].strength for slot in asked)
        return portrait_model().draw([caption], self.noise_seed, self.progress, kept, strength)[0].hair

    def restyled(self, person: Person) -> Person:
        said, asked = hair_caption(self.own.description, self.look), set(RESHAPING) & self.look.edits.keys()
        if said["haircut"] == "bald":
            return shorn(person)
        only_fringe = asked == {"fringe"} and self.own.description.haircut not in ("bald", "buzz cut")
        maps, own = self._drawn_hair(said, asked, only_fringe), self.own.hair_colour
        # The finishing network knows natural hair best, so any other is drawn brown and then dyed.
        dye, texture = self.look.get("hair colour"), self.look.get("hair texture")
        redyed = dye is not None and dye.colour is not None and dye.strength >= 1
        as_it_is = only_fringe or (_is_natural(own) and not redyed)
        colour, curl = own if as_it_is else _BROWN, texture.strength if texture else 1
        style = Hairstyle(maps, said["haircut"], said["hair texture"], curl, colour, self.noise_seed)
        person = grown(self.prior, shorn(person), style, self.own.front if only_fringe else None)
        person = tucked(person) if said["haircut"] in HANGING else person
        return person if as_it_is or redyed else evenly_dyed(person, own)


def _is_voluminous(said: dict[str, str]) -> bool:
    return said["haircut"] in HANGING and said["hair texture"] != "straight"


def _is_natural(colour: Tensor) -> bool:
    return bool(luminance(colour) < _LIGHTEST and chroma_of(colour).abs().max() < _RICHEST)


def regrown(prior: CompactPrior, person: Person, look: Look, noise_seed: int, progress: Progress) -> Person:
    """A beard comes after the hair, which would shave its sideburns."""
    own = own_of(prior, person)
    growing, person = _Growing(prior, own, look, noise_seed, progress), own.person
    if look.get("age"):
        person = growing.aged(person)
    if any(map(look.get, RESHAPING)):
        person = growing.restyled(person)
    if (edit := look.get("facial hair")) and edit.kind != OWN:
        person = growing.bearded(person, edit)
    return greyed(person, own, look, growing.years) if look.get("age") else person
