"""Fit the template to every observation at once, by Gauss-Newton: one person, with a pose and an expression in each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.mesh import vertex_normals
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.rig import body_share, posed, rotated
from nerf_diffusion.head.template import Template
from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.perception.observation import SIDE_M, Observation
from nerf_diffusion.reconstruction.outlines import Outlines, at
from nerf_diffusion.reconstruction.view import Masks, View

_LANDMARK_ROUNDS, _OUTLINE_ROUNDS = 3, 4
# Deviations: of what is measured, and then of what is believed beforehand.
_FEATURE_M, _OVAL_M, _HIDDEN_M, _OUTLINE_M = 0.0006, 0.0016, 0.015, 0.002
_EXPRESSION, _NEGATIVE_EXPRESSION, _ONE_SIDED_EXPRESSION = 0.2, 0.02, 0.12
_POSE = (0.1, 0.15, 0.15, 0.05, 1.0, 1.0, 0.15)  # three angles, log scale, the centre, and 1 / distance
_UNSEEN_EXPRESSIONS = ("mouthClose", "tongueOut", "jawForward", "cheekPuff", "eyeLookIn", "eyeLookOut")
_STIFF = 1e-3
_TURNED_M = (0.008, 0.03)  # how far a turn brings a point towards the camera
_TURNED_AWAY = -0.5  # the cosine to the line of sight at which a landmark is wholly a guess


@dataclass(frozen=True)
class Fit:
    shape: Tensor
    views: list[View]
    misfit_m: list[float]  # for each view, the typical distance from a landmark to where it was seen


def _camera(start: Camera, pose: Tensor) -> Camera:
    """The observation's camera, changed by the seven numbers of `_POSE`."""
    axes, distance = rotated(start.to_head[:3, :3].T, pose[:3]).T, start.position.norm()
    nearer = 1 / (1 / distance + pose[6]).clamp_min(0.2)
    to_head = torch.eye(4)
    to_head[:3, :3], to_head[:3, 3] = axes, axes[:, 2] * nearer
    centre = start.project(torch.zeros(3))[:2] + pose[4:6]
    return Camera(to_head, float(start.focal / distance * pose[3].exp() * nearer), (float(centre[0]), float(centre[1])))


def _expression_precision(template: Template, expression: Tensor) -> Tensor:
    names = template.expression_names
    spreads = torch.tensor([_STIFF if name.startswith(_UNSEEN_EXPRESSIONS) else _EXPRESSION for name in names])
    # The tails are heavy: most shapes rest, and a few go all the way.
    heavy = spreads * torch.hypot(torch.ones(()), expression.clamp_max(1) / (2 * _EXPRESSION))
    spreads = heavy.where(expression >= 0, spreads.clamp_max(_NEGATIVE_EXPRESSION))
    opposite = [names.index(name.replace("Left", "Right")) for name in names]
    difference = (torch.eye(len(names)) - torch.eye(len(names))[opposite]) / _ONE_SIDED_EXPRESSION
    return spreads.pow(-2).diag() + difference.T @ difference


class _Sighting:
    """One observation's own unknowns, and the rows that it adds to the least-squares problem."""

    def __init__(self, observation: Observation, template: Template) -> None:
        self.observation, self.template = observation, template
        self.expression, self.pose, self.body_turn = (
            torch.zeros(len(template.expressions)),
            torch.zeros(7),
            torch.zeros(3),
        )
        self.keys = sorted({*anatomy.KEYPOINTS, *anatomy.MOUTH, *anatomy.OVAL})
        self.seen = observation.camera.project(observation.landmarks)[:, :2]
        corners, self.weights = template.landmark_vertices[self.keys], template.landmark_weights[self.keys, :, None]
        self.key_basis = (self._basis(corners.flatten()).unflatten(1, corners.shape) * self.weights).sum(2)
        self.key_weights = self._key_weights(vertex_normals(template.neutral, template.faces)[corners].mean(1))

    def _key_weights(self, normals: Tensor) -> Tensor:
        """Two directions in the picture for each keypoint, over its deviation along each: [keypoint, 2, 2]."""
        seen = self.observation
        facing = (normals * F.normalize(seen.camera.position - seen.landmarks[self.keys], dim=-1)).sum(-1)
        known, covered = (at(each, self.seen[self.keys])[0] for each in (seen.known, seen.parts.mask))
        shown = smoothstep(facing, _TURNED_AWAY, 0) * known * (1 - covered)
        axes, spreads = torch.eye(2).repeat(anatomy.POINTS, 1, 1), torch.full((anatomy.POINTS, 2), _FEATURE_M)
        # Nothing marks a point of the face's outline, so it may slide along that.
        oval = self.seen[anatomy.OVAL]
        along = F.normalize(oval.roll(1, 0) - oval.roll(-1, 0), dim=1)
        axes[anatomy.OVAL] = torch.stack([along, along.flip(1) * torch.tensor([1, -1])], dim=1)
        spreads[anatomy.OVAL] = torch.tensor([_HIDDEN_M, _OVAL_M])
        # On the side that is turned to the camera, that outline is no edge but a guess in the middle of a cheek.
        turned_m = seen.landmarks[anatomy.OVAL, 0] * seen.camera.to_head[0, 2]
        spreads[anatomy.OVAL, 1] += (_HIDDEN_M - _OVAL_M) * smoothstep(turned_m, *_TURNED_M)
        return axes[self.keys] / spreads[self.keys].lerp(torch.tensor(_HIDDEN_M), 1 - shown[:, None])[..., None]

    @property
    def camera(self) -> Camera:
        return _camera(self.observation.camera, self.pose)

    @cached_property
    def masks(self) -> Masks:
        """First asked for once the landmarks have placed the camera."""
        return Masks(self.observation, self.camera)

    @cached_property
    def outlines(self) -> Outlines:
        return Outlines.of(self.masks, self.seen[anatomy.CHIN])

    def _basis(self, vertices: Tensor) -> Tensor:
        return torch.cat([self.template.shape_basis(vertices), self.template.expressions[:, vertices]])

    def view(self) -> View:
        return View(self.observation, self.masks, self.camera, self.body_turn, self.expression.clamp(0, 1))

    def _slopes(self, points: Tensor, basis: Tensor) -> Tensor:
        """How each unknown moves the points over the picture, in metres at the head: [unknown, point, 2]."""
        start, step = self.observation.camera, _STIFF
        camera = _camera(start, self.pose)
        here = camera.project(points)
        by_axis = (camera.project(points + step * torch.eye(3)[:, None]) - here)[..., :2] / step
        by_pose = torch.stack(
            [_camera(start, self.pose + nudge).project(points) - here for nudge in step * torch.eye(7)]
        )
        return SIDE_M * torch.cat([torch.einsum("upa,apc->upc", basis, by_axis), by_pose[..., :2] / step])

    def landmark_errors(self, vertices: Tensor) -> tuple[Tensor, Tensor]:
        """The fitted keypoints, and the way to where they were seen, in metres."""
        points = self.template.landmarks(vertices)[self.keys]
        return points, (self.seen[self.keys] - self.camera.project(points)[:, :2]) * SIDE_M

    def landmark_rows(self, vertices: Tensor) -> tuple[Tensor, Tensor]:
        points, errors = self.landmark_errors(vertices)
        slopes = torch.einsum("upc,pdc->upd", self._slopes(points, self.key_basis), self.key_weights)
        return slopes.flatten(1), (self.key_weights @ errors[..., None]).flatten()

    def outline_rows(self, vertices: Tensor) -> tuple[Tensor, Tensor]:
        template, outlines = self.template, self.outlines
        share = body_share(template.neutral)
        points = posed(vertices, self.body_turn, share)
        projected, high, ears = self.camera.project(points), share[:, 0] < 0.9, template.ears > 0.5
        found = []
        for outline, among, sign in ((outlines.person, high, 1), (outlines.skin, high, -1), (outlines.ears, ears, -1)):
            chosen, past, normals = outline.overshoots(projected[among])
            wrong = sign * past > 0
            found.append((among.nonzero()[chosen[wrong], 0], past[wrong], normals[wrong]))
        chosen, past, normals = map(torch.cat, zip(*found, strict=True))
        # A mask is sometimes simply wrong, so a large miss pulls no harder than a small one.
        spreads = (_OUTLINE_M * (_OUTLINE_M + past.abs())).sqrt()
        return (self._slopes(points[chosen], self._basis(chosen)) * normals).sum(-1) / spreads, -past / spreads

    def prior(self) -> Tensor:
        return torch.block_diag(
            _expression_precision(self.template, self.expression), torch.tensor(_POSE).pow(-2).diag()
        )


def _improved(shape: Tensor, sightings: Sequence[_Sighting], template: Template, outlines: bool) -> Tensor:
    """One step. It also moves the sightings' own unknowns."""
    precision = torch.block_diag(torch.eye(len(shape)), *(each.prior() for each in sightings))
    unknowns = torch.cat([shape, *(torch.cat([each.expression, each.pose]) for each in sightings)])
    pull, own = -precision @ unknowns, torch.arange(len(shape), len(unknowns)).view(len(sightings), -1)
    for sighting, places in zip(sightings, own, strict=True):
        vertices, mine = template.vertices(shape, sighting.expression), torch.cat([torch.arange(len(shape)), places])
        for rows in (sighting.landmark_rows, sighting.outline_rows)[: 1 + outlines]:
            slopes, errors = rows(vertices)
            precision[mine[:, None], mine] += slopes @ slopes.T
            pull[mine] += slopes @ errors
    unknowns = unknowns + torch.linalg.solve(precision.double(), pull.double()).float()
    for sighting, places in zip(sightings, own, strict=True):
        sighting.expression, sighting.pose = unknowns[places].split([len(template.expressions), 7])
    return unknowns[: len(shape)]


def fit(observations: Sequence[Observation], template: Template, body_turns: Callable[[Sequence[View]], Tensor]) -> Fit:
    """`body_turns` tells how the body stands in each view, given how the head does."""
    sightings, shape = [_Sighting(each, template) for each in observations], torch.zeros(template.shape_size)
    for _ in range(_LANDMARK_ROUNDS):
        shape = _improved(shape, sightings, template, outlines=False)
    for sighting, turn in zip(sightings, body_turns([each.view() for each in sightings]), strict=True):
        sighting.body_turn = turn
    for _ in range(_OUTLINE_ROUNDS):
        shape = _improved(shape, sightings, template, outlines=True)
    errors = [each.landmark_errors(template.vertices(shape, each.expression))[1] for each in sightings]
    return Fit(shape, [each.view() for each in sightings], [float(each.norm(dim=1).median()) for each in errors])
