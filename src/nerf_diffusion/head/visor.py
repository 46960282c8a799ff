"""The sheet on which glasses stand: nearly flat before the eyes, and bent back to the ears."""

import torch
from torch import Tensor

from nerf_diffusion.geometry.surface import Layer
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import smoothstep

HALF_LENGTH_M = 0.16
_HALF_HEIGHT_M = 0.036
HINGE_M = 0.069
_COLUMNS, _ROWS = 129, 9
_TEXTURE = (216, 960)


def visor_points(landmarks: Tensor, obstacles: Tensor, half_height_m: float) -> Tensor:
    """A grid whose columns are evenly spaced along the sheet, from the right ear to the left.

    `obstacles` [..., 3] are the points of the skin and the hair.
    """
    corners = landmarks[anatomy.EYE_CORNERS]
    eyes = corners.mean(0)
    along = torch.linspace(0, HALF_LENGTH_M, _COLUMNS // 2 + 1)
    middles = (along[1:] + along[:-1]) / 2
    heading = torch.lerp(
        0.22 * middles / HINGE_M, torch.tensor(1.47), smoothstep(middles, HINGE_M - 0.002, HINGE_M + 0.008)
    )
    x, z = (torch.cat([torch.zeros(1), (step * along[1]).cumsum(0)]) for step in (heading.cos(), -heading.sin()))
    x, z = torch.cat([-x[1:].flip(0), x]), torch.cat([z[1:].flip(0), z])

    # It stands clear of brows, cheeks and a fringe.
    across, up, out = (obstacles - eyes).unbind(-1)
    in_the_way = (across.abs() > 0.018) & (across.abs() < 0.062) & (up > -0.027) & (up < 0.02) & (out > -0.04)
    needed = torch.where(in_the_way, out + 0.11 * across**2 / HINGE_M, 0).max() + 0.003
    front = needed.maximum(landmarks[anatomy.NOSE_BRIDGE, 2] - eyes[2] + 0.005).clamp(0.015, 0.04)
    y = torch.linspace(half_height_m, -half_height_m, _ROWS)[:, None]
    span = corners[-1] - corners[0]
    fitted = x * (span[0] / 0.088).clamp(0.95, 1.08)
    return eyes + torch.stack(torch.broadcast_tensors(fitted, y + fitted * span[1] / span[0], front + z), dim=-1)


def empty_visor(landmarks: Tensor, obstacles: Tensor) -> Layer:
    return Layer(visor_points(landmarks, obstacles, _HALF_HEIGHT_M), torch.zeros(4, *_TEXTURE))
