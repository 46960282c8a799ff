"""Grow and shave facial hair."""

from dataclasses import replace

import torch
from torch import Tensor

from nerf_diffusion.diffusion.portrait.maps import FaceMaps
from nerf_diffusion.editing.growing.baring import usual_light
from nerf_diffusion.editing.growing.complexion import Complexion, moved
from nerf_diffusion.editing.growing.uncovering import only
from nerf_diffusion.editing.growing.whiskers import PARTS, below_lips_m, moustache
from nerf_diffusion.editing.makeup.beard import above_jaw_m, beard_share
from nerf_diffusion.editing.transfer import HAIR
from nerf_diffusion.head.parts import Person
from nerf_diffusion.head.regions import cheeks
from nerf_diffusion.imaging.maps import blur, masked_blur, resize, smoothstep
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.imaging.shading import weighted_mean
from nerf_diffusion.priors.compact.warping import PORTRAIT_SIDE_M
from nerf_diffusion.prompts.look import NO_MOUSTACHE, VERY, Edit

_DENSITY, _STUBBLE_DENSITY = 0.9, 0.42
_THICKNESS_M = 0.005
_THINNEST, _DENSE, _THIN_HAIR, _STRAY = 0.7, 0.95, 0.55, 0.2  # shares of the skin that are hidden
_SIDE_M, _JAW_M, _TOWARD_JAW = (0.075, 0.045), (0.047, -0.075), 0.9
_OWN_LIGHT, _LIGHT_RANGE, _LINES = 0.75, (-0.9, 0.2), 0.5
_TRANSLUCENT, _IN_SHADE = 0.1, 0.8
_ANY_BEARD, _SCANT = (0.02, 0.2), 0.02
_CHIN_FROM_M = (0.008, 0.022)  # below the middle of the lips
_THROAT_M = (-0.045, -0.005)  # over which shaved skin gives way to the neck's own
_NEAR_PX, _FAR_PX = 5, 14


def shaved(face: Complexion, maps: FaceMaps, noise_seed: int, only_moustache: bool = False) -> Person:
    """`maps` are those of a face with no beard. The skin under it takes its colour from the skin around."""
    person, drawn, light = face.person, face.spread(maps), _OWN_LIGHT * usual_light(face.person.skin, face.size)
    beard = smoothstep(blur(resize(beard_share(person), face.size), _NEAR_PX), *_ANY_BEARD)
    zone = smoothstep(blur(face.beard_zone, 2), 0, 0.5)  # a little over the lips, which a beard hides
    bare = (
        face.plain * (1 - smoothstep(blur(beard * zone, _NEAR_PX), *_ANY_BEARD)) * smoothstep(face.face_depth_mm, 0, 10)
    )
    zone = zone * smoothstep(above_jaw_m(person.landmarks, face.points), *_THROAT_M)
    zone = zone * moustache(person.landmarks, face.points) if only_moustache else zone
    beard = beard * zone
    # Far from any bare skin, as under the chin, the face's mean stands in.
    usual = weighted_mean(face.tone - light, bare + 1e-6)[:, None, None]
    near = blur(torch.cat([(face.tone - light - usual) * bare, bare]), _FAR_PX)
    sketch = usual + near[:3] / (near[3:] + _SCANT) + light + _LINES * blur(drawn.lines, 2)
    hair = person.hair if only_moustache else only(person.hair, HAIR)
    # Thin hair between the patches that are found goes with them.
    hole = beard.maximum(smoothstep(blur(beard, _FAR_PX), *_ANY_BEARD) * zone)
    return replace(person, skin=face.decoded(face.tone.lerp(sketch, beard), hole, 0 * hole, noise_seed), hair=hair)


def joined(*faces: FaceMaps) -> FaceMaps:
    """The first, with all of their facial hair, alike on both sides. None is so thin as not to show."""
    beard = torch.stack([each.beard / (each.beard.max() / _THINNEST).clamp(1e-4, 1) for each in faces]).amax(0)
    return replace(faces[0], beard=((beard.maximum(beard.flip(-1)) - _STRAY) / (1 - _STRAY)).clamp(0, 1))


def _styled(face: Complexion, shape: Tensor, edit: Edit) -> Tensor:
    marks = face.person.landmarks
    if edit.variant == NO_MOUSTACHE:
        on_chin = smoothstep(below_lips_m(marks, face.points), *_CHIN_FROM_M) if edit.kind == "goatee" else 1
        return shape * on_chin * (1 - moustache(marks, face.points))
    parts = [PARTS[name](marks, face.points) for name in (edit.kind, edit.variant) if name in PARTS]
    return torch.stack([shape[0] * (edit.kind not in PARTS), *parts]).amax(0, keepdim=True)


def _density(face: Complexion, maps: FaceMaps, edit: Edit) -> Tensor:
    """A front view hardly shows the side of the face, so that is read from the jaw below it."""
    x, y, z = face.points.unbind(-1)
    jaw = 0.5 + torch.stack([x.sign() * _JAW_M[0], -torch.full_like(y, _JAW_M[1])], dim=-1) / PORTRAIT_SIDE_M
    on_cheeks = edit.kind in ("beard", "stubble")
    aside = on_cheeks * _TOWARD_JAW * smoothstep(z, *_SIDE_M) * smoothstep(y, _JAW_M[1], _JAW_M[1] / 2)
    shape = face.spread(maps, face.places.lerp(jaw, aside[..., None])).beard
    if edit.kind != "moustache":  # the labels miss the thin hair round a beard
        reach = _FAR_PX if on_cheeks else _FAR_PX / 1.5
        shape = shape.lerp(smoothstep(blur(shape, reach), 0.05 * (not on_cheeks), 0.45), _THIN_HAIR)
    shape = _styled(face, blur(shape, 2), edit)
    full = _STUBBLE_DENSITY * edit.strength if edit.kind == "stubble" else _DENSITY * edit.strength**0.5
    # It thins toward its edge, but the upper lip is too narrow for that.
    inside = smoothstep(blur(face.beard_zone, _NEAR_PX), 0.1, 0.8)
    inside = inside.maximum(moustache(face.person.landmarks, face.points))
    return (full * (shape / _DENSE).clamp(0, 1)).clamp_max(1) * inside * face.beard_zone


def bearded(face: Complexion, maps: FaceMaps, colour: Tensor, edit: Edit, noise_seed: int) -> Person:
    """`colour` is sRGB."""
    density, stubble = _density(face, maps, edit), edit.kind == "stubble"
    skin = masked_blur(face.tone.mean(0, keepdim=True), face.plain + 1e-6, _FAR_PX)
    light = (skin - weighted_mean(skin, cheeks(face.points, face.face_depth_mm))).clamp(*_LIGHT_RANGE)
    colour = _IN_SHADE * colour.lerp(weighted_mean(face.tone, face.plain).exp(), _TRANSLUCENT)
    tone = log_colour(colour)[:, None, None] + _OWN_LIGHT * light
    sketch, hole = face.tone.exp().lerp(tone.exp(), density).log(), smoothstep(blur(density, 2), *_ANY_BEARD)
    grown = face.decoded(sketch, hole, density, noise_seed)
    thickness = (
        _THICKNESS_M * min(edit.strength, VERY) ** 2 * (not stubble) * face.at_vertices(blur(density, _NEAR_PX)) ** 2
    )
    return replace(face.person, skin=moved(grown, thickness * grown.mesh.normals))
