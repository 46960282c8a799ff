"""The built-in model's edit: stages, each of which takes a person and gives a new one."""

from copy import copy
from dataclasses import replace

import torch

from nerf_diffusion.diffusion.base import PROMPT_WEIGHT
from nerf_diffusion.diffusion.compact.tokens import tokens
from nerf_diffusion.diffusion.library import import_diffusers
from nerf_diffusion.editing import worn
from nerf_diffusion.editing.anchors import FieldSampler
from nerf_diffusion.editing.growing.colours import grows_its_colour
from nerf_diffusion.editing.light import lit, photo_light, well_lit
from nerf_diffusion.editing.makers import grows, is_makeup, left_to_backbone, without
from nerf_diffusion.editing.makeup.stage import Sample, made_up
from nerf_diffusion.editing.memory import remembered
from nerf_diffusion.editing.notes import compact_prior, outcome_of, person_of
from nerf_diffusion.editing.retouching import retouched_person
from nerf_diffusion.editing.sampling import settled
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.head.parts import Person
from nerf_diffusion.imaging.retouch import Retouch
from nerf_diffusion.model import Model
from nerf_diffusion.priors.base import Subject
from nerf_diffusion.progress import Progress, silent
from nerf_diffusion.prompts.look import Look

_REUSE = 2  # the fields hardly change from step to step


@torch.no_grad()
def edited_person(model: Model, subject: Subject, settings: Settings, progress: Progress = silent) -> Person:
    """With all that `outcome` does not skip, but for an expression, which is the rig's. Only for `edits_person`."""
    settings = replace(settled(model, settings), reuse=settings.reuse or _REUSE)
    original, look = person_of(model, subject.code), outcome_of(model, subject.code, settings).look
    if not look.edits:
        return original
    person = worn.without_removed(well_lit(original), look)
    person = _regrown(model, person, look, settings, progress)
    person = _retouched(model, person, left_to_backbone(look), settings, progress)
    person = _made_up(model, person, look, settings, progress)
    return lit(worn.dressed(person, look), photo_light(original))


def _regrown(model: Model, person: Person, look: Look, settings: Settings, progress: Progress) -> Person:
    if not grows(look):
        return person
    import_diffusers()
    from nerf_diffusion.editing.growing.stage import regrown

    return regrown(compact_prior(model), person, _weighted(look, settings), settings.noise_seed, progress)


def _weighted(look: Look, settings: Settings) -> Look:
    weight = settings.prompt_weight / PROMPT_WEIGHT
    edits = {slot: replace(edit, strength=edit.strength * weight) for slot, edit in look.edits.items()}
    return replace(look, edits=edits)


@remembered
def _sampler(model: Model, person: Person) -> FieldSampler:
    """With a copy of the prior, which remembers one person, and must not forget the subject for this one."""
    own = replace(
        model, prior=copy(model.prior), load_backbone=lambda: model.backbone, load_control=lambda _: model.control
    )
    return FieldSampler(own, person.code())


def _retouched(model: Model, person: Person, look: Look, settings: Settings, progress: Progress) -> Person:
    if not look.edits:
        return person
    sampler = _sampler(model, person)
    fields = sampler.fields(replace(settings, prompt=", ".join(tokens(look))), progress)
    return retouched_person(person, sampler.cameras, fields)


def _made_up(model: Model, person: Person, look: Look, settings: Settings, progress: Progress) -> Person:
    """Strength is set with the colour, so that one sample serves them all."""

    def sample(token: str) -> Sample:
        sampler, plain = _sampler(model, person), replace(settings, prompt=token, prompt_weight=PROMPT_WEIGHT)
        return Sample(Retouch.unpack(sampler.fields(plain, progress, front_only=True)[0]), sampler.front)

    look = _weighted(look, settings)
    look = without(look, {"hair colour"}) if grows_its_colour(look) else look
    edits = {slot: edit for slot, edit in look.edits.items() if is_makeup(slot, edit)}
    return made_up(person, edits, sample, settings.noise_seed)
