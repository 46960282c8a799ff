"""Who is in a dataset. Importing this does not load torch."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from nerf_diffusion.api.backgrounds import DEFAULT_BACKGROUND
from nerf_diffusion.api.output import MAX_FRAMES, MAX_SEED, Output
from nerf_diffusion.errors import UserError
from nerf_diffusion.options import (
    launched_by_torchrun,
    number,
    numbers,
    option,
    optional_number,
    plain,
    replace_fields,
    text,
)

MAX_IDENTITIES = 1_000_000


@dataclass(frozen=True, kw_only=True)
class DatasetSettings:
    """Who is in a dataset, and how they are seen."""

    identities: int
    """How many people."""
    views: int
    """How many cameras for each person, drawn evenly from the ranges."""
    first_seed: int = 0
    """Person k has this seed plus k."""
    shard: str | None = None
    """I/N: write only every Nth person, starting at I, which counts from 0. Under torchrun it is the rank."""
    yaw_range: Sequence[float] | None = None
    """LOW,HIGH in degrees (-45,45 with the built-in prior, which goes to 180)."""
    pitch_range: Sequence[float] | None = None
    """LOW,HIGH in degrees (-15,15 with the built-in prior, which goes to 30)."""
    camera_seed: int = 0
    """Another number gives other cameras."""
    prompts: Sequence[str] = ()
    """An edit. Repeat it to give people the edits in turn; an empty one leaves its people unedited."""
    truncation: float | None = None
    """From 0, the average person, to 1, the prior's whole spread."""
    size: int = 512
    """Width and height in pixels."""
    background: str = DEFAULT_BACKGROUND
    """A colour, or 'transparent' for RGBA pictures."""
    mesh: bool = False
    """Also write each person's head.glb."""

    def __post_init__(self) -> None:
        identities, prompts = number("identities", self.identities, 1, MAX_IDENTITIES, whole=True), plain(self.prompts)
        output = Output(size=self.size, background=self.background, mesh=self.mesh)
        replace_fields(
            self,
            identities=identities,
            views=number("views", self.views, 1, MAX_FRAMES, whole=True),
            first_seed=number("first_seed", self.first_seed, 0, MAX_SEED - identities + 1, whole=True),
            yaw_range=_span("yaw_range", self.yaw_range),
            pitch_range=_span("pitch_range", self.pitch_range),
            camera_seed=number("camera_seed", self.camera_seed, whole=True),
            prompts=tuple(text("prompts", each) for each in ((prompts,) if isinstance(prompts, str) else prompts)),
            truncation=optional_number("truncation", self.truncation, 0, 1),
            size=output.size,
            background=output.background,
            mesh=output.mesh,
        )
        self.own_seeds()

    @property
    def seeds(self) -> range:
        return range(self.first_seed, self.first_seed + self.identities)

    def own_seeds(self) -> range:
        """Those of this shard."""
        shard = self.shard
        if shard is None:
            shard = f"{os.environ.get('RANK')}/{os.environ.get('WORLD_SIZE')}" if launched_by_torchrun() else "0/1"
        parts = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text("shard", shard))
        if parts is None or int(parts[1]) >= int(parts[2]):
            raise UserError(f"{option('shard')} must be I/N with I from 0 to N-1, as in 0/4, not {shard!r}.")
        return self.seeds[int(parts[1]) :: int(parts[2])]


def _span(name: str, angles: Sequence[float] | None) -> tuple[float, ...] | None:
    if angles is None:
        return None
    if len(span := numbers(name, angles)) != 2 or span[0] > span[1]:
        raise UserError(f"{option(name)} takes two angles, the lower first.")
    return span
