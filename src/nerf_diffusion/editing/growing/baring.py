"""Take the hair off a person, and guess the skin under it."""

from dataclasses import replace

import torch
from torch import Tensor

from nerf_diffusion.editing.growing.shoulders import bare_shoulders
from nerf_diffusion.editing.growing.uncovering import only, skin_grain, uncovered, under_hair
from nerf_diffusion.editing.makeup.beard import beard_share
from nerf_diffusion.editing.makeup.sheet import Sheet, painted
from nerf_diffusion.editing.transfer import CLOTH, HAIR, SKIN
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Part, Person
from nerf_diffusion.head.template import Appearance, load_template
from nerf_diffusion.imaging.maps import blur, enlarged, masked_blur, smoothstep
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.imaging.shading import weighted_mean
from nerf_diffusion.reconstruction.canvas import ear_folds, spread_over

_FEATURES, _CLEAR_OF_FEATURES_M = anatomy.RIGHT_EYE + anatomy.LEFT_EYE + anatomy.RIGHT_BROW + anatomy.LEFT_BROW, 0.008
_BEHIND_THE_EYES_M = (0.05, 0.03)
_UPPER_FACE_M, _REACH_TEXELS = torch.tensor([-0.01, 0.06]), 12
_FOREHEAD_M = torch.tensor([0.045, 0.06])
_BESIDE_TEXELS, _BESIDE, _DARKER = 5, (0.01, 0.15), (0, 0.1)
_SIDES, _LIGHT_BLUR = 0.15, 0.015
_SHINE, _SHINE_FROM = 0.2, torch.tensor([0.0, 0.55, 0.83])


def usual_light(skin: Part, size: tuple[int, int]) -> Tensor:
    """Log brightness over a bare head's texture [1, height, width]. No portrait shows it under the hair."""
    template, usual, normals = load_template(), Appearance.load(), skin.mesh.normals
    dome = _SHINE * (normals @ _SHINE_FROM).relu() ** 8 + _SIDES * (
        normals[:, 2].relu() + normals[:, 1].relu() / 2 - 0.6
    )
    dome += usual.light[(template.neutral[:, 1:] > _FOREHEAD_M).all(-1) & (usual.hair < 0.5)].mean() / 2
    shaded = smoothstep(usual.hair, 0, 0.3).maximum(normals[:, 0].square() / 2)  # by hair, in most portraits
    light = usual.light.lerp(dome, shaded * (1 - template.ears)) * (1 - template.inner)
    maps, used = spread_over(skin.mesh, torch.stack([light, template.ears], dim=1), size)
    light, ears = maps.split(1)
    return masked_blur(light, used + 1e-6, size[0] * _LIGHT_BLUR).lerp(light, ears)


def _bare_head(person: Person) -> Part:
    """The skin that shows is continued, but for the features and a beard."""
    sheet = Sheet(person.skin)
    hidden, light = under_hair(sheet, person) * (1 - sheet.shares[CLOTH]), usual_light(person.skin, sheet.coarse)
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
    beside = smoothstep(blur(hidden, _BESIDE_TEXELS), *_BESIDE) * (1 - on_features) * (1 - inner)
    trusted = ((1 - hidden.maximum(beside)) * sheet.shares[SKIN]) ** 4 * sheet.shown * clear * (1 - inner)
    shaven = 1 - smoothstep(sheet.coarsened(beard_share(person)), 0, 0.3)
    trusted = trusted * shaven + 1e-6
    tone = log_colour(sheet.coarsened(sheet.colour)) - light
    nearby, usual = (
        masked_blur(tone, trusted, 2),
        weighted_mean(tone, trusted * (sheet.points[..., 1:] > _UPPER_FACE_M).all(-1)),
    )
    own, tone = tone, usual[:, None, None].lerp(nearby, smoothstep(blur(trusted, _REACH_TEXELS), 0, 0.4))
    # What is darker than the guess beside the hair is its shadow, or a stray lock.
    darker = smoothstep(blur(tone - own, 1).mean(0), *_DARKER)
    hidden = hidden.maximum(beside * darker * sheet.shares[SKIN] * shaven)
    detail = skin_grain(sheet) + ear_folds(Appearance.load(), sheet.fine[0])
    bare = uncovered(sheet, hidden, enlarged(tone + light, sheet.fine) + detail, torch.zeros_like(hidden))
    relit = enlarged((tone - tone.flip(-1)).exp(), bare.texture.shape[1:])
    return painted(bare, bare.texture[:3].flip(-1) * relit, enlarged(borrowed * (1 - inner), bare.texture.shape[1:]))


def shorn(person: Person) -> Person:
    """Bald, but with any beard. For a person on the template."""
    skin = _bare_head(person)
    clothes = person.clothes and bare_shoulders(person.clothes, person, skin)
    return replace(person, skin=skin, clothes=clothes, hair=only(person.hair, SKIN), fringe=None)
