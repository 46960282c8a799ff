"""Whether a view shows each of the paper's six edits, judged by colour at known places of the head."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from nerf_diffusion.geometry.camera import Camera

_EYE_M = (0.031, 0.017, 0.08)


@dataclass(frozen=True)
class Shot:
    rgb: np.ndarray  # uint8
    camera: Camera

    def patch(self, point: tuple[float, float, float], wide_m: float, tall_m: float) -> np.ndarray:
        """Colours from 0 to 1 about a point, on the side of the face that is nearer to the camera."""
        side = 1 if self.camera.angles_deg[0] >= 0 else -1
        across, down, depth = self.camera.project(torch.tensor([side * point[0], *point[1:]])).tolist()
        size, reach = len(self.rgb), self.camera.focal / depth / 2
        rows, columns = (
            slice(round((middle - reach * length) * size), round((middle + reach * length) * size) + 1)
            for middle, length in ((down, tall_m), (across, wide_m))
        )
        return self.rgb[rows, columns, :3] / 255

    @property
    def cheek(self) -> np.ndarray:
        return self.patch((0.035, -0.018, 0.08), 0.02, 0.016).mean((0, 1))

    @property
    def forehead(self) -> np.ndarray:
        return self.patch((0, 0.05, 0.088), 0.04, 0.012).mean((0, 1))


def _monkey(view: Shot, plain: Shot) -> bool:
    """A pale muzzle in dark fur."""
    muzzle, jaw = view.patch((0, -0.055, 0.092), 0.04, 0.03), view.patch((0.064, -0.03, 0.04), 0.012, 0.03)
    return muzzle.mean() > 1.6 * max(jaw.mean(), view.patch((0, 0.065, 0.085), 0.04, 0.012).mean())


def _skull(view: Shot, plain: Shot) -> bool:
    """A black socket in pale bone."""
    return view.patch(_EYE_M, 0.018, 0.016).mean() < 0.17 and view.forehead.mean() > 0.5


def _metal_mask(view: Shot, plain: Shot) -> bool:
    """No skin is bluer than it is red."""
    return all(colour[2] > colour[0] for colour in (view.cheek, view.forehead))


def _pink_hair(view: Shot, plain: Shot) -> bool:
    red, green, blue = np.moveaxis(view.rgb[..., :3] / 255, -1, 0)
    return ((red > green + 0.18) & (blue > green + 0.04)).mean() > 0.03


def _tanned(view: Shot, plain: Shot) -> bool:
    """Darker, and warmer."""
    after, before = view.cheek, plain.cheek
    return after.mean() < 0.9 * before.mean() and after[0] * before[2] > 1.05 * before[0] * after[2]


def _glasses(view: Shot, plain: Shot) -> bool:
    """A dark line crosses the bridge of the nose."""
    rows = view.patch((0, 0.022, 0.092), 0.008, 0.024).mean(-1)
    return np.median(rows.min(0) / rows.max(0)) < 0.55


SIGNS: dict[str, Callable[[Shot, Shot], bool]] = {
    "monkey": _monkey,
    "skull": _skull,
    "metal mask": _metal_mask,
    "pink hair": _pink_hair,
    "tanned": _tanned,
    "glasses": _glasses,
}
"""Each takes the edited view, and the same view unedited."""
