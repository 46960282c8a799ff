"""Colour the opaque parts: from the views that see each place, then from the mirror image, then by its material."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.head.parts import Materials, Part
from nerf_diffusion.imaging.maps import blur, enlarged, masked_blur, smoothstep
from nerf_diffusion.imaging.retouch import BLACK_LEVEL
from nerf_diffusion.reconstruction.canvas import Texels, spread_over
from nerf_diffusion.reconstruction.light import Light
from nerf_diffusion.reconstruction.palette import Palette
from nerf_diffusion.reconstruction.quilting import Quilter, quilt_places
from nerf_diffusion.reconstruction.sight import Glimpse, Sight, remapped
from nerf_diffusion.reconstruction.volume_network import MATERIALS

# How squarely each material must face a view: for it to count at all, and in full.
_FACING = ((0.18, 0.45), (0.18, 0.45), (0.25, 0.6), (0.15, 0.45), (0.15, 0.45))
_LEGIBLE = (0.1, 0.3)
_SURPRISE = torch.tensor([0, 0, 0.22, 0.4, 0.4])[:, None, None]  # how much more squarely, where it is unlikely
_LEEWAY = torch.tensor([0.15, 0.3, 0.4, 0.6, 0.6])  # in log colour, about the guess, at a slant
_SLANTS = (0.62, 0.3)  # the cosines over which that limit sets in
_LATER_PHOTOS, _MIRROR = 0.7, 0.25  # how much each counts beside the first photo
_LEAST_TEXELS = 60  # of a material, for it to be quilted from
_DECIDED = torch.tensor([1.5, 1.5, 1.5, 3, 3])[:, None, None]  # cloth ends more sharply than hair
_NEVER = -40
_WISPS, _NEAR = 4, 0.1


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
        """For each material. A scarf is often taken for clothes, so they belong wherever headwear is expected."""
        own = torch.tensor([name in self.made_of for name in MATERIALS])[:, None, None].expand_as(self.expected)
        return torch.cat([own[:-1], own[-1:] | (self.expected.max(0).indices >= MATERIALS.index("headwear"))])

    def trust(self, glimpse: Glimpse) -> tuple[Tensor, Tensor]:
        """How far a view's colour can be kept, and how far its materials, which bear more stretching.

        At a slant, a small error of shape lays a collar or a lock of hair on the cheek, so there the material must be
        a likely one. Nor may an ear that the fit has missed land beside it.
        """
        low, high = torch.einsum("mk,mhw->khw", torch.tensor(_FACING), glimpse.materials).split(1)
        surprise = ((2 * glimpse.about * self._unlikely).clamp_max(1) * _SURPRISE).sum(0, keepdim=True)
        belongs = (glimpse.materials * self.allowed).sum(0, keepdim=True) - glimpse.ears * (1 - self.texels.ears)
        facing = glimpse.eased - surprise
        shown = glimpse.shown * smoothstep(belongs, 0.4, 0.9)
        return shown * smoothstep(facing, low, high + 1e-6), shown * smoothstep(facing, *_LEGIBLE)

    @cached_property
    def _unlikely(self) -> Tensor:
        """From 0 to 1, for each material."""
        skin, _, hair, headwear, clothes = self.expected.softmax(0)
        bare, cloth = torch.ones_like(skin), headwear + clothes
        return 1 - torch.stack([bare, bare, hair + headwear + 2 * self.texels.scalp[0], cloth + hair, cloth]).clamp_max(
            1
        )


@dataclass(frozen=True)
class _Fused:
    colour: Tensor  # at the texture's size
    tone: Tensor
    trust: Tensor
    legible: Tensor
    materials: Tensor
    about: Tensor
    cover: Tensor
    slant: Tensor  # from 0 where it is seen squarely to 1 where it is grazed


def _fused(draft: Draft) -> _Fused:
    """Each place takes the view that sees it most squarely, in the light of the first."""
    first, *later = draft.glimpses
    sources: list[tuple[Glimpse, Tensor | float]] = [(first, 1)]
    sources += [(each, _LATER_PHOTOS * (1 - draft.texels.inner / 2)) for each in later]
    sources += [(first.mirrored(), _MIRROR)] * draft.symmetric
    trusts, legible = map(torch.stack, zip(*(draft.trust(glimpse) for glimpse, _ in sources), strict=True))
    merits = torch.stack([weight * glimpse.facing.clamp_min(0.1).square() for glimpse, weight in sources])
    shares = F.normalize((trusts * merits) ** 3, p=1, dim=0, eps=1e-30)
    shares[0] = 1 - shares[1:].sum(0)
    colour, tone = first.colour, first.tone
    for (glimpse, _), trust, share in zip(sources[1:], trusts[1:], shares[1:], strict=True):
        alike = trust * trusts[0] * (glimpse.materials * first.materials).sum(0) * draft.texels.used
        gain = masked_blur(first.tone - glimpse.tone, alike, 8) * (alike.sum() > _LEAST_TEXELS)
        tone = tone + share * (glimpse.tone + gain - first.tone)
        scale, weight = enlarged(torch.cat([gain.exp(), share]), draft.texels.size).split([3, 1])
        colour = scale.mul_(glimpse.colour + BLACK_LEVEL).sub_(first.colour).sub_(BLACK_LEVEL).mul_(weight).add_(colour)
    labels = torch.stack(
        [torch.cat([each.materials, each.about, each.cover, smoothstep(each.square, *_SLANTS)]) for each, _ in sources]
    )
    return _Fused(
        colour, tone, trusts.amax(0), legible.amax(0), *(labels * shares).sum(0).split([len(MATERIALS)] * 2 + [1, 1])
    )


def _tamed(off: Tensor, slant: Tensor, materials: Tensor) -> Tensor:
    """Limit log colour about what is expected. At a slant, a rim of light or a stray speck would be stretched far."""
    leeway = torch.tensordot(_LEEWAY, materials, 1) + 1e-6
    return off * (1 + (off.abs().amax(0) * slant / leeway).square()).rsqrt()


def _palette(drafts: Sequence[Draft], fused: Sequence[_Fused], light: Light, sight: Sight) -> Palette:
    rows = []
    for draft, seen in zip(drafts, fused, strict=True):
        texels = draft.texels
        weight = seen.trust * texels.used * (1 - texels.inner) * (1 - seen.cover)
        maps = torch.cat(
            [texels.points, seen.tone - light.shade(texels, seen.materials), seen.slant, weight, seen.about]
        )
        rows.append(maps.flatten(1)[:, weight.flatten() > 0])
    points, tones, slant, weight, materials = torch.cat(rows, dim=1).split([3, 3, 1, 1, len(MATERIALS)])
    weights = weight * materials**8  # the middle of a region counts most
    usual = tones @ F.normalize(weights, p=1, dim=1).T @ F.normalize(weights, p=1, dim=0)
    # Shade at a slant goes on round the side, but a rim of light does not.
    lit = slant * (tones.sum(0) > usual.sum(0))
    return Palette(points.T, usual + _tamed(tones - usual, lit, materials), weights, sight.brow_tone())


def _materials(draft: Draft, seen: _Fused, palette: Palette, sight: Sight) -> Tensor:
    """As seen, or else as the volume network expects, among those that this person is seen to have."""
    texels = draft.texels
    possible = palette.amounts > _LEAST_TEXELS
    possible[[0, -1]] = True
    possible[MATERIALS.index("hair")] |= sight.view.masks.hairline_hidden
    guess = _DECIDED * draft.expected + _NEVER * ~possible[:, None, None]
    guess[-1] += _NEVER / 4 * draft.symmetric  # on the skin, a collar that is in doubt would be a stain
    guess[0] -= _NEVER * (texels.inner + texels.ears * (draft.glimpses[0].ears.sum() > _LEAST_TEXELS))[0]
    return guess.softmax(0).lerp(seen.materials, seen.legible)


def _grains(materials: Tensor) -> Tensor:
    """Whose detail each texel takes. Skin has the least, so a little of anything else outweighs it."""
    return torch.cat([materials[:1] / 4, materials[1:]]).max(0).indices


def _quilts(quilter: Quilter, drafts: Sequence[Draft], fused: Sequence[_Fused], materials: Sequence[Tensor]) -> Tensor:
    """One below the other: [1, material * rows, columns]."""
    columns = []
    for draft, seen, own in zip(drafts, fused, materials, strict=True):
        first, texels = draft.glimpses[0], draft.texels
        source = (draft.trust(first)[0] * (1 - texels.inner - texels.ears - first.cover) * first.materials) > 0.5
        wanted = (seen.trust < 1) & (_grains(own) == torch.arange(len(own))[:, None, None])
        columns.append(
            torch.cat([texels.points, first.places, source, wanted]).flatten(1)[:, texels.used.flatten() > 0]
        )
    points, places, sources, wanted = torch.cat(columns, dim=1).T.split([3, 2, len(MATERIALS), len(MATERIALS)], dim=1)
    made = [
        quilter.quilt(material, points[source], places[source], points[needed])
        for material, (source, needed) in enumerate(zip(sources.T > 0, wanted.T > 0, strict=True))
    ]
    return torch.cat(made)[None]


def _cover(texels: Texels, seen: _Fused) -> tuple[Tensor, Tensor]:
    """A face mask goes on where it is not seen. Returns where it is, and its log colour."""
    weight = seen.trust * texels.used
    shown = seen.cover * weight
    if shown.sum() < _LEAST_TEXELS:
        return torch.zeros_like(shown), seen.tone
    cover = smoothstep(masked_blur(seen.cover, weight, 4), 0.2, 0.5).lerp(seen.cover, seen.trust)
    return cover, (seen.tone * shown).sum((1, 2), keepdim=True) / shown.sum()


def _painted(
    draft: Draft, seen: _Fused, materials: Tensor, palette: Palette, light: Light, quilts: Tensor, crown_m: float
) -> Part:
    texels = draft.texels
    tone = palette.at(texels.points.permute(1, 2, 0), materials) + light.shade(texels, materials)
    cover, covering = _cover(texels, seen)
    tone = tone.lerp(covering, cover)
    off = seen.tone - tone
    tamed = _tamed(off, seen.slant, materials)
    # Beside what is seen, the guess is brought to it.
    near = blur(torch.cat([tamed, torch.ones_like(seen.trust)]) * seen.trust * texels.used, 2)
    tone = tone + near[:3] / (near[3:] + _NEAR)
    # Where hair thins out, some of its strands go on over the skin.
    wisps = materials[:1] * materials[1:3].sum(0) * (palette.means[0] - palette.means[2]).mean()
    grains = _grains(materials)
    strength = materials.gather(0, grains[None]).square()
    maps = [tone.exp() * (1 - seen.trust), (tamed - off).exp() * seen.trust, wisps, strength]
    guessed, kept, wisps, strength = enlarged(torch.cat(maps), texels.size).split([3, 3, 1, 1])

    places = quilt_places(spread_over(texels.mesh, texels.mesh.vertices, texels.size)[0], crown_m)
    places[..., 1] += F.interpolate(grains.float()[None, None], texels.size)[0, 0]
    places[..., 1] *= quilts.shape[1] / len(MATERIALS) / quilts.shape[2]
    detail = remapped(quilts, places)
    detail = strength.mul_(detail).addcmul_((detail * _WISPS).clamp_(-2, 0), wisps)
    colour = kept.mul_(seen.colour + BLACK_LEVEL).addcmul_(guessed, detail.exp_()).sub_(BLACK_LEVEL).clamp_(0, 1)
    _, _, hair, headwear, clothes = materials.split(1)
    kinds = Materials(hair, headwear + clothes, cover)
    return Part(texels.mesh, F.pad(colour, (0, 0, 0, 0, 0, 1), value=1), kinds.pack())


def paint(drafts: Sequence[Draft], quilter: Quilter) -> list[Part]:
    """The skin comes first."""
    fused = [_fused(draft) for draft in drafts]
    bare = fused[0].trust * fused[0].materials[:1] * (1 - fused[0].cover)
    light = Light.of(drafts[0].texels, fused[0].tone, bare)
    palette = _palette(drafts, fused, light, quilter.sight)
    materials = [_materials(draft, seen, palette, quilter.sight) for draft, seen in zip(drafts, fused, strict=True)]
    quilts = _quilts(quilter, drafts, fused, materials)
    return [
        _painted(*each, palette, light, quilts, quilter.crown_m) for each in zip(drafts, fused, materials, strict=True)
    ]
