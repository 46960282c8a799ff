"""Colour the opaque parts: from the views that see each place, then from the mirror image, then by its material."""

from collections.abc import Mapping, Sequence

import torch
import torch.nn.functional as F
from scipy.spatial import KDTree
from torch import Tensor

from nerf_diffusion.head.parts import Materials, Part
from nerf_diffusion.imaging.maps import blur, enlarged, masked_blur, sample_grid, smoothstep
from nerf_diffusion.imaging.retouch import BLACK_LEVEL
from nerf_diffusion.reconstruction.canvas import Texels
from nerf_diffusion.reconstruction.draft import LEAST_TEXELS, Draft, Fused
from nerf_diffusion.reconstruction.light import Light, sheen
from nerf_diffusion.reconstruction.palette import Palette
from nerf_diffusion.reconstruction.quilting import Quilt, Quilter, Spots
from nerf_diffusion.reconstruction.sight import Sight
from nerf_diffusion.reconstruction.volume_network import MATERIALS
from nerf_diffusion.reconstruction.waves import Waves
from nerf_diffusion.rendering.interpolation import interpolate_texture

# How far each material's log brightness, and its hue, may be from the guess at a slant.
_LEEWAY = torch.tensor([[0.15, 0.3, 0.4, 0.6, 0.6], [0.03, 0.06, 0.08, 0.5, 0.5]])
_GRAZED = 0.8  # how much less a colour counts in the palette there
_DECIDED = torch.tensor([1.5, 1.5, 1.5, 3, 3])[:, None, None]  # cloth ends more sharply than hair
_THROUGH, _THIN_M = 0.35, (0.005, 0)
_ROOTS_M, _ANY_SCALP = (0.006, 0), 0.3
_HAIR_TO_SKIN = torch.tensor([1, 0, -1, 0, 0])[:, None, None]
_NEVER = -40
_BEFORE_EARS_M = (0.01, 0.02)
_WISPS, _NEAR = 4, 0.1


def _tamed(off: Tensor, slant: Tensor, materials: Tensor) -> Tensor:
    """Limit log colour about what is expected. At a slant, a rim of light or a stray speck would be stretched far."""
    brightness = off.mean(0, keepdim=True)
    light, hue = (
        part * (1 + (part.abs().amax(0) * slant / (leeway + 1e-6)).square()).rsqrt()
        for part, leeway in zip((brightness, off - brightness), torch.tensordot(_LEEWAY, materials, 1), strict=True)
    )
    return light + hue


def _palette(drafts: Sequence[Draft], fused: Sequence[Fused], light: Light, sight: Sight) -> Palette:
    rows = []
    for draft, seen in zip(drafts, fused, strict=True):
        texels = draft.texels
        weight = seen.trust * texels.used * (1 - texels.inner) * (1 - seen.cover)
        about = draft.as_worn(seen.about)
        maps = torch.cat([texels.points, seen.tone - light.shade(texels, seen.materials), seen.slant, weight, about])
        rows.append(maps.flatten(1)[:, weight.flatten() > 0])
    points, tones, slant, weight, materials = torch.cat(rows, dim=1).split([3, 3, 1, 1, len(MATERIALS)])
    weights = weight * materials**8 * (1 - _GRAZED * slant)  # the middle of a region counts most
    usual = (tones @ weights.T / (weights.sum(1) + 1e-12)) @ weights / (weights.sum(0) + 1e-12)
    # Shade at a slant goes on round the side, but a rim of light does not, nor the colour of what lit it.
    usual += (tones - usual).mean(0).clamp_max(0)
    return Palette(points.T, usual + _tamed(tones - usual, slant, materials), weights, sight.brow_tone())


def _materials(draft: Draft, seen: Fused, palette: Palette, sight: Sight) -> Tensor:
    """As seen, or else as the volume network expects, among those that this person is seen to have."""
    texels = draft.texels
    possible = palette.amounts > LEAST_TEXELS
    possible[[0, -1]] = True
    possible[MATERIALS.index("hair")] |= sight.view.masks.hairline_hidden
    guess = _DECIDED * draft.expected * (2 - draft.symmetric) + _NEVER * (
        2 - possible[:, None, None].float() - draft.allowed
    )
    guess[-1] += _NEVER / 4 * draft.symmetric  # on the skin, a collar that is in doubt would be a stain
    guess[0] -= _NEVER * (texels.inner + texels.ears * (draft.glimpses[0].ears.sum() > LEAST_TEXELS))[0]
    shares = guess.softmax(0)
    if draft.symmetric:
        # A beard goes on as beards do, as fully as it is seen on the cheeks.
        cheeks = seen.legible * texels.beard * texels.normals[:1].square() * texels.used
        fullness = possible[1] * (cheeks * seen.materials[1]).sum() / ((cheeks * texels.beard).sum() + 1)
        beard = (fullness * texels.beard).clamp_max(1)
        shares[:2] += shares[0] * torch.cat([-beard, beard])
    return shares.lerp(seen.materials, seen.legible)


def _grains(materials: Tensor) -> Tensor:
    """Whose detail each texel takes. Skin has the least, so a little of anything else outweighs it."""
    return torch.cat([materials[:1] / 4, materials[1:]]).max(0, keepdim=True).indices


def _quilts(
    quilter: Quilter, drafts: Sequence[Draft], fused: Sequence[Fused], grains: Sequence[Tensor]
) -> dict[int, Quilt]:
    """For each material that is wanted anywhere."""
    columns = []
    for draft, seen, own in zip(drafts, fused, grains, strict=True):
        first, texels = draft.glimpses[0], draft.texels
        source = (
            seen.first_trust * (1 - texels.inner - texels.ears - first.cover) * draft.as_worn(first.materials) > 0.5
        )
        maps = (texels.points, texels.normals, texels.thickness_m, first.places, source, own.where(seen.trust < 1, -1))
        columns.append(torch.cat([each[:, ::2, ::2] for each in maps])[:, texels.used[0, ::2, ::2] > 0])
    *spots, sources, wanted = torch.cat(columns, dim=1).T.split([3, 3, 1, 2, len(MATERIALS), 1], dim=1)
    return {
        material: quilter.quilt(material, Spots(*spots), source > 0, needed)
        for material, source in enumerate(sources.T)
        if (needed := wanted[:, 0] == material).any()
    }


def _cover(texels: Texels, seen: Fused) -> tuple[Tensor, Tensor]:
    """A face mask goes on where it is not seen, as far as the ears. Returns where it is, and its log colour."""
    weight = seen.trust * texels.used
    shown = seen.cover * weight
    if shown.sum() < LEAST_TEXELS:
        return torch.zeros_like(shown), seen.tone
    guess = smoothstep(masked_blur(seen.cover, weight, 4), 0.2, 0.5) * smoothstep(texels.points[2:], *_BEFORE_EARS_M)
    cover = guess.lerp(seen.cover, seen.trust)
    return cover, (seen.tone * shown).sum((1, 2), keepdim=True) / shown.sum()


def _thinned(materials: Tensor, texels: Texels) -> Tensor:
    """Skin shows through very short hair, at the sides and the nape."""
    through = (
        _THROUGH * materials[2:3] * smoothstep(texels.thickness_m, *_THIN_M) * smoothstep(texels.normals[1:2], 0.5, 0)
    )
    return materials + through * _HAIR_TO_SKIN


def _rooted(shell: Texels, seen: Fused, materials: Tensor, skin: Texels, under: Tensor) -> Tensor:
    """Where a shell sinks into the scalp unseen, it fades into what the scalp is made of, and so has no edge."""
    on_scalp = (skin.used * skin.scalp * (1 - skin.ears))[0] > _ANY_SCALP
    thin = smoothstep(shell.thickness_m, *_ROOTS_M) * (1 - seen.trust) * materials[2:3]
    away, nearest = KDTree(skin.points[:, on_scalp].T).query(shell.points[:, thin[0] > 0].T, eps=0.5)
    bare = under[0, on_scalp][nearest] * smoothstep(torch.from_numpy(away).float(), 2 * _ROOTS_M[0], _ROOTS_M[0])
    return materials + thin.masked_scatter(thin > 0, thin[thin > 0] * bare) * _HAIR_TO_SKIN


def _ear_tint(texels: Texels, seen: Fused, tone: Tensor) -> Tensor:
    """Ears are often redder than the skin beside them."""
    weight, off = seen.trust * texels.ears * seen.materials[:1], seen.tone - tone
    return texels.ears * ((off - off.mean(0)) * weight).sum((1, 2), keepdim=True) / (weight.sum() + LEAST_TEXELS / 2)


def _detail(texels: Texels, vertices: Tensor, grains: Tensor, quilts: Mapping[int, Quilt]) -> Tensor:
    """Log colour at the texture's size, from the quilt that `grains` names."""
    points, used = interpolate_texture(texels.mesh, vertices, texels.size)
    detail, grains = torch.zeros(3, *texels.size), F.interpolate(grains.byte()[None], texels.size)[0, 0]
    for material, quilt in quilts.items():
        quilt.sew(points, used & (grains == material), detail)
    return detail


def _painted(
    draft: Draft,
    seen: Fused,
    materials: Tensor,
    grains: Tensor,
    palette: Palette,
    light: Light,
    quilts: Mapping[int, Quilt],
    waves: Waves,
) -> Part:
    texels = draft.texels
    _, _, hair, headwear, clothes = materials.split(1)
    purity, materials = materials.gather(0, grains), _thinned(materials, texels)
    skin = materials[:1]
    cover, covering = _cover(texels, seen)
    tone = palette.at(texels.points.permute(1, 2, 0), materials) + light.shade(texels, materials)
    tone = tone.lerp(covering, cover)
    if texels.folds is not None:
        tone += _ear_tint(texels, seen, tone) * skin
    off = seen.tone - tone
    tamed = _tamed(off, seen.slant, materials)
    # Beside what is seen, the guess is brought to it.
    near = blur(torch.cat([tamed, torch.ones_like(seen.trust)]) * seen.trust * texels.used, 2)
    tone = tone + near[:3] / (near[3:] + _NEAR)
    vertices = texels.mesh.vertices
    if not draft.symmetric and hair.amax() > 0.5:
        depth_m = hair * texels.thickness_m
        tone += hair * waves.shade(texels.points.permute(1, 2, 0), depth_m[0]) * light.on_skin
        vertices = waves.swayed(vertices, sample_grid(depth_m, 2 * texels.mesh.uv[None] - 1)[0, 0])
    # A blend of two grains is fainter than either, so the guess's is made up a little.
    missing = (1 - seen.trust) * (1 + seen.trust / 2)
    # Where hair thins out, some of its strands go on over the skin.
    wisps = missing * skin * torch.tensordot((palette.means[0] - palette.means[1:3]).mean(1), materials[1:3], 1)
    strength = missing * purity.square() * (hair * sheen(texels.normals)).exp()
    maps = [tone.exp() * (1 - seen.trust), (tamed - off).exp() * seen.trust, strength]
    guessed, kept, strength = enlarged(torch.cat(maps), texels.size).split([3, 3, 1])

    detail = _detail(texels, vertices, grains.where(F.max_pool2d(missing, 3, 1, 1) > 0, len(MATERIALS)), quilts)
    strands = (detail[1:2] * _WISPS).tanh_().mul_(enlarged(wisps, texels.size))
    detail.mul_(strength).add_(strands)
    if texels.folds is not None:
        detail.addcmul_(texels.folds * enlarged(missing * skin, texels.size), light.on_skin)
    colour = kept.mul_(seen.colour + BLACK_LEVEL).add_(guessed).mul_(detail.exp_()).sub_(BLACK_LEVEL).clamp_(0, 1)
    return Part(
        texels.mesh, F.pad(colour, (0, 0, 0, 0, 0, 1), value=1), Materials(hair, headwear + clothes, cover).pack()
    )


def paint(drafts: Sequence[Draft], quilter: Quilter) -> list[Part]:
    """The skin comes first."""
    fused = [draft.fused() for draft in drafts]
    bare = fused[0].trust * fused[0].materials[:1] * (1 - fused[0].cover)
    hair = torch.cat([(seen.trust * seen.materials[2]).flatten() for seen in fused])
    hair_tone = torch.cat([seen.tone.mean(0).flatten() for seen in fused]) @ hair / (hair.sum() + 1)
    light = Light.of(drafts[0].texels, fused[0].tone, bare, hair_tone)
    palette = _palette(drafts, fused, light, quilter.sight)
    materials = [_materials(draft, seen, palette, quilter.sight) for draft, seen in zip(drafts, fused, strict=True)]
    grains = [_grains(each) for each in materials]
    materials[1:] = [
        _rooted(draft.texels, seen, own, drafts[0].texels, materials[0])
        for draft, seen, own in zip(drafts[1:], fused[1:], materials[1:], strict=True)
    ]
    quilts = _quilts(quilter, drafts, fused, grains)
    return [
        _painted(*each, palette, light, quilts, quilter.waves)
        for each in zip(drafts, fused, materials, grains, strict=True)
    ]
