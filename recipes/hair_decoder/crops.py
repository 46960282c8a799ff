"""Batches for the decoder, made on its device: turned and mirrored crops, each with a hole to draw."""

from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.hair_decoder.layout import Layout
from nerf_diffusion.hair_decoder.network import NOISES
from nerf_diffusion.hair_decoder.sketch import CELL_PX, at_pixels, blurred, sketched
from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.priors.compact.sketch import SKETCH_SIZE
from nerf_diffusion.priors.compact.warping import PORTRAIT_SIDE_M
from recipes.hair_decoder.examples import FOCUS_SIZE

_SHARES = (0.76, 0.24)  # of the crops, for hair and for beards
_HOLES = ((1, 0.15, 0.2), (0.1, 1, 0.1))  # the chance of a hole in the hair, the skin and the cloth
_PARTIAL = (0.45, 0.6)  # the chance that part of that is known after all
_REST_PX, _NOSE_KEPT_PX = ((4, 14), (3, 12)), 4
_HAIR_PX = (3.5, 18)
_PIXEL_MM, _COARSEST_MM, _SHARPEST = (0.62, 0.9), 1.05, 1.25
_SIDE_MM = 1000 * PORTRAIT_SIDE_M


@dataclass(frozen=True)
class Batch:
    colour: Tensor
    masks: Tensor  # of the person and their hair
    framed: Tensor
    tone: Tensor  # with its sketch in the hole
    hole: Tensor
    layout: Layout
    noise: Tensor


class _Dice:
    """One throw for each crop, which broadcasts over its maps."""

    def __init__(self, count: int, random: torch.Generator) -> None:
        self.count, self.random = count, random

    def normal(self, channels: int = 1, size: int = 1) -> Tensor:
        return torch.randn(self.count, channels, size, size, generator=self.random, device=self.random.device)

    def uniform(self, low: float | Tensor = 0, high: float | Tensor = 1) -> Tensor:
        return low + (high - low) * torch.special.ndtr(self.normal())

    def spread(self, low: float | Tensor, high: float | Tensor) -> Tensor:
        """Evenly in its logarithm."""
        return low * (high / low) ** self.uniform()

    def chance(self, share: float | Tensor) -> Tensor:
        return (self.uniform() < share).float()

    def lumps(self, cells: int, size: int, channels: int = 1) -> Tensor:
        return F.interpolate(self.normal(channels, cells), size, mode="bicubic")


def _vague(layout: Layout, dice: _Dice) -> Layout:
    """With the flow and the roughness blurred. The texture may be left unsaid."""
    hairy = smoothstep(layout.hair_depth, -8, -2).maximum(smoothstep(layout.beard, 0.05, 0.3))
    sums = blurred(torch.cat([layout.flow * hairy, hairy + 1e-4], dim=1), dice.spread(0.5, 4))
    flow = sums[:, :2] / sums[:, 2:] * hairy
    roughness = blurred(layout.roughness, dice.spread(0.6, 6))
    texture = layout.hair_texture * dice.chance(0.9)
    return replace(layout, flow=flow, roughness=roughness, hair_texture=texture)


class Crops:
    def __init__(self, examples: dict[str, Tensor], size: int) -> None:
        self.examples, self.size = examples, size
        appeal = examples["appeal"]
        self.chances = (appeal / appeal.sum(0) * appeal.new_tensor(_SHARES)).flatten()
        self.holes, self.partial, self.rest_px = (
            appeal.new_tensor(table).view(len(_SHARES), -1, 1, 1) for table in (_HOLES, _PARTIAL, _REST_PX)
        )

    def _cut(self, picks: Tensor, subjects: Tensor, dice: _Dice) -> tuple[Tensor, Layout]:
        """A blurred portrait is cut at a coarser scale, where it is sharper."""
        cell = torch.multinomial(self.examples["focus"][picks, subjects], 1, generator=dice.random)
        middle = (torch.cat([cell % FOCUS_SIZE, cell // FOCUS_SIZE], dim=1) + 0.5) / FOCUS_SIZE * 2 - 1
        packed = self.examples["layout"][picks].float()
        native_mm = _SIDE_MM / SKETCH_SIZE / Layout.unpack(packed[..., :1, :1]).sharpness
        pixel_mm = dice.uniform(*_PIXEL_MM).maximum((native_mm * dice.uniform(0.75, 1.1)).clamp_max(_COARSEST_MM))
        half, angle, mirror = self.size * pixel_mm / _SIDE_MM, 0.15 * dice.normal(), dice.normal().sign()
        middle = (middle[..., None, None] + 0.06 * dice.normal(2)).clamp(half - 1, 1 - half)
        axes = half * torch.cat([mirror * angle.cos(), -angle.sin(), mirror * angle.sin(), angle.cos()], dim=1)
        matrices = torch.cat([axes.view(-1, 2, 2), middle[..., 0]], dim=2)

        def grid(size: int) -> Tensor:
            return F.affine_grid(matrices, [dice.count, 1, size, size], align_corners=False)

        pictures = F.grid_sample(self.examples["pictures"][picks].float(), grid(self.size), "bicubic", "border", False)
        cells = self.size // CELL_PX
        astray = dice.uniform(0, 0.008) * dice.lumps(10, cells, 2).movedim(1, -1)
        layout = Layout.unpack(F.grid_sample(packed, grid(cells) + astray, "bilinear", "border", False))
        turned = torch.complex(*layout.flow.split(1, dim=1)) * torch.polar(torch.ones_like(angle), -2 * angle)
        sharpness = (pixel_mm / native_mm).clamp_max(_SHARPEST).expand_as(layout.depth)
        flow = torch.cat([turned.real, mirror * turned.imag], dim=1)
        return pictures.clamp(0, 255) / 255, _vague(replace(layout, flow=flow, sharpness=sharpness), dice)

    def _hole(self, layout: Layout, kept: Tensor, subjects: Tensor, dice: _Dice) -> Tensor:
        in_hair, in_skin, in_cloth = map(dice.chance, self.holes[subjects].split(1, dim=1))
        reach, feather = dice.uniform(4, 13), dice.uniform(1, 4)
        hair, cloth = (smoothstep(each + reach, 0, feather) for each in (layout.hair_depth, layout.cloth_depth))
        skin = smoothstep(layout.hair_depth.maximum(layout.cloth_depth), feather, -feather)
        hole = (in_hair * hair).maximum(in_cloth * cloth).maximum(in_skin * skin)
        blobs = dice.lumps(3, hole.shape[-1]) + 0.25 * dice.lumps(8, hole.shape[-1]) + 0.2
        known = smoothstep(blobs, 0, -dice.spread(0.05, 0.6)) * dice.chance(self.partial[subjects])
        return at_pixels(hole * (1 - known)) * (1 - kept)

    def batch(self, count: int, random: torch.Generator) -> Batch:
        dice, drawn = _Dice(count, random), torch.multinomial(self.chances, count, True, generator=random)
        picks, subjects = drawn // len(_SHARES), drawn % len(_SHARES)
        pictures, layout = self._cut(picks, subjects, dice)
        colour, masks, framed, features, nose = pictures.split([3, 2, 1, 1, 1], dim=1)
        colour = (colour ** dice.uniform(0.8, 1.1) * (0.1 * dice.normal() + 0.03 * dice.normal(3)).exp()).clamp_max(1)
        rest_px = dice.spread(*self.rest_px[subjects].split(1, dim=1))
        kept = features.maximum(nose * (rest_px > _NOSE_KEPT_PX))
        hole, tone = self._hole(layout, kept, subjects, dice), log_colour(colour)
        tone = tone.lerp(at_pixels(sketched(tone, layout, dice.spread(*_HAIR_PX), rest_px)), hole)
        return Batch(colour, masks, framed, tone, hole, layout, dice.normal(NOISES, self.size))
