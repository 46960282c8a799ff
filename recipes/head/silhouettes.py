"""What a camera and an imperfect parser would make of random figures."""

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry.voxels import sample_volumes
from nerf_diffusion.head.rig import body_share, posed, rotated
from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.perception.observation import SIDE_M
from nerf_diffusion.reconstruction.volume_network import MASK_SIZE, Silhouettes
from recipes.head.shapes import Dice

_DEPTHS, _DEPTH_M, _KNOTS = 48, 0.2, (16, 24, 24)
_PRECEDENCE_M = (0.0, 0.003, 0.004, 0.005, 0.0035)  # which material shows where several meet
_SOFTNESS_M = 0.001


def materials(distances: Tensor) -> Tensor:
    """The share of each at the nearest surface, for distances [person, 5, ...]."""
    precedence = distances.new_tensor(_PRECEDENCE_M).view(-1, *(1,) * (distances.ndim - 2))
    return ((precedence - distances.clamp_min(0)) / _SOFTNESS_M).softmax(1)


def _pose(dice: Dice) -> tuple[Tensor, Tensor, Tensor]:
    """Each camera and its lens, and the turn of the body, which more or less faces it."""
    yaw = (dice.normal() * dice.uniform(0.05, 0.3).where(dice.chance(0.65), 0.6)).clamp(-1.45, 1.45).flatten()
    pitch, roll = 0.12 * dice.normal(1)[:, 0], 0.02 * dice.normal(1)[:, 0]
    unit = torch.eye(3, device=yaw.device)
    axes = unit.expand(dice.count, 3, 3)
    for angle, axis in ((roll, unit[2]), (-pitch, unit[0]), (yaw, unit[1])):
        axes = rotated(axes, (angle[:, None] * axis)[:, None])
    distance = 1 / dice.uniform(0.5, 2).flatten()
    to_head = F.pad(torch.cat([axes, axes[:, 2:] * distance[:, None, None]], dim=1).mT, (0, 0, 0, 1))
    lens = torch.cat([distance[:, None] / SIDE_M * (1 + 0.04 * dice.normal(1)), 0.5 + 0.008 * dice.normal(2)], dim=1)
    facing = torch.stack([-pitch, yaw.clamp(-0.9, 0.9), 0 * yaw], dim=1) * dice.uniform(-0.3, 1.2).clamp(0, 1).view(
        -1, 1
    )
    # Some turn their shoulders well away, to look over one.
    askew = dice.normal(3) * yaw.new_tensor([0.07, 0.22, 0.17]) * dice.uniform(0.2, 1.3).view(-1, 1)
    askew = askew + unit[1] * (dice.chance(0.2) * dice.uniform(-0.8, 0.8)).view(-1, 1)
    return to_head, lens, (facing + askew).clamp(-1.2, 1.2)


def _shrugged(points: Tensor, dice: Dice) -> Tensor:
    """Where points come from if an arm is raised to hold the camera. The figure to be learned keeps it down."""
    x, y, z = points.unbind(-1)
    out = (x.where(dice.chance(0.5), -x) - 0.09).clamp_min(0)
    raised = out * dice.chance(0.2) * dice.uniform(0.1, 0.4) * smoothstep(y, -0.02, -0.08)
    return torch.stack([x, y - raised, z], dim=-1)


def _known(dice: Dice, across: Tensor, down: Tensor) -> Tensor:
    """Inside a photo that may cut any side, and clear of a hand or a neighbour."""
    tilt = 0.15 * dice.normal()
    x, y = SIDE_M * (across - 0.5), SIDE_M * (0.5 - down)
    x, y = x * tilt.cos() + y * tilt.sin(), y * tilt.cos() - x * tilt.sin()
    tight = dice.chance(0.2)
    reach = [dice.uniform(low, 0.19).where(tight, dice.uniform(0.15, 0.5)) for low in (0.09, 0.09, 0.07, 0.1)]
    hidden = torch.hypot(x - 0.14 * dice.normal(), y + 0.08 - 0.07 * dice.normal()) < dice.uniform(0.03, 0.09)
    return (x < reach[0]) & (-x < reach[1]) & (y < reach[2]) & (-y < reach[3]) & ~(hidden & dice.chance(0.15))


def _confused(shown: Tensor, down: Tensor, dice: Dice) -> Tensor:
    """A scarf is taken for clothes from some height down, stubble for skin, and specks for anything."""
    skin, beard, hair, headwear, clothes = shown.split(1, dim=1)
    low, faint = headwear * (down > dice.uniform(0.45, 0.8)), beard * dice.uniform(-1, 0.7).clamp_min(0)
    shown = torch.cat([skin + faint, beard - faint, hair, headwear - low, clothes + low], dim=1)
    noise = F.interpolate(dice.normal(len(_PRECEDENCE_M), 24, 24), MASK_SIZE, mode="bicubic")
    specks = smoothstep(noise, 2.4, 3.2) * dice.chance(0.5)
    return (shown + 2 * specks) / (1 + 2 * specks.sum(1, keepdim=True))


def _along_rays(to_head: Tensor, lens: Tensor, turn: Tensor, dice: Dice) -> Tensor:
    """Points of the upright figure [person, depth, row, column, 3]. They bend slowly, so few are worked out."""
    depths, side, _ = _KNOTS
    places = torch.linspace(0.5, MASK_SIZE - 0.5, side, device=lens.device) / MASK_SIZE
    wobble = dice.normal(2, side, side) * dice.uniform(0, 0.0025)
    across, down = places + wobble[:, :1], places[:, None] + wobble[:, 1:]
    focal, centre_x, centre_y = lens.T[..., None, None, None]
    rays = torch.stack([(across - centre_x) / focal, (centre_y - down) / focal, -torch.ones_like(down)], dim=-1)
    far = to_head[:, :3, 3].norm(dim=1)[:, None] + torch.linspace(-_DEPTH_M, _DEPTH_M, depths, device=lens.device)
    points = to_head[:, None, None, None, :3, 3] + rays @ to_head[:, None, None, :3, :3].mT * far[..., None, None, None]
    back = -turn[:, None, None, None]
    upright = _shrugged(posed(points, back, body_share(posed(points, back / 2))), dice).movedim(-1, 1)
    return F.interpolate(upright, (_DEPTHS, MASK_SIZE, MASK_SIZE), mode="trilinear", align_corners=True).movedim(1, -1)


def photograph(distances: Tensor, dice: Dice) -> tuple[Silhouettes, Tensor]:
    """One view of each figure, and the turn of their bodies [person, 1, 3]."""
    to_head, lens, turn = _pose(dice)
    across = (torch.arange(MASK_SIZE, device=lens.device) + 0.5) / MASK_SIZE
    down, upright = across[:, None], _along_rays(to_head, lens, turn, dice)
    along = sample_volumes(distances.amin(1, keepdim=True), upright)[:, 0]
    nearest = along.amin(1, keepdim=True)
    first = (along <= nearest.clamp_min(_SOFTNESS_M)).byte().argmax(1, keepdim=True)
    shown = materials(sample_volumes(distances, upright.take_along_dim(first[..., None], dim=1)[:, 0]))
    person = (-nearest / _SOFTNESS_M).sigmoid()
    masks = torch.cat([_confused(shown, down, dice) * person, 1 - person], dim=1)
    masks = masks.lerp(F.avg_pool2d(masks, 3, 1, 1, count_include_pad=False), dice.uniform(0, 0.7))
    masks = masks * _known(dice, across, down)
    return Silhouettes(masks[:, None], to_head[:, None], lens[:, None]), turn[:, None]
