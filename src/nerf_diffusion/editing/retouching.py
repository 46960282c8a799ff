"""Carry an edit's fields from a few views onto the surface, and develop them there."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.editing.transfer import HAIR, SKIN, AnchorViews, Transfer, material_shares, tone_map
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.geometry.surface import Surface, TexturedMesh
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Part, Person
from nerf_diffusion.head.regions import texel_mm, texture_size
from nerf_diffusion.head.visor import HALF_LENGTH_M, empty_visor
from nerf_diffusion.imaging.maps import blur, enlarged, fill, resize, smoothstep
from nerf_diffusion.imaging.retouch import (
    BLACK_LEVEL,
    CHANNELS,
    VISOR_CHANNELS,
    Retouch,
    changes_colour,
    develop,
    kept_detail,
    overlay,
    relit,
    rolled_off,
    significant,
    tint,
)
from nerf_diffusion.rendering.interpolation import texel_points
from nerf_diffusion.rendering.projection import Lift, Visibility

_FIELD_TEXEL_MM = 2.1
_DEVELOPED_TEXEL_MM = 0.55  # a finer texture is developed at this size, and then given back its own detail
_SHARPNESS = 4
_MARGIN_TEXELS, _FAINT = 2, 0.01  # fields are carried only to what can be edited, and a blur of it this faint
_ZOOM = 2  # so that a latent's pixels do not show as facets
_LEAST_SHIFT_MM = 0.3
_UNDER_JAW_MM, _JAW_ENDS = 5, (0.6, 2.0)  # radians about the mouth, from the chin


def retouched(surface: Surface, cameras: Sequence[Camera], maps: Tensor, landmarks: Tensor | None) -> Surface:
    """`maps` holds each view's packed fields: [view, channel, size, size]."""
    edited = surface.with_parts(_retouched_parts(surface, cameras, maps, None)[0])
    return replace(edited, visor=_glasses(surface, cameras, maps, landmarks) or surface.visor)


def retouched_person(person: Person, cameras: Sequence[Camera], maps: Tensor) -> Person:
    """Their landmarks move with their skin."""
    surface = person.surface()
    parts, moved = _retouched_parts(surface, cameras, maps, person.landmarks)
    edited: Any = surface.with_parts(parts)
    own = {"skin": edited.solid, "hair": edited.hair, "clothes": edited.clothes, "fringe": edited.fringe}
    return replace(person, **own, landmarks=moved(person.landmarks))


def _retouched_parts(
    surface: Surface, cameras: Sequence[Camera], maps: Tensor, landmarks: Tensor | None
) -> tuple[dict[str, TexturedMesh], Callable[[Tensor], Tensor]]:
    """All but what is worn on the head, and how points [point, 3] move."""
    views = AnchorViews(surface, cameras, maps.shape[-1])
    fields, shift = _SurfaceFields(views, maps, landmarks), Retouch.unpack(maps).shift
    parts = {name: part for name, part in surface.parts.items() if name not in ("visor", *surface.extras)}
    edited = {
        name: (_dyed if name == "fringe" else _developed)(part, fields)
        for name, part in parts.items()
        if len(part.shown_faces)
    }
    if not significant(shift, _LEAST_SHIFT_MM).any():
        return edited, lambda points: points
    moved = partial(_moved, movement=Transfer(views, shift, torch.ones_like(shift[:, :1]), zoom=_ZOOM), views=views)
    meshes = {name: replace(part.mesh, vertices=moved(part.mesh.vertices)) for name, part in edited.items()}
    return {name: _like(part, part.texture, meshes[name]) for name, part in edited.items()}, moved


def _like(part: TexturedMesh, texture: Tensor, mesh: Mesh | None = None) -> TexturedMesh:
    """It keeps its materials, if it has any."""
    mesh = mesh or part.mesh
    return Part(mesh, texture, part.materials) if isinstance(part, Part) else TexturedMesh(mesh, texture)


def _hair_and_editable(shares: Tensor) -> tuple[Tensor, Tensor]:
    """From `material_shares`: the share of hair in what can be edited, and whether it can be."""
    hair, skin = (shares.narrow(-3, material, 1) for material in (HAIR, SKIN))
    return smoothstep(hair / (hair + skin).clamp_min(1e-6), 0.1, 0.9), smoothstep(hair + skin, 0.2, 0.6)


class _SurfaceFields:
    """The fields of skin and of hair, each continued under the other, so that they part where the materials do."""

    def __init__(self, views: AnchorViews, maps: Tensor, landmarks: Tensor | None) -> None:
        hair, editable = _hair_and_editable(views.shares)
        maps, self._views, self._landmarks = maps[:, :-VISOR_CHANNELS], views, landmarks
        self.tints = any(tint(Retouch.unpack(F.pad(view, (0, 0, 0, 0, 0, VISOR_CHANNELS)))).any() for view in maps)
        self._transfers = [
            Transfer(views, maps, (1 - hair) * editable, zoom=_ZOOM),
            Transfer(views, maps, hair * editable, is_hair=True, zoom=_ZOOM),
        ]

    def over(self, part: TexturedMesh, texel: float = _FIELD_TEXEL_MM) -> Retouch:
        size = texture_size(part, texel)
        points, (hair, editable) = texel_points(part.mesh, size), _hair_and_editable(material_shares(part, size))
        hair, tone, fields = fill(hair, editable)[0], tone_map(part, size), torch.zeros(CHANNELS, *size)
        near = blur(editable, _MARGIN_TEXELS)[0] > _FAINT
        for share, transfer in zip((1 - hair, hair), self._transfers, strict=True):
            if len(texels := (near & (share > 0)).flatten().nonzero()[:, 0]):
                own = points.flatten(0, 1)[None, texels]
                found = transfer(own, Lift(own, self._views.visibility, _SHARPNESS), tone.flatten(1)[:, None, texels])
                fields.flatten(1)[:-VISOR_CHANNELS].index_add_(1, texels, found[:, 0] * share.flatten()[texels])
        fields[:-VISOR_CHANNELS] = blur(fields[:-VISOR_CHANNELS], 0.6)
        edit = Retouch.unpack(fields)
        if self._landmarks is not None:
            # Eroded, so that enlarging it carries no coat over the edge of a chart.
            limit = -F.max_pool2d(-_before_jaw_mm(self._landmarks, points), 3, stride=1, padding=1)
            edit.coat_depth = edit.coat_depth.minimum(limit)
        return edit


def _before_jaw_mm(landmarks: Tensor, points: Tensor) -> Tensor:
    """How far points lie in front of the jawline. No anchor sees under it, so a coat that ran on would end in rags."""
    mouth = landmarks[anatomy.LIPS].mean(0)
    jaw, own = ((each - mouth).numpy() for each in (landmarks[anatomy.OVAL], points))
    around = np.arctan2(own[..., 0], -own[..., 1])
    edge = np.interp(around, np.arctan2(jaw[:, 0], -jaw[:, 1]), jaw[:, 2], period=2 * np.pi)
    above_jaw_mm = 100 * smoothstep(torch.from_numpy(np.abs(around)), *_JAW_ENDS)
    return (1000 * torch.from_numpy(own[..., 2] - edge).float() + _UNDER_JAW_MM + above_jaw_mm)[None]


def _developed(part: TexturedMesh, fields: _SurfaceFields) -> TexturedMesh:
    editable = _hair_and_editable(material_shares(part))[1]
    if not (editable.any() and changes_colour(edit := fields.over(part))):
        return part
    colour, (_, height, width) = part.texture[:3], part.texture.shape
    size = min(texture_size(part, _DEVELOPED_TEXEL_MM), (height, width))
    before, pixel_mm = resize(colour, size), texel_mm(part) * width / size[1]
    after = before.lerp(develop(before, edit, pixel_mm), resize(editable, size))
    if size == (height, width):
        return _like(part, torch.cat([after, part.texture[3:]]))
    # The finest detail is darkened with its colour, but not brightened: it would be mostly noise.
    darkened = ((after + BLACK_LEVEL) / (before + BLACK_LEVEL)).mean(0, keepdim=True).clamp_max(1)
    kept = 1 - resize(editable, size) * (1 - darkened * kept_detail(edit, before.shape[1:], pixel_mm))
    texture = enlarged(F.pad(after - kept * before, (0, 0, 0, 0, 0, 1)), (height, width))
    texture[:3].addcmul_(colour, enlarged(kept, (height, width))).clamp_(0, 1)
    texture[3] = part.texture[3]
    return _like(part, texture)


def _dyed(fringe: TexturedMesh, fields: _SurfaceFields) -> TexturedMesh:
    """Stray hair is too thin to show a grain or a coat."""
    if not fields.tints:
        return fringe
    wash, (colour, alpha) = tint(fields.over(fringe, 2 * _FIELD_TEXEL_MM))[:3], fringe.texture.split([3, 1])
    if not wash.any():
        return fringe
    size = colour.shape[1], colour.shape[2]
    wash = enlarged(wash, size) * enlarged(_hair_and_editable(material_shares(fringe))[1], size)
    return _like(fringe, torch.cat([rolled_off(relit(colour, wash), colour), alpha]))


def _moved(points: Tensor, movement: Transfer, views: AnchorViews) -> Tensor:
    """The shift depends on position alone, so seams stay shut and parts stay together."""
    shift_mm = movement(points[None], Lift(points[None], views.visibility, _SHARPNESS))
    return points + significant(shift_mm, _LEAST_SHIFT_MM)[:, 0].T / 1000


def _glasses(
    surface: Surface, cameras: Sequence[Camera], maps: Tensor, landmarks: Tensor | None
) -> TexturedMesh | None:
    """The pair that the edit adds, if any. A prior that knows no landmarks may bring an empty visor for it."""
    sheet = surface.visor
    if landmarks is not None:
        sheet = empty_visor(landmarks, torch.cat([mesh.vertices for mesh in surface.occluders]))
    if sheet is None or Retouch.unpack(maps).lens_depth.max() < 0:
        return None
    _, height, width = sheet.texture.shape
    views = [Visibility([*surface.occluders, sheet.mesh], camera) for camera in cameras]
    lift = Lift(texel_points(sheet.mesh, (height // 4, width // 4)), views, _SHARPNESS)
    fields = blur(fill(lift(F.interpolate(maps, scale_factor=_ZOOM, mode="bicubic")), lift.seen), 1.2)
    texture = overlay(Retouch.unpack(resize(fields, (height, width))), 2000 * HALF_LENGTH_M / width)
    return TexturedMesh(sheet.mesh, texture) if texture[3].any() else None
