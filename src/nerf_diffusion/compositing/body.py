"""The shape of a neck and shoulders under hair: the head's own guess, bent to meet what the photo shows."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
import torch.nn.functional as F

from nerf_diffusion.compositing.matching import drawn
from nerf_diffusion.compositing.window import Window
from nerf_diffusion.geometry.surface import Surface, TexturedMesh
from nerf_diffusion.head.parts import Materials, Part
from nerf_diffusion.head.rig import body_share, neck_height, posed
from nerf_diffusion.imaging.maps import signed_distance, smoothstep
from nerf_diffusion.imaging.membrane import membrane
from nerf_diffusion.rendering.interpolation import on_screen, spread

_NECK_HEIGHT_M, _NECK_FRONT_M = (-0.035, -0.05), (0.062, 0.052)  # below the jaw, and behind an open one
_BREASTBONE_M = torch.tensor([[0, -0.13, 0.03], [0, -0.25, 0.06]])
_MOST_MISFIT_M, _CLEAR_M = 0.06, 0.01
_DENT_M, _BUMP_M, _EDGE_M, _NECKLINE_M = 0.06, 0.025, 0.004, 0.01  # the radii of what is smoothed away
_NECKLINE_ROUNDS = 4
_GUESS_WEIGHT, _CLOTHED = 0.002, 0.15


@dataclass(frozen=True)
class Body:
    """A head's share of each pixel of a window."""

    neck: np.ndarray
    bust: np.ndarray
    front: np.ndarray  # the face, the hair and what is worn on the head
    aslant: np.ndarray  # 1 where the side of the neck turns away

    @classmethod
    def of(cls, surface: Surface, window: Window) -> "Body":
        marks = {name: _marked(name, part, name in surface.opaque) for name, part in surface.parts.items()}
        skin, bust, _, alpha = np.moveaxis(drawn(surface.with_parts(marks), window), 2, 0)
        mesh, points = surface.solid.mesh, surface.solid.mesh.vertices
        below = smoothstep(neck_height(points), *_NECK_HEIGHT_M) * smoothstep(points[:, 2], *_NECK_FRONT_M)
        facing = (mesh.normals * F.normalize(window.camera.position - points, dim=1)).sum(1).clamp_min(0)
        values = torch.stack([below, (1 - facing) * (1 - body_share(points)[:, 0])], dim=1)
        nearest, found = torch.zeros(skin.shape), torch.zeros(*skin.shape, 2)
        spread(on_screen(points, window.camera, window.size[0]), mesh.faces, values, nearest, found)
        # A pixel on the outline may have its centre off the mesh.
        neck, aslant = skin * np.moveaxis(
            np.where(nearest[..., None] > 0, found, cv2.dilate(found.numpy(), None)), 2, 0
        )
        return cls(neck, bust, (alpha - neck - bust).clip(0, 1), aslant)

    def inside_px(self, window: Window, person: np.ndarray, under: np.ndarray) -> np.ndarray:
        """How far pixels lie within the outline, for the photo's mask of the `person`, which is hair `under` a mask."""
        below = np.maximum.accumulate(self.bust + self.neck, 0)
        guess = -_distance_px(window, below + self.front > 0.5)
        shown = (cv2.morphologyEx(np.uint8(person), cv2.MORPH_GRADIENT, None) > 0) & ~under & (self.front == 0)
        shown &= np.abs(guess) < _MOST_MISFIT_M * window.pixels_per_m
        head = self.neck + self.front > 0.5
        whole = person & (~under | (guess > membrane(guess * shown, shown | head)))
        torso = _closed(window, whole & (window.grown(head, _CLEAR_M) == 0), _DENT_M)
        whole = ~_closed(window, ~(whole | (torso & person) | head), _BUMP_M)
        from_body, from_front = (_away_px(each > 0.5) for each in (below, self.front))
        nearer_body = from_body < from_front + _CLEAR_M * window.pixels_per_m
        return -_distance_px(window, (np.where(under, whole, person) | head) & nearer_body)

    def clothed_px(
        self, window: Window, body_turn: torch.Tensor, skin: np.ndarray, cloth: np.ndarray, within: np.ndarray
    ) -> np.ndarray:
        """How far pixels lie past the neckline, for masks of the `skin` and the `cloth` that show `within` the body.

        It runs on from where it shows. Failing that, it follows its mirror image, or else the base of the neck.
        """
        seen, own = skin | cloth, np.dstack([skin, skin | cloth]).astype(np.float32)
        mirrored = _mirrored(own, window, body_turn)
        guess = mirrored + np.dstack([self.neck, self.neck + _CLOTHED * self.bust * (1 - mirrored[..., 1])])
        sums, weights = np.moveaxis(own + np.float32(_GUESS_WEIGHT) * (within & ~seen)[..., None] * guess, 2, 0)
        bare = membrane(sums / weights.clip(_GUESS_WEIGHT**2), weights, within) > 0.5
        side = 2 * round(_NECKLINE_M * window.pixels_per_m * 1.5) + 1
        for _ in range(_NECKLINE_ROUNDS):
            votes = (np.float32(np.where(seen, skin, bare)) - 0.5) * within
            bare = np.where(within, cv2.blur(votes, (side, side)) > 0, bare)
        return _distance_px(window, np.where(seen, skin, bare))


def _marked(name: str, part: TexturedMesh, opaque: bool) -> TexturedMesh:
    """Red for the skin and green for the bust, but black where hair lies flat on them."""
    if not opaque:
        return TexturedMesh(part.mesh, F.pad(part.texture[3:], (0, 0, 0, 0, 3, 0)))
    hair = Materials.unpack(part.materials).hair if isinstance(part, Part) else torch.zeros(1, 2, 2)
    marks = torch.tensor([name == "solid", name == "clothes", False])[:, None, None] * (1 - hair)
    return TexturedMesh(part.mesh, F.pad(marks, (0, 0, 0, 0, 0, 1), value=1))


def _away_px(mask: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform(np.uint8(~mask), cv2.DIST_L2, 5)


def _closed(window: Window, mask: np.ndarray, radius_m: float) -> np.ndarray:
    for _ in range(2):
        mask = _away_px(mask) > radius_m * window.pixels_per_m
    return mask


def _distance_px(window: Window, mask: np.ndarray) -> np.ndarray:
    """From the edge of a mask, which is rounded off. Negative within it."""
    return cv2.GaussianBlur(signed_distance(torch.from_numpy(mask)).numpy(), (0, 0), _EDGE_M * window.pixels_per_m)


def _mirrored(maps: np.ndarray, window: Window, body_turn: torch.Tensor) -> np.ndarray:
    top, bottom = window.camera.project(posed(_BREASTBONE_M, body_turn))[:, :2].numpy() * window.size[0]
    along = (bottom - top) / np.linalg.norm(bottom - top)
    flip = 2 * np.outer(along, along) - np.eye(2)
    return cv2.warpAffine(maps, np.column_stack([flip, top - flip @ top]), window.size)
