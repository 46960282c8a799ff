"""The neck and the shoulders that a haircut uncovers, painted from the skin and the clothes that the photo shows."""

from dataclasses import dataclass

import cv2
import numpy as np

from nerf_diffusion.compositing.body import Body
from nerf_diffusion.compositing.spill import part_mask
from nerf_diffusion.compositing.window import Window
from nerf_diffusion.geometry.surface import Surface
from nerf_diffusion.imaging.inpainting import inpaint
from nerf_diffusion.imaging.membrane import membrane
from nerf_diffusion.perception.placement import Placement

_SLIVER_M = 0.005  # hair that only moves uncovers less than this
_SAME_CUT_M, _RIM_M, _SHADOW_M, _SOURCES_M = 0.16, 0.005, 0.026, 0.15
_FAINT, _SURE = 0.1, 0.9
_EDGE_PX, _GRAIN_M = 1.8, 0.0008
_OUTLINE_SHADE, _HEM_SHADE, _JAW_SHADE = (0.15, 0.01), (0.2, 0.002), (0.3, 0.008)  # how dark, and over how many metres
_NECK_SHADE, _SHADOW_COLOUR = 0.35, np.array([0.85, 1.05, 1.15], np.float32)  # skin is redder in the shade


@dataclass(frozen=True)
class Shoulders:
    """Maps over a window."""

    window: Window
    placement: Placement
    body: Body
    under: np.ndarray  # where hair lay that is gone
    clear: np.ndarray  # where the person shows as they did

    @classmethod
    def uncovered(
        cls, window: Window, placement: Placement, after: Surface, hair: np.ndarray, lost: np.ndarray
    ) -> "Shoulders | None":
        """None unless the photo's `hair` is `lost` from the body."""
        if not hair.any():
            return None
        body = Body.of(after, window)
        gone = window.grown((hair < 0.5) | (lost < 0.5) | (body.front > 0.5), _SLIVER_M) == 0
        if not (gone & (body.neck + body.bust > 0.5)).any():
            return None
        under = (hair > _FAINT) & (window.grown(gone, _SAME_CUT_M) * window.grown(lost > 0.5, _SHADOW_M) > 0)
        clear = (lost < 0.5) & (window.laid_out(placement.matte, placement) > _SURE) & (window.hidden(placement) < 0.5)
        return cls(window, placement, body, under, clear & (window.grown(body.front > _FAINT, _RIM_M) == 0))

    def painted(self, edited: np.ndarray, head: np.ndarray, background: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """An `edited` picture with them under its premultiplied `head`, and the share of each pixel that is new."""
        window, placement, front = self.window, self.placement, self.body.front
        share, unsure = window.grown(self.under, _SHADOW_M), window.grown(self.under, 2 * _RIM_M) > 0
        matte = window.laid_out(placement.matte, placement)
        skin, cloth = (part_mask(window, placement, name) for name in ("skin", "clothes"))
        inside_px = self.body.inside_px(window, matte > 0.5, unsure)
        within = (inside_px > 0) & (front < 0.5)
        shown = (within & ~unsure & (window.hidden(placement) < 0.5) & (each > 0.5) for each in (skin, cloth))
        clothed_px = self.body.clothed_px(window, placement.body_turn, next(shown), next(shown), within)

        clear, rim_px = self.clear & (share < 0.5), _RIM_M * window.pixels_per_m
        shade = self._shade(inside_px, *_OUTLINE_SHADE) * self._shade(clothed_px, *_HEM_SHADE)
        plate = self._skin(edited, clear & (skin > _SURE) & (clothed_px < -rim_px), clothed_px < 0, shade)
        wanted = (share > 0) & (np.minimum(inside_px, clothed_px) > -rim_px) & (front < 1)
        fabric = inpaint(edited, wanted, clear & (cloth > _SURE) & (window.grown(self.under, 2 * _SOURCES_M) > 0))
        fabric[..., :3] *= 1 - (share * (1 - shade) / 2)[..., None]
        _mix(plate, fabric, _edge(clothed_px, share, cloth / (skin + cloth).clip(_FAINT)))
        _mix(plate, background, 1 - _edge(inside_px, share, matte))
        _mix(plate, head / head[..., 3:].clip(_FAINT**3), front)
        # The face keeps its own pixels, but for hair that the head took for a part of it.
        on_face = self.under & (window.laid_out(placement.parts.hair, placement) > 0.5)
        share *= np.maximum((4 * (1 - front)).clip(0, 1), window.grown(on_face, _RIM_M))
        _mix(plate, edited, 1 - share)
        return plate, share

    def _shade(self, away_px: np.ndarray, darkness: float, reach_m: float) -> np.ndarray:
        return 1 - darkness * np.exp(-np.abs(away_px) / np.float32(reach_m * self.window.pixels_per_m))

    def _skin(self, edited: np.ndarray, known: np.ndarray, bare: np.ndarray, shade: np.ndarray) -> np.ndarray:
        """Its colour runs on, with the photo's grain and the shading of a neck. Patches would copy a necklace."""
        if not known.any():
            return edited.copy()
        (darkness, reach_m), per_m = _JAW_SHADE, self.window.pixels_per_m
        below_jaw = cv2.GaussianBlur(self.body.front, (0, 0), reach_m * per_m)
        aslant = cv2.dilate(self.body.aslant, None, iterations=round(_RIM_M * per_m / 2))  # out to the smoothed outline
        shade = shade * (1 - darkness * below_jaw) * (1 - _NECK_SHADE * cv2.blur(aslant, (3, 3)))
        shade = 1 - (1 - shade[..., None]) * _SHADOW_COLOUR
        grey = cv2.cvtColor(edited, cv2.COLOR_RGBA2GRAY)
        detail = grey / cv2.GaussianBlur(grey, (0, 0), 2 * _GRAIN_M * per_m).clip(_FAINT) - 1
        noise = np.random.default_rng(0).standard_normal(grey.shape, np.float32)
        noise = cv2.GaussianBlur(noise, (0, 0), _GRAIN_M * per_m / 2)
        grain = 1 + noise * np.median(np.abs(detail[known] - np.median(detail[known]))) / noise.std()
        colour = membrane(edited[..., :3] / shade, known, bare) * shade * grain[..., None]
        return cv2.cvtColor(colour, cv2.COLOR_RGB2RGBA)


def _edge(inside_px: np.ndarray, share: np.ndarray, own: np.ndarray) -> np.ndarray:
    """A mask that passes into the photo's `own` where the `share` that is new falls."""
    return own + share * ((inside_px / _EDGE_PX + 0.5).clip(0, 1) - own)


def _mix(picture: np.ndarray, other: np.ndarray, share: np.ndarray) -> None:
    cv2.blendLinear(picture, other, np.float32(1 - share), np.float32(share), picture)
