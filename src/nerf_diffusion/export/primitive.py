"""One part of a head as the arrays that glTF holds."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from nerf_diffusion.geometry.surface import TexturedMesh

if TYPE_CHECKING:
    from nerf_diffusion.animation.rig import Binding


@dataclass(frozen=True)
class Primitive:
    faces: np.ndarray  # [face, 3]
    positions: np.ndarray  # [vertex, 3]
    normals: np.ndarray
    uv: np.ndarray
    offsets: np.ndarray  # [vertex, shape, 3]; no shapes if none moves it
    skin: np.ndarray  # [vertex, joint]; no joints without a rig

    @classmethod
    def of(cls, part: TexturedMesh, binding: "Binding | None") -> "Primitive":
        """What shows of a part."""
        mesh, count = part.mesh, len(part.mesh.vertices)
        normals = mesh.normals.float().numpy().copy()
        normals[np.linalg.norm(normals, axis=1) < 0.5] = (0, 1, 0)  # where faces have no area, and glTF needs a unit
        offsets, skin = np.zeros((count, 0, 3), np.float32), binding.skin.numpy() if binding else np.zeros((count, 0))
        if binding and len(binding.moved):
            offsets = np.zeros((count, len(binding.offsets), 3), np.float32)
            offsets[binding.moved.numpy()] = binding.offsets.transpose(0, 1).numpy()
        whole = cls(mesh.faces.numpy(), mesh.vertices.float().numpy(), normals, mesh.uv.float().numpy(), offsets, skin)
        return whole.with_faces(part.shown_faces.numpy())

    def with_faces(self, faces: np.ndarray) -> "Primitive":
        """These faces, and only the vertices that they use."""
        used, renumbered = np.unique(faces, return_inverse=True)
        kept = {name: values[used] for name, values in vars(self).items() if name != "faces"}
        return replace(self, faces=renumbered.reshape(-1, 3), **kept)
