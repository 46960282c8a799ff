"""One moment of a face: its expression, and where the head and the eyes point. It loads no PyTorch."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from nerf_diffusion.animation.expression import Expression


class Angles(NamedTuple):
    """In degrees. `Angles(yaw, pitch)` faces `Camera.orbit(yaw, pitch)`."""

    yaw: float = 0  # to the subject's left
    pitch: float = 0  # up
    roll: float = 0  # the crown to the subject's right


AHEAD = Angles()


@dataclass(frozen=True)
class Pose:
    """By default, the person as the photo shows them."""

    expression: Expression = field(default_factory=Expression)
    head: Angles = AHEAD
    eyes: tuple[Angles, Angles] | None = None  # right and left, within the head; None leaves them to the expression
    target: tuple[float, ...] | None = None  # a point that the eyes hold, in place of `eyes` and `glance`
    glance: Angles = AHEAD  # added to the gaze
    blink: float = 0  # how much of whatever opening the lids have is closed

    def looking_at(self, point: Iterable[float]) -> "Pose":
        return replace(self, target=tuple(map(float, point)))
