"""The places from which figures are built, and the bare head that they are built on."""

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry.voxels import VOXEL_M, sample_volumes, voxel_centres
from nerf_diffusion.head.rig import NECK_BASE_M, neck_height, rotated
from recipes.head.shapes import Dice


class Frame:
    """Each coordinate spans only the axes that it changes along, so most sums with it are small."""

    def __init__(self, solids: dict[str, Tensor]) -> None:
        self.solids, self.skull = solids, solids["bodies"].float().mean(0)
        self.points = points = voxel_centres().to(self.skull.device)
        self.x, self.y, self.z = points[:1, :1, :, 0], points[:1, :, :1, 1], points[:, :1, :1, 2]
        self.neck, self.around = neck_height(points[:, :, :1]), torch.atan2(self.x.abs(), self.z)
        self.head = self.skull.maximum(NECK_BASE_M + 0.02 - self.neck)
        outward = F.normalize(torch.stack(torch.gradient(self.skull, spacing=VOXEL_M)[::-1], dim=-1), dim=-1)
        self._off_head = outward * self.head.clamp(0, 0.1)[..., None]

    def worn(self, kind: str, dice: Dice, swelling: Tensor) -> Tensor:
        """One of the solids, fuller or flatter, longer or shorter, and tipped."""
        tip = rotated(torch.eye(3).to(swelling), dice.normal(3) * swelling.new_tensor([0.08, 0.08, 0.04]))
        x, y, z = ((self.points - self._off_head * swelling[..., None]) @ tip).unbind(-1)
        points = torch.stack(
            [x if dice.chance(0.5) else -x, y + (y + 0.02).clamp_max(0) * dice.uniform(-0.3, 0.4), z], -1
        )
        return sample_volumes(dice.pick(self.solids[kind])[:, None], points)[:, 0] / (1 - swelling / 2)
