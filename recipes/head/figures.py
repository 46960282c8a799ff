"""Random people as signed distances: warped solids, and haircuts, hats and clothes of our own making."""

import torch
from torch import Tensor

from nerf_diffusion.geometry.voxels import sample_volumes
from nerf_diffusion.imaging.maps import smoothstep
from recipes.head import haircuts
from recipes.head.frame import Frame
from recipes.head.hats import Hats
from recipes.head.shapes import NOTHING_M, Dice, blended, ellipsoid


class Figures(Frame):
    """Their skulls and necks are nearly the average, as the network is shown everybody's."""

    def _hatted(self, dice: Dice, hair: Tensor) -> tuple[Tensor, Tensor]:
        """The hair that is left, and the hat."""
        capped, brimmed = dice.chance(0.35), dice.chance(0.5)
        tilt = dice.uniform(0.05, 0.25) if capped or brimmed else dice.uniform(0.2, 0.5)
        band = dice.uniform(0.042, 0.07) if capped or brimmed else dice.uniform(0.02, 0.05)
        above = self.y - band - tilt * self.z - 0.04 * dice.normal() * self.x
        hats = Hats(self.head, self.x, self.z, self.around)
        made = hats.cap if capped else hats.brimmed if brimmed else hats.beanie
        hat = made(dice, above) if dice.chance(0.85) else self.worn("hats", dice, dice.uniform(-0.3, 0.2))
        return hair.maximum(above - 0.005), hat

    def _veiled(self, dice: Dice, body: Tensor) -> tuple[Tensor, Tensor]:
        """The hair, and a hood that stands off the face or a scarf that lies on it."""
        slack = dice.uniform(0.01, 0.03) * dice.chance(0.3)
        face = ellipsoid(
            (self.x, dice.uniform(0.06, 0.072) + slack / 2), (self.y + 0.01, dice.uniform(0.078, 0.088) + slack)
        ).maximum(0.02 - self.z)
        cloth = (haircuts.drape(self, dice, body, dice.uniform(0.08, 0.17) ** 2) - slack / 3).maximum(-face)
        if slack > 0:
            return (self.head - 0.004).maximum(haircuts.below_hairline(self, dice)), cloth
        return torch.full_like(body, NOTHING_M), cloth.maximum(body - 0.004 - face * dice.uniform(0.8, 1.5))

    def _body(self, dice: Dice) -> Tensor:
        """The models are slim and stand to attention, while people carry weight and round their backs."""
        body = dice.pick(self.solids["bodies"]).lerp(dice.pick(self.solids["bodies"]), dice.uniform(0, 0.5))
        weight = dice.uniform(0, 1) ** 2
        back = (dice.uniform(0, 0.018) + 0.012 * weight) * smoothstep(self.z, -0.03, -0.1)
        return body - (back + 0.014 * weight) * smoothstep(self.neck, -0.12, -0.19)

    def _clothes(self, dice: Dice, body: Tensor) -> Tensor:
        collared = dice.chance(0.4)
        top = dice.uniform(-0.12, -0.08) if collared else dice.uniform(-0.15, -0.12)
        standing = collared * dice.uniform(0, 0.01) * smoothstep(self.neck, -0.16, -0.12)
        above = (self.neck - top).minimum(dice.uniform(0.085, 0.11) - self.x.abs()).maximum(self.neck + 0.075)
        clothes = (body - (dice.uniform(0.003, 0.01) + standing)).maximum(above)
        if dice.chance(0.07):  # a hood that is down
            hood = ellipsoid(
                (self.x, dice.uniform(0.09, 0.125)),
                (self.neck + 0.135, dice.uniform(0.03, 0.05)),
                (self.z + 0.03, dice.uniform(0.08, 0.1)),
            )
            clothes = blended(clothes, hood, 0.02)
        if dice.chance(0.08):  # a scarf
            band = (self.neck - dice.uniform(-0.085, -0.065)).maximum(-0.17 - self.neck)
            return blended(clothes, -blended(dice.uniform(0.012, 0.035) - body, -band, 0.03), 0.02)
        if dice.chance(0.9):
            width, depth = dice.uniform(0.04, 0.075) + ~collared * dice.uniform(0, 0.035), dice.uniform(0.02, 0.14)
            cut = (depth * ((self.x.abs() / width) ** dice.uniform(1, 3) - 1) - self.y - 0.125).clamp_max(0.05) / 2
            clothes = clothes.maximum(-cut.maximum(-0.03 - self.z))
        return clothes.maximum(self.x.abs() - dice.uniform(0.1, 0.14)) if dice.chance(0.1) else clothes

    def _warp(self, dice: Dice) -> Tensor:
        """Where each voxel comes from: another build, slope of shoulder and length of neck."""
        low, out = smoothstep(self.neck, -0.07, -0.15), (self.x.abs() - 0.05).clamp_min(0)
        loose = 0.0006 + 0.002 * low + 0.1 * self.skull.clamp(0, 0.06)
        across = 0.012 * dice.normal() * self.x + low * out * self.x.sign() * (0.12 * dice.normal() - 0.03)
        up = low * (0.015 * dice.normal() - 0.014 + (0.07 * dice.normal() + 0.1) * out)
        back = low * (self.z + 0.02) * 0.05 * dice.normal()
        back = back + dice.uniform(0.03, 0.2) * (-0.12 - self.neck).clamp_min(0)  # the head is carried forward
        moved = torch.stack(torch.broadcast_tensors(across, up, back), dim=-1)
        return self.points + moved + loose[..., None] * dice.lumps(5, 3)

    def _one(self, dice: Dice) -> Tensor:
        body = self._body(dice)
        hair = headwear = beard = nothing = torch.full_like(body, NOTHING_M)
        if dice.chance(0.1):
            hair, headwear = self._veiled(dice, body)
        else:
            hair = haircuts.hair(self, dice, body) if dice.chance(0.96) else hair
            hair, headwear = self._hatted(dice, hair) if dice.chance(0.18) else (hair, headwear)
            beard = haircuts.beard(self, dice) if dice.chance(0.33) else beard
        ears = ellipsoid(
            (self.x.abs() - 0.072, dice.uniform(0.01, 0.022)),
            (self.y - 0.002, dice.uniform(0.026, 0.034)),
            (self.z + 0.002, dice.uniform(0.012, 0.016)),
        )
        clothes = self._clothes(dice, body) if dice.chance(0.96) else nothing
        return sample_volumes(torch.stack([body.minimum(ears), beard, hair, headwear, clothes], 1), self._warp(dice))

    def draw(self, dice: Dice) -> Tensor:
        """The distance to each of the network's materials: [person, 5, z, y, x]."""
        return torch.cat([self._one(Dice(1, dice.random)) for _ in range(dice.count)])
