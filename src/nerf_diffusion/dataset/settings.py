"""Who is in a dataset. Importing this does not load torch."""

import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from nerf_diffusion.api.backgrounds import DEFAULT_BACKGROUND, PHOTO, checked_background
from nerf_diffusion.api.output import MAX_FRAMES, MAX_SEED, MAX_SIZE, MIN_SIZE, Output
from nerf_diffusion.errors import UserError
from nerf_diffusion.options import (
    launched_by_torchrun,
    number,
    numbers,
    option,
    optional_number,
    plain,
    replace_fields,
    switch,
    text,
)

MAX_IDENTITIES = 1_000_000
RANDOM_COLOURS = "random"

RIG_OPTIONS = ("expression_range", "gaze_yaw_range", "gaze_pitch_range", "parts")
SURFACE_OPTIONS = (*RIG_OPTIONS, "roll_range", "fov_range", "normals")
"""Those that only a baked head can honour."""

_LIMITS = {
    "yaw_range": (-math.inf, math.inf),  # the model has its own
    "pitch_range": (-math.inf, math.inf),
    "roll_range": (-180, 180),
    "fov_range": (5, 60),
    "expression_range": (0, 1),
    "gaze_yaw_range": (-35, 35),
    "gaze_pitch_range": (-25, 25),
}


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
    roll_range: Sequence[float] | None = None
    """LOW,HIGH in degrees by which the picture turns clockwise."""
    fov_range: Sequence[float] | None = None
    """LOW,HIGH: the field of view in degrees, from 5 to 60. The camera moves so that the head keeps its size."""
    expression_range: Sequence[float] | None = None
    """LOW,HIGH, from 0 to 1: give each view a random expression of this strength."""
    gaze_yaw_range: Sequence[float] | None = None
    """LOW,HIGH in degrees that the eyes turn to the person's left, up to 35 either way."""
    gaze_pitch_range: Sequence[float] | None = None
    """LOW,HIGH in degrees that the eyes turn up, up to 25 either way."""
    camera_seed: int = 0
    """Another number gives other cameras, expressions, gazes and backgrounds."""
    prompts: Sequence[str] = ()
    """An edit. Repeat it to give people the edits in turn; an empty one leaves its people unedited."""
    truncation: float | None = None
    """From 0, the average person, to 1, the prior's whole spread."""
    size: int = 512
    """Width and height in pixels."""
    background: str | Path = DEFAULT_BACKGROUND
    """A colour, 'transparent', 'random' for a colour for each view, a picture, or a folder to draw pictures from."""
    parts: bool = False
    """Also write parts/: which part of the person each pixel shows."""
    normals: bool = False
    """Also write normals/."""
    mesh: bool = False
    """Also write each person's head.glb."""
    triangles: int | None = None
    """The most triangles in head.glb, from 10,000 up."""
    no_video: bool = False
    """Leave out turntable.mp4."""
    no_subject: bool = False
    """Leave out subject.safetensors, which the seed gives again."""

    def __post_init__(self) -> None:
        identities, prompts = number("identities", self.identities, 1, MAX_IDENTITIES, whole=True), plain(self.prompts)
        output = Output(mesh=self.mesh, triangles=self.triangles)
        replace_fields(
            self,
            identities=identities,
            views=number("views", self.views, 1, MAX_FRAMES, whole=True),
            first_seed=number("first_seed", self.first_seed, 0, MAX_SEED - identities + 1, whole=True),
            camera_seed=number("camera_seed", self.camera_seed, whole=True),
            prompts=tuple(text("prompts", each) for each in ((prompts,) if isinstance(prompts, str) else prompts)),
            truncation=optional_number("truncation", self.truncation, 0, 1),
            size=number("size", self.size, MIN_SIZE, MAX_SIZE, whole=True),
            background=_background(self.background),
            triangles=output.triangles,
            **{name: _span(name, getattr(self, name)) for name in _LIMITS},
            **{
                name: switch(name, getattr(self, name))
                for name in ("parts", "normals", "mesh", "no_video", "no_subject")
            },
        )
        self.own_seeds()

    @property
    def needs_rig(self) -> bool:
        return any(getattr(self, name) for name in RIG_OPTIONS)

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


def _span(name: str, ends: Sequence[float] | None) -> tuple[float, ...] | None:
    if ends is None:
        return None
    if len(span := numbers(name, ends)) != 2 or span[0] > span[1]:
        raise UserError(f"{option(name)} takes two numbers, the lower first.")
    return tuple(number(name, end, *_LIMITS[name]) for end in span)


def _background(background: str | Path) -> str | Path:
    if not isinstance(background, os.PathLike) and text("background", background).strip().lower() == RANDOM_COLOURS:
        return RANDOM_COLOURS
    if (checked := checked_background(background)) == PHOTO:
        raise UserError(f"A dataset's people come from no photo: give another {option('background')}.")
    assert isinstance(checked, str | Path)
    return checked
