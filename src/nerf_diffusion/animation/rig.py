"""A person with morph targets and joints, posed just as glTF poses them: morphed, and then skinned."""

import math
from collections.abc import Sequence
from typing import cast

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import Tensor

from nerf_diffusion.animation.expression import NAMES, shape_numbers
from nerf_diffusion.animation.eyeballs import look_weights, looks
from nerf_diffusion.animation.face import build_face
from nerf_diffusion.animation.following import bind_clothes, bind_hair, bind_rigid
from nerf_diffusion.animation.joints import (
    EYES,
    HEAD,
    JOINTS,
    PARENTS,
    Binding,
    along_neck,
    joint_matrices,
    rigid,
    turn,
)
from nerf_diffusion.animation.pose import Angles, Pose
from nerf_diffusion.errors import UserError
from nerf_diffusion.geometry.surface import Surface, TexturedMesh
from nerf_diffusion.head.parts import Part, Person
from nerf_diffusion.head.rig import NECK_BASE_M
from nerf_diffusion.head.template import Template, load_template

__all__ = ["JOINTS", "PARENTS", "Binding", "Rig"]

_WIDEST_GAZE = Angles(35, 25)
_FARTHEST_M, _LEAST_TEXELS = 0.1, 128
_NECK_SHARE = 0.4  # of the head's turn
_BLINKS = shape_numbers("eyeBlink")
_UNDER_BLINKS = [shape_numbers(name) for name in ("eyeWide", "eyeLookUp", "eyeLookDown", "eyeSquint")]
_BLINK_TAKES = np.array([[1], [1], [2], [1]])  # a tracker's blink already holds the drop of lids that look down
_JAW_OPEN, _MOUTH_CLOSE = shape_numbers("jawOpen", "mouthClose")
_LIPS_CLOSE = 0.04  # mouthClose undoes jawOpen, and can go only so much further
_NUMBERS = {name: number for number, name in enumerate(NAMES)}
_LOOKS = looks(0), looks(1)


def _fitted_expression(person: Person, template: Template) -> Tensor:
    """Raises UserError unless the skin is the template's, in some shape that a head could have."""
    mesh, fitted = person.skin.mesh, person.expression
    if not (
        fitted is not None
        and len(fitted) == len(NAMES)
        and torch.equal(mesh.faces.int(), template.faces.int())
        and mesh.uv.shape == template.uv.shape
        and mesh.uv.allclose(template.uv)
        and (mesh.vertices - template.neutral).abs().max() < _FARTHEST_M
        and min(person.skin.texture.shape[1:]) >= _LEAST_TEXELS
    ):
        raise UserError("This head cannot be animated: its skin is not the built-in model's.")
    return fitted


class Rig:
    """`surface` is the bind pose: a relaxed face that looks ahead. `Pose()` gives the photo's own look."""

    def __init__(self, person: Person) -> None:
        template = load_template()
        if person.identity is None:
            from nerf_diffusion.priors.compact.refitting import refitted
            from nerf_diffusion.reconstruction.build import Reconstructor

            person = refitted(person, Reconstructor())
        face = build_face(person.skin, _fitted_expression(person, template), template)
        self._own = face.own.double().numpy()
        self.joints = torch.cat([torch.tensor([[0, NECK_BASE_M, 0]]), template.joints[:2], face.eye_centres])

        bindings = {"solid": Binding.of(face.offsets, along_neck(face.body))}
        for name, piece in face.pieces.items():
            count = len(piece.mesh.vertices)
            skin = torch.cat([rigid(count // 2, eye) for eye in EYES]) if name == "eyes" else rigid(count)
            bindings[name] = Binding.of(piece.offsets, skin)
        others: dict[str, TexturedMesh] = {}
        for name, part in person.surface().parts.items():
            if name in ("hair", "fringe"):
                others[name], bindings[name] = bind_hair(cast(Part, part), face)
            elif name != "solid":
                others[name], bindings[name] = part, (bind_clothes if name == "clothes" else bind_rigid)(part.mesh)
        self.surface = Surface(face.skin).with_parts(face.pieces | others)
        self.bindings = {name: bindings[name] for name in self.surface.parts}
        self._landmark_binding = Binding.of(face.landmark_offsets, rigid(len(person.landmarks)))
        self._landmarks = self._landmark_binding.morphed(person.landmarks, -face.own)

    def posed(self, pose: Pose) -> Surface:
        weights, matrices = self.weights(pose), joint_matrices(self.joints, self.rotations(pose))
        parts = self.surface.parts.items()
        return self.surface.with_parts(
            {name: part.moved(self.bindings[name].posed(part.mesh.vertices, weights, matrices)) for name, part in parts}
        )

    def landmarks(self, pose: Pose) -> Tensor:
        matrices = joint_matrices(self.joints, self.rotations(pose))
        return self._landmark_binding.posed(self._landmarks, self.weights(pose), matrices)

    def weights(self, pose: Pose) -> Tensor:
        """In the order of `NAMES`. Shapes that would overshoot together are eased."""
        weights = self._asked(pose)
        for side, gaze in enumerate(self.gaze(pose)):
            for shape, weight in look_weights(gaze, side).items():
                weights[shape] = weight
        weights[_BLINKS] += pose.blink * (1 - weights[_BLINKS])
        weights[_UNDER_BLINKS] = (weights[_UNDER_BLINKS] - _BLINK_TAKES * weights[_BLINKS]).clip(0)
        weights[_MOUTH_CLOSE] = min(weights[_MOUTH_CLOSE], weights[_JAW_OPEN] + _LIPS_CLOSE)
        return torch.from_numpy(weights).float()

    def gaze(self, pose: Pose) -> tuple[Angles, Angles]:
        """Of the right and left eyes, within the head."""
        if pose.target is not None:
            head = joint_matrices(self.joints, _quaternions(np.array([pose.head]), np.zeros((1, 2, 3))))[0, HEAD]
            within_head = (torch.tensor(pose.target) - head[:, 3]) @ head[:, :3]
            x, y, z = (within_head - self.joints[list(EYES)].mean(0)).tolist()
            # A photo's eyes converge on its camera already, so they turn alike.
            wanted = np.degrees([[math.atan2(x, abs(z)), math.atan2(y, math.hypot(x, z)), 0]] * 2)
        else:
            wanted = np.add(pose.eyes or _looked(self._asked(pose)), pose.glance)
        right, left = wanted.clip(np.negative(_WIDEST_GAZE), _WIDEST_GAZE).tolist()
        return Angles(*right), Angles(*left)

    def rotations(self, pose: Pose) -> Tensor:
        """Each joint's, within its parent, as quaternions [joint, xyzw]. The eyes' add what their shapes leave."""
        return self.track([pose])[1][0]

    def track(self, poses: Sequence[Pose]) -> tuple[Tensor, Tensor]:
        """The `weights` and the `rotations` of each pose."""
        weights = [self.weights(pose) for pose in poses]
        left_over = [self.gaze(pose) - _looked(own.numpy()) for pose, own in zip(poses, weights, strict=True)]
        return torch.stack(weights), _quaternions(np.array([pose.head for pose in poses]), np.array(left_over))

    def _asked(self, pose: Pose) -> np.ndarray:
        weights, values = self._own * (1 - pose.expression.relaxed), pose.expression.values
        if any(name.startswith("eyeLook") for name in values):  # or the photo's gaze would work against them
            weights[[*_LOOKS[0], *_LOOKS[1]]] = 0
        weights[[_NUMBERS[name] for name in values]] = list(values.values())
        floored = [_NUMBERS[name] for name in pose.expression.at_least]
        weights[floored] = np.maximum(weights, self._own)[floored]
        return weights


def _looked(weights: np.ndarray) -> np.ndarray:
    """The angles [eye, 3] by which these weights turn the eyes."""
    return np.stack([weights[list(eye)] @ np.array(list(eye.values())) for eye in _LOOKS])


def _quaternions(heads: np.ndarray, eyes: np.ndarray) -> Tensor:
    """The angles of heads [pose, 3] and their eyes [pose, eye, 3] as quaternions [pose, joint, xyzw]."""
    swings = turn(heads).as_rotvec()[:, None] * np.array([[0], [_NECK_SHARE], [1 - _NECK_SHARE]])
    turns = Rotation.from_rotvec(swings.reshape(-1, 3)), turn(eyes.reshape(-1, 3))
    return torch.from_numpy(np.hstack([each.as_quat().reshape(len(heads), -1, 4) for each in turns])).float()
