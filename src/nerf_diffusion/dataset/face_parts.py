"""Which part of a person each pixel shows."""

from enum import IntEnum

import numpy as np
import torch
import torch.nn.functional as F
from scipy.spatial import KDTree
from torch import Tensor

from nerf_diffusion.animation.expression import Expression
from nerf_diffusion.animation.pose import Pose
from nerf_diffusion.animation.rig import Rig
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.surface import Surface, TexturedMesh
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Materials, Part, Person
from nerf_diffusion.head.template import load_template
from nerf_diffusion.imaging.maps import polygon
from nerf_diffusion.rendering.interpolation import interpolate_view, numbered_uv, sample_textures
from nerf_diffusion.rendering.raster import draw


class FacePart(IntEnum):
    """Right and left are the subject's. These numbers are a stored format."""

    BACKGROUND = 0
    SKIN = 1
    RIGHT_BROW = 2
    LEFT_BROW = 3
    RIGHT_EYE = 4
    LEFT_EYE = 5
    NOSE = 6
    UPPER_LIP = 7
    LOWER_LIP = 8
    MOUTH = 9
    TEETH = 10
    TONGUE = 11
    EARS = 12
    HAIR = 13
    CLOTHES = 14
    HEADWEAR = 15
    GLASSES = 16
    EARRINGS = 17


_WHOLE_MESHES = {
    "eyes": FacePart.RIGHT_EYE,
    "mouth": FacePart.MOUTH,
    "teeth": FacePart.TEETH,
    "tongue": FacePart.TONGUE,
    "updo": FacePart.HAIR,
    "hat": FacePart.HEADWEAR,
    "frames": FacePart.GLASSES,
    "earrings": FacePart.EARRINGS,
}
_SEE_THROUGH = {"fringe": FacePart.HAIR, "visor": FacePart.GLASSES}
_OUTLINES = {
    FacePart.RIGHT_BROW: anatomy.RIGHT_BROW,
    FacePart.LEFT_BROW: anatomy.LEFT_BROW,
    FacePart.NOSE: [168, 417, 465, 343, 437, 420, 279, 358, 327, 326, 2, 97, 98, 129, 49, 198, 217, 114, 245, 193],
    FacePart.UPPER_LIP: anatomy.LIPS,
    FacePart.LOWER_LIP: anatomy.LIPS[:1] + anatomy.MOUTH[:11] + anatomy.LIPS[10:],
}
_FRONT_SPAN_M, _FRONT_SIZE = 0.25, 1024
_FACE_FROM_M = 0.04  # before the head's middle


class PartPainter:
    """Brows, nose and lips are outlined by the landmarks of the face at rest, and move with its skin."""

    def __init__(self, person: Person, rig: Rig) -> None:
        self._rest = rig.surface.opaque
        landmarks = _from_front(rig.landmarks(Pose(Expression(relaxed=True))))
        self._front = torch.full((_FRONT_SIZE, _FRONT_SIZE), FacePart.SKIN)
        for label, outline in _OUTLINES.items():
            self._front[polygon(landmarks[outline], _FRONT_SIZE)] = label
        self._materials = [
            each.materials if isinstance(each, Part) else torch.zeros(3, 1, 1) for each in self._rest.values()
        ]
        nearest = KDTree(person.skin.mesh.vertices).query(rig.surface.solid.mesh.vertices)[1]
        self._values = []
        for (name, part), uv in zip(self._rest.items(), numbered_uv(rig.surface.occluders), strict=True):
            ears = load_template().ears[nearest] if name == "solid" else torch.zeros(len(uv))
            self._values.append(torch.cat([uv, part.mesh.vertices, ears[:, None]], dim=1))

    def paint(self, surface: Surface, camera: Camera, size: int) -> np.ndarray:
        """For the rig's surface in any pose: [size, size], with the background wherever a pixel's centre is empty."""
        found = interpolate_view(surface.occluders, self._values, camera, size)[0]
        places, rest, ears = found.split([3, 3, 1], dim=-1)
        mesh = {name: places[..., 2].round() == number for number, name in enumerate(self._rest, 1)}
        materials = Materials.unpack(sample_textures(self._materials, places))

        column, row = (_from_front(rest) * _FRONT_SIZE).long().clamp(0, _FRONT_SIZE - 1).unbind(-1)
        parts = (places[..., 2] > 0) * FacePart.SKIN
        parts = self._front[row, column].where(mesh["solid"] & (rest[..., 2] > _FACE_FROM_M), parts)
        parts[ears[..., 0] > 0.5] = FacePart.EARS
        cloth = materials.cloth[0] > 0.5
        parts[cloth] = FacePart.CLOTHES
        parts[cloth & (mesh.get("hair", False) | (mesh["solid"] & (rest[..., 1] > 0)))] = FacePart.HEADWEAR
        parts[materials.hair[0] > 0.5] = FacePart.HAIR
        for name in mesh.keys() & _WHOLE_MESHES:
            parts[mesh[name]] = _WHOLE_MESHES[name]
        parts[(parts == FacePart.RIGHT_EYE) & (rest[..., 0] > 0)] = FacePart.LEFT_EYE

        labels = parts.byte().numpy()
        for name in (name for name in _SEE_THROUGH if name in surface.parts):
            labels[_coverage(surface, name, camera, size) > 0.5] = _SEE_THROUGH[name]
        return labels


def _from_front(points: Tensor) -> Tensor:
    return points[..., :2] * torch.tensor([1, -1]) / _FRONT_SPAN_M + 0.5


def _coverage(surface: Surface, name: str, camera: Camera, size: int) -> np.ndarray:
    """The share of each pixel's colour that comes from one see-through part: drawn in white, on a black head."""
    black = F.pad(torch.zeros(3, 1, 1), (0, 0, 0, 0, 0, 1), value=1)
    layer = surface.parts[name]
    white = TexturedMesh(layer.mesh, F.pad(layer.texture[3:], (0, 0, 0, 0, 3, 0), value=1))
    parts = {each: TexturedMesh(part.mesh, black) for each, part in surface.opaque.items()}
    rgba = draw(Surface(parts["solid"]).with_parts(parts | {name: white}), camera, size).rgba / 255
    return rgba[..., 0] * rgba[..., 3]
