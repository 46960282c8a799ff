"""The radius map of a head that is seen from about the front, where the outline shows both of its sides."""

import math

import torch
from torch import Tensor

from nerf_diffusion.geometry import capsule
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import blur, sample_grid, smoothstep
from nerf_diffusion.priors.compact import outline
from nerf_diffusion.priors.compact.outline import NEAREST_RIM_RAD, guessed, opened, rim_azimuths, smoothed
from nerf_diffusion.priors.compact.plate import Plate
from nerf_diffusion.priors.compact.relief import beside_face

_NAPE_M = 0.014


def _rim(plate: Plate, bare: Tensor, around: Tensor, body: Tensor) -> tuple[Tensor, Tensor]:
    """Along one side, the bare radius and the person's, with a guess where the photo ends."""
    own = outline.radius_at(bare, around)
    reach, seen = outline.reach(plate, around, (0.5 * own).clamp_min(0.03))
    guess = own + (1 - body) * guessed(reach - own, seen).clamp_min(-0.03)
    reach = torch.where(seen, reach, torch.maximum(reach, guess))
    # Shoulders never narrow downward.
    return own, torch.where(~seen & (body > 0.5), (reach * (body > 0.5)).cummax(0).values, reach)


def _rims(plate: Plate, bare: Tensor, azimuths: list[Tensor], body: Tensor) -> list[tuple[Tensor, Tensor]]:
    """The right one and the left one. Where a cheek hides the far one, it is no thicker than the near."""
    rims, yaw = [_rim(plate, bare, around, body) for around in azimuths], plate.camera.angles_deg[0]
    if abs(yaw) > 10:
        far = int(yaw < 0)
        (own, reach), (near_own, near_reach) = rims[far], rims[1 - far]
        covered = outline.covered(plate, bare, azimuths[far])
        hidden = smoothstep(reach - covered, 0.012, 0.004) * smoothstep(covered - own, 0.002, 0.008) * (1 - body)
        rims[far] = own, torch.lerp(reach, torch.minimum(reach, own + (near_reach - near_own).clamp(0, 0.03)), hidden)
    return rims


def fit_frontal(plate: Plate, bare: Tensor, landmarks: Tensor, outside: Tensor) -> Tensor:
    grid = capsule.coordinates(*bare.shape)
    rows, around, height = grid[:, 0, 1], capsule.azimuth(grid[0, :, 0]), capsule.rays(grid[:, 0])[0][:, 1]
    chin = landmarks[anatomy.CHIN, 1]
    body = smoothstep(height, chin + 0.005, chin - 0.035)

    # Shoulders face the camera, even if the head is a little turned.
    yaw = math.radians(plate.camera.angles_deg[0])
    level = (yaw - math.pi / 2, yaw + math.pi / 2)
    azimuths = [head + (square - head) * body for head, square in zip(rim_azimuths(yaw), level, strict=True)]
    turned = (around - yaw * body[:, None] + math.pi) % math.tau - math.pi
    squared = sample_grid(bare[None], torch.stack([capsule.column_at(turned), grid[..., 1]], -1))[0]
    bare = torch.lerp(bare, squared, smoothstep(outside, 0.015, 0.03))

    rims = _rims(plate, bare, azimuths, body)
    gaps = [reach - own for own, reach in rims]
    gaps = [torch.lerp(gap, (gaps[0][:4] + gaps[1][:4]).mean() / 2, smoothstep(rows, -0.85, -1)) for gap in gaps]
    # Ears, brims and stray locks stand out from the bulk only near the outline.
    whole = torch.maximum(body, smoothstep(rows, -0.6, -0.85))
    bulks = [torch.lerp(smoothed(opened(gap), 4), smoothed(gap, 1.5), whole) for gap in gaps]
    behind = (0.7 * smoothed(torch.minimum(*bulks), 6) * (1 - smoothstep(height, -0.12, -0.17))).clamp(0, 0.04)
    # The template's nape is a heavy man's, so it is hollowed unless hair or a collar fills the outline there.
    behind = behind - _NAPE_M * (-(((height + 0.085) / 0.04) ** 2)).exp() * smoothstep(behind, 0.012, 0.002)
    back_ratio = (1 + torch.lerp(behind, bulks[0], smoothstep(rows, -0.5, -1)) / bare[:, 0])[:, None]

    swollen, angle, (nearness, growth) = [], turned.abs(), beside_face(bare, outside)
    for sign, (own, _), gap, bulk, rim in zip((-1, 1), rims, gaps, bulks, azimuths, strict=True):
        ratio, rim = (1 + bulk / own).clamp_min(0.3)[:, None], (sign * (rim - yaw * body))[:, None]
        past = ((angle - rim) / (math.pi - rim)).clamp(0, 1) * math.pi / 2
        back = 1 / torch.hypot(past.cos() / ratio, past.sin() / back_ratio)
        under_jaw = (1 / torch.hypot(angle.sin() / ratio, angle.cos()) - 1) * smoothstep(outside, 0, 0.025)
        front = 1 + torch.lerp((ratio - 1) * growth, under_jaw, body[:, None])
        at_rim = torch.where(
            angle < NEAREST_RIM_RAD, nearness**2 * smoothstep(angle, 0.7, 1.4), smoothstep(angle - rim, 0.4, 0.05)
        )
        swollen.append(bare * torch.where(angle < rim, front, back) + (smoothed(gap, 2.2) - bulk)[:, None] * at_rim)
    radius = torch.lerp(swollen[0], swollen[1], smoothstep(turned.sin(), -0.5, 0.5))
    return bare + blur((radius - bare)[None], 1.2)[0]
