"""Where hair lay on a part, and how a guess is painted there."""

from dataclasses import replace

import torch
from scipy.spatial import KDTree
from torch import Tensor

from nerf_diffusion.editing.makeup.sheet import Sheet, painted
from nerf_diffusion.editing.transfer import HAIR, SKIN
from nerf_diffusion.head.parts import Materials, Part, Person
from nerf_diffusion.head.regions import face_depth_mm
from nerf_diffusion.imaging.maps import blur, enlarged, resize, sample_image, smoothstep
from nerf_diffusion.imaging.retouch import BLACK_LEVEL
from nerf_diffusion.priors.compact.warping import FRONT
from nerf_diffusion.rendering.projection import Visibility
from nerf_diffusion.seeds import generator

_SHADED_M = (0.022, 0.008)  # from the hair: where its shadow starts, and where it is full
_BEFORE_EARS_M = 0.02
_PORES, _MOTTLE = 0.018, 0.03  # in log colour


def only(part: Part | None, material: int) -> Part | None:
    """The faces of a hair shell that are of one material. A beard is `SKIN`."""
    if part is None:
        return None
    shares, mesh = Sheet(part).shares, part.mesh
    middles = mesh.uv[mesh.faces].mean(1) * torch.tensor([1, shares.shape[1] / shares.shape[2]])
    made_of, (_, up, ahead) = sample_image(shares, middles[None])[:, 0].argmax(0), mesh.vertices[mesh.faces[:, 0]].T
    roots = (made_of == SKIN) & ((up > 0) | (ahead < _BEFORE_EARS_M))  # they fade into the scalp
    faces = mesh.faces[made_of.masked_fill(roots, HAIR) == material]
    return replace(part, mesh=replace(mesh, faces=faces)) if len(faces) else None


def skin_grain(sheet: Sheet) -> Tensor:
    """A little noise, in log colour. It is fine."""
    random = generator("grain")
    mottle = _MOTTLE * blur(torch.randn(1, *sheet.coarse, generator=random), 1)
    return enlarged(mottle, sheet.fine) + _PORES * torch.randn(1, *sheet.fine, generator=random)


def under_hair(sheet: Sheet, person: Person) -> Tensor:
    """Where hair lay on a part, or shaded it: [1, height, width]."""
    hair = smoothstep(blur(sheet.shares[HAIR, None], 2.5), 0.01, 0.2)
    if (shell := only(person.hair, HAIR)) is None:
        return hair
    tree = KDTree(shell.mesh.vertices[shell.mesh.faces[:, 0]])
    away = torch.from_numpy(tree.query(sheet.points, distance_upper_bound=_SHADED_M[0], eps=0.2)[0]).float()
    in_front = Visibility([shell.mesh, sheet.part.mesh], FRONT).at(sheet.points)[0]
    on_face = smoothstep(face_depth_mm(person.landmarks, sheet.points), -4, 8)
    return hair.maximum(blur(smoothstep(away.clamp_max(1), *_SHADED_M) * (1 - in_front * on_face), 1))


def uncovered(sheet: Sheet, hidden: Tensor, tone: Tensor, cloth: Tensor) -> Part:
    """`tone` is fine log colour."""
    made_of = Materials.unpack(sheet.part.materials)
    cloth, share = (resize(each, (made_of.cloth.shape[1], made_of.cloth.shape[2])) for each in (cloth, hidden))
    bare = painted(sheet.part, tone.exp() - BLACK_LEVEL, enlarged(hidden, sheet.fine))
    return replace(bare, materials=Materials(0 * cloth, made_of.cloth.lerp(cloth, share), made_of.cover).pack())
