"""What an edit will and will not do, so that nothing that was asked for is dropped in silence."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from nerf_diffusion.diffusion.compact.reading import read
from nerf_diffusion.editing.obstacles import left_out
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.model import Model
from nerf_diffusion.options import option
from nerf_diffusion.priors.base import Code

_SAMPLING = ("noise_seed", "guidance", "steps", "prompt_weight", "saturated", "reuse")


@dataclass(frozen=True)
class Outcome:
    """A prompt, for one person."""

    reading: tuple[str, ...]  # each edit, or the whole prompt for a model that takes any
    skipped: Mapping[str, str] = field(default_factory=dict)  # those of them that have nothing to edit, and a note

    @property
    def prompt(self) -> str:
        """What the pictures show."""
        return ", ".join(edit for edit in self.reading if edit not in self.skipped)

    @property
    def notes(self) -> list[str]:
        return list(self.skipped.values())


def outcome(model: Model, code: Code, prompt: str) -> Outcome:
    if not model.lists_edits:
        return Outcome((prompt.strip(),) if prompt.strip() else ())
    reading = read(prompt)
    if not (reading.edits and model.knows_hair):
        return Outcome(tuple(reading.phrases))
    notes = left_out(model.prior, code, dict(zip(reading.phrases, reading.edits, strict=True)))
    return Outcome(tuple(reading.phrases), notes)


def ignored(model: Model, settings: Settings) -> list[str]:
    """A note for each setting that was changed from its default and will change nothing."""
    changed = {name for name in _SAMPLING if getattr(settings, name) != getattr(Settings, name)}
    reasons: dict[str, str] = {}
    if not settings.denoises:
        reasons = dict.fromkeys(_SAMPLING, "with no prompt, a baked head is not sampled")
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
