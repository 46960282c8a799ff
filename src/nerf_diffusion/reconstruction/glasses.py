"""Lift a photo's glasses off the skin, onto a rigid sheet of their own."""

from dataclasses import replace

import cv2
import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.head.parts import Part
from nerf_diffusion.head.visor import HINGE_M, empty_visor
from nerf_diffusion.imaging.maps import blur, fill, resize, sample_image, smoothstep
from nerf_diffusion.perception.observation import SIDE_M, Observation
from nerf_diffusion.reconstruction.view import View, distance_m

_LEAST_M2 = 0.0003
_SHADOW_M = 0.0015  # beside a frame, which goes with it
_THICKEST_FRAME_M = 0.012
_ARM_M = 0.002


def _worn(observation: Observation) -> bool:
    return float((observation.glasses > 0.5).float().mean()) * SIDE_M**2 > _LEAST_M2


def without_frames(observation: Observation) -> Observation:
    """Dark lenses stay on the skin as well, since nothing is known of the eyes behind them."""
    if not _worn(observation):
        return observation
    size, glasses = observation.colour.shape[-1], observation.glasses
    disc = cv2.getStructuringElement(
        cv2.MORPH_ELLIPSE, (round(_THICKEST_FRAME_M / SIDE_M * glasses.shape[-1]) | 1,) * 2
    )
    lenses = torch.from_numpy(cv2.morphologyEx(glasses[0].contiguous().numpy(), cv2.MORPH_OPEN, disc))
    clear = resize(smoothstep(distance_m(2 * (glasses - lenses)), _SHADOW_M / 2, 2 * _SHADOW_M), size)
    (top, left), (bottom, right) = (
        (clear[0] < 1).nonzero().aminmax(dim=0) if (clear < 1).any() else torch.zeros(2, 2).long()
    )
    window = (slice(None), slice(top, bottom + 1), slice(left, right + 1))
    colour = observation.colour.clone()
    colour[window] = fill(colour[window], clear[window])
    return replace(observation, colour=colour)


def lift_glasses(view: View, landmarks: Tensor, obstacles: Tensor) -> Part | None:
    """The front is the photo's. No one photo shows both arms, so they are plain bars of the frame's colour."""
    seen = view.observation
    if not _worn(seen):
        return None
    visor = empty_visor(landmarks, obstacles)
    points = visor.per_texel(visor.points)
    places, aside = view.camera.project(points), points[..., 0].abs()
    colour, alpha = sample_image(seen.colour, places), sample_image(seen.glasses, places)
    front = smoothstep(points[..., 2].amax() - points[..., 2], 2 * _THICKEST_FRAME_M, _THICKEST_FRAME_M)
    alpha = alpha * front
    outer = alpha * smoothstep(aside, HINGE_M - 2 * _THICKEST_FRAME_M, HINGE_M)
    tint = (colour * outer**2).sum((1, 2), keepdim=True) / (outer**2).sum().clamp_min(1e-6)
    hinge = points[blur(outer, 4)[0].sum(1).argmax(), :, 1]
    arms = smoothstep((points[..., 1] - hinge).abs(), 1.5 * _ARM_M, _ARM_M) * smoothstep(
        aside, HINGE_M - 2 * _ARM_M, HINGE_M
    )
    colour = tint.lerp(colour, (alpha + 1 - arms).clamp_max(1))
    return Part(visor.mesh, torch.cat([colour, alpha.maximum(arms)]), F.pad(torch.ones(1, 2, 2), (0, 0, 0, 0, 1, 1)))
