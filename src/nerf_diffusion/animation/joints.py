"""The skeleton, and what each vertex follows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
import torch.nn.functional as F
from scipy.spatial.transform import Rotation
from torch import Tensor

from nerf_diffusion.animation.pose import Angles

JOINTS = ("body", "neck", "head", "rightEye", "leftEye")
PARENTS = (None, 0, 1, 2, 2)
HEAD, EYES = 2, (3, 4)
_STILL_M = 2e-5


def turn(angles: Angles | np.ndarray) -> Rotation:
    """Of one set of angles, or of rows of them."""
    return Rotation.from_euler("YXZ", np.multiply(angles, (1, -1, 1)), degrees=True)


def rotation(angles: Angles) -> Tensor:
    return torch.from_numpy(turn(angles).as_matrix()).float()


def joint_matrices(joints: Tensor, quaternions: Tensor) -> Tensor:
    """What each joint does to the points that follow it: [..., joint, 3, 4], for quaternions [..., joint, xyzw]."""
    turns = torch.from_numpy(Rotation.from_quat(quaternions.view(-1, 4).numpy()).as_matrix())
    local = torch.eye(4).repeat(*quaternions.shape[:-1], 1, 1)
    local[..., :3, :3] = turns.unflatten(0, quaternions.shape[:-1])
    local[..., :3, 3] = joints - (local[..., :3, :3] @ joints[..., None])[..., 0]
    for joint, parent in enumerate(PARENTS):
        if parent is not None:
            local[..., joint, :, :] = local[..., parent, :, :] @ local[..., joint, :, :]
    return local[..., :3, :]


def along_neck(body: Tensor) -> Tensor:
    """Skin weights [vertex, joint] for the body's share [vertex, 1]. The neck has what lies between it and the head."""
    return F.pad(torch.cat([body**2, 2 * body * (1 - body), (1 - body) ** 2], dim=1), (0, len(EYES)))


def rigid(count: int, joint: int = HEAD) -> Tensor:
    return torch.eye(len(JOINTS))[joint].repeat(count, 1)


@dataclass(frozen=True)
class Binding:
    """glTF's morph targets and skin."""

    moved: Tensor  # the vertices that any shape moves
    offsets: Tensor  # [52, moved, 3]
    skin: Tensor  # [vertex, joint]

    @classmethod
    def of(cls, offsets: Tensor, skin: Tensor, among: Tensor | None = None) -> "Binding":
        """From the offsets of all the vertices, or of those in `among`. Any too small to see become zeros."""
        x, y, z = offsets.unbind(-1)
        moves = (x * x).addcmul_(y, y).addcmul_(z, z) > _STILL_M**2
        moved = moves.any(0).nonzero()[:, 0]
        offsets = (offsets[:, moved] * moves[:, moved, None]).contiguous()
        return cls(moved if among is None else among[moved], offsets, skin)

    @cached_property
    def _by_joint(self) -> Tensor:
        return self.skin.T.contiguous()

    def morphed(self, vertices: Tensor, weights: Tensor) -> Tensor:
        return vertices.index_add(0, self.moved, (weights @ self.offsets.flatten(1)).view(-1, 3))

    def posed(self, vertices: Tensor, weights: Tensor, matrices: Tensor) -> Tensor:
        """Morphed, and then skinned."""
        x, y, z = self.morphed(vertices, weights).T.contiguous()
        blended = (matrices.permute(2, 1, 0).flatten(0, 1) @ self._by_joint).view(4, 3, -1)
        return blended[3].addcmul_(blended[0], x).addcmul_(blended[1], y).addcmul_(blended[2], z).T.contiguous()
