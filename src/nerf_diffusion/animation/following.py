"""How hair and clothes follow the head, the body and the jaw. It goes by position, so their meshes may be any."""

from dataclasses import replace

import numpy as np
import torch
import torch.nn.functional as F
from scipy.spatial import KDTree
from torch import Tensor

from nerf_diffusion.animation.expression import NAMES
from nerf_diffusion.animation.face import RiggedFace
from nerf_diffusion.animation.joints import Binding, along_neck, rigid
from nerf_diffusion.animation.piece import MM, at_vertices
from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.head.parts import Materials, Part
from nerf_diffusion.head.rig import body_share
from nerf_diffusion.imaging.maps import smoothstep

_SHOULDER_ACROSS_M, _SHOULDER_DOWN_M = (55 * MM, 100 * MM), (-40 * MM, -110 * MM)
_CHEST_M = (-110 * MM, -160 * MM)
_BEARD_UP_M, _BEARD_FORWARD_M = (5 * MM, -15 * MM), (0, 30 * MM)
_TOUCHING_M, _LIP_M = (12 * MM, 4 * MM), 7 * MM
_BEARD_SHARE, _NEIGHBOURS, _TIES = (0.15, 0.5), 24, 8


def _body(points: Tensor) -> Tensor:
    """One field for hair and clothes, so that hair which lies on a shoulder stays on it."""
    shoulder = smoothstep(points[:, :1].abs(), *_SHOULDER_ACROSS_M) * smoothstep(points[:, 1:2], *_SHOULDER_DOWN_M)
    return 1 - (1 - body_share(points)) * (1 - shoulder) * (1 - smoothstep(points[:, 1:2], *_CHEST_M))


def _nearest(sites: Tensor, points: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The nearest sites to each point [point, count], and weights that fall to 0 at the last, so they vary smoothly."""
    distances, numbers = map(torch.from_numpy, KDTree(sites).query(points, list(range(1, min(count, len(sites)) + 1))))
    return numbers, F.normalize((distances[:, -1:] - distances).float() + 1e-9, p=1, dim=1)


def _beard(part: Part) -> Tensor:
    """From 0 to 1 [vertex]. In a shell of hair, whatever counts as skin on the lower face is beard."""
    points = part.mesh.vertices
    beard = smoothstep(points[:, 1], *_BEARD_UP_M) * smoothstep(points[:, 2], *_BEARD_FORWARD_M)
    if (low := beard > 0).any():
        bare = at_vertices(Materials.unpack(part.materials).skin, part.mesh)[low]
        if bare.max() <= _BEARD_SHARE[0]:
            return torch.zeros_like(beard)
        numbers, weights = _nearest(points[low], points[low], _NEIGHBOURS)
        beard[low] *= smoothstep((bare[numbers] * weights).sum(1), *_BEARD_SHARE)
    return beard


def _unmorphed(skin: Tensor) -> Binding:
    return Binding(torch.zeros(0, dtype=torch.long), torch.zeros(len(NAMES), 0, 3), skin)


def bind_rigid(mesh: Mesh) -> Binding:
    return _unmorphed(rigid(len(mesh.vertices)))


def bind_clothes(mesh: Mesh) -> Binding:
    return _unmorphed(along_neck(_body(mesh.vertices)))


def _parted(mesh: Mesh, beard: Tensor, lips: Tensor) -> tuple[Mesh, Tensor, Tensor]:
    """Cut where a beard covers the mouth. Also each new vertex's old number, and the place that it is to follow."""
    line = (lips[:11] + lips.roll(-1, 0).flip(0)[:11]) / 2
    x, y, z = mesh.vertices.T
    line_y, line_z = (torch.from_numpy(np.interp(x, line[:, 0], line[:, axis])).float() for axis in (1, 2))
    over = (beard > 0.5) & (x > line[0, 0]) & (x < line[-1, 0]) & ((y - line_y).abs() < _LIP_M) & (z > line_z - _LIP_M)
    below = (y - line_y)[mesh.faces].mean(1, keepdim=True) < 0
    copies, faces = (2 * mesh.faces + (below & over[mesh.faces])).unique(return_inverse=True)
    old, lower = copies // 2, copies % 2
    on_lip = torch.stack([x[old], line_y[old] + _LIP_M * (1 - 2 * lower), line_z[old] + _LIP_M / 2], dim=1)
    return Mesh(mesh.vertices[old], faces.int(), mesh.uv[old]), old, on_lip.where(over[old, None], mesh.vertices[old])


def bind_hair(part: Part, face: RiggedFace) -> tuple[Part, Binding]:
    """The hair of the relaxed face. A beard moves as the nearest skin does, however far below the chin it hangs.

    So does hair that touches the face, or the skin would pass through it.
    """
    beard = _beard(part)
    mesh, old, ties = _parted(part.mesh, beard, face.lips)
    sites = ((face.body[:, 0] == 0) & (face.skin.mesh.vertices[:, 2] > _BEARD_FORWARD_M[0])).nonzero()[:, 0]
    offsets = face.offsets[:, sites]
    skin = face.skin.mesh.vertices[sites] + torch.tensordot(face.own, offsets, 1)
    apart_m = torch.from_numpy(KDTree(skin).query(ties, distance_upper_bound=_TOUCHING_M[0])[0]).float()
    share = beard[old].maximum(smoothstep(apart_m, *_TOUCHING_M))
    moved = share.nonzero()[:, 0]
    numbers, weights = _nearest(skin, ties[moved], _TIES)
    table, weights = offsets.transpose(0, 1).flatten(1), weights * share[moved, None]
    followed = F.embedding_bag(numbers, table, per_sample_weights=weights, mode="sum").unflatten(1, (-1, 3))
    binding = Binding.of(followed.transpose(0, 1), along_neck(_body(mesh.vertices) * (1 - beard[old, None])), moved)
    return replace(part, mesh=replace(mesh, vertices=binding.morphed(mesh.vertices, -face.own))), binding
