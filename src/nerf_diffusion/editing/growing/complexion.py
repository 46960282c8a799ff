"""The skin's texture as a picture of the unrolled face, on which a beard and lines are drawn unstretched."""

from dataclasses import replace
from functools import cached_property

import torch
from torch import Tensor

from nerf_diffusion.diffusion.portrait.maps import FaceMaps
from nerf_diffusion.editing.growing.alignment import Morph
from nerf_diffusion.editing.growing.finishing import PIXEL_MM, finished
from nerf_diffusion.editing.growing.measuring import FACE_WINDOW
from nerf_diffusion.editing.makeup.beard import beard_zone
from nerf_diffusion.editing.makeup.sheet import scaled
from nerf_diffusion.editing.transfer import SKIN, material_shares
from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.hair_decoder.decoding import decode
from nerf_diffusion.hair_decoder.layout import features_mask, layout_of
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Part, Person
from nerf_diffusion.head.regions import face_depth_mm, texture_size
from nerf_diffusion.head.template import load_template
from nerf_diffusion.imaging.maps import blur, enlarged, resize, sample_image, smoothstep
from nerf_diffusion.imaging.retouch import BLACK_LEVEL, log_colour
from nerf_diffusion.priors.compact.sketch import SKETCH_SIZE, Guides
from nerf_diffusion.priors.compact.warping import FRONT, place_mm
from nerf_diffusion.reconstruction.canvas import spread_over
from nerf_diffusion.rendering.interpolation import texel_points
from nerf_diffusion.seeds import generator

_BEHIND_M = (-0.01, 0.02)  # what lies behind the ears only lines up with the face
_SIDEBURNS_M, _SIDEBURN_RISE_M = (0.055, 0.07), torch.tensor([0, 0.018, -0.008])
_RIDGE, _NOSE_M = [anatomy.NOSE_BRIDGE, 6, 195, anatomy.NOSE_TIP], (0.008, 0.022)
_DEEP_MM, _DOWN = 12.5, torch.tensor([-1.0, 0])[:, None, None]


class Complexion:
    """Maps are [channel, height, width], over the texture of a skin on the template."""

    def __init__(self, person: Person, average: Tensor) -> None:
        self.person, skin, template = person, person.skin, load_template()
        self.size = texture_size(skin, PIXEL_MM)
        self.points, self.tone = texel_points(skin.mesh, self.size), log_colour(resize(skin.texture[:3], self.size))
        marks, seen = FRONT.project(person.landmarks), FRONT.project(self.points)
        self._to_usual = Morph(marks, FRONT.project(average))
        self.places = self._to_usual(seen)
        apart = spread_over(skin.mesh, template.inner.maximum(template.ears)[:, None], self.size)[0]
        self._features = sample_image(blur(features_mask(marks, SKETCH_SIZE), 1), seen)
        self._on_skin = resize(material_shares(skin)[SKIN, None], self.size) * (1 - apart)
        self.plain = self._on_skin * (1 - self._features) * smoothstep(self.points[..., 2], *_BEHIND_M)
        """Skin that can be drawn on: not the features, the ears or the back of the head."""

    @cached_property
    def face_depth_mm(self) -> Tensor:
        return face_depth_mm(self.person.landmarks, self.points)

    @cached_property
    def beard_zone(self) -> Tensor:
        """Raised beside the ears, so that sideburns meet the hair."""
        lowered = self.points - smoothstep(self.points[..., :1].abs(), *_SIDEBURNS_M) * _SIDEBURN_RISE_M
        return beard_zone(self.person.landmarks, lowered) * self._on_skin

    @cached_property
    def off_the_nose(self) -> Tensor:
        return smoothstep(torch.cdist(self.points, self.person.landmarks[None, _RIDGE]).amin(-1), *_NOSE_M)

    def spread(self, maps: FaceMaps, places: Tensor | None = None) -> FaceMaps:
        return FaceMaps.unpack(FACE_WINDOW.sample(maps.pack(), self.places if places is None else places))

    def finished(self, sketch: Tensor, roughness: Tensor, noise_seed: int) -> Tensor:
        """Log colour with the detail of skin."""
        deep, place = torch.full_like(self.plain, _DEEP_MM), place_mm(self.places.permute(2, 0, 1))
        guides = Guides(2 * deep, -deep, self.face_depth_mm.clamp(-45, 25), 0 * deep, 0 * roughness, roughness, place)
        return finished(sketch, guides, noise_seed)

    def decoded(self, sketch: Tensor, hole: Tensor, beard: Tensor, noise_seed: int) -> Part:
        """The skin, with the hair decoder's beard of this density in a hole, or its bare skin where there is none."""
        cells = (self.size[0] // 2, self.size[1] // 2)
        masks, face = (
            torch.cat([torch.ones_like(beard), *[0 * beard] * 3, beard]),
            smoothstep(self.face_depth_mm, -1, 1),
        )
        layout = layout_of(resize(masks, cells), resize(face, cells), self._features, 2 * PIXEL_MM, None)
        hole, random = hole * (1 - self._features), generator("beard", noise_seed)
        tone = decode(sketch, hole, replace(layout, flow=layout.flow + _DOWN), random)[0]
        return self.toned(tone, 1 - hole)

    def at_vertices(self, maps: Tensor) -> Tensor:
        """[vertex, channel]."""
        return sample_image(maps, self.person.skin.mesh.uv[None])[:, 0].T

    def toned(self, tone: Tensor, own_detail: Tensor) -> Part:
        """The skin with this log colour, and this share of what is finer in its own."""
        skin = self.person.skin
        gain = own_detail * (tone - self.tone).exp()
        offset = tone.exp() - gain * self.tone.exp() + (gain - 1) * BLACK_LEVEL
        return scaled(skin, *enlarged(torch.cat([gain, offset]), skin.texture.shape[1:]).split(3))


def moved(skin: Part, moves: Tensor) -> Part:
    return replace(skin, mesh=Mesh(skin.mesh.vertices + moves, skin.mesh.faces, skin.mesh.uv))
