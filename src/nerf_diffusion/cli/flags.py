"""Flags that several commands share."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from cyclopts import Group, Parameter, Token

import nerf_diffusion
from nerf_diffusion import options
from nerf_diffusion.cli import process
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.errors import UserError
from nerf_diffusion.progress import Progress
from nerf_diffusion.prompts.phrasing import summary
from nerf_diffusion.prompts.reading import read

if TYPE_CHECKING:
    from nerf_diffusion.api.studio import Studio


def flattened(title: str) -> Parameter:
    """Make each field of a dataclass a flag, under a heading."""
    return Parameter(name="*", group=Group.create_ordered(title), negative_bool=(), negative_iterable=())


def numbers(metavar: str) -> Parameter:
    """A flag that takes numbers with commas between them."""

    def split(_: Any, tokens: Sequence[Token]) -> tuple[float, ...]:
        try:
            return tuple(float(part) for token in tokens for part in token.value.split(","))
        except ValueError:
            given = tokens[0]
            raise UserError(f"{given.keyword} takes numbers with commas between them, not {given.value!r}.") from None

    return Parameter(
        converter=split, n_tokens=1, allow_leading_hyphen=True, negative=(), metavar=metavar, show_default=False
    )


def path(metavar: str) -> Parameter:
    """A flag that takes a file or a folder. A `Path` could no longer tell an empty one from the working directory."""

    def convert(_: Any, tokens: Sequence[Token]) -> Path:
        return options.path((tokens[0].keyword or metavar.lower()).lstrip("-"), tokens[0].value)

    return Parameter(converter=convert, metavar=metavar)


def paths(metavar: str) -> Parameter:
    """A `path` flag that may be repeated."""

    def convert(_: Any, tokens: Sequence[Token]) -> tuple[Path, ...]:
        return tuple(options.path(str(token.keyword).lstrip("-"), token.value) for token in tokens)

    return Parameter(converter=convert, n_tokens=1, metavar=metavar, show_default=False)


@dataclass(frozen=True, kw_only=True)
class ModelFlags:
    model: str = "compact"
    """compact (built in, a fixed list of edits), sd15 (any prompt, a download), or a folder made by train."""
    prior: str | None = None
    """A StyleNeRF or EG3D checkpoint, or OWNER/REPOSITORY:FILE.pkl on the Hugging Face hub."""
    backbone: str | None = None
    """A Stable Diffusion 1.x folder or hub id."""
    controlnet: str | None = None
    """For sd15: the depth ControlNet's folder or hub id."""
    ip_adapter: str | None = None
    """For sd15: the IP-Adapter's folder or hub id, or none."""
    lcm_lora: str | None = None
    """An LCM-LoRA's folder or hub id, such as latent-consistency/lcm-lora-sdv1-5: Stable Diffusion in a few steps."""
    device: str | None = None
    """cpu, cuda, cuda:N or mps (the best one present)."""
    precision: Literal["auto", "float32", "float16", "bfloat16"] = "auto"
    """For Stable Diffusion."""

    def check_prompt(self, prompt: str) -> None:
        """Refuse a word that the built-in model lacks now, and not after seconds of loading."""
        if self.model == "compact" and self.backbone is None:
            read(prompt)

    def open(self, progress: Progress, edits: Iterable[Settings] | None = None) -> "Studio":
        """For these edits, or by default for any."""
        process.reuse_freed_memory()
        studio = nerf_diffusion.Studio(**asdict(self), progress=progress)
        from nerf_diffusion.editing.sampling import needs_diffusers

        if studio.model.lists_edits and (edits is None or any(needs_diffusers(studio.model, each) for each in edits)):
            process.import_diffusers_alone()
        process.keep_loaded()
        return studio


def print_reading(studio: "Studio", prompt: str) -> None:
    if studio.model.lists_edits and prompt.strip():
        print(summary(read(prompt)), flush=True)
