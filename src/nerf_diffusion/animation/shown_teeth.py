"""What a photo shows between the lips."""

import cv2
import numpy as np
import torch
from torch import Tensor

from nerf_diffusion.animation.closeup import Closeup, patch_of_points
from nerf_diffusion.animation.piece import MM, mean_colour
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import blur, luminance, sample_grid, smoothstep

TEETH_BELOW_LIP_M = 2.4 * MM
"""How far the upper teeth reach below a relaxed lip."""

_STEP_M = 0.25 * MM
ACROSS_M, _UP_M = torch.arange(-140, 141) * _STEP_M, torch.arange(100, -101, -1) * _STEP_M
_MIDDLE = ACROSS_M.abs() < 6 * MM
_INSIDE_LIPS_M, _LEAST_SHOWN_M, _LONGEST_M = (0.1 * MM, 0.9 * MM), (1 * MM, 2.5 * MM), 9 * MM
_HUE, _BRIGHTNESS = (0.04, 0.13), (0.3, 0.55)  # green over red beyond the lips', and a share of the brightest
_EDGE_BRIGHTNESS, _BETWEEN_TEETH = 0.65, np.ones((3, 9), np.uint8)
_BOTH_ROWS_M = 13 * MM
_JAW_DROP_M = 38 * MM  # at the front teeth, when it is wide open


class ShownTeeth:
    """`sure` is 0 where no teeth show, and their colour, edge and lines then mean nothing."""

    def __init__(self, closeup: Closeup, landmarks: Tensor) -> None:
        self.closeup, self.mouth = closeup, landmarks[anatomy.MOUTH]
        self.centre = self.mouth[[5, 15], :2].mean(0)
        self.lip_colour = closeup.skin_colour((landmarks[None, anatomy.LIPS] + self.mouth) / 2)
        points = patch_of_points(self.centre, ACROSS_M, _UP_M)
        colour, inside = closeup.colour(points), smoothstep(closeup.inside_m(self.mouth, points), *_INSIDE_LIPS_M)
        brightness = luminance(colour)[0]
        self._brightest = (brightness * inside)[:, _MIDDLE].max().maximum(luminance(self.lip_colour)[0]) + 1e-3
        enamel = self.enamel(colour) * inside
        self._teeth = torch.from_numpy(cv2.morphologyEx(enamel.numpy(), cv2.MORPH_CLOSE, _BETWEEN_TEETH))
        self._inside = inside
        # The slope of the teeth, from the middle of what shows on each side.
        sides = [mean_colour(points.permute(2, 0, 1), (enamel + 1e-3) * (way * ACROSS_M > 0)) for way in (-1, 1)]
        self.slope = float((sides[1][1] - sides[0][1]) / (sides[1][0] - sides[0][0]))
        shown_m = enamel[:, _MIDDLE].mean(1).cumsum(0) * _STEP_M
        self.sure = float(smoothstep(shown_m[-1], *_LEAST_SHOWN_M))
        self.colour = mean_colour(colour, enamel * (brightness / self._brightest) ** 4)
        parted_m = inside[:, _MIDDLE].mean(1).sum() * _STEP_M
        self.jaw_open = float((parted_m - shown_m[-1].clamp_max(_BOTH_ROWS_M)) / _JAW_DROP_M)

        # The upper teeth end where it first grows dark below them.
        profile = (brightness * enamel)[:, _MIDDLE].mean(1)
        darker = (profile < _EDGE_BRIGHTNESS * profile.cummax(0).values) & (shown_m > _LEAST_SHOWN_M[0])
        edge = (darker | (shown_m > _LONGEST_M)).byte().argmax()
        self.edge_m = self.centre[1] + _UP_M[edge] - _INSIDE_LIPS_M[1]
        # Negative between two teeth, along `ACROSS_M`.
        self.lines = ((brightness - blur(brightness[None], 4)[0]) * self._teeth)[:edge].sum(0)

    def enamel(self, colour: Tensor) -> Tensor:
        """How like teeth colours [3, rows, columns] are: less red than the lips, and not dark."""
        hue = colour[1] / colour[0].clamp_min(1e-3) - self.lip_colour[1] / self.lip_colour[0].clamp_min(1e-3)
        return smoothstep(hue, *_HUE) * smoothstep(luminance(colour)[0] / self._brightest, *_BRIGHTNESS)

    def seen(self, points: Tensor) -> Tensor:
        """For points [rows, columns, 2 or more]: 1 where the photo shows teeth, and 1 anywhere between the lips."""
        places = (points[..., :2] - self.centre) / torch.stack([ACROSS_M[-1], _UP_M[-1]])
        return self.sure * sample_grid(torch.stack([self._teeth, self._inside]), places)
