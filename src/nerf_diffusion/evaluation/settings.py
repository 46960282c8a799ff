"""What to evaluate. Importing this does not load torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from nerf_diffusion.errors import UserError
from nerf_diffusion.options import path, replace_fields

ROWS = ("prior", "controlnet", "saturated", "identity", "baked")
GAPS = (1, 2, 4)
"""TL1, TL2 and TL4 compare frames this many apart."""


@dataclass(frozen=True)
class EvaluationSettings:
    out: Path
    """The folder for metrics.json, metrics.md and figure.png."""
    model: str = "compact"
    """compact, sd15, or a folder made by train."""
    baseline: str | None = None
    """A model trained with --no-identity-token --stock-encoder, for the row controlnet."""
    prior: str | None = None
    """A StyleNeRF or EG3D checkpoint, or OWNER/REPOSITORY:FILE.pkl on the Hugging Face hub."""
    backbone: str | None = None
    """A Stable Diffusion 1.x folder or hub id."""
    device: str | None = None
    """cpu, cuda, cuda:N or mps (the best one present)."""
    identities: int = 20
    """How many people, from consecutive seeds."""
    first_seed: int = 0
    """The first person's seed."""
    prompt: str = "pink hair"
    """The edit in every row but prior. Pass "" for none, as in the paper's Table 1."""
    rows: str | None = None
    """Some of prior, controlnet, saturated, identity and baked, with commas between (all that apply)."""
    views: int = 9
    """Frames for each person: an odd number, with the front view in the middle."""
    step_deg: float = 4.0
    """The yaw from one frame to the next."""
    size: int = 256
    """The frames' width in pixels."""
    guidance: float | None = None
    """The default is the model's. If that is 1, where Eq. 2 is Eq. 3, all rows but baked take 2."""
    steps: int | None = None
    """Denoising steps. The default is the model's."""
    noise_seed: int = 0
    """Person k is sampled from the noise with this seed plus k."""
    real: Path | None = None
    """A folder of real portraits, for a Fréchet distance. Without it, --baseline gives one to the prior's renders."""
    extractor: Literal["dinov2", "inception"] = "dinov2"
    """Its features. Only inception gives FID, and it needs the fid extra."""
    frames: Path | None = None
    """Score another method's frames: a folder for each person. No model is run unless --rows asks."""
    overwrite: bool = False
    """Replace an earlier evaluation in the folder."""
    controlnet: str | None = None
    """For sd15: the depth ControlNet's folder or hub id."""
    ip_adapter: str | None = None
    """For sd15: the IP-Adapter's folder or hub id, or none."""

    def __post_init__(self) -> None:
        folders = (name for name in ("out", "real", "frames") if getattr(self, name) is not None)
        replace_fields(self, **{name: path(name, getattr(self, name)) for name in folders})
        limits = {
            "identities": (1, 100_000),
            "first_seed": (0, 2**53),
            "views": (max(GAPS) + 1, 361),
            "step_deg": (0.01, 45),
            "size": (64, 2048),
        }
        for name, (low, high) in limits.items():
            if not low <= getattr(self, name) <= high:
                raise UserError(f"--{name.replace('_', '-')} must be from {low} to {high}, not {getattr(self, name)}.")
        if self.views % 2 == 0:
            raise UserError(f"--views must be odd, so that one view is from the front, not {self.views}.")
        if self.extractor not in ("dinov2", "inception"):
            raise UserError(f"--extractor must be dinov2 or inception, not {self.extractor!r}.")
        if self.rows is not None and not (self.asked_rows and set(self.asked_rows) <= set(ROWS)):
            raise UserError(f"--rows takes some of {', '.join(ROWS)}, not {self.rows!r}.")

    @property
    def asked_rows(self) -> list[str]:
        return (self.rows or "").replace(",", " ").split()

    @property
    def yaws_deg(self) -> list[float]:
        return [(index - self.views // 2) * self.step_deg for index in range(self.views)]

    @property
    def unused(self) -> list[str]:
        """The flags that were given and will change nothing."""
        rows = self.asked_rows or ([] if self.frames else list(ROWS))
        needed = {
            "extractor": self.real or self.baseline,
            "baseline": "controlnet" in rows,
            **dict.fromkeys(("model", "prior", "identities", "first_seed", "views", "step_deg"), rows),
            **dict.fromkeys(("backbone", "prompt", "guidance", "steps", "noise_seed"), set(rows) - {"prior"}),
        }
        return [name for name, used in needed.items() if not used and getattr(self, name) != getattr(type(self), name)]
