"""Poses over time: the idle loop, or a recorded take. It loads no PyTorch."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from nerf_diffusion import options
from nerf_diffusion.animation.expression import NAMES, Expression
from nerf_diffusion.animation.live_link import LONGEST_S, read_take
from nerf_diffusion.animation.pose import Angles, Pose

__all__ = ["LONGEST_S", "Idle", "Motion", "Take", "load_motion"]

_OWN = Expression()
_BLINKS_S, _CLOSING_S, _SHUT_S, _OPENING_S = (0.9, 3.05), 0.09, 0.04, 0.17
_SACCADE_S = 0.06
# When the eyes leave for each place, as yaw and pitch. They end where they began.
_GLANCES = ((0.95, (7, 1.5)), (1.7, (5, -1)), (2.15, (0, 0)), (3.1, (-2.5, 0.5)), (3.6, (0, 0)))
# For yaw, pitch and roll: the degrees and the phase of the loop's first harmonics.
_SWAYS = (((2.4, -0.7), (0.7, 2.6)), ((0.6, 2.0), (0.9, 0.3)), ((1.1, 0.9), (0.3, 4.0)))


class Motion(ABC):
    duration_s: float
    loops: bool

    @abstractmethod
    def at(self, time_s: float, expression: Expression = _OWN) -> Pose: ...

    def frame_count(self, fps: float) -> int:
        """At its own speed. A loop's last frame comes just before its first, and a take's at its end."""
        return max(round(self.duration_s * fps) + (not self.loops), 1)

    def poses(self, fps: float, expression: Expression = _OWN, count: int | None = None) -> Iterator[Pose]:
        """A loop is fitted to `count` frames in whole cycles. A take is cut there, or holds its last pose."""
        count, step_s = count or self.frame_count(fps), 1 / fps
        if self.loops:
            step_s = max(round(count / fps / self.duration_s), 1) * self.duration_s / count
        return (self.at(frame * step_s, expression) for frame in range(count))


class Idle(Motion):
    """Blinks, glances and a slight sway, over whatever expression the face has."""

    duration_s, loops = 4.0, True

    def at(self, time_s: float, expression: Expression = _OWN) -> Pose:
        time_s %= self.duration_s
        turn = math.tau * time_s / self.duration_s
        head = Angles(
            *(sum(size * math.sin(n * turn + phase) for n, (size, phase) in enumerate(sway, 1)) for sway in _SWAYS)
        )
        gaze = np.zeros(2)
        for start_s, place in _GLANCES:
            gaze += (place - gaze) * _eased((time_s - start_s) / _SACCADE_S)
        blink = max(
            _eased(1 + (time_s - shut_s) / _CLOSING_S) - _eased((time_s - shut_s - _SHUT_S) / _OPENING_S)
            for shut_s in _BLINKS_S
        )
        # Eyes stay on what they look at while the head moves.
        return Pose(expression, head, glance=Angles(*(gaze - head[:2]).tolist()), blink=blink)


class Take(Motion):
    """A recording, which replaces the photo's own expression. Shapes in `expression` replace the recording's."""

    loops = False

    def __init__(self, times_s: np.ndarray, shapes: np.ndarray, head: np.ndarray, eyes: np.ndarray | None) -> None:
        """For each time: `NAMES`' values, the head's `Angles`, and the right and left eyes'."""
        self._times_s, self._shapes, self._head, self._eyes = times_s, shapes, head, eyes
        self.duration_s = float(times_s[-1])

    def at(self, time_s: float, expression: Expression = _OWN) -> Pose:
        last = len(self._times_s) - 1
        after = min(int(self._times_s.searchsorted(time_s, "right")), last)
        rows = [max(after - 1, 0), after]
        share = np.interp(time_s, self._times_s[rows], (0, 1))

        def now(track: np.ndarray) -> list:
            first, second = track[rows]
            return (first + share * (second - first)).tolist()

        recorded = Expression(dict(zip(NAMES, now(self._shapes), strict=True)), relaxed=1)
        eyes = None
        if self._eyes is not None and not any(name.startswith("eyeLook") for name in expression.values):
            right, left = now(self._eyes)
            eyes = Angles(*right), Angles(*left)
        return Pose(recorded | expression, Angles(*now(self._head)), eyes)


def load_motion(source: str | os.PathLike[str]) -> Motion:
    """`idle`, or the path of a Live Link Face CSV file."""
    if isinstance(source, str) and source.strip().lower() == "idle":
        return Idle()
    return Take(*read_take(options.path("motion", source)))


def _eased(share: float) -> float:
    share = min(max(share, 0), 1)
    return share * share * (3 - 2 * share)
