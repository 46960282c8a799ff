"""What the views show of a part, and how far each is believed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.imaging.maps import enlarged, masked_blur, smoothstep
from nerf_diffusion.imaging.retouch import BLACK_LEVEL
from nerf_diffusion.reconstruction.canvas import Texels
from nerf_diffusion.reconstruction.sight import Glimpse
from nerf_diffusion.reconstruction.volume_network import MATERIALS

LEAST_TEXELS = 60
"""Of a material, for it to count as seen."""
# How squarely each material must face a view: for it to count at all, and in full.
_FACING = torch.tensor([(0.18, 0.45), (0.18, 0.45), (0.28, 0.58), (0.2, 0.42), (0.18, 0.4)]).T
_LEGIBLE = (0.1, 0.3)
_SURPRISE = torch.tensor([0, 0, 0.22, 0.4, 0.4])  # how much more squarely, where it is unlikely
_SLANTS = (0.62, 0.3)  # the cosines over which a view comes to graze a place
_LATER_PHOTOS, _MIRROR = 0.7, 0.25  # how much each counts beside the first photo
_SIDE_OF_NECK = (-0.6, -0.3)  # how much further sideways than forward a normal points


@dataclass(frozen=True)
class Fused:
    colour: Tensor  # at the texture's size
    tone: Tensor
    trust: Tensor
    first_trust: Tensor  # in the first view alone
    legible: Tensor
    materials: Tensor
    about: Tensor
    cover: Tensor
    slant: Tensor  # from 0 where it is seen squarely to 1 where it is grazed


@dataclass(frozen=True)
class Draft:
    """A part with all that its views show of it."""

    texels: Texels
    glimpses: Sequence[Glimpse]
    made_of: Sequence[str]  # the materials that it can have
    expected: Tensor  # the volume network's logits of each material
    symmetric: bool = False

    @cached_property
    def allowed(self) -> Tensor:
        """From 0 to 1, for each material. A scarf is often taken for clothes, so they belong where headwear does."""
        texels, first = self.texels, self.glimpses[0]
        skin, beard, hair, headwear, clothes = (
            torch.full_like(texels.used, name in self.made_of) for name in MATERIALS
        )
        clothes = clothes.maximum(self.expected[3:].amax(0) > self.expected[:3].amax(0))
        # If the throat is bare, so are the sides of the neck: what seems to lie there stands beside it.
        sideways = smoothstep(texels.normals[:1].abs() - texels.normals[2:], *_SIDE_OF_NECK)
        throat = texels.neck * (1 - sideways) * first.shown * texels.used
        bare = (throat * first.materials[:1]).sum() > throat.sum() / 2
        covered = 1 - bare * texels.neck * sideways
        hair = hair * texels.loose * covered.maximum(smoothstep(-texels.normals[2:], 0, 0.5))
        # Likewise, a little beard before a bare throat hangs from the chin.
        return torch.cat([skin, beard * (1 - bare * texels.neck), hair, headwear * covered, clothes * covered])

    def as_worn(self, materials: Tensor) -> Tensor:
        """Where a scarf is seen at all, what is taken for clothes in its place counts as both."""
        first = self.glimpses[0]
        scarf = (self.expected[3] > self.expected[4]) & ((first.shown * first.materials[3]).sum() > LEAST_TEXELS)
        return materials + F.pad(materials[4:] * scarf, (0, 0, 0, 0, 3, 1))

    @cached_property
    def _unlikely(self) -> Tensor:
        """From 0 to 1, for each material."""
        skin, _, hair, headwear, clothes = self.expected.softmax(0)
        bare, cloth, scalp = torch.ones_like(skin), headwear + clothes, self.texels.scalp[0]
        return 1 - torch.stack([bare, bare, hair + headwear + 2 * scalp, cloth + hair, cloth]).clamp_max(1)

    def _trust(self, glimpse: Glimpse) -> tuple[Tensor, Tensor]:
        """How far a view's colour can be kept, and how far its materials, which bear more stretching.

        At a slant, a small error of shape lays a collar or a lock of hair on the cheek, so there the material must be
        a likely one. Nor may an ear that the fit has missed land beside it.
        """
        low, high = torch.tensordot(_FACING, glimpse.materials, 1)
        facing = glimpse.eased - torch.tensordot(_SURPRISE, (2 * glimpse.about * self._unlikely).clamp_max_(1), 1)
        # The edge of what does not belong takes its shadow with it.
        foreign = (glimpse.materials.maximum(2 * glimpse.about) * (1 - self.allowed)).sum(0)
        own = (glimpse.materials * self.allowed).sum(0)
        belongs = own.minimum(1 - foreign * self.symmetric) - glimpse.ears * (1 - self.texels.ears)
        shown = glimpse.shown * smoothstep(belongs, 0.4, 0.9)
        return shown * smoothstep(facing, low, high + 1e-6), shown * smoothstep(facing, *_LEGIBLE)

    def fused(self) -> Fused:
        """Each place takes the view that sees it most squarely, in the light of the first."""
        first, *later = self.glimpses
        sources: list[tuple[Glimpse, Tensor | float]] = [(first, 1)]
        sources += [(each, _LATER_PHOTOS * (1 - self.texels.inner / 2)) for each in later]
        sources += [(first.mirrored(), _MIRROR)] * self.symmetric
        trusts, legible = map(torch.stack, zip(*(self._trust(glimpse) for glimpse, _ in sources), strict=True))
        merits = torch.stack([weight * glimpse.facing.clamp_min(0.1).square() for glimpse, weight in sources])
        shares = (trusts * merits).relu() ** 3  # rounding can leave a trust below zero, and then their sum
        shares /= shares.sum(0).clamp_min(1e-30)
        shares[0] = 1 - shares[1:].sum(0)
        colour, tone = first.colour, first.tone
        for (glimpse, _), trust, share in zip(sources[1:], trusts[1:], shares[1:], strict=True):
            alike = trust * trusts[0] * (glimpse.materials * first.materials).sum(0) * self.texels.used
            gain = masked_blur(first.tone - glimpse.tone, alike, 8) * (alike.sum() > LEAST_TEXELS)
            tone = tone + share * (glimpse.tone + gain - first.tone)
            scale, weight = enlarged(torch.cat([gain.exp(), share]), self.texels.size).split([3, 1])
            scale.mul_(glimpse.colour + BLACK_LEVEL).sub_(first.colour).sub_(BLACK_LEVEL)
            colour = scale.mul_(weight).add_(colour)
        labels = torch.stack(
            [torch.cat([one.materials, one.about, one.cover, smoothstep(one.square, *_SLANTS)]) for one, _ in sources]
        )
        materials, about, cover, slant = (labels * shares).sum(0).split([len(MATERIALS)] * 2 + [1, 1])
        return Fused(colour, tone, trusts.amax(0), trusts[0], legible.amax(0), materials, about, cover, slant)
