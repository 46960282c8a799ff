"""Colour the opaque parts: from the views that see each place, then from the mirror image, then by its material."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.head.parts import Materials, Part
from nerf_diffusion.imaging.maps import blur, masked_blur, smoothstep
from nerf_diffusion.imaging.retouch import BLACK_LEVEL
from nerf_diffusion.reconstruction.canvas import Canvas, enlarged, spread_over
from nerf_diffusion.reconstruction.light import Light
from nerf_diffusion.reconstruction.palette import Palette
from nerf_diffusion.reconstruction.quilting import Quilter, quilt_places
from nerf_diffusion.reconstruction.sight import Glimpse
from nerf_diffusion.reconstruction.volume_network import MATERIALS

# How squarely each material must face a view: for it to count at all, and in full.
_FACING = ((0.18, 0.45), (0.18, 0.45), (0.25, 0.6), (0.15, 0.45), (0.15, 0.45))
_LEGIBLE = (0.1, 0.3)
_SURPRISE = torch.tensor([0, 0, 0.22, 0.4, 0.4])[:, None, None]  # how much more squarely, where it is unlikely
_LATER_PHOTOS, _MIRROR = 0.7, 0.25  # how much each counts beside the first photo
_LEAST_TEXELS = 60  # of a material, for it to be quilted from
_DECIDED = torch.tensor([1.5, 1.5, 1.5, 3, 3])[:, None, None]  # cloth ends more sharply than hair
_NEVER = -40
_WISPS = 4


@dataclass(frozen=True)
class Draft:
    """A part with all that its views show of it."""

    canvas: Canvas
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
        belongs = (glimpse.materials * self.allowed).sum(0, keepdim=True) - glimpse.ears * (1 - self.canvas.ears)
        facing = glimpse.eased - surprise
        shown = glimpse.shown * smoothstep(belongs, 0.4, 0.9)
        return shown * smoothstep(facing, low, high + 1e-6), shown * smoothstep(facing, *_LEGIBLE)

    @cached_property
    def _unlikely(self) -> Tensor:
        """From 0 to 1, for each material."""
        skin, _, hair, headwear, clothes = self.expected.softmax(0)
        bare, cloth = torch.ones_like(skin), headwear + clothes
        return 1 - torch.stack([bare, bare, hair + headwear + 2 * self.canvas.scalp[0], cloth + hair, cloth]).clamp_max(
            1
        )


@dataclass(frozen=True)
class _Fused:
    colour: Tensor  # at the texture's size
    tone: Tensor
    trust: Tensor
    legible: Tensor
    materials: Tensor
    cover: Tensor


def _fused(draft: Draft) -> _Fused:
    """Each place takes the view that sees it most squarely, in the light of the first."""
    first, *later = draft.glimpses
    sources: list[tuple[Glimpse, Tensor | float]] = [(first, 1)]
    sources += [(each, _LATER_PHOTOS * (1 - draft.canvas.inner / 2)) for each in later]
    sources += [(first.mirrored(), _MIRROR)] * draft.symmetric
    trusts, legible = map(torch.stack, zip(*(draft.trust(glimpse) for glimpse, _ in sources), strict=True))
    merits = torch.stack([weight * glimpse.facing.clamp_min(0.1).square() for glimpse, weight in sources])
    shares = F.normalize((trusts * merits) ** 3, p=1, dim=0, eps=1e-30)
    shares[0] = 1 - shares[1:].sum(0)
    colour, tone = first.colour, first.tone
    for (glimpse, _), trust, share in zip(sources[1:], trusts[1:], shares[1:], strict=True):
        alike = trust * trusts[0] * (glimpse.materials * first.materials).sum(0) * draft.canvas.used
        gain = masked_blur(first.tone - glimpse.tone, alike, 8) * (alike.sum() > _LEAST_TEXELS)
        tone = tone + share * (glimpse.tone + gain - first.tone)
        scale, weight = enlarged(torch.cat([gain.exp(), share]), draft.canvas.size).split([3, 1])
        colour = scale.mul_(glimpse.colour + BLACK_LEVEL).sub_(first.colour).sub_(BLACK_LEVEL).mul_(weight).add_(colour)
    labels = (torch.stack([torch.cat([each.materials, each.cover]) for each, _ in sources]) * shares).sum(0)
    return _Fused(colour, tone, trusts.amax(0), legible.amax(0), *labels.split([len(MATERIALS), 1]))


def _palette(drafts: Sequence[Draft], fused: Sequence[_Fused], light: Light) -> Palette:
    rows = []
    for draft, seen in zip(drafts, fused, strict=True):
        canvas = draft.canvas
        weight = seen.trust * canvas.used * (1 - canvas.inner) * (1 - seen.cover)
        maps = torch.cat([canvas.points, seen.tone - light.shade(canvas, seen.materials), weight * seen.materials**4])
        rows.append(maps.flatten(1)[:, weight.flatten() > 0])
    points, tones, weights = torch.cat(rows, dim=1).split([3, 3, len(MATERIALS)])
    return Palette(points.T, tones, weights)


def _materials(draft: Draft, seen: _Fused, palette: Palette) -> Tensor:
    """As seen, or else as the volume network expects, among those that this person is seen to have."""
    canvas = draft.canvas
    possible = palette.amounts > _LEAST_TEXELS
    possible[[0, -1]] = True
    guess = _DECIDED * draft.expected + _NEVER * ~possible[:, None, None]
    guess[0] -= _NEVER * (canvas.inner + canvas.ears * (draft.glimpses[0].ears.sum() > _LEAST_TEXELS))[0]
    return guess.softmax(0).lerp(seen.materials, seen.legible)


def _grains(materials: Tensor) -> Tensor:
    """Whose detail each texel takes. Skin has the least, so a little of anything else outweighs it."""
    return torch.cat([materials[:1] / 4, materials[1:]]).max(0).indices


def _quilts(quilter: Quilter, drafts: Sequence[Draft], fused: Sequence[_Fused], materials: Sequence[Tensor]) -> Tensor:
    """[3, material, rows, columns], or a single texel of nothing if no material shows enough."""
    columns = []
    for draft, seen, own in zip(drafts, fused, materials, strict=True):
        first, canvas = draft.glimpses[0], draft.canvas
        source = (draft.trust(first)[0] * (1 - canvas.inner - canvas.ears - first.cover) * first.materials) > 0.5
        wanted = (seen.trust < 0.9) & (_grains(own) == torch.arange(len(own))[:, None, None])
        columns.append(
            torch.cat([canvas.points, first.places, source, wanted]).flatten(1)[:, canvas.used.flatten() > 0]
        )
    points, places, sources, wanted = torch.cat(columns, dim=1).T.split([3, 2, len(MATERIALS), len(MATERIALS)], dim=1)
    made = {
        material: quilter.quilt(material, points[source], places[source], points[needed])
        for material, (source, needed) in enumerate(zip(sources.T > 0, wanted.T > 0, strict=True))
        if source.sum() > _LEAST_TEXELS and needed.any()
    }
    nothing = torch.zeros_like(next(iter(made.values()), torch.zeros(3, 1, 1)))
    return torch.stack([made.get(material, nothing) for material in range(len(MATERIALS))], dim=1)


def _cover(canvas: Canvas, seen: _Fused) -> tuple[Tensor, Tensor]:
    """A face mask goes on where it is not seen. Returns where it is, and its log colour."""
    weight = seen.trust * canvas.used
    shown = seen.cover * weight
    if shown.sum() < _LEAST_TEXELS:
        return torch.zeros_like(shown), seen.tone
    cover = smoothstep(masked_blur(seen.cover, weight, 4), 0.2, 0.5).lerp(seen.cover, seen.trust)
    return cover, (seen.tone * shown).sum((1, 2), keepdim=True) / shown.sum()


def _painted(
    draft: Draft, seen: _Fused, materials: Tensor, palette: Palette, light: Light, quilts: Tensor, crown_m: float
) -> Part:
    canvas = draft.canvas
    tone = palette.at(canvas.points.permute(1, 2, 0), materials) + light.shade(canvas, materials)
    cover, covering = _cover(canvas, seen)
    tone = tone.lerp(covering, cover)
    # Beside what is seen, the guess is brought to it.
    near = blur(torch.cat([seen.tone - tone, torch.ones_like(seen.trust)]) * seen.trust * canvas.used, 2)
    tone = tone + near[:3] / (near[3:] + 0.1)
    hairy = materials[1:3].sum(0, keepdim=True)
    maps = torch.cat([tone, seen.trust, materials[:1] * hairy])
    tone, trust, hairline = enlarged(maps, canvas.size).split([3, 1, 1])

    places = quilt_places(spread_over(canvas.mesh, canvas.mesh.vertices, canvas.size)[0], crown_m)
    places[..., 1] += F.interpolate(_grains(materials).float()[None, None], canvas.size)[0, 0]
    grid = places * places.new_tensor([2, 2 / len(MATERIALS)]) - 1
    detail = F.grid_sample(quilts.flatten(1, 2)[None], grid[None], padding_mode="border", align_corners=False)[0]
    # Where hair thins out, some of its strands go on over the skin.
    detail.addcmul_(
        (detail[1:2] * _WISPS).clamp_(-2, 0).mul_(hairline), (palette.means[0] - palette.means[2])[:, None, None]
    )
    colour = detail.add_(tone).exp_().sub_(BLACK_LEVEL).lerp_(seen.colour, trust).clamp_(0, 1)
    _, _, hair, headwear, clothes = materials.split(1)
    kinds = Materials(hair, headwear + clothes, cover)
    return Part(canvas.mesh, F.pad(colour, (0, 0, 0, 0, 0, 1), value=1), kinds.pack())


def paint(drafts: Sequence[Draft], quilter: Quilter) -> list[Part]:
    """The skin comes first."""
    fused = [_fused(draft) for draft in drafts]
    bare = fused[0].trust * fused[0].materials[:1] * (1 - fused[0].cover)
    light = Light.of(drafts[0].canvas, fused[0].tone, bare)
    palette = _palette(drafts, fused, light)
    materials = [_materials(draft, seen, palette) for draft, seen in zip(drafts, fused, strict=True)]
    quilts = _quilts(quilter, drafts, fused, materials)
    return [
        _painted(*each, palette, light, quilts, quilter.crown_m) for each in zip(drafts, fused, materials, strict=True)
    ]
