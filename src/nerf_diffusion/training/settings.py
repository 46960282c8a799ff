"""What `train` and `check` take. Importing this does not load torch."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from nerf_diffusion.errors import UserError
from nerf_diffusion.options import path, replace_fields, source

_MOST_TOKEN_SLOTS = 32


@dataclass(frozen=True, kw_only=True)
class StepSettings:
    """All that one training step depends on."""

    prior: str = "compact"
    """compact, a StyleNeRF or EG3D checkpoint, or one on the hub as OWNER/REPOSITORY:FILE.pkl."""
    backbone: str = "compact"
    """compact, sd15, or a Stable Diffusion 1.x folder or hub id."""
    batch_size: int = 4
    """Samples in each step, over all processes."""
    accumulate: int = 1
    """Split each process's share of a batch into this many passes, to save memory."""
    learning_rate: float | None = None
    """AdamW's. The default is 1e-5 for Stable Diffusion and 1e-3 for the compact backbone."""
    seed: int = 0
    """Decides the first weights and every sample."""
    text_dropout: float = 0.1
    """The share of samples that get the empty prompt. They keep the identity token."""
    truncation: float = 1.0
    """Of the people drawn from the prior: 1 is its whole spread."""
    pool: int = 0
    """Keep this many of the prior's pictures in memory and reuse them, where drawing is slow. 0 draws each anew."""
    timesteps: Literal["uniform", "cubic"] = "uniform"
    """cubic favours high noise, where the control and the token matter most, as T2I-Adapter does."""
    no_identity_token: bool = False
    """Train no adapter. With --stock-encoder, this is Table 1's baseline."""
    stock_encoder: bool = False
    """Enlarge the features to picture size for ControlNet's own 3x3 encoder, in place of the 1x1 encoder."""
    token_routing: Literal["control", "both"] = "control"
    """Give the token to the ControlNet alone (section 3.4), or to the conditional UNet too (Eq. 3)."""
    token_slots: int = 1
    """How many slots of the text sequence the identity takes."""
    geometry_only: bool = False
    """Leave colour out of the compact prior's features, so that only the token can carry it."""
    warm_start: str | None = None
    """A ControlNet folder or hub id to start from, such as lllyasviel/control_v11f1p_sd15_depth."""
    precision: Literal["auto", "float32", "float16", "bfloat16"] = "auto"
    """Mixed precision. The default is half precision on a CUDA card and float32 elsewhere."""
    gradient_checkpointing: bool = False
    """Compute activations twice, to save memory."""
    device: str | None = None
    """cpu, cuda, cuda:N or mps. The default is the accelerator, if there is one."""

    def __post_init__(self) -> None:
        named = (name for name in ("prior", "backbone", "warm_start") if getattr(self, name) is not None)
        replace_fields(self, **{name: source(name, getattr(self, name)) for name in named})
        self._at_least(1, "batch_size", "accumulate", "token_slots")
        self._at_least(0, "pool")
        if self.timesteps not in ("uniform", "cubic"):
            raise UserError(f"--timesteps must be uniform or cubic, not {self.timesteps!r}.")
        if self.token_slots > _MOST_TOKEN_SLOTS:
            raise UserError(f"--token-slots must be at most {_MOST_TOKEN_SLOTS}, not {self.token_slots}.")
        if self.token_routing not in ("control", "both"):
            raise UserError(f"--token-routing must be control or both, not {self.token_routing!r}.")
        if self.no_identity_token and (self.token_routing != "control" or self.token_slots != 1):
            raise UserError("--no-identity-token leaves no token for --token-routing or --token-slots.")
        if self.learning_rate is not None and not 0 < self.learning_rate < math.inf:
            raise UserError(f"--learning-rate must be above 0, not {self.learning_rate}.")
        for flag, share in (("text-dropout", self.text_dropout), ("truncation", self.truncation)):
            if not 0 <= share <= 1:
                raise UserError(f"--{flag} must be from 0 to 1, not {share}.")

    def _at_least(self, least: int, *names: str) -> None:
        for name in names:
            if (value := getattr(self, name)) is not None and value < least:
                raise UserError(f"--{name.replace('_', '-')} must be at least {least}, not {value}.")


@dataclass(frozen=True, kw_only=True)
class TrainingSettings(StepSettings):
    out: Path
    """The model's folder. The same command resumes a run that was stopped."""
    steps: int
    """Optimiser steps in all. A larger number continues a finished run."""
    cooldown_steps: int = 0
    """Lower the learning rate to nothing over this many of the last steps."""
    checkpoint_every: int = 500
    """Steps between checkpoints. The last two are kept."""
    preview_every: int = 500
    """Steps between preview sheets, or 0 for none."""
    projector_steps: int | None = None
    """For the photo projector that StyleNeRF and EG3D need, or 0 for none. The default is --steps, up to 10,000."""

    def __post_init__(self) -> None:
        super().__post_init__()
        replace_fields(self, out=path("out", self.out))
        self._at_least(0, "steps", "cooldown_steps", "preview_every", "projector_steps")
        self._at_least(1, "checkpoint_every")


@dataclass(frozen=True, kw_only=True)
class CheckSettings(StepSettings):
    out: Path
    """The folder for check.png."""

    def __post_init__(self) -> None:
        super().__post_init__()
        replace_fields(self, out=path("out", self.out))
