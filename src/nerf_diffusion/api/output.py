"""Which views and files a result holds. Importing this does not load torch."""

import hashlib
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PIL import Image

from nerf_diffusion import options
from nerf_diffusion.animation.expression import parse_expression
from nerf_diffusion.api.backgrounds import DEFAULT_BACKGROUND, BackgroundSource, background_picture, checked_background
from nerf_diffusion.errors import UserError
from nerf_diffusion.options import number, numbers, option, optional_number, replace_fields, switch
from nerf_diffusion.storage import hash_files

if TYPE_CHECKING:
    from nerf_diffusion.animation.motion import Motion

DEFAULT_FRAMES, DEFAULT_FPS = 48, 24
DEFAULT_SWING_DEG = 30.0
MAX_FRAMES = 10_000
MAX_PHOTOS = 6
MAX_SEED = 2**32 - 1
MIN_SIZE, MAX_SIZE = 16, 4096
MIN_TRIANGLES = 10_000
IDLE = "idle"

Size = int | str | tuple[int, int]
ExpressionSource = str | Mapping[str, float]

_NOD_DEG = 4.0
_ZOOMS = (0.5, 4)
_SWITCHES = ("orbit", "eye_contact", "mesh", "gif", "webp", "webm", "depth", "in_photo")


@dataclass(frozen=True, kw_only=True)
class Output:
    """The views to render and the files to write. Angles are degrees relative to the head."""

    frames: int | None = None
    """Render a closed loop of this many frames (48, or the motion's length)."""
    yaw: float | Sequence[float] = ()
    """Render these angles instead. Positive yaw turns the nose to the picture's left."""
    pitch: float | Sequence[float] = ()
    """Degrees that the camera is raised: one angle, or one for each yaw. Without it the loop nods a little."""
    swing: float | None = None
    """The loop's largest yaw (30, or the model's limit if that is less; 0 with a motion)."""
    orbit: bool = False
    """Make the loop one full turn, in place of the swing."""
    size: Size = 512
    """Pixels: one side of a square, or WIDTHxHEIGHT such as 1080x1920. Each is from 16 to 4096."""
    zoom: float = 1.0
    """How much larger the head is drawn, from 0.5 to 4."""
    background: BackgroundSource = DEFAULT_BACKGROUND
    """A colour such as white or '#203040', 'transparent', 'photo' for the photo's own, or a picture file."""
    expression: ExpressionSource = ""
    """ARKit shapes from 0 to 1, such as jawOpen=0.6,eyeBlinkLeft=1, or a name such as neutral or smile."""
    motion: str | Path | None = None
    """'idle' for blinks and small movements, or a Live Link Face CSV file."""
    eye_contact: bool = False
    """Keep the eyes on the camera."""
    fps: int | None = None
    """Frames a second (24; a short turntable is slowed to last two seconds)."""
    in_photo: bool = False
    """Also write edited.png: the whole photo, with the edit in place."""
    mesh: bool = False
    """Also write the textured, rigged head as head.glb."""
    triangles: int | None = None
    """The most triangles in head.glb, from 10,000 up."""
    gif: bool = False
    """Also write turntable.gif."""
    webp: bool = False
    """Also write turntable.webp."""
    webm: bool = False
    """Also write turntable.webm: the head alone, with alpha."""
    depth: bool = False
    """Also write depth/, masks/ and landmarks.json."""

    def __post_init__(self) -> None:
        width, height = frame_size(self.size)
        parse_expression(self.expression)
        replace_fields(
            self,
            yaw=numbers("yaw", self.yaw),
            pitch=numbers("pitch", self.pitch),
            frames=optional_number("frames", self.frames, 1, MAX_FRAMES, whole=True),
            swing=optional_number("swing", self.swing, 0, 180),
            size=width if width == height else (width, height),
            zoom=float(number("zoom", self.zoom, *_ZOOMS)),
            background=checked_background(self.background),
            motion=_checked_motion(self.motion),
            fps=optional_number("fps", self.fps, 1, 120, whole=True),
            triangles=optional_number("triangles", self.triangles, MIN_TRIANGLES, whole=True),
            **{name: switch(name, getattr(self, name)) for name in _SWITCHES},
        )
        if self.triangles and not self.mesh:
            raise UserError(f"{option('triangles')} is a budget for the mesh: give {option('mesh', True)} too.")
        self._check_angles()

    def _check_angles(self) -> None:
        yaws, pitches = numbers("yaw", self.yaw), numbers("pitch", self.pitch)
        if self.motion and len(yaws) > 1:
            raise UserError(
                f"A motion is seen from one {option('yaw')}, or with {option('swing')} or {option('orbit')}."
            )
        if yaws and (self.swing is not None or (self.frames and not self.motion)):
            raise UserError(
                f"Give {option('yaw')} for chosen angles, or {option('frames')} and {option('swing')} for a loop, "
                "but not both."
            )
        if self.orbit and (yaws or self.swing is not None):
            raise UserError(f"{option('orbit')} is a full turn, so it takes no {option('yaw')} or {option('swing')}.")
        if len(pitches) > 1 and len(pitches) != len(yaws):
            raise UserError(f"Give one {option('pitch')}, or one for each angle of {option('yaw')}.")
        if len(yaws) > MAX_FRAMES:
            raise UserError(f"{option('yaw')} takes from 1 to {MAX_FRAMES} angles, not {len(yaws)}.")

    @property
    def width(self) -> int:
        return frame_size(self.size)[0]

    @property
    def height(self) -> int:
        return frame_size(self.size)[1]

    @cached_property
    def loaded_motion(self) -> "Motion | None":
        if self.motion is None:
            return None
        from nerf_diffusion.animation.motion import load_motion

        return load_motion(self.motion)

    @cached_property
    def loaded_background(self) -> str | Image.Image:
        """A picture is read once, and has the frame's size."""
        source = self.background
        return source if isinstance(source, str) else background_picture(source, frame_size(self.size))

    @property
    def frame_count(self) -> int:
        if motion := self.loaded_motion:
            return self.frames or motion.frame_count(self.frame_rate)
        return len(numbers("yaw", self.yaw)) or self.frames or DEFAULT_FRAMES

    @property
    def frame_rate(self) -> int:
        return self.fps or (DEFAULT_FPS if self.motion else max(1, min(DEFAULT_FPS, self.frame_count // 2)))

    @property
    def inputs(self) -> list[Path]:
        """The files that it reads."""
        opened = getattr(self.background, "filename", None)
        return [each for each in (self.background, self.motion, opened and Path(opened)) if isinstance(each, Path)]

    def record(self) -> dict[str, Any]:
        """The fields as JSON. A picture or a take is known by its hash, since a path may say too much."""
        record = {field.name: getattr(self, field.name) for field in fields(self)}
        if not isinstance(self.expression, str):
            record["expression"] = {name: float(value) for name, value in self.expression.items()}
        if not isinstance(picture := self.loaded_background, str):
            record["background"] = f"sha256:{hashlib.sha256(picture.tobytes()).hexdigest()}"
        if isinstance(self.motion, Path):
            record["motion"] = f"sha256:{hash_files([self.motion])}"
        return record

    def angles(self, yaw_limit: float, pitch_limit: float) -> list[tuple[float, float]]:
        """Each frame's yaw and pitch. Raises UserError for any outside a model's limits."""
        yaws, pitches = numbers("yaw", self.yaw), numbers("pitch", self.pitch)
        for name, asked, limit in (("Yaw", (*yaws, self.swing or 0), yaw_limit), ("Pitch", pitches, pitch_limit)):
            if abs(worst := max(asked, key=abs, default=0)) > limit:
                raise UserError(f"{name} {worst:g} is outside this model's range of -{limit:g} to {limit:g} degrees.")
        count = self.frame_count
        if self.orbit:
            if yaw_limit < 180:
                raise UserError(
                    f"{option('orbit')} needs a whole head: this model turns {yaw_limit:g} degrees at most."
                )
            yaws = tuple(math.remainder(360 * frame / count, 360) for frame in range(count))
        elif self.motion and not self.swing:
            yaws = (yaws or (0.0,)) * count
        elif not yaws:
            # A figure of eight that starts at the front, so that the way back shows new views.
            phases = [2 * math.pi * frame / count for frame in range(count)]
            swing = min(DEFAULT_SWING_DEG, yaw_limit) if self.swing is None else self.swing
            yaws = tuple(swing * math.sin(phase) for phase in phases)
            pitches = pitches or tuple(min(_NOD_DEG, pitch_limit) * math.sin(2 * phase) for phase in phases)
        if len(pitches) != len(yaws):
            pitches = (pitches or (0.0,)) * len(yaws)
        return list(zip(yaws, pitches, strict=True))

    def check(self, consistency: str) -> None:
        """Read the files that it names, and raise UserError for what cannot be done with any model."""
        _ = self.loaded_motion, self.loaded_background
        if self.mesh:
            check_mesh(consistency)
        for name in ("in_photo", "expression", "motion", "eye_contact"):
            if getattr(self, name) and consistency != "baked":
                raise UserError(f"{option(name)} needs {option('consistency', 'baked')}: paper mode has no surface.")
        if consistency != "baked" and (self.width != self.height or self.zoom != 1):
            raise UserError(
                f"Paper mode samples the prior's own square view: another {option('size')} or a {option('zoom')} "
                f"needs {option('consistency', 'baked')}."
            )


def frame_size(size: Size, least: int = MIN_SIZE, most: float = MAX_SIZE) -> tuple[int, int]:
    """Width and height, from one number, two, or text such as "1080x1920"."""
    sides = options.plain(size)
    if isinstance(sides, str):
        found = re.fullmatch(r"\s*(\d{1,9})\s*(?:[x\u00d7]\s*(\d{1,9})\s*)?", sides, re.IGNORECASE)
        if not found:
            raise UserError(f"{option('size')} takes pixels, such as 512 or 1080x1920, not {size!r:.40}.")
        sides = [int(found[1]), int(found[2] or found[1])]
    pair = sides if isinstance(sides, list | tuple) and len(sides) == 2 else (sides, sides)
    width, height = (number("size", side, least, most, whole=True) for side in pair)
    return width, height


def _checked_motion(motion: str | Path | None) -> str | Path | None:
    if motion is None:
        return None
    return IDLE if isinstance(motion, str) and motion.strip().lower() == IDLE else options.path("motion", motion)


def check_mesh(consistency: str) -> None:
    if consistency != "baked":
        raise UserError(f"A mesh needs {option('consistency', 'baked')}: paper mode has no surface.")
