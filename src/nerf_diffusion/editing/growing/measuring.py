"""A person's own hair, beard and skin, as the portrait model's maps."""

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
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import blur, fill, masked_blur, polygon, resize, sample_image, smoothstep
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.perception.observation import SIDE_M, Observation
from nerf_diffusion.priors.compact.measures import flow, roughness
from nerf_diffusion.priors.compact.sketch import GUIDE_SIZE, SKETCH_SIZE
from nerf_diffusion.priors.compact.warping import FRONT, LAYOUT_SIZE, PORTRAIT_SIDE_M, depth_mm

HAIR_WINDOW, FACE_WINDOW = MapWindow(PORTRAIT_SIDE_M, 0, HAIR_SIZE), MapWindow(0.24, 0.03, FACE_SIZE)
FEATURES = (anatomy.RIGHT_EYE, anatomy.LEFT_EYE, anatomy.RIGHT_BROW, anatomy.LEFT_BROW, anatomy.LIPS)
_HAIR_DEPTHS_MM = (-12, 20)
_LINES_BLUR, _LOCKS_BLUR = 7, 2  # pixels of the layout


def features_mask(landmarks: Tensor, size: int) -> Tensor:
    """The eyes, brows and lips [1, size, size], for landmarks in picture widths."""
    return torch.stack([polygon(landmarks[loop], size) for loop in FEATURES]).any(0, keepdim=True).float()


def in_portrait(maps: Tensor, size: int) -> Tensor:
    """The middle of an observation's maps."""
    margin = round(maps.shape[-1] * (1 - PORTRAIT_SIDE_M / SIDE_M) / 2)
    return resize(maps[:, margin:-margin, margin:-margin], size)


def _hair(tone: Tensor, hair: Tensor, known: Tensor) -> HairMaps:
    outline = blur(fill(resize(hair, LAYOUT_SIZE), (resize(known, LAYOUT_SIZE) > 0.99).float()), 1.5)
    depth = resize(depth_mm(outline[0] > 0.5)[None].clamp(*_HAIR_DEPTHS_MM), GUIDE_SIZE)
    solid, inside = smoothstep(hair, 0.5, 0.9) * known, smoothstep(depth, -8, -2)
    brightness, weight = resize(tone.mean(0, keepdim=True), GUIDE_SIZE), resize(solid, GUIDE_SIZE) + 1e-6
    shading = masked_blur(brightness, weight, _LOCKS_BLUR / 2) - (brightness * weight).sum() / weight.sum()
    rough = USUAL_HAIR_ROUGHNESS + (roughness(tone, solid) - USUAL_HAIR_ROUGHNESS) * inside
    return HairMaps(depth, flow(tone, solid) * inside, shading.clamp(-1, 1) * inside, rough)


def _face(tone: Tensor, skin: Tensor, beard: Tensor, landmarks: Tensor) -> FaceMaps:
    plain = smoothstep(skin + beard, 0.6, 0.95) * smoothstep(blur(features_mask(landmarks, SKETCH_SIZE), 2), 0.3, 0.02)
    brightness, weight, bearded = resize(torch.cat([tone.mean(0, keepdim=True), plain, beard]), LAYOUT_SIZE).split(1)
    # A beard and the skin beside it are each compared with their own kind.
    bare, hairy = (masked_blur(brightness, weight * each + 1e-5, _LINES_BLUR) for each in (1 - bearded, bearded))
    lines = 0.3 * ((brightness - bare.lerp(hairy, bearded)) / 0.3).tanh() * weight
    near = smoothstep(blur(resize(plain, GUIDE_SIZE), 2), 0, 0.3)
    rough = USUAL_SKIN_ROUGHNESS + (roughness(tone, plain) - USUAL_SKIN_ROUGHNESS) * near
    strands = flow(tone, beard) * smoothstep(blur(resize(beard, GUIDE_SIZE), 1), 0.1, 0.5)
    return FaceMaps(bearded, resize(strands, LAYOUT_SIZE), lines, resize(rough, LAYOUT_SIZE))


def measure(seen: Observation, average: Tensor) -> tuple[Growth, Tensor, Tensor]:
    """A person's own growth, and where their hair's maps and their face's could be seen. `average` is landmarks."""
    tone = log_colour(in_portrait(seen.colour, SKETCH_SIZE))
    matte, known = (in_portrait(each, SKETCH_SIZE) for each in (seen.matte, seen.known))
    parts = in_portrait(
        torch.cat([seen.parts.hair, seen.parts.beard, seen.parts.skin, seen.parts.headwear]), SKETCH_SIZE
    )
    hair, beard, skin, headwear = (parts * matte).split(1)
    landmarks = (seen.camera.project(seen.landmarks)[:, :2] - 0.5) * SIDE_M / PORTRAIT_SIDE_M + 0.5
    to_own = Morph(FRONT.project(average), landmarks)

    def aligned(maps: Tensor, window: MapWindow, padding: str = "border") -> Tensor:
        fine = MapWindow(window.side_m, window.down_m, 2 * window.size)
        return resize(sample_image(maps, to_own(fine.places()), padding), window.size)

    growth = Growth(
        HairMaps.unpack(aligned(_hair(tone, hair, known).pack(), HAIR_WINDOW)),
        FaceMaps.unpack(aligned(_face(tone, skin * known, beard * known, landmarks).pack(), FACE_WINDOW)),
    )
    clear = known * (1 - hair - headwear) * (1 - smoothstep(blur(in_portrait(seen.glasses, SKETCH_SIZE), 4), 0, 0.1))
    return growth, aligned(known, HAIR_WINDOW), aligned(clear, FACE_WINDOW)
