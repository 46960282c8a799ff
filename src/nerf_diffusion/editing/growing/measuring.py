"""A person's own hair, beard and skin, as the portrait model's maps."""

from functools import cached_property

import torch
from torch import Tensor

from nerf_diffusion.diffusion.portrait.maps import (
    FACE_SIZE,
    HAIR_SIZE,
    USUAL_HAIR_ROUGHNESS,
    USUAL_SKIN_ROUGHNESS,
    FaceMaps,
    Growth,
    HairMaps,
)
from nerf_diffusion.editing.growing.alignment import MapWindow, Morph
from nerf_diffusion.hair_decoder.layout import features_mask
from nerf_diffusion.imaging.maps import blur, fill, masked_blur, resize, sample_image, smoothstep
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.imaging.shading import weighted_mean
from nerf_diffusion.perception.observation import SIDE_M, Observation
from nerf_diffusion.priors.compact.measures import flow, roughness
from nerf_diffusion.priors.compact.sketch import GUIDE_SIZE, SKETCH_SIZE
from nerf_diffusion.priors.compact.warping import FRONT, LAYOUT_SIZE, PORTRAIT_SIDE_M, depth_mm

HAIR_WINDOW, FACE_WINDOW = MapWindow(PORTRAIT_SIDE_M, 0, HAIR_SIZE), MapWindow(0.24, 0.03, FACE_SIZE)
_HAIR_DEPTHS_MM = (-12, 20)
_LINES_BLUR, _LOCKS_BLUR, _GREY_BLUR = 7, 2, 3  # pixels of the layout
_BLACK_TO_WHITE, _BLONDE_TO_WHITE = (-1.7, -0.4), (0.4, 0.15)  # in log brightness, and in log red over blue


def in_portrait(maps: Tensor, size: int) -> Tensor:
    """The middle of an observation's maps."""
    margin = round(maps.shape[-1] * (1 - PORTRAIT_SIDE_M / SIDE_M) / 2)
    return resize(maps[:, margin:-margin, margin:-margin], size)


def _hair(tone: Tensor, hair: Tensor, known: Tensor) -> HairMaps:
    outline = blur(fill(resize(hair, LAYOUT_SIZE), (resize(known, LAYOUT_SIZE) > 0.99).float()), 1.5)
    depth = resize(depth_mm(outline[0] > 0.5)[None].clamp(*_HAIR_DEPTHS_MM), GUIDE_SIZE)
    solid, inside = smoothstep(hair, 0.5, 0.9) * known, smoothstep(depth, -8, -2)
    small, weight = resize(tone, GUIDE_SIZE), resize(solid, GUIDE_SIZE) + 1e-6
    opponents = torch.stack([small.mean(0), small[0] - small[2]])
    own = opponents - weighted_mean(opponents, weight)[:, None, None]
    shading, tint = masked_blur(own, weight, _LOCKS_BLUR / 2).clamp(-1, 1).split(1)
    lightness, warmth = masked_blur(opponents, weight, _GREY_BLUR).split(1)
    grey = smoothstep(lightness, *_BLACK_TO_WHITE) * smoothstep(warmth, *_BLONDE_TO_WHITE)
    rough = USUAL_HAIR_ROUGHNESS + (roughness(tone, solid) - USUAL_HAIR_ROUGHNESS) * inside
    return HairMaps(depth, flow(tone, solid) * inside, shading * inside, rough, tint * inside, grey * inside)


def _face(tone: Tensor, plain: Tensor, beard: Tensor) -> FaceMaps:
    brightness, weight, bearded = resize(torch.cat([tone.mean(0, keepdim=True), plain, beard]), LAYOUT_SIZE).split(1)
    # A beard and the skin beside it are each compared with their own kind.
    bare, hairy = (masked_blur(brightness, weight * each + 1e-5, _LINES_BLUR) for each in (1 - bearded, bearded))
    lines = 0.3 * ((brightness - bare.lerp(hairy, bearded)) / 0.3).tanh() * weight
    near = smoothstep(blur(resize(plain, GUIDE_SIZE), 2), 0, 0.3)
    rough = USUAL_SKIN_ROUGHNESS + (roughness(tone, plain) - USUAL_SKIN_ROUGHNESS) * near
    strands = flow(tone, beard) * smoothstep(blur(resize(beard, GUIDE_SIZE), 1), 0.1, 0.5)
    return FaceMaps(bearded, resize(strands, LAYOUT_SIZE), lines, resize(rough, LAYOUT_SIZE))


class Cropped:
    """The middle of an observation, in the frame that the portrait model knows. Maps are [channel, size, size]."""

    def __init__(self, seen: Observation) -> None:
        self.tone = log_colour(in_portrait(seen.colour, SKETCH_SIZE))
        self.matte, self.known, glasses = (
            in_portrait(each, SKETCH_SIZE) for each in (seen.matte, seen.known, seen.glasses)
        )
        parts = torch.cat([seen.parts.hair, seen.parts.beard, seen.parts.skin, seen.parts.headwear, seen.parts.clothes])
        self.hair, self.beard, self.skin, self.headwear, self.cloth = (
            in_portrait(parts, SKETCH_SIZE) * self.matte
        ).split(1)
        self.landmarks = (seen.camera.project(seen.landmarks)[:, :2] - 0.5) * SIDE_M / PORTRAIT_SIDE_M + 0.5
        self.clear = self.known * (1 - self.hair - self.headwear) * (1 - smoothstep(blur(glasses, 4), 0, 0.1))
        """Where nothing hides the face."""

    @cached_property
    def plain(self) -> Tensor:
        """Skin and beard, but for the features."""
        features = blur(features_mask(self.landmarks, SKETCH_SIZE), 2)
        return smoothstep((self.skin + self.beard) * self.known, 0.6, 0.95) * smoothstep(features, 0.3, 0.02)

    @cached_property
    def growth(self) -> Growth:
        """Over this frame, and not on the average face."""
        return Growth(_hair(self.tone, self.hair, self.known), _face(self.tone, self.plain, self.beard * self.known))


def measure(own: Cropped, average: Tensor) -> tuple[Growth, Tensor, Tensor]:
    """A person's own growth, and where their hair's maps and their face's could be seen. `average` is landmarks."""
    to_own = Morph(FRONT.project(average), own.landmarks)

    def aligned(maps: Tensor, window: MapWindow) -> Tensor:
        fine = MapWindow(window.side_m, window.down_m, 2 * window.size)
        return resize(sample_image(maps, to_own(fine.places())), window.size)

    hair, face = aligned(own.growth.hair.pack(), HAIR_WINDOW), aligned(own.growth.face.pack(), FACE_WINDOW)
    growth = Growth(HairMaps.unpack(hair), FaceMaps.unpack(face))
    return growth, aligned(own.known, HAIR_WINDOW), aligned(own.clear, FACE_WINDOW)
