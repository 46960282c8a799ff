"""What an edit will and will not do, so that nothing that was asked for is dropped in silence."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, cast

from nerf_diffusion.editing import obstacles, worn
from nerf_diffusion.editing.light import well_lit
from nerf_diffusion.editing.makers import edits_person, grows, is_makeup, without
from nerf_diffusion.editing.sampling import denoises
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.head.parts import Person
from nerf_diffusion.model import Model
from nerf_diffusion.options import option
from nerf_diffusion.priors.base import Code
from nerf_diffusion.prompts.look import Edit, Look
from nerf_diffusion.prompts.phrasing import phrases
from nerf_diffusion.prompts.reading import read

if TYPE_CHECKING:
    from nerf_diffusion.priors.compact.prior import CompactPrior

_SAMPLING = ("noise_seed", "guidance", "steps", "prompt_weight", "saturated", "reuse")


@dataclass(frozen=True)
class Outcome:
    """A prompt, for one person."""

    reading: tuple[str, ...]  # each edit, or the whole prompt for a model that takes any
    skipped: Mapping[str, str] = field(default_factory=dict)  # those of them that have nothing to edit, and a note
    look: Look = field(default_factory=lambda: Look({}))  # the rest of them; empty for a model that takes any prompt
    limits: tuple[str, ...] = ()  # a note for each that is made only in part
    small_talk: tuple[str, ...] = ()  # the words of the prompt that were passed over

    @property
    def prompt(self) -> str:
        """What the pictures show."""
        return ", ".join(edit for edit in self.reading if edit not in self.skipped)

    @property
    def notes(self) -> list[str]:
        return [*self.skipped.values(), *self.limits]


def compact_prior(model: Model) -> "CompactPrior":
    """For a model that `knows_hair`."""
    return cast("CompactPrior", model.prior)


def person_of(model: Model, code: Code) -> Person:
    """It is the same object each time, so that what is `remembered` of it is found."""
    return compact_prior(model).person(code)


def outcome(model: Model, code: Code, prompt: str) -> Outcome:
    if not model.lists_edits:
        return Outcome((prompt.strip(),) if prompt.strip() else ())
    look, notes = read(prompt), {}
    if look.edits and model.knows_hair:
        person = person_of(model, code)
        notes = obstacles.left_out(person, look) | worn.left_out(person, look, worn.PUT_ON)
    said = phrases(look)
    skipped = {said[slot]: notes[slot] for slot in said if slot in notes}
    return Outcome(tuple(said.values()), skipped, without(look, notes), small_talk=look.small_talk)


def outcome_of(model: Model, code: Code, settings: Settings) -> Outcome:
    """With what the settings leave of the prompt."""
    asked = outcome(model, code, settings.prompt)
    if not edits_person(model, settings):
        return asked
    if settings.prompt_weight == 0:
        why = f"{option('prompt_weight')} is 0"
        skipped = {edit: f"{why}, so {edit!r} was left out." for edit in asked.reading}
        return replace(asked, skipped=skipped, look=Look({}))
    if (age := asked.look.get("age")) and (years := _nearest_age(model, code, age)):
        said = phrases(asked.look)["age"]
        return replace(asked, limits=(f"{said!r} was drawn as {years}, the nearest age that the model knows.",))
    return asked


def _nearest_age(model: Model, code: Code, edit: Edit) -> int | None:
    """Only for a number of years that leads past the portrait model's range."""
    from nerf_diffusion.editing.growing.describing import ADULT_YEARS
    from nerf_diffusion.editing.growing.own import own_of

    if (years := edit.years) is None:
        return None
    if edit.kind != "aged":
        own = round(own_of(compact_prior(model), well_lit(person_of(model, code))).description.age)
        years = own + years if edit.kind == "older" else own - years
    youngest, oldest = ADULT_YEARS
    return youngest if years < youngest else oldest if years > oldest else None


def ignored(model: Model, settings: Settings) -> list[str]:
    """A note for each setting that was changed from its default and will change nothing."""
    changed = {name for name in _SAMPLING if getattr(settings, name) != getattr(Settings, name)}
    reasons: dict[str, str] = {}
    if not settings.denoises:
        reasons = dict.fromkeys(_SAMPLING, "with no prompt, a baked head is not sampled")
    elif not denoises(model, settings):
        reasons = dict.fromkeys(_SAMPLING, "these edits are made without the diffusion model")
        look = read(settings.prompt)
        if grows(look):
            reasons = dict.fromkeys(_SAMPLING, "the portrait model has settings of its own")
            del reasons["noise_seed"]
        if settings.prompt_weight == 0 or grows(look) or any(is_makeup(*edit) for edit in look.edits.items()):
            del reasons["prompt_weight"]
    else:
        if not settings.prompt.strip():
            reasons["prompt_weight"] = "there is no prompt"
        if (settings.guidance if "guidance" in changed else model.backbone.guidance) == 1:
            reasons["saturated"] = "Eq. 2 and Eq. 3 are the same at guidance 1"
        elif not model.has_token:
            reasons["saturated"] = "this model has no identity token"
        elif model.lists_edits and settings.consistency == "baked":
            reasons["saturated"] = "the compact backbone's edits are not guided"
        if model.lists_edits and settings.consistency == "baked" and settings.guidance != 1:
            reasons["guidance"] = f"the compact backbone's edits take their strength from {option('prompt_weight')}"
    return [f"{option(name)} changes nothing here: {why}." for name, why in reasons.items() if name in changed]
