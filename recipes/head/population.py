"""The usual shape of a head, as the fit reads it from portraits. Turned ones show the depth that front views lack."""

from collections.abc import Iterable

import torch
from torch import Tensor

from nerf_diffusion.geometry.pose import similarity, solve_pose
from nerf_diffusion.head.template import Template, load_template
from nerf_diffusion.reconstruction.fit import Fit, fit
from nerf_diffusion.reconstruction.volumes import VolumeModel
from nerf_diffusion.storage import write_tensors
from recipes.observations import observed
from recipes.workshop import Workshop

_FRONT_DEG, _TURNED_DEG, _FRONTS = 8, (18, 50), 50
_SCAN_WORTH = 20  # the number of portraits that the scan's own mean counts as
_TOLERANCE_M = 0.01  # for each of the thousands of vertices


def _at_usual_size(template: Template, shape: Tensor) -> Tensor:
    """No picture gives a size or a place, and left to itself a fit drifts smaller, where each change costs less."""
    vertices = template.vertices(shape, torch.zeros(len(template.expressions)))
    face, average = template.landmarks(vertices), template.landmarks(template.neutral)
    resized = (vertices - face.mean(0)) * similarity(face, average)[1] + average.mean(0)
    basis = template.shape_basis(torch.arange(len(vertices))).flatten(1).double() / _TOLERANCE_M
    wanted = (resized - template.neutral).flatten().double() / _TOLERANCE_M
    return torch.linalg.solve(basis @ basis.T + torch.eye(len(basis)), basis @ wanted).float()


def usual_shape(template: Template, fits: Iterable[Fit]) -> Tensor:
    """The likeliest mean, given fits that took it to be zero. Each counts only along what its picture showed."""
    size = template.shape_size
    shown, total = _SCAN_WORTH * torch.eye(size).double(), torch.zeros(size).double()
    for each in fits:
        assert each.precision is not None
        shown += torch.eye(size) - each.precision.double().inverse()[:size, :size]
        total += each.shape
    return _at_usual_size(template, torch.linalg.solve(shown, total).float())


def learn(shop: Workshop) -> None:
    folder = shop.weights / "head"
    template, volumes = load_template(folder), VolumeModel(folder)
    average = template.landmarks(template.neutral)
    bare = [each for each in shop.portraits if not any(map(each.has, ("glasses", "hat", "occluded", "beard")))]
    yaws = [abs(solve_pose(each.points() / 512, average)[0].angles_deg[0]) for each in bare]
    fronts = [each for each, yaw in zip(bare, yaws, strict=True) if yaw < _FRONT_DEG]
    turned = [each for each, yaw in zip(bare, yaws, strict=True) if _TURNED_DEG[0] < yaw < _TURNED_DEG[1]]
    chosen = fronts[:: max(len(fronts) // _FRONTS, 1)][:_FRONTS] + turned
    shape = usual_shape(template, (fit([observed(each)], template, volumes.body_turns) for each in chosen))
    write_tensors(folder / "population.safetensors", "population", 1, {"shape": shape})
