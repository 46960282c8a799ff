"""How hair and clothes follow the head, the body and the jaw. It goes by position, so their meshes may be any."""

import torch
import torch.nn.functional as F
from scipy.spatial import KDTree
from torch import Tensor

from nerf_diffusion.animation.face import Face
from nerf_diffusion.animation.joints import Binding, along_neck, rigid
from nerf_diffusion.animation.piece import MM, at_vertices
from nerf_diffusion.head.parts import Materials, Part
from nerf_diffusion.head.rig import body_share
from nerf_diffusion.imaging.maps import smoothstep

_SHOULDER_ACROSS_M, _SHOULDER_DOWN_M = (55 * MM, 100 * MM), (-40 * MM, -110 * MM)
_CHEST_M = (-110 * MM, -160 * MM)
_BEARD_UP_M, _BEARD_FORWARD_M = (5 * MM, -15 * MM), (0, 30 * MM)
_TOUCHING_M = (12 * MM, 4 * MM)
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
        numbers, weights = _nearest(points[low], points[low], _NEIGHBOURS)
        beard[low] *= smoothstep((bare[numbers] * weights).sum(1), *_BEARD_SHARE)
    return beard


def unmorphed(skin: Tensor, shapes: int) -> Binding:
    return Binding(torch.zeros(0, dtype=torch.long), torch.zeros(shapes, 0, 3), skin)


def bind_rigid(part: Part, face: Face) -> Binding:
    return unmorphed(rigid(len(part.mesh.vertices)), len(face.own))


def bind_clothes(part: Part, face: Face) -> Binding:
    return unmorphed(along_neck(_body(part.mesh.vertices)), len(face.own))


def bind_hair(part: Part, face: Face) -> Binding:
    """A beard moves as the nearest skin of the face does, however far below the chin it hangs.

    So does hair that touches the face, or the skin would pass through it.
    """
    points, beard = part.mesh.vertices, _beard(part)
    sites = ((face.body[:, 0] == 0) & (face.skin.mesh.vertices[:, 2] > _BEARD_FORWARD_M[0])).nonzero()[:, 0]
    offsets = face.offsets[:, sites]
    skin = face.skin.mesh.vertices[sites] + torch.tensordot(face.own, offsets, 1)
    apart_m = torch.from_numpy(KDTree(skin).query(points, distance_upper_bound=_TOUCHING_M[0])[0]).float()
    share = beard.maximum(smoothstep(apart_m, *_TOUCHING_M))
    moved = share.nonzero()[:, 0]
    numbers, weights = _nearest(skin, points[moved], _TIES)
    table, weights = offsets.transpose(0, 1).flatten(1), weights * share[moved, None]
    followed = F.embedding_bag(numbers, table, per_sample_weights=weights, mode="sum").unflatten(1, (-1, 3))
    return Binding.of(followed.transpose(0, 1), along_neck(_body(points) * (1 - beard[:, None])), moved)
