"""Regions of a head, found from its landmarks and by position, whatever its meshes are."""

import torch
from torch import Tensor

from nerf_diffusion.geometry import capsule
from nerf_diffusion.geometry.surface import TexturedMesh
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import polygon, sample_grid, signed_distance

LEAST_HAIR_M2 = 0.002
"""A patch 4 cm by 5. A head that shows less from the front is bald or covered."""

_OUTLINE_SIZE, _CAPSULE_SPAN_MM = 193, 400
_CHEEKS_M = (-0.03, 0.006)
_BEFORE_FACE_M, _FACE_REACH_M = torch.tensor([0, 0, 0.15]), 0.03
_SAMPLED_FACES, _MOST_TEXELS = 8192, 1024**2


def face_depth_mm(landmarks: Tensor, points: Tensor) -> Tensor:
    """Roughly how far points [rows, columns, 3] lie inside the face's outline: [1, rows, columns]."""
    outline = polygon((capsule.locate(landmarks[anatomy.OVAL])[0] + 1) / 2, _OUTLINE_SIZE)
    return -sample_grid(signed_distance(outline)[None], capsule.locate(points)[0]) * _CAPSULE_SPAN_MM / _OUTLINE_SIZE


def cheeks(points: Tensor, face_depth: Tensor) -> Tensor:
    """A mask [1, rows, columns] of the band across the cheeks and the nose, which gives the skin's colour."""
    return (face_depth > 12) & (points[..., 1] > _CHEEKS_M[0]) & (points[..., 1] < _CHEEKS_M[1])


def texel_mm(part: TexturedMesh) -> float:
    """The side of a texel where the part is nearest to the face."""
    some = part.shown_faces[:: len(part.shown_faces) // _SAMPLED_FACES + 1]
    corners, uv = (values[some] for values in (part.mesh.vertices, part.mesh.uv))
    areas_m2, shares = torch.linalg.cross(*corners.diff(dim=1).unbind(1)).norm(dim=-1), uv.diff(dim=1).det().abs()
    weights = (-(corners.mean(1) - _BEFORE_FACE_M).norm(dim=-1) / _FACE_REACH_M).softmax(0)
    return 1000 * float((weights @ areas_m2 + 1e-12) / (weights @ shares * part.texture[0].numel() + 1e-9)) ** 0.5


def texture_size(part: TexturedMesh, wanted_mm: float) -> tuple[int, int]:
    """The height and width at which a part's texels would be this wide, within a bound on their number."""
    height, width = part.texture.shape[1:]
    scale = min(texel_mm(part) / wanted_mm, (_MOST_TEXELS / height / width) ** 0.5)
    return max(round(height * scale), 2), max(round(width * scale), 2)
