"""Measure a plate's outline along the capsule's rays, and keep a radius map within it."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry import capsule
from nerf_diffusion.imaging.maps import blur, fill, sample_grid, sample_image, smoothstep
from nerf_diffusion.priors.compact.plate import Plate

WIDEST_M, STEP_M = 0.21, 0.001
STEPS_M = torch.arange(0.015, WIDEST_M, STEP_M)
NEAREST_RIM_RAD = math.radians(86)


def rim_azimuths(yaw_rad: float) -> tuple[float, float]:
    """Where the outline lies on the subject's right and left. Hair behind a far cheek is never put on the face."""
    return min(yaw_rad - math.pi / 2, -NEAREST_RIM_RAD), max(yaw_rad + math.pi / 2, NEAREST_RIM_RAD)


def smoothed(rows: Tensor, sigma: float) -> Tensor:
    return blur(rows[None, :, None], sigma)[0, :, 0]


def opened(rows: Tensor, span: int = 31) -> Tensor:
    """Without bumps of fewer rows than `span`, which by default is an ear's."""
    return F.max_pool1d(-F.max_pool1d(-rows[None], span, 1, span // 2), span, 1, span // 2)[0]


def guessed(thickness: Tensor, seen: Tensor) -> Tensor:
    """Hair's thickness in each row, carried on to where the photo ends, and never a tall crown there."""
    most = 0.05 - 0.03 * smoothstep(torch.linspace(-1, 1, len(thickness)), -0.3, -0.7)
    return fill(thickness[None, :, None], seen[None, :, None].float())[0, :, 0].minimum(most)


def _each_row(around: Tensor) -> Tensor:
    return torch.stack([capsule.column_at(around), torch.linspace(-1, 1, len(around))], dim=-1)


def radius_at(radius: Tensor, around: Tensor) -> Tensor:
    """Each row's, at its own azimuth."""
    return sample_grid(radius[None], _each_row(around)[None])[0, 0]


def along_rays(plate: Plate, around: Tensor) -> Tensor:
    """Where on the plate each row's ray passes: [rows, steps, 3]."""
    origins, directions = capsule.rays(_each_row(around))
    return plate.camera.project(origins[:, None] + directions[:, None] * STEPS_M[:, None])


def reach(plate: Plate, around: Tensor, least: Tensor) -> tuple[Tensor, Tensor]:
    """How far along each row's ray the person goes, and whether the photo shows them ending there."""
    places = along_rays(plate, around)
    framed = sample_image(plate.framed, places, "zeros")[0] > 0.5
    inside = ((sample_image(plate.beyond_m, places)[0] < 0) | (least[:, None] > STEPS_M)) & framed
    count = inside.cumprod(1).sum(1).clamp_max(len(STEPS_M) - 1)
    seen = framed.gather(1, (count[:, None] + 3).clamp_max(len(STEPS_M) - 1))[:, 0] & (count > 0)
    return STEPS_M[count], seen


def covered(plate: Plate, radius: Tensor, around: Tensor) -> Tensor:
    """How far along each row's ray that row of the surface covers it in the picture."""
    yaw = math.radians(plate.camera.angles_deg[0])
    columns = capsule.azimuth(torch.linspace(-1, 1, radius.shape[1]))
    nearness = 1 / plate.camera.project(capsule.points(radius))[..., 2]
    return (radius * nearness * (columns - yaw).sin() / (around - yaw).sin()[:, None]).amax(1)


def carved(radius: Tensor, plate: Plate, free: Tensor) -> Tensor:
    """Pull in whatever still pokes out of the outline."""
    for _ in range(4):
        beyond = sample_image(plate.beyond_m, plate.camera.project(capsule.points(radius)))
        excess = F.max_pool2d((beyond + 0.0005).clamp(0, 0.01), (1, 9), 1, (0, 4))
        radius = (radius - blur(excess, 1.8)[0] * free).clamp_min(0.025)
    return radius
