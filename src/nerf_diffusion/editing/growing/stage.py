"""Give a person the age, facial hair and hairstyle of a look."""

import math
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import torch
from torch import Tensor

from nerf_diffusion.diffusion.portrait.backbone import PortraitModel
from nerf_diffusion.diffusion.portrait.captions import colour_caption
from nerf_diffusion.diffusion.portrait.maps import Growth, HairMaps
from nerf_diffusion.editing.growing.age import aged
from nerf_diffusion.editing.growing.baring import shorn
from nerf_diffusion.editing.growing.beard import bearded, joined, shaved
from nerf_diffusion.editing.growing.collar import tucked
from nerf_diffusion.editing.growing.colours import differ, named_colour, natural
from nerf_diffusion.editing.growing.complexion import Complexion
from nerf_diffusion.editing.growing.front_hair import Hairstyle
from nerf_diffusion.editing.growing.greying import Greying, dyed, with_beard_colour
from nerf_diffusion.editing.growing.hair import grown
from nerf_diffusion.editing.growing.own import Own, own_of
from nerf_diffusion.editing.growing.requests import HANGING, hair_caption, wanted_age
from nerf_diffusion.editing.growing.whiskers import PARTS
from nerf_diffusion.editing.makeup.hair import dye_for
from nerf_diffusion.hair_decoder.layout import HAIR_TEXTURES
from nerf_diffusion.head.parts import Person
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.priors.compact.draws import spread_pick
from nerf_diffusion.priors.compact.prior import CompactPrior
from nerf_diffusion.progress import Progress
from nerf_diffusion.prompts.look import NONE, OWN, RESHAPING, SHADES, Edit, Look

_BARE_FACE = {"haircut": "short", "fringe": NONE}  # so that no hair hides the face's maps
_CLIPPED = {"buzz cut": {"haircut": "short", "hair texture": "afro"}}
# Many portraits that are captioned with a pixie cut have hair to the chin.
_CROPPED = {"straight": {"source": "faker"}, "wavy": {"haircut": "short"}, "curly": {"haircut": "short"}}
_FRINGED = {"haircut": "bob", "hair texture": "straight"}  # the cut of most portraits that have a fringe
_WELL_GROOMED = {"facial hair": NONE, "age": 30}  # the old have thin hair
_FULL = {"moustache": {"thickness": 1}}  # many that are so labelled are little more than stubble
_WITH_SHADOWS = 0.88  # a named colour is that of the lit hair
_FULLNESS = (1.15, 0.8, 0.62)
_DEVIATIONS = 2  # for each doubling of an edit's strength

portrait_model = cache(PortraitModel)


def _strength(measure: str, edit: Edit | None) -> dict[str, float]:
    """At the usual strength it is left to chance."""
    return {measure: _DEVIATIONS * math.log2(edit.strength)} if edit and edit.strength != 1 else {}


class _Growing:
    def __init__(self, prior: CompactPrior, own: Own, look: Look, noise_seed: int, progress: Progress) -> None:
        self.prior, self.own, self.look, self.noise_seed, self.progress = prior, own, look, noise_seed, progress

    @cached_property
    def years(self) -> float:
        return wanted_age(self.own.description.age, self.look.get("age"))

    def _faces(self, *said: dict[str, Any], varied: bool = True) -> list[Growth]:
        """One drawn person, with each caption."""
        captions = [{**_BARE_FACE, "facial hair": NONE, "age": self.years, **each} for each in said]
        return portrait_model().draw(captions, self.noise_seed, self.progress, varied=varied)

    @cached_property
    def _ages(self) -> list[Growth]:
        return self._faces({"age": self.own.description.age}, {})

    @cached_property
    def _greying(self) -> Greying:
        return Greying(self._ages[0].hair, self._ages[1].hair, self.years > self.own.description.age)

    def _colour_at_age(self) -> Tensor:
        ages = self.look.get("age") and "hair colour" not in self.look.kept
        return self._greying.of(self.own.hair_colour) if ages else self.own.hair_colour

    def _complexion(self, person: Person) -> Complexion:
        return Complexion(person, self.prior.average_face)

    def aged(self, person: Person) -> Person:
        """Hair that the look keeps, names a colour for or draws anew does not go grey here."""
        named, colour = {*self.look.kept, *self.look.edits}, self._greying.of(self.own.hair_colour)
        if differ(colour, self.own.hair_colour):
            if self.own.has_hair and "hair colour" not in named and not self.restyles:
                person = dyed(person, colour, self._greying.pattern())
            if self.own.has_beard and "facial hair" not in named:
                person = with_beard_colour(person, colour)
        now, then = self._ages
        years = self.years - self.own.description.age
        return aged(self._complexion(person), now.face, then.face, years, self.noise_seed)

    def bearded(self, person: Person, edit: Edit) -> Person:
        only_moustache = edit.variant == "moustache"
        if edit.kind == NONE or self.own.has_beard:
            person = shaved(self._complexion(person), self._faces({})[0].face, self.noise_seed, only_moustache)
        if edit.kind == NONE:
            return person
        if edit.kind == "beard" and edit.strength == 1:
            # Guidance makes beards alike, so each take has a fullness of its own, well away from the last one's.
            chances = torch.full((len(_FULLNESS),), 1 / len(_FULLNESS))
            edit = replace(edit, strength=_FULLNESS[spread_pick(chances, self.noise_seed)])
        # The labels miss most stubble, and often the moustache of a larger beard, so that is drawn apart.
        kinds = dict.fromkeys(("beard" if edit.kind in (*PARTS, "stubble") else edit.kind, "moustache"))
        said = ({"facial hair": kind} | _FULL.get(kind, {}) | _strength("thickness", edit) for kind in kinds)
        drawn, dye = self._faces(*said, varied=False), self.look.get("hair colour")
        colour = dye_for(self.own.hair_colour, dye) if dye else self._colour_at_age()
        colour = torch.tensor(edit.colour) if edit.colour else colour
        colour = dye_for(colour, replace(edit, strength=1)) if edit.variant in SHADES else colour
        return bearded(self._complexion(person), joined(*(each.face for each in drawn)), colour, edit, self.noise_seed)

    @cached_property
    def restyles(self) -> set[str]:
        return set(RESHAPING) & self.look.edits.keys()

    def _drawn_hair(self, said: dict[str, str], colour: Tensor, only_fringe: bool) -> HairMaps:
        # A buzz cut is too thin for the maps to hold, so it takes the hairline of short hair.
        caption = said | _WELL_GROOMED | _CLIPPED.get(said["haircut"], {})
        if said["haircut"] == "pixie":
            caption |= _CROPPED.get(said["hair texture"], {})
        if only_fringe and said["fringe"] == "fringe":
            caption |= _FRINGED
        is_afro = (said["haircut"], said["hair texture"]) == ("pixie", "afro") and "hair texture" in self.restyles
        if is_afro or (said["fringe"] == "fringe" and said["haircut"] != "pixie"):
            caption["source"] = "sfhq-t2i"  # the other sources' afros are small, and their fringes part in the middle
        textures = {said["hair texture"], self.own.description.texture}
        # A shorter cut stands up when it curls.
        same_outline = said["haircut"] in HANGING and self.restyles == {"hair texture"} and "afro" not in textures
        measures = colour_caption(log_colour(colour)) | _strength("curl", self.look.get("hair texture"))
        kept = self.own.growth.hair if same_outline else None
        return portrait_model().draw([{**caption, **measures}], self.noise_seed, self.progress, kept)[0].hair

    def restyled(self, person: Person) -> Person:
        said = hair_caption(self.own.description, self.look)
        if said["haircut"] == "bald":
            return shorn(person)
        only_fringe = self.restyles == {"fringe"} and self.own.description.haircut not in ("bald", "buzz cut")
        dye, texture = self.look.get("hair colour"), self.look.get("hair texture")
        named, wanted = named_colour(self.look), self.own.hair_colour if dye else self._colour_at_age()
        colour = self.own.hair_colour if only_fringe else natural(wanted if named is None else _WITH_SHADOWS * named)
        curl = HAIR_TEXTURES.index(said["hair texture"]) + math.log2(texture.strength if texture else 1) / 2
        curl = min(max(curl, 0), len(HAIR_TEXTURES) - 1)
        style = Hairstyle(self._drawn_hair(said, colour, only_fringe), said["haircut"], curl, colour, self.noise_seed)
        person = grown(self.prior, shorn(person), style, self.own.front if only_fringe else None)
        person = tucked(person) if said["haircut"] in HANGING else person
        return dyed(person, wanted) if named is None and differ(colour, wanted) else person


def regrown(prior: CompactPrior, person: Person, look: Look, noise_seed: int, progress: Progress) -> Person:
    """A beard comes after the hair, which would shave its sideburns."""
    own = own_of(prior, person)
    growing, person = _Growing(prior, own, look, noise_seed, progress), own.person
    if look.get("age"):
        person = growing.aged(person)
    if growing.restyles:
        person = growing.restyled(person)
    if (edit := look.get("facial hair")) and edit.kind != OWN:
        person = growing.bearded(person, edit)
    return person
