"""Fit the template to every observation at once, by Gauss-Newton: one person, with a pose and an expression in each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.rig import body_share, posed, rotated
from nerf_diffusion.head.template import Template
from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.perception.observation import SIDE_M, Observation
from nerf_diffusion.reconstruction.neck import NECK_MODES, neck_basis, on_neck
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
_LEVEL, _NOD = 0.028, 0.3  # the deviation of a pitch about level, in radians, and the share of itself that it gains
_EDGE_ON = 0.5  # the cosine to the line of sight within which a vertex may lie on the outline
_TURNED_AWAY = -0.5  # the cosine to the line of sight at which a landmark is wholly a guess


@dataclass(frozen=True)
class Fit:
    shape: Tensor
    views: list[View]
    misfit_m: list[float]  # for each view, the typical distance from a landmark to where it was seen
    neck: Tensor | float = 0  # [vertex, 3], added to the shape
    precision: Tensor | None = None  # the inverse covariance of all the unknowns, of which the shape comes first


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
        self.key_weights = self._key_weights(template.normals[corners].mean(1))
        self.average_keys = template.landmarks(template.neutral)[self.keys]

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
        template = self.template
        return torch.cat(
            [template.shape_basis(vertices), neck_basis(template.neutral[vertices]), template.expressions[:, vertices]]
        )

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

    def landmark_errors(self, shape: Tensor) -> tuple[Tensor, Tensor]:
        """The fitted keypoints, and the way to where they were seen, in metres."""
        points = self.average_keys + torch.tensordot(torch.cat([shape, self.expression]), self.key_basis, 1)
        return points, (self.seen[self.keys] - self.camera.project(points)[:, :2]) * SIDE_M

    def landmark_rows(self, shape: Tensor) -> tuple[Tensor, Tensor]:
        points, errors = self.landmark_errors(shape)
        slopes = torch.einsum("upc,pdc->upd", self._slopes(points, self.key_basis), self.key_weights)
        return slopes.flatten(1), (self.key_weights @ errors[..., None]).flatten()

    def level_row(self, shape: Tensor) -> tuple[Tensor, Tensor]:
        """One photo hardly tells a slight nod from a long nose or low ears, and most are taken level.

        The tails are heavy, so a clear nod is still taken out.
        """
        x, y, z = self.camera.to_head[:3, 2].split(1)
        spread = torch.hypot(torch.tensor(_LEVEL), _NOD * y)
        slopes = F.pad(torch.cat([-z, 0 * y, x]), (len(shape) + len(self.expression), len(self.pose) - 3))
        return slopes[:, None] / spread, -y / spread

    def outline_rows(self, shape: Tensor) -> tuple[Tensor, Tensor]:
        template, outlines, camera = self.template, self.outlines, self.camera
        rim = (((template.normals @ camera.to_head[:3, 2]).abs() < _EDGE_ON) & (template.inner == 0)).nonzero()[:, 0]
        rest, (identity, neck) = template.neutral[rim], shape.split([template.shape_size, NECK_MODES])
        share = body_share(rest)
        upright = template.vertices(identity, self.expression)[rim] + torch.tensordot(neck, neck_basis(rest), 1)
        points = posed(upright, self.body_turn, share)
        projected, found = camera.project(points), []
        for outline, among, sign in (
            (outlines.person, torch.ones_like(rim, dtype=torch.bool), 1),
            (outlines.neck, on_neck(rest) > 0.5, 1),
            (outlines.skin, share[:, 0] < 0.9, -1),
            (outlines.ears, template.ears[rim] > 0.5, -1),
        ):
            chosen, past, normals = outline.overshoots(projected[among])
            wrong = sign * past > 0
            found.append((among.nonzero()[chosen[wrong], 0], past[wrong], normals[wrong]))
        chosen, past, normals = map(torch.cat, zip(*found, strict=True))
        # A mask is sometimes simply wrong, so a large miss pulls no harder than a small one.
        spreads = (_OUTLINE_M * (_OUTLINE_M + past.abs())).sqrt()
        return (self._slopes(points[chosen], self._basis(rim[chosen])) * normals).sum(-1) / spreads, -past / spreads

    def prior(self) -> Tensor:
        return torch.block_diag(
            _expression_precision(self.template, self.expression), torch.tensor(_POSE).pow(-2).diag()
        )


def _improved(shape: Tensor, usual: Tensor, sightings: Sequence[_Sighting], outlines: bool) -> tuple[Tensor, Tensor]:
    """One step, and the precision of all the unknowns, the shape first. It also moves the sightings' own."""
    precision = torch.block_diag(torch.eye(len(shape)), *(each.prior() for each in sightings))
    unknowns = torch.cat([shape - usual, *(torch.cat([each.expression, each.pose]) for each in sightings)])
    pull, own = -precision @ unknowns, torch.arange(len(shape), len(unknowns)).view(len(sightings), -1)
    for sighting, places in zip(sightings, own, strict=True):
        kinds = (sighting.landmark_rows, sighting.level_row, sighting.outline_rows)[: 2 + outlines]
        own_slopes, errors = (torch.cat(each, -1) for each in zip(*(rows(shape) for rows in kinds), strict=True))
        slopes = torch.zeros(len(unknowns), len(errors))
        slopes[torch.cat([torch.arange(len(shape)), places])] = own_slopes
        precision, pull = precision.addmm(slopes, slopes.T), pull.addmv(slopes, errors)
    unknowns = unknowns + torch.linalg.solve(precision.double(), pull.double()).float()
    for sighting, places in zip(sightings, own, strict=True):
        sighting.expression, sighting.pose = unknowns[places].split([len(sighting.expression), 7])
    return usual + unknowns[: len(shape)], precision


def fit(
    observations: Sequence[Observation],
    template: Template,
    body_turns: Callable[[Sequence[View]], Tensor],
    usual_shape: Tensor | None = None,
) -> Fit:
    """`body_turns` tells how the body stands in each view, given how the head does.

    What the pictures do not show, such as a front view's depth, stays near `usual_shape`, or else the template's own.
    """
    sightings = [_Sighting(each, template) for each in observations]
    shape = usual = F.pad(torch.zeros(template.shape_size) if usual_shape is None else usual_shape, (0, NECK_MODES))
    for _ in range(_LANDMARK_ROUNDS):
        shape, _ = _improved(shape, usual, sightings, outlines=False)
    for sighting, turn in zip(sightings, body_turns([each.view() for each in sightings]), strict=True):
        sighting.body_turn = turn
    for _ in range(_OUTLINE_ROUNDS):
        shape, precision = _improved(shape, usual, sightings, outlines=True)
    misfits = [float(each.landmark_errors(shape)[1].norm(dim=1).median()) for each in sightings]
    identity, neck = shape.split([template.shape_size, NECK_MODES])
    offsets = torch.tensordot(neck, neck_basis(template.neutral), 1)
    return Fit(identity, [each.view() for each in sightings], misfits, offsets, precision)
