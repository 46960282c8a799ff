"""Straight strands in the colours of a person's own hair."""

from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.accessories.fabrics import noise
from nerf_diffusion.accessories.relief import LEFT
from nerf_diffusion.head.parts import Materials, Part, Person
from nerf_diffusion.imaging.maps import enlarged, luminance, sample_image, smoothstep
from nerf_diffusion.rendering.interpolation import texel_points

_STRANDS = ((1, 9, 0.5), (1.3, 50, 0.7), (3.5, 50, 0.5), (12, 30, 0.45))  # width and length in texels, and weight
_LEAST_SAMPLES = 50
_COMBED_TEXELS, _COMBED_M = (768, 256), 0.25  # round the head and away from the tie, and how far the second reaches
_BEHIND_FACE_M = (0.06, 0.01)  # along z: the front keeps the picture's own strands
_NAPE_SHADE, _NAPE_M = 0.2, (0.07, -0.05)  # hair grows darker between these heights


def hair_colours(person: Person) -> Tensor | None:
    """Samples of their hair [3, sample], from dark to light, or None if they have none."""
    part = person.hair or person.skin
    places = part.mesh.uv[None]
    colour, materials = (
        sample_image(each, places * torch.tensor([1, each.shape[1] / each.shape[2]]))
        for each in (part.texture[:3], part.materials)
    )
    points, normals = part.mesh.vertices, part.mesh.normals
    outer = (Materials.unpack(materials).hair[0, 0] > 0.8) & ((points * normals).sum(1) > 0) & (points[:, 1] > 0)
    colours = colour[:, 0, outer]
    return colours[:, luminance(colours)[0].argsort()] if outer.sum() > _LEAST_SAMPLES else None


def strands(colours: Tensor, size: tuple[int, int]) -> Tensor:
    """Streaks along the columns, with the same spread of colours as the samples have."""
    streaks = sum(weight * noise(size[0], wide, long, size[1]) for wide, long, weight in _STRANDS)
    palette = F.adaptive_avg_pool1d(colours, 32)[:, None]
    ranks = torch.special.ndtr(streaks)
    return sample_image(palette, torch.stack([ranks, torch.zeros_like(ranks)], dim=-1))


def combed_to_tie(part: Part, colours: Tensor, tie: Tensor) -> Part:
    """With the hair behind the face running toward the tie."""
    size = part.texture.shape[1:]
    points, axis = texel_points(part.mesh, size), F.normalize(tie, dim=0)
    around = torch.atan2(points @ LEFT, points @ torch.linalg.cross(LEFT, axis)) / (2 * torch.pi) + 0.5
    rows, columns = _COMBED_TEXELS
    places = torch.stack([(points - tie).norm(dim=-1) / _COMBED_M, around * rows / columns], dim=-1)
    shade = 1 - _NAPE_SHADE * smoothstep(points[..., 1], *_NAPE_M)
    drawn = sample_image(strands(colours, _COMBED_TEXELS), places) * shade
    share = enlarged(Materials.unpack(part.materials).hair, size) * smoothstep(points[..., 2], *_BEHIND_FACE_M)
    return replace(part, texture=torch.cat([part.texture[:3].lerp(drawn, share), part.texture[3:]]))
