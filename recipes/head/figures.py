"""Random people as signed distances: warped solids, and haircuts, hats and clothes of our own making."""

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry.voxels import VOXEL_M, sample_volumes, voxel_centres
from nerf_diffusion.head.rig import NECK_BASE_M, neck_height, rotated
from nerf_diffusion.imaging.maps import smoothstep
from recipes.head.hats import Hats
from recipes.head.shapes import Dice, blended, ellipsoid, maybe


class Figures:
    def __init__(self, solids: dict[str, Tensor]) -> None:
        self.solids, self.skull = solids, solids["bodies"].float().mean(0)
        self.points = voxel_centres().to(self.skull.device)
        self.x, self.y, self.z = self.points.unbind(-1)
        self.neck = neck_height(self.points)
        self.outward = F.normalize(torch.stack(torch.gradient(self.skull, spacing=VOXEL_M)[::-1], dim=-1), dim=-1)
        self.head = self.skull.maximum(NECK_BASE_M + 0.02 - self.neck)
        self.around = torch.atan2(self.x.abs(), self.z)

    def _worn(self, kind: str, dice: Dice, swelling: Tensor) -> Tensor:
        """One of the solids, fuller or flatter, longer or shorter, and tipped."""
        points = self.points - self.outward * (swelling * self.head.clamp(0, 0.1))[..., None]
        points = rotated(points, dice.normal(1, 1, 1, 3) * points.new_tensor([0.08, 0.08, 0.04]))
        x, y, z = points.unbind(-1)
        points = torch.stack(
            [x.where(dice.chance(0.5), -x), y.where(y > -0.02, -0.02 + (y + 0.02) * dice.uniform(0.7, 1.4)), z], -1
        )
        return sample_volumes(dice.pick(self.solids[kind])[:, None], points)[:, 0] / (1 - swelling / 2)

    def _below_hairline(self, dice: Dice) -> Tensor:
        brow = dice.uniform(0.075, 0.105).where(dice.chance(0.85), dice.uniform(0.04, 0.13))
        ear, nape = dice.uniform(0.025, 0.045), dice.uniform(-0.065, -0.04)
        line = brow.lerp(ear, smoothstep(self.around, 0.55, 1.15)).lerp(nape, smoothstep(self.around, 1.7, 2.3))
        sideburn = dice.uniform(0.01, 0.05) * (-(((self.around - 1.2) / 0.16) ** 2)).exp()
        return line - sideburn - self.y

    def _short_hair(self, dice: Dice, tied: Tensor) -> Tensor:
        top = dice.uniform(0.005, 0.016).where(tied, dice.uniform(0.06, 0.22).where(dice.chance(0.9), 0.28) ** 2)
        sides = top * dice.uniform(0.1, 1)
        thickness = sides.lerp(top, smoothstep(self.y + 0.3 * self.z, 0.02, 0.13)) * smoothstep(self.y, -0.09, 0.03)
        edge = self._below_hairline(dice)
        hair = (self.head - thickness.minimum(0.003 - edge * dice.uniform(0.7, 3))).maximum(edge)
        balding = self.y + 0.35 * self.z - dice.uniform(0.04, 0.09)
        return hair.where(tied | dice.chance(0.9), (self.head - 0.005).maximum(edge).maximum(balding))

    def _drape(self, dice: Dice, body: Tensor) -> tuple[Tensor, Tensor]:
        """What hangs from the crown all round, and the same with only the face and the chest left open."""
        thickness = dice.uniform(0.08, 0.22) ** 2
        flare = (0.03 - self.y).clamp(0, 0.14) * dice.uniform(-0.1, 0.3)
        column = ellipsoid((self.x, 0.074 + thickness + flare), (self.z + 0.012, 0.078 + thickness + flare / 2))
        whole = blended(self.head - thickness * dice.uniform(0.6, 1), column.maximum(self.y - 0.03), 0.02)
        on_body = (
            (body - dice.uniform(0.012, 0.03)).maximum(self.x.abs() - 0.085 - thickness - flare).maximum(self.y + 0.08)
        )
        whole = blended(whole, on_body, 0.03)
        parting = self.x - dice.normal() * 0.008
        arch = ellipsoid((parting, dice.uniform(0.055, 0.074)), (self.y.clamp_min(0), dice.uniform(0.06, 0.1)))
        opening = blended(
            arch.maximum(dice.uniform(-0.04, 0.01) - self.z), (0.075 - self.z).maximum(self.y - 0.05), 0.02
        )
        behind = dice.chance(0.35).where(self.x > 0, dice.chance(0.35))
        opening = opening.minimum(
            maybe(behind, (dice.uniform(-0.04, -0.01) - self.z).maximum(self.y - dice.uniform(-0.08, 0.04)))
        )
        ends = self.y - dice.uniform(-0.34, -0.05) + 0.012 * dice.lumps(8)[..., 0]
        return whole, -blended(blended(-whole, opening, 0.03), ends, 0.03)

    def _knot(self, dice: Dice) -> Tensor:
        """A bun on the crown or behind it, or a ponytail."""
        high, radius = dice.chance(0.5), dice.uniform(0.028, 0.048)
        angle = dice.uniform(0.3, 0.7).where(high, dice.uniform(1, 1.9))
        out = 0.105 + 0.015 * high + 0.7 * radius
        x, y, z = self.x - 0.006 * dice.normal(), self.y - 0.03 - out * angle.cos(), self.z + out * angle.sin()
        bun = ellipsoid((x, radius * dice.uniform(1, 1.25)), (y, radius), (z, radius))
        length = dice.uniform(0.06, 0.12)
        tail = ellipsoid((x, 0.7 * radius), (y + 0.8 * length, length), (z, 0.6 * radius))
        return bun.where(high | dice.chance(0.6), tail)

    def _hair(self, dice: Dice, draped: Tensor) -> Tensor:
        tied = dice.chance(0.17)
        short = self._short_hair(dice, tied)
        hair = self._worn("hair", dice, dice.uniform(-0.5, 0.45)).maximum(dice.uniform(-0.7, -0.06) - self.y)
        hair = hair.minimum((self.head - 0.003).maximum(self._below_hairline(dice) + 0.008))  # cards leave gaps
        hair = short.where(dice.chance(0.45), draped.where(dice.chance(0.45), hair))
        hair = blended(short, self._knot(dice), 0.008).where(tied, hair)
        return maybe(
            dice.chance(0.95), hair + dice.uniform(0, 0.004) * dice.lumps(14)[..., 0] * smoothstep(self.head, 0, 0.02)
        )

    def _headwear(self, dice: Dice, hair: Tensor, drape: Tensor) -> tuple[Tensor, Tensor]:
        """With the hair that is left."""
        capped, brimmed = dice.chance(0.35), dice.chance(0.5)
        tilt = dice.uniform(0.05, 0.25).where(capped | brimmed, dice.uniform(0.2, 0.5))
        band = dice.uniform(0.042, 0.07).where(capped | brimmed, dice.uniform(0.02, 0.05))
        above = self.y - band - tilt * self.z - 0.04 * dice.normal() * self.x
        hats = Hats(self.head, self.x, self.z, self.around)
        hat = hats.cap(dice, above).where(capped, hats.brimmed(dice, above).where(brimmed, hats.beanie(dice, above)))
        hat = hat.where(dice.chance(0.85), self._worn("hats", dice, dice.uniform(-0.3, 0.2)))
        hatted, veiled, loose = dice.chance(0.25), dice.chance(0.06), dice.chance(0.4) * dice.uniform(0.01, 0.03)
        face = ellipsoid(
            (self.x, dice.uniform(0.058, 0.072) + loose / 2), (self.y + 0.012, dice.uniform(0.078, 0.098) + loose)
        ).maximum(0.03 - self.z)
        hair = hair.maximum(above - 0.005).where(hatted, hair)
        under_hood = maybe(loose > 0, (self.head - 0.004).maximum(self._below_hairline(dice)))
        return (drape - loose / 3).maximum(-face).where(veiled, maybe(hatted, hat)), under_hood.where(veiled, hair)

    def _beard(self, dice: Dice) -> Tensor:
        """Full, up to the ears, or only about the mouth."""
        length = dice.uniform(0, 0.28) ** 2
        line = self.y + dice.uniform(0.025, 0.045) - 9 * (self.x.abs() - 0.015).clamp_min(0) ** 2
        cheeks = line.maximum(0.008 - self.z).maximum(-0.085 - self.neck)
        hanging = ellipsoid(
            (self.x, 0.03 + length / 3), (self.y + 0.075, 0.01 + length), (self.z - 0.066, 0.022 + length / 8)
        )
        beard = blended(self.head - 0.002 - length / 7, hanging, 0.02).maximum(
            cheeks.minimum(hanging.maximum(self.y + 0.06))
        )
        mouth = ellipsoid((self.x, dice.uniform(0.022, 0.034)), (self.y + 0.05, dice.uniform(0.008, 0.018)))
        goatee = maybe(dice.chance(0.3), dice.uniform(0.03, 0.045) - self.x.abs())
        return maybe(dice.chance(0.27), beard.maximum(-mouth).maximum(-goatee))

    def _body(self, dice: Dice) -> Tensor:
        """The models are slim and stand to attention, while people carry weight and round their backs."""
        body = dice.pick(self.solids["bodies"]).lerp(dice.pick(self.solids["bodies"]), dice.uniform(0, 0.5))
        weight = dice.uniform(0, 1) ** 2
        neck = 0.008 * weight * smoothstep(self.y, -0.02, -0.07) * smoothstep(self.z, 0.07, 0.04)
        back = (dice.uniform(0, 0.018) + 0.012 * weight) * smoothstep(self.z, -0.03, -0.1)
        return body - neck - (back + 0.008 * weight) * smoothstep(self.neck, -0.125, -0.19)

    def _clothes(self, dice: Dice, body: Tensor) -> Tensor:
        collared = dice.chance(0.35)
        top = dice.uniform(-0.125, -0.085).where(collared, dice.uniform(-0.15, -0.122))
        clothes = (
            body - dice.uniform(0.002, 0.012) - collared * dice.uniform(0, 0.012) * smoothstep(self.neck, -0.16, -0.12)
        )
        roll = ellipsoid(
            (self.x, dice.uniform(0.08, 0.12)),
            (self.neck + 0.135, dice.uniform(0.03, 0.05)),
            (self.z + 0.04, dice.uniform(0.08, 0.11)),
        )
        above = (self.neck - top).minimum(dice.uniform(0.085, 0.11) - self.x.abs()).maximum(self.neck + 0.075)
        clothes = blended(clothes.maximum(above), maybe(dice.chance(0.13), roll), 0.02)
        width, depth = dice.uniform(0.04, 0.075) + ~collared * dice.uniform(0, 0.035), dice.uniform(0.02, 0.14)
        cut = (depth * ((self.x.abs() / width) ** dice.uniform(1, 3) - 1) - self.y - 0.125).clamp_max(0.05) / 2
        clothes = clothes.maximum(-maybe(dice.chance(0.85), cut.maximum(-0.03 - self.z)))
        sleeveless = (self.x.abs() - dice.uniform(0.1, 0.14)).where(dice.chance(0.1), -1)
        return maybe(dice.chance(0.95), clothes.maximum(sleeveless))

    def _warp(self, dice: Dice) -> Tensor:
        """Where each voxel comes from: another build, slope of shoulder and length of neck."""
        low = smoothstep(self.neck, -0.07, -0.15)
        loose = 0.0012 + 0.003 * low + 0.1 * self.skull.clamp(0, 0.06)
        jaw = smoothstep(self.y, 0, -0.07) * (1 - low)
        across = self.x * (0.025 * dice.normal() + 0.04 * jaw * dice.normal() + low * (0.08 * dice.normal() - 0.02))
        raised = low * (
            0.012 * dice.normal() - 0.012 + (0.07 * dice.normal() + 0.1) * (self.x.abs() - 0.05).clamp_min(0)
        )
        up = raised + self.y.clamp_min(0.02) * (0.04 * dice.normal() + 0.04) * (1 - low)
        back = (self.z - 0.06).clamp_max(0) * 0.025 * dice.normal() + low * (self.z + 0.02) * 0.08 * dice.normal()
        back = back + dice.uniform(0.03, 0.2) * (-0.12 - self.neck).clamp_min(0)  # the head is carried forward
        return self.points + torch.stack([across, up, back], dim=-1) + loose[..., None] * dice.lumps(5, 3)

    def draw(self, dice: Dice) -> Tensor:
        """The distance to each of the network's materials: [person, 5, z, y, x]."""
        body = self._body(dice)
        drape, draped = self._drape(dice, body)
        headwear, hair = self._headwear(dice, self._hair(dice, draped), drape)
        ears = ellipsoid(
            (self.x.abs() - 0.072, dice.uniform(0.01, 0.022)),
            (self.y - 0.002, dice.uniform(0.026, 0.034)),
            (self.z + 0.002, dice.uniform(0.012, 0.016)),
        )
        return sample_volumes(
            torch.stack([body.minimum(ears), self._beard(dice), hair, headwear, self._clothes(dice, body)], dim=1),
            self._warp(dice),
        )
