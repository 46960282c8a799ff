"""Which views and files a result holds. Importing this does not load torch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from PIL import ImageColor

from nerf_diffusion.errors import UserError
from nerf_diffusion.options import number, numbers, option, optional_number, replace_fields, switch, text

DEFAULT_BACKGROUND = "#cccccc"
DEFAULT_FRAMES = 48
DEFAULT_SWING_DEG = 30.0
MAX_FRAMES = 10_000
MAX_PHOTOS = 6
MAX_SEED = 2**32 - 1
MIN_SIZE, MAX_SIZE = 16, 4096

_NOD_DEG = 4.0


@dataclass(frozen=True, kw_only=True)
class Output:
    """The views to render and the files to write. Angles are degrees relative to the head."""

    frames: int | None = None
    """Render a closed loop of this many frames (48 unless --yaw is given)."""
    yaw: float | Sequence[float] = ()
    """Render these angles instead. Positive yaw turns the nose to the picture's left."""
    pitch: float | Sequence[float] = ()
    """Degrees that the camera is raised: one angle, or one for each yaw. Without it the loop nods a little."""
    swing: float | None = None
    """The loop's largest yaw (30, or the model's limit if that is less)."""
    orbit: bool = False
    """Make the loop one full turn, in place of the swing."""
    size: int = 512
    """Width and height in pixels, from 16 to 4096."""
    background: str = DEFAULT_BACKGROUND
    """A colour such as white or '#203040', or 'transparent' for RGBA frames."""
    fps: int | None = None
    """Frames a second (24, or fewer so that the video lasts two seconds)."""
    mesh: bool = False
    """Also write the textured head as head.glb."""
    gif: bool = False
    """Also write turntable.gif."""
    webp: bool = False
    """Also write turntable.webp."""
    depth: bool = False
    """Also write depth/, masks/ and landmarks.json."""

    def __post_init__(self) -> None:
        yaws, pitches = (numbers("yaw", self.yaw), numbers("pitch", self.pitch))
        if yaws and (self.frames is not None or self.swing is not None):
            raise UserError(
                f"Give {option('yaw')} for chosen angles, or {option('frames')} and {option('swing')} for a loop, "
                "but not both."
            )
        if switch("orbit", self.orbit) and (yaws or self.swing is not None):
            raise UserError(f"{option('orbit')} is a full turn, so it takes no {option('yaw')} or {option('swing')}.")
        if len(pitches) > 1 and len(pitches) != len(yaws):
            raise UserError(f"Give one {option('pitch')}, or one for each angle of {option('yaw')}.")
        if len(yaws) > MAX_FRAMES:
            raise UserError(f"{option('yaw')} takes from 1 to {MAX_FRAMES} angles, not {len(yaws)}.")
        replace_fields(
            self,
            yaw=yaws,
            pitch=pitches,
            frames=optional_number("frames", self.frames, 1, MAX_FRAMES, whole=True),
            swing=optional_number("swing", self.swing, 0, 180),
            size=picture_size(self.size),
            background=text("background", self.background),
            fps=optional_number("fps", self.fps, 1, 120, whole=True),
            **{name: switch(name, getattr(self, name)) for name in ("orbit", "mesh", "gif", "webp", "depth")},
        )
        background_colour(self.background)

    def angles(self, yaw_limit: float, pitch_limit: float) -> list[tuple[float, float]]:
        """Each frame's yaw and pitch. Raises UserError for any outside a model's limits."""
        yaws, pitches = numbers("yaw", self.yaw), numbers("pitch", self.pitch)
        for name, asked, limit in (("Yaw", (*yaws, self.swing or 0), yaw_limit), ("Pitch", pitches, pitch_limit)):
            if abs(worst := max(asked, key=abs, default=0)) > limit:
                raise UserError(f"{name} {worst:g} is outside this model's range of -{limit:g} to {limit:g} degrees.")
        count = self.frames or DEFAULT_FRAMES
        if self.orbit:
            if yaw_limit < 180:
                raise UserError(
                    f"{option('orbit')} needs a whole head: this model turns {yaw_limit:g} degrees at most."
                )
            yaws = tuple(math.remainder(360 * frame / count, 360) for frame in range(count))
        elif not yaws:
            # A figure of eight that starts at the front, so that the way back shows new views.
            phases = [2 * math.pi * frame / count for frame in range(count)]
            swing = min(DEFAULT_SWING_DEG, yaw_limit) if self.swing is None else self.swing
            yaws = tuple(swing * math.sin(phase) for phase in phases)
            pitches = pitches or tuple(min(_NOD_DEG, pitch_limit) * math.sin(2 * phase) for phase in phases)
        if len(pitches) != len(yaws):
            pitches = (pitches or (0.0,)) * len(yaws)
        return list(zip(yaws, pitches, strict=True))


def picture_size(size: int) -> int:
    return number("size", size, MIN_SIZE, MAX_SIZE, whole=True)


def background_colour(background: str) -> tuple[int, int, int] | None:
    """Red, green and blue, or None for transparent."""
    if background.strip().lower() == "transparent":
        return None
    try:
        red, green, blue, *alpha = ImageColor.getrgb(background.strip())
    except ValueError as error:
        raise UserError(f"Unknown background {background!r}: give a colour name, '#rrggbb' or transparent.") from error
    if alpha not in ([], [255]) or max(red, green, blue) > 255:
        raise UserError(f"The background {background!r} must be an opaque colour, or transparent.")
    return red, green, blue


def check_mesh(consistency: str) -> None:
    if consistency != "baked":
        raise UserError(f"A mesh needs {option('consistency', 'baked')}: paper mode has no surface.")
