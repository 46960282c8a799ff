"""A rig's joints and its motion, in glTF's terms."""

from collections.abc import Iterable, Sequence

import numpy as np

from nerf_diffusion.animation.pose import Pose
from nerf_diffusion.animation.rig import JOINTS, PARENTS, Rig
from nerf_diffusion.export.document import Document

_JOINTS_PER_VERTEX = 4


def skin_attributes(skin: np.ndarray) -> dict[str, np.ndarray]:
    """From each vertex's weight on every joint. glTF wants joint 0 wherever a weight is 0."""
    joints = np.argsort(-skin, axis=1, kind="stable")[:, :_JOINTS_PER_VERTEX]
    weights = np.take_along_axis(skin, joints, axis=1).clip(0).astype(float)
    weights = (weights / weights.sum(1, keepdims=True)).astype(np.float32)
    return {"JOINTS_0": (joints * (weights > 0)).astype(np.uint8), "WEIGHTS_0": weights}


def add_skeleton(document: Document, rig: Rig, pose: Pose) -> list[int]:
    """Returns the joints' nodes, the root's first."""
    places, nodes = rig.joints.numpy(), []
    for name, parent, place, rotation in zip(JOINTS, PARENTS, places, rig.rotations(pose).tolist(), strict=True):
        translation = place if parent is None else place - places[parent]
        # Importers look nodes up by name, and "head" is a mesh.
        capitalised = name[0].upper() + name[1:]
        nodes.append(document.add("nodes", name=capitalised, translation=translation.tolist(), rotation=rotation))
        if parent is not None:
            document.tree["nodes"][nodes[parent]].setdefault("children", []).append(nodes[-1])
    inverse_binds = np.tile(np.eye(4, dtype=np.float32), (len(nodes), 1, 1))
    inverse_binds[:, 3, :3] = -places  # matrices are stored by columns
    document.add(
        "skins", name="rig", joints=nodes, skeleton=nodes[0], inverseBindMatrices=document.accessor(inverse_binds)
    )
    return nodes


def add_animation(
    document: Document,
    rig: Rig,
    poses: Iterable[Pose],
    fps: float,
    loops: bool,
    joints: Sequence[int],
    morphed: Sequence[int],
) -> None:
    """A key for each frame. A loop ends on its first key again, so that a player repeats it with no jump."""
    keys = [(rig.weights(pose).tolist(), rig.rotations(pose).tolist()) for pose in poses]
    weights, rotations = (np.array(each, np.float32) for each in zip(*keys, *(keys[:1] if loops else []), strict=True))
    times = document.accessor((np.arange(len(weights)) / fps).astype(np.float32), bounded=True)
    tracks = [("rotation", rotations[:, joint], [node]) for joint, node in enumerate(joints)]
    tracks.append(("weights", weights.ravel(), list(morphed)))
    document.add(
        "animations",
        name="motion",
        samplers=[{"input": times, "output": document.accessor(values)} for _, values, _ in tracks],
        channels=[
            {"sampler": sampler, "target": {"node": node, "path": path}}
            for sampler, (path, _, nodes) in enumerate(tracks)
            for node in nodes
        ],
    )
