"""Take the hair off a person, and guess the skin and the clothes under it."""

from dataclasses import replace

import torch
from scipy.spatial import KDTree
from torch import Tensor

from nerf_diffusion.editing.makeup.beard import beard_share
from nerf_diffusion.editing.makeup.sheet import Sheet, painted
from nerf_diffusion.editing.transfer import CLOTH, HAIR, SKIN
from nerf_diffusion.geometry.extrapolation import Extrapolation
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Materials, Part, Person
from nerf_diffusion.head.regions import face_depth_mm
from nerf_diffusion.head.template import Appearance, load_template
from nerf_diffusion.imaging.maps import blur, enlarged, masked_blur, resize, sample_image, smoothstep
from nerf_diffusion.imaging.retouch import BLACK_LEVEL, log_colour
from nerf_diffusion.imaging.shading import weighted_mean
from nerf_diffusion.priors.compact.warping import FRONT
from nerf_diffusion.reconstruction.canvas import spread_over
from nerf_diffusion.rendering.projection import Visibility
from nerf_diffusion.seeds import generator

_SHADED_M = (0.022, 0.008)  # from the hair: where its shadow starts, and where it is full
_FEATURES, _CLEAR_OF_FEATURES_M = anatomy.RIGHT_EYE + anatomy.LEFT_EYE + anatomy.RIGHT_BROW + anatomy.LEFT_BROW, 0.008
_BEHIND_THE_EYES_M = (0.05, 0.03)
_PORES, _MOTTLE = 0.018, 0.03  # in log colour
_UPPER_FACE_M, _REACH_TEXELS = torch.tensor([-0.01, 0.06]), 12
_NECKLINE_M = (0.05, 0.085)
_SIDES, _LIGHT_BLUR = 0.15, 0.015
_SHINE, _SHINE_FROM = 0.2, torch.tensor([0.0, 0.55, 0.83])


def only(part: Part | None, material: int) -> Part | None:
    """The faces of a hair shell that are of one material. A beard is `SKIN`."""
    if part is None:
        return None
    shares, mesh = Sheet(part).shares, part.mesh
    middles = mesh.uv[mesh.faces].mean(1) * torch.tensor([1, shares.shape[1] / shares.shape[2]])
    faces = mesh.faces[sample_image(shares, middles[None])[:, 0].argmax(0) == material]
    return replace(part, mesh=replace(mesh, faces=faces)) if len(faces) else None


def usual_light(skin: Part, size: tuple[int, int]) -> Tensor:
    """Log brightness over a bare head's texture [1, height, width]. No portrait shows it under the hair."""
    template, usual, normals = load_template(), Appearance.load(), skin.mesh.normals
    dome = _SHINE * (normals @ _SHINE_FROM).relu() ** 8 + _SIDES * (
        normals[:, 2].relu() + normals[:, 1].relu() / 2 - 0.6
    )
    light = usual.light.lerp(dome, smoothstep(usual.hair, 0, 0.3) * (1 - template.ears)) * (1 - template.inner)
    light, ears = spread_over(skin.mesh, torch.stack([light, template.ears], dim=1), size)[0].split(1)
    return blur(light, size[0] * _LIGHT_BLUR).lerp(light, ears)


def with_grain(tone: Tensor, size: tuple[int, int]) -> Tensor:
    """Smooth log colour as skin or cloth: enlarged, with a little noise."""
    random = generator("grain")
    mottle = _MOTTLE * blur(torch.randn(1, *tone.shape[1:], generator=random), 1)
    pores = _PORES * torch.randn(1, *size, generator=random)
    return (enlarged(tone + mottle, size) + pores).exp() - BLACK_LEVEL


def _hidden(sheet: Sheet, person: Person) -> Tensor:
    """Where hair lay on a part, or shaded it: [1, height, width]."""
    hair = smoothstep(blur(sheet.shares[HAIR, None], 2.5), 0.01, 0.2)
    if (shell := only(person.hair, HAIR)) is None:
        return hair
    tree = KDTree(shell.mesh.vertices[shell.mesh.faces[:, 0]])
    away = torch.from_numpy(tree.query(sheet.points, distance_upper_bound=_SHADED_M[0], eps=0.2)[0]).float()
    in_front = Visibility([shell.mesh, sheet.part.mesh], FRONT).at(sheet.points)[0]
    on_face = smoothstep(face_depth_mm(person.landmarks, sheet.points), -4, 8)
    return hair.maximum(blur(smoothstep(away.clamp_max(1), *_SHADED_M) * (1 - in_front * on_face), 1))


def _uncovered(sheet: Sheet, hidden: Tensor, tone: Tensor, cloth: Tensor) -> Part:
    made_of = Materials.unpack(sheet.part.materials)
    cloth, share = (resize(each, (made_of.cloth.shape[1], made_of.cloth.shape[2])) for each in (cloth, hidden))
    bare = painted(sheet.part, with_grain(tone, sheet.fine), enlarged(hidden, sheet.fine))
    return replace(bare, materials=Materials(0 * cloth, made_of.cloth.lerp(cloth, share), made_of.cover).pack())


def _bare_head(person: Person) -> Part:
    """The skin that shows is continued, but for the features and a beard."""
    sheet = Sheet(person.skin)
    hidden, light = _hidden(sheet, person) * (1 - sheet.shares[CLOTH]), usual_light(person.skin, sheet.coarse)
    from_features = torch.cdist(sheet.points, person.landmarks[None, _FEATURES]).amin(-1)
    clear = from_features > _CLEAR_OF_FEATURES_M
    # A brow beside a fringe is kept, shadow and all. One that hair crosses is the other's mirror image.
    on_features = smoothstep(from_features, _CLEAR_OF_FEATURES_M, _CLEAR_OF_FEATURES_M / 2)
    crossed = smoothstep(
        blur(sheet.shares[HAIR, None] * (1 - smoothstep(sheet.points[..., 2], *_BEHIND_THE_EYES_M)), 3), 0.02, 0.15
    )
    borrowed = (crossed - crossed.flip(-1)).relu() * smoothstep(
        from_features, 2 * _CLEAR_OF_FEATURES_M, _CLEAR_OF_FEATURES_M
    )
    hidden = hidden.lerp(smoothstep(sheet.shares[HAIR], 0.5, 0.9), on_features)
    inner = spread_over(person.skin.mesh, load_template().inner[:, None], sheet.coarse)[0]
    trusted = ((1 - hidden) * sheet.shares[SKIN]) ** 4 * sheet.shown * clear * (1 - inner)
    trusted = trusted * (1 - smoothstep(sheet.coarsened(beard_share(person)), 0, 0.3)) + 1e-6
    tone = log_colour(sheet.coarsened(sheet.colour)) - light
    nearby, usual = (
        masked_blur(tone, trusted, 2),
        weighted_mean(tone, trusted * (sheet.points[..., 1:] > _UPPER_FACE_M).all(-1)),
    )
    tone = usual[:, None, None].lerp(nearby, smoothstep(blur(trusted, _REACH_TEXELS), 0, 0.4))
    bare = _uncovered(sheet, hidden, tone + light, torch.zeros_like(hidden))
    relit = enlarged((tone - tone.flip(-1)).exp(), bare.texture.shape[1:])
    return painted(bare, bare.texture[:3].flip(-1) * relit, enlarged(borrowed * (1 - inner), bare.texture.shape[1:]))


def _bare_shoulders(clothes: Part, person: Person, skin: Part) -> Part:
    """Each place is cloth or skin, as most of what shows near it is."""
    sheet, neck = Sheet(clothes), Sheet(skin)
    hidden = _hidden(sheet, person)

    def nearest(*sources: tuple[Sheet, Tensor, Tensor]) -> Tensor:
        rows = [
            torch.cat([own.points.movedim(-1, 0), weight, maps])[:, weight[0] > 0.05] for own, maps, weight in sources
        ]
        points, weights, values = torch.cat(rows, dim=1).T.tensor_split([3, 4], dim=1)
        return sheet.at_texels(Extrapolation(points, values, weights[:, 0]))

    shows, (tone, neck_tone) = (
        (1 - hidden) ** 4 * sheet.shown,
        (log_colour(s.coarsened(s.colour)) for s in (sheet, neck)),
    )
    # Hair hides the neckline, beyond which a shoulder is as clothed as the rest of the bust.
    clothed = smoothstep(weighted_mean(sheet.shares[CLOTH, None], shows * (sheet.points[..., 2] > 0)), 0.2, 0.5)
    beyond = clothed * smoothstep(sheet.points[..., 0].abs(), *_NECKLINE_M)
    cloth = smoothstep(nearest((sheet, sheet.shares[CLOTH, None], shows)).maximum(beyond), 0.4, 0.6)
    flesh = nearest(
        (sheet, tone, shows * sheet.shares[SKIN] ** 4), (neck, neck_tone, neck.shown * neck.shares[SKIN] ** 4)
    )
    return _uncovered(sheet, hidden, flesh.lerp(nearest((sheet, tone, shows * sheet.shares[CLOTH] ** 4)), cloth), cloth)


def shorn(person: Person) -> Person:
    """Bald, but with any beard. For a person on the template."""
    skin = _bare_head(person)
    clothes = person.clothes and _bare_shoulders(person.clothes, person, skin)
    return replace(person, skin=skin, clothes=clothes, hair=only(person.hair, SKIN), fringe=None)
