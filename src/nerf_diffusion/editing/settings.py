"""How a person is edited and sampled. Importing this does not load torch."""

from dataclasses import dataclass
from typing import Literal

from nerf_diffusion.errors import UserError
from nerf_diffusion.options import number, option, optional_number, replace_fields, switch, text

MOST_GUIDANCE, MOST_PROMPT_WEIGHT = 20, 3
"""Past these, colours burn out with any backbone."""
_LONGEST_PROMPT = 2000


@dataclass(frozen=True)
class Settings:
    prompt: str = ""
    """The edit, such as "pink hair, glasses"."""
    consistency: Literal["baked", "paper"] = "baked"
    """`baked` edits the head once and renders every view from it; `paper` samples each view alone."""
    noise_seed: int = 0
    """Another number gives another take on the same edit."""
    guidance: float | None = None
    """Classifier-free guidance, where 1 is none. The default is the model's."""
    steps: int | None = None
    """Denoising steps. The default is the model's."""
    prompt_weight: float = 1.5
    """How strongly the edit's words count."""
    negative_prompt: str = ""
    """What to steer away from (sd15 only)."""
    strength: float | None = None
    """How far the edit may stray from the render, above 0 and up to 1 (sd15 only)."""
    shape: Literal["auto", "keep", "change"] = "auto"
    """Whether a baked edit may change the shape of hair and headwear (Stable Diffusion only). `auto` asks the model."""
    saturated: bool = False
    """Guide with the paper's Eq. 2, which saturates colours, in place of Eq. 3."""
    reuse: int | None = None
    """Steps that share one pass through the deep layers. 1 is exact; the default is 2 from 20 steps and 3 from 30."""
    keep_background: bool = False
    """Keep each sample's own background, as the paper does (`paper` mode only)."""

    def __post_init__(self) -> None:
        if self.consistency not in ("baked", "paper"):
            raise UserError(f"{option('consistency')} must be baked or paper, not {self.consistency!r}.")
        if self.shape not in ("auto", "keep", "change"):
            raise UserError(f"{option('shape')} must be auto, keep or change, not {self.shape!r}.")
        replace_fields(
            self,
            prompt=text("prompt", self.prompt),
            noise_seed=number("noise_seed", self.noise_seed, whole=True),
            guidance=optional_number("guidance", self.guidance, 0, MOST_GUIDANCE),
            steps=optional_number("steps", self.steps, 1, whole=True),
            prompt_weight=number("prompt_weight", self.prompt_weight, 0, MOST_PROMPT_WEIGHT),
            negative_prompt=text("negative_prompt", self.negative_prompt),
            strength=optional_number("strength", self.strength, 0, 1),
            saturated=switch("saturated", self.saturated),
            reuse=optional_number("reuse", self.reuse, 1, whole=True),
            keep_background=switch("keep_background", self.keep_background),
        )
        if max(len(self.prompt), len(self.negative_prompt)) > _LONGEST_PROMPT:
            raise UserError(f"A prompt can have at most {_LONGEST_PROMPT} characters.")
        if self.strength == 0:
            raise UserError(f"{option('strength')} must be above 0 and at most 1, not 0.")
        if self.shape != "auto" and self.consistency == "paper":
            raise UserError(f"{option('shape')} needs {option('consistency', 'baked')}: only that builds a head.")
        if self.keep_background and self.consistency != "paper":
            raise UserError(
                f"{option('keep_background')} needs {option('consistency', 'paper')}: a baked head has no background."
            )

    def check_prompted(self) -> None:
        """Not in `__post_init__`, since `Studio.edit` may bring the prompt later."""
        if (self.negative_prompt or self.strength) and not self.denoises:
            raise UserError(
                f"{option('negative_prompt')} and {option('strength')} shape an edit: give a {option('prompt')} too."
            )
        if self.shape != "auto" and not self.denoises:
            raise UserError(f"{option('shape')} is that of an edit: give a {option('prompt')} too.")

    @property
    def denoises(self) -> bool:
        """With nothing to edit, a baked head is the prior's own."""
        return self.consistency == "paper" or bool(self.prompt.strip())
