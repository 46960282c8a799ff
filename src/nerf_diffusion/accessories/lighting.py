"""The light of a person's picture, read from their face. Frames are drawn unlit, so things are painted in it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.accessories.relief import FRONT, UP, Relief
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Part, Person
from nerf_diffusion.imaging.maps import enlarged, fill, luminance, polygon, smoothstep
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.rendering.interpolation import interpolate_texture, interpolate_view, numbered_uv, sample_textures

GAMMA = 2.2
_FACE_VIEW, _FACE_SIZE = Camera.orbit(0, 0, 1, 4.5), 160
_KEY_SHARE = 0.7  # of the light on a face. The rest comes from all round, and most of that from above.
_KEY_HEIGHT, _MOST_ASIDE = 0.62, 1.3  # of the key light, for each unit that it stands in front
_WRAP = 0.15  # a broad light reaches this far round, as a cosine
_BRIGHTEST = 0.93  # the quantile of the face that is taken for its highlights
_WHITE_OVER_HIGHLIGHTS, _WHITE = 1.22, (0.12, 0.97)
_OVERHEAD = [[0.0, 1, 0], [1, 1, 1], [-1, 1, 1], [1, 1, -1], [-1, 1, -1]]
_SKY = F.normalize(torch.tensor([*_OVERHEAD, [0, 1, 4], [4, 1, 0], [-4, 1, 0], [0, 1, -4]]), dim=1)
_BOUNCED = 0.3  # of the light on a face, which nothing worn can block
_SHADOW_TEXELS = (224, 224)
_SHADOW_HUE = torch.tensor([0.92, 1, 1.03])[:, None, None]  # skin's shadows are lit by other skin


@dataclass(frozen=True)
class Finish:
    shine: float  # a highlight's brightness, in linear light
    sharpness: float  # Blinn's exponent
    metallic: bool = False


CLOTH, PLASTIC, METAL = Finish(0.02, 7), Finish(0.16, 45), Finish(0.7, 24, metallic=True)
_HORIZON = (-0.55, 0.35)  # the heights of a reflection between which metal goes from dark to bright
_DARKEST_METAL = 0.22


@dataclass(frozen=True)
class Lighting:
    key: Tensor  # the unit direction toward the main light
    white: float  # the sRGB level of a white thing that faces the light

    @classmethod
    def of(cls, person: Person) -> "Lighting":
        """Faces are symmetric, so the brighter cheek is toward the light. Their brightest places give the exposure."""
        mesh, marks = person.skin.mesh, _FACE_VIEW.project(person.landmarks)
        values = torch.cat([numbered_uv([mesh])[0], mesh.normals[:, :1]], dim=1)
        seen = interpolate_view([mesh], [values], _FACE_VIEW, _FACE_SIZE)[0]
        colour, aside = sample_textures([person.skin.texture[:3]], seen[..., :3]), seen[..., 3]
        face = polygon(marks[anatomy.OVAL], _FACE_SIZE)
        tone, aside = log_colour(luminance(colour))[0, face], aside[face] - aside[face].mean()
        slope = (tone * aside).sum() / aside.square().sum().clamp_min(1e-6)
        key = FRONT + _KEY_HEIGHT * UP
        key[0] = (GAMMA * slope / _KEY_SHARE).clamp(-_MOST_ASIDE, _MOST_ASIDE)

        white = (_WHITE_OVER_HIGHLIGHTS * colour.amax(0)[face].quantile(_BRIGHTEST)).clamp(*_WHITE)
        return cls(F.normalize(key, dim=0), float(white))

    def diffuse(self, normals: Tensor) -> Tensor:
        """The back of a head is painted as bright as its front, so there the light is mirrored."""
        x, y, z = normals.unbind(-1)
        facing = (x * self.key[0] + y * self.key[1] + z.abs() * self.key[2] + _WRAP).clamp_min(0)
        return _KEY_SHARE * facing / (1 + _WRAP) + (1 - _KEY_SHARE) * (1 + y / 2)

    def painted(
        self, colour: Tensor, points: Tensor, normals: Tensor, finish: Finish, reached: Tensor | float = 1
    ) -> Tensor:
        """A thing of this `colour` [3, height or 1, width or 1], at points [height, width, 3], as opaque RGBA.

        Highlights are those that are seen from straight outside each place.
        """
        viewer = F.normalize(points * (1 - UP) + points[..., 2:].clamp_min(0) * 2 * FRONT, dim=-1)
        key = torch.where(points[..., 2:] < 0, self.key * (1 - 2 * FRONT), self.key)
        glint = (F.normalize(viewer + key, dim=-1) * normals).sum(-1).clamp_min(0) ** finish.sharpness
        light = self.diffuse(normals) / self.diffuse(F.normalize(self.key + 2 * FRONT, dim=0))
        if finish.metallic:
            mirrored = 2 * (normals * viewer).sum(-1) * normals[..., 1]
            light = light * (_DARKEST_METAL + smoothstep(mirrored, *_HORIZON))
        own = colour.clamp_min(0) ** GAMMA
        shine = finish.shine * glint * ((1 + own) / 2 if finish.metallic else 1)
        lit = ((own * light + shine) * reached) ** (1 / GAMMA) * self.white
        return F.pad(lit.clamp(0, 1), (0, 0, 0, 0, 0, 1), value=1)

    def reaching(self, points: Tensor, normals: Tensor, casters: Sequence[Mesh], blur_m: float) -> Tensor:
        """The share of their light that the casters leave to points [..., 3]: [...]."""
        lamps = torch.cat([self.key[None], _SKY])
        powers = F.pad(torch.full((len(_SKY),), 2 * (1 - _KEY_SHARE) / len(_SKY)), (1, 0), value=_KEY_SHARE)
        shares = ((normals @ lamps.T + _WRAP).clamp_min(0) * powers).movedim(-1, 0)
        lifted, blocked = points + blur_m / 2 * normals, torch.zeros(points.shape[:-1])
        for lamp, share in zip(lamps, shares, strict=True):
            covered, depth = Relief(casters, lamp, blur_m / 2).cover(lifted, sigma=2)
            blocked += share * covered * smoothstep(depth, 0, blur_m)
        return 1 - (1 - _BOUNCED) * blocked / shares.sum(0).clamp_min(1 - _KEY_SHARE)

    def shadowed(self, part: Part, casters: Sequence[Mesh], blur_m: float, strength: float = 1) -> Part:
        """With the casters' shadow on it. A negative strength takes such a shadow away."""
        mesh, corners = part.mesh, torch.cat([caster.vertices for caster in casters])
        (points, used), (low, high) = interpolate_texture(mesh, mesh.vertices, _SHADOW_TEXELS), corners.aminmax(dim=0)
        # The head is taken as round. By its own normals, lids and nose would be modelled anew, under a guessed lamp.
        normals = F.normalize(points * (1 - UP / 2), dim=-1)
        # A shadow fades out within half of its caster's width.
        near = smoothstep((points - points.clamp(low, high)).norm(dim=-1), (high - low)[0] / 2, 0)
        chosen, light = used & (near > 0), torch.ones(_SHADOW_TEXELS)
        light[chosen] = self.reaching(points[chosen], normals[chosen], casters, blur_m) ** near[chosen]
        gain = fill(light[None], used[None].float()) ** (strength * _SHADOW_HUE / GAMMA)
        return replace(
            part,
            texture=enlarged(F.pad(gain, (0, 0, 0, 0, 0, 1), value=1), part.texture.shape[1:])
            .mul_(part.texture)
            .clamp_max_(1),
        )
