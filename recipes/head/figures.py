"""Random people as signed distances: warped solids, and haircuts, hats and clothes of our own making."""

from functools import reduce

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry.voxels import SHAPE, VOXEL_M, sample_volumes, voxel_centres
from nerf_diffusion.head.rig import NECK_BASE_M, neck_height, rotated
from nerf_diffusion.imaging.maps import smoothstep

NOTHING_M = 0.2


class Dice:
    """One draw for each person, shaped to go with volumes [person, z, y, x]."""

    def __init__(self, count: int, random: torch.Generator) -> None:
        self.count, self.random = count, random

    def uniform(self, low: float, high: float) -> Tensor:
        return low + (high - low) * torch.rand(self.count, 1, 1, 1, generator=self.random, device=self.random.device)

    def normal(self, *shape: int) -> Tensor:
        return torch.randn(self.count, *(shape or (1, 1, 1)), generator=self.random, device=self.random.device)

    def chance(self, share: float) -> Tensor:
        return self.uniform(0, 1) < share

    def pick(self, among: Tensor) -> Tensor:
        return among[(self.uniform(0, len(among) - 0.001)).long().flatten()].float()

    def lumps(self, cells: int, channels: int = 1) -> Tensor:
        """Smooth unit noise [person, z, y, x, channel]."""
        coarse = F.interpolate(self.normal(channels, cells, cells, cells), scale_factor=2, mode="trilinear")
        return 2 * F.interpolate(coarse, SHAPE, mode="trilinear").movedim(1, -1)


def _maybe(present: Tensor, distance: Tensor) -> Tensor:
    return distance.where(present, NOTHING_M)


def _blended(first: Tensor, second: Tensor, width: float) -> Tensor:
    """A union with a rounded crease."""
    return first.minimum(second) - (width - (first - second).abs()).clamp_min(0) ** 2 / (4 * width)


def _ellipsoid(*offsets_and_radii: tuple[Tensor, Tensor]) -> Tensor:
    squares = reduce(torch.add, ((offset / radius) ** 2 for offset, radius in offsets_and_radii))
    return (squares.sqrt() - 1) * reduce(torch.minimum, (radius for _, radius in offsets_and_radii))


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
        ear, nape = dice.uniform(0.025, 0.045), dice.uniform(-0.07, -0.04)
        line = brow.lerp(ear, smoothstep(self.around, 0.55, 1.15)).lerp(nape, smoothstep(self.around, 1.7, 2.3))
        sideburn = dice.uniform(0.01, 0.05) * (-(((self.around - 1.2) / 0.16) ** 2)).exp()
        return line - sideburn - self.y

    def _short_hair(self, dice: Dice) -> Tensor:
        top = dice.uniform(0.06, 0.25) ** 2
        sides = top * dice.uniform(0.1, 1)
        thickness = sides.lerp(top, smoothstep(self.y + 0.3 * self.z, 0.02, 0.13)) * smoothstep(self.y, -0.11, 0.02)
        edge = self._below_hairline(dice)
        hair = (self.head - thickness.minimum(0.003 - edge * dice.uniform(0.7, 3))).maximum(edge)
        balding = self.y + 0.35 * self.z - dice.uniform(0.04, 0.09)
        return hair.where(dice.chance(0.9), (self.head - 0.005).maximum(edge).maximum(balding))

    def _drape(self, dice: Dice, body: Tensor) -> tuple[Tensor, Tensor]:
        """What hangs from the crown all round, and the same with only the face and the chest left open."""
        thickness = dice.uniform(0.006, 0.035)
        flare = (0.03 - self.y).clamp(0, 0.14) * dice.uniform(-0.1, 0.3)
        column = _ellipsoid((self.x, 0.074 + thickness + flare), (self.z + 0.012, 0.078 + thickness + flare / 2))
        whole = _blended(self.head - thickness * dice.uniform(0.6, 1), column.maximum(self.y - 0.03), 0.02)
        on_body = (
            (body - dice.uniform(0.012, 0.03)).maximum(self.x.abs() - 0.085 - thickness - flare).maximum(self.y + 0.08)
        )
        whole = _blended(whole, on_body, 0.03)
        parting = self.x - dice.normal() * 0.008
        arch = _ellipsoid((parting, dice.uniform(0.055, 0.074)), (self.y.clamp_min(0), dice.uniform(0.06, 0.1)))
        opening = _blended(
            arch.maximum(dice.uniform(-0.04, 0.01) - self.z), (0.075 - self.z).maximum(self.y - 0.05), 0.02
        )
        behind = dice.chance(0.35).where(self.x > 0, dice.chance(0.35))
        opening = opening.minimum(
            _maybe(behind, (dice.uniform(-0.04, -0.01) - self.z).maximum(self.y - dice.uniform(-0.08, 0.04)))
        )
        ends = self.y - dice.uniform(-0.34, -0.05) + 0.012 * dice.lumps(8)[..., 0]
        return whole, -_blended(_blended(-whole, opening, 0.03), ends, 0.03)

    def _hair(self, dice: Dice, draped: Tensor) -> Tensor:
        short = self._short_hair(dice)
        hair = self._worn("hair", dice, dice.uniform(-0.5, 0.45)).maximum(dice.uniform(-0.7, -0.06) - self.y)
        hair = hair.minimum((self.head - 0.003).maximum(self._below_hairline(dice) + 0.008))  # cards leave gaps
        hair = short.where(dice.chance(0.4), draped.where(dice.chance(0.4), hair))
        angle, radius = dice.uniform(0.15, 1.8), dice.uniform(0.028, 0.05)
        bun = _ellipsoid(
            (self.x, radius), (self.y - 0.035 - 0.125 * angle.cos(), radius), (self.z + 0.115 * angle.sin(), radius)
        )
        hair = _blended(hair, _maybe(dice.chance(0.08), bun), 0.015)
        return _maybe(
            dice.chance(0.95), hair + dice.uniform(0, 0.004) * dice.lumps(14)[..., 0] * smoothstep(self.head, 0, 0.02)
        )

    def _hat(self, dice: Dice) -> tuple[Tensor, Tensor]:
        """A cap, a beanie or a brimmed hat, and the height above its band."""
        above = self.y - dice.uniform(0.035, 0.075) - dice.uniform(0, 0.35) * self.z - 0.04 * dice.normal() * self.x
        slack = dice.uniform(0.006, 0.022)
        girth = _ellipsoid((self.x, 0.078 + slack), (self.z - 0.003, 0.097 + slack))
        tube = (girth + above * dice.uniform(0, 0.2)).maximum(above - dice.uniform(0.1, 0.19))
        brimmed, peaked = dice.chance(0.4), dice.chance(0.5)
        crown = (self.head - slack - above.clamp_min(0) * dice.uniform(0, 0.25)).minimum(
            _maybe(brimmed & dice.chance(0.6), tube)
        )
        reach = dice.uniform(0.025, 0.11).where(brimmed, dice.uniform(0.05, 0.08) * smoothstep(self.around, 1.1, 0.3))
        droop = girth.clamp_min(0) * (dice.uniform(-0.1, 0.5) - dice.uniform(0, 0.7) * brimmed * self.around.sin() ** 2)
        brim = ((above + droop).abs() - 0.007).maximum(girth - reach)
        return crown.maximum(-above).minimum(_maybe(brimmed | peaked, brim)), above

    def _headwear(self, dice: Dice, hair: Tensor, drape: Tensor) -> tuple[Tensor, Tensor]:
        """With the hair that is left."""
        hat, above = self._hat(dice)
        hat = hat.where(dice.chance(0.7), self._worn("hats", dice, dice.uniform(-0.3, 0.2)))
        face = _ellipsoid((self.x, dice.uniform(0.058, 0.072)), (self.y + 0.012, dice.uniform(0.078, 0.098))).maximum(
            0.03 - self.z
        )
        hatted, veiled = dice.chance(0.22), dice.chance(0.06)
        hair = hair.maximum(above - 0.005).where(hatted, hair)
        return drape.maximum(-face).where(veiled, _maybe(hatted, hat)), _maybe(~veiled, hair)

    def _beard(self, dice: Dice) -> Tensor:
        length = dice.uniform(0, 0.28) ** 2
        cheeks = (
            (self.y + 0.035 - 0.45 * (self.x.abs() - 0.03).clamp_min(0))
            .maximum(0.022 - self.z)
            .maximum(-0.085 - self.neck)
        )
        hanging = _ellipsoid(
            (self.x, 0.03 + length / 3), (self.y + 0.075, 0.01 + length), (self.z - 0.066, 0.022 + length / 8)
        )
        return _maybe(
            dice.chance(0.2),
            _blended(self.head - 0.002 - length / 7, hanging, 0.02).maximum(
                cheeks.minimum(hanging.maximum(self.y + 0.06))
            ),
        )

    def _clothes(self, dice: Dice, body: Tensor) -> Tensor:
        collared = dice.chance(0.35)
        top = dice.uniform(-0.125, -0.085).where(collared, dice.uniform(-0.15, -0.122))
        clothes = (
            body - dice.uniform(0.002, 0.012) - collared * dice.uniform(0, 0.012) * smoothstep(self.neck, -0.16, -0.12)
        )
        roll = _ellipsoid(
            (self.x, dice.uniform(0.08, 0.12)),
            (self.neck + 0.135, dice.uniform(0.03, 0.05)),
            (self.z + 0.04, dice.uniform(0.08, 0.11)),
        )
        above = (self.neck - top).minimum(dice.uniform(0.085, 0.11) - self.x.abs()).maximum(self.neck + 0.075)
        clothes = _blended(clothes.maximum(above), _maybe(dice.chance(0.13), roll), 0.02)
        width, depth = dice.uniform(0.04, 0.075) + ~collared * dice.uniform(0, 0.035), dice.uniform(0.02, 0.14)
        cut = (depth * ((self.x.abs() / width) ** dice.uniform(1, 3) - 1) - self.y - 0.125).clamp_max(0.05) / 2
        clothes = clothes.maximum(-_maybe(dice.chance(0.7), cut.maximum(-0.03 - self.z)))
        sleeveless = (self.x.abs() - dice.uniform(0.1, 0.14)).where(dice.chance(0.1), -1)
        return _maybe(dice.chance(0.95), clothes.maximum(sleeveless))

    def _warp(self, dice: Dice) -> Tensor:
        """Where each voxel comes from: another build, slope of shoulder and length of neck."""
        low = smoothstep(self.neck, -0.07, -0.15)
        loose = 0.0012 + 0.003 * low + 0.1 * self.skull.clamp(0, 0.06)
        across = self.x * (0.025 * dice.normal() + low * (0.08 * dice.normal() - 0.02))
        raised = low * (
            0.012 * dice.normal() - 0.012 + (0.07 * dice.normal() + 0.1) * (self.x.abs() - 0.05).clamp_min(0)
        )
        up = raised + self.y.clamp_min(0.02) * (0.04 * dice.normal() + 0.04) * (1 - low)
        back = (self.z - 0.06).clamp_max(0) * 0.025 * dice.normal() + low * (self.z + 0.02) * 0.08 * dice.normal()
        return self.points + torch.stack([across, up, back], dim=-1) + loose[..., None] * dice.lumps(5, 3)

    def draw(self, dice: Dice) -> Tensor:
        """The distance to each of the network's materials: [person, 5, z, y, x]."""
        body = dice.pick(self.solids["bodies"]).lerp(dice.pick(self.solids["bodies"]), dice.uniform(0, 0.5))
        drape, draped = self._drape(dice, body)
        headwear, hair = self._headwear(dice, self._hair(dice, draped), drape)
        ears = _ellipsoid(
            (self.x.abs() - 0.072, dice.uniform(0.01, 0.022)),
            (self.y - 0.002, dice.uniform(0.026, 0.034)),
            (self.z + 0.002, dice.uniform(0.012, 0.016)),
        )
        return sample_volumes(
            torch.stack([body.minimum(ears), self._beard(dice), hair, headwear, self._clothes(dice, body)], dim=1),
            self._warp(dice),
        )
