"""Clear the skin of what a photo's glasses did to it: their shadow, and the bright arc that a lens throws."""

from dataclasses import replace

import torch
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Person
from nerf_diffusion.imaging.maps import blur, masked_blur, polygon, sample_image, signed_distance, smoothstep
from nerf_diffusion.imaging.retouch import log_colour, relit
from nerf_diffusion.rendering.interpolation import interpolate_texture, sample_view

_SIZE, _PIXEL_MM = 400, 0.5
_VIEW = Camera.orbit(0, 0, 1, 900 / _SIZE / _PIXEL_MM)
_FEATURES = (anatomy.RIGHT_EYE, anatomy.LEFT_EYE, anatomy.RIGHT_BROW, anatomy.LEFT_BROW)
_NOSE_TIP = [195, 129, 98, 2, 327, 358]
_SPARED_MM = (3, 8)  # from a feature: where the clearing begins, and where it is whole
_REACH_MM, _DROP_MM = (9, 4), 6  # from a frame, and from where it would be so much lower
_PORES_MM, _FORM_MM = 0.6, 5.5  # what is finer or broader than these is the face's own


def _distance_mm(mask: Tensor) -> Tensor:
    return signed_distance(mask)[None] * _PIXEL_MM


def without_traces(person: Person) -> Person:
    """Without the photo's glasses. Reconstruction has already painted out the frames themselves."""
    assert person.glasses is not None
    skin, marks = person.skin, _VIEW.project(person.landmarks)
    colour, depth = sample_view([skin.mesh], [skin.texture[:3]], _VIEW, _SIZE)
    frames = sample_view([person.glasses.mesh], [person.glasses.texture[3:]], _VIEW, _SIZE)[0][0] > 0.5
    near = smoothstep(_distance_mm(frames | frames.roll(round(_DROP_MM / _PIXEL_MM), 0)), *_REACH_MM)
    features = torch.stack([polygon(marks[loop], _SIZE) for loop in (*_FEATURES, _NOSE_TIP)]).any(0)
    plain = smoothstep(_distance_mm(features), *_SPARED_MM) * smoothstep(
        _distance_mm(polygon(marks[anatomy.OVAL], _SIZE)), 0, -_SPARED_MM[0]
    )
    tone = log_colour(colour)
    form = masked_blur(tone, plain, _FORM_MM / _PIXEL_MM)
    change = near * plain * (form - blur(tone, _PORES_MM / _PIXEL_MM))

    points, used = interpolate_texture(skin.mesh, skin.mesh.vertices, skin.texture.shape[1:])
    places = _VIEW.project(points)
    change, seen = sample_image(torch.cat([change, depth[None]]), places, "zeros").split([3, 1])
    cleared = relit(skin.texture[:3], change * used * smoothstep(places[..., 2] - seen, 0.02, 0.01)).clamp(0, 1)
    return replace(person, glasses=None, skin=replace(skin, texture=torch.cat([cleared, skin.texture[3:]])))
