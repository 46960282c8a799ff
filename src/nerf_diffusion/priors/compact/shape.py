"""Fit the radius map to a plate: the face to its landmarks, and everything else to its outline."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry import capsule
from nerf_diffusion.geometry.interpolation import interpolate
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import blur, polygon, resize_grid, sample_grid, signed_distance, smoothstep
from nerf_diffusion.priors.compact.frontal import fit_frontal
from nerf_diffusion.priors.compact.outline import carved
from nerf_diffusion.priors.compact.plate import Plate, Template
from nerf_diffusion.priors.compact.relief import with_beard, with_brim, with_full_hair
from nerf_diffusion.priors.compact.turned.head import fit_turned

_COARSE = 97
_JOWL_M = 0.004


def _slides_to_symmetry(landmarks: Tensor, rays: Tensor, mirror: Tensor) -> Tensor:
    """A turned face is its own stereo pair: how far along its ray each point must go to mirror its opposite."""
    flip = torch.tensor([-1, 1, 1])
    both, apart = torch.stack([rays, -rays[mirror] * flip], dim=-1), landmarks[mirror] * flip - landmarks
    return torch.linalg.solve(both.mT @ both + 0.02 * torch.eye(2), both.mT @ apart[..., None])[:, 0]


def mended_landmarks(plate: Plate, template: Template) -> Tensor:
    """The plate's landmarks, with a turned face's depth made good and its hidden side mirrored from the other."""
    yaw, (x, y) = plate.camera.angles_deg[0], template.landmarks[:, :2].split(1, dim=1)
    turned, sideways = (smoothstep(torch.tensor(abs(yaw)), *limits) for limits in ((12, 32), (25, 55)))
    # From the side a face's width is mostly depth, which a photo hardly shows: points slide along their rays.
    rays, edge = F.normalize(plate.landmarks - plate.camera.position, dim=-1), smoothstep(x.abs(), 0.04, 0.06)
    to_usual = (rays * (template.landmarks - plate.landmarks)).sum(-1, keepdim=True)
    landmarks = plate.landmarks + rays * to_usual * torch.maximum(sideways, turned * edge)
    inner = (1 - edge) * smoothstep(y, -0.075, -0.06)
    landmarks = landmarks + rays * _slides_to_symmetry(landmarks, rays, template.mirror) * turned * inner
    far_side = smoothstep(-x * math.copysign(1, yaw), 0.035 * (1 - sideways), 0.06 - 0.05 * sideways)
    return torch.lerp(landmarks, landmarks[template.mirror] * torch.tensor([-1, 1, 1]), far_side * turned)


def face_region(landmarks: Tensor, size: int) -> Tensor:
    """Roughly how far each cell of the capsule grid lies outside the face, in metres: [size, size]."""
    outline = (capsule.locate(landmarks[anatomy.OVAL])[0] + 1) / 2
    return signed_distance(polygon(outline, size)) * 0.4 / size


def _bare_head(landmarks: Tensor, template: Template) -> Tensor:
    """The template with its features slid to where this face has them, and raised to their depth."""
    size = len(template.radius)
    grid = capsule.coordinates(_COARSE, _COARSE)
    (where, wanted), usual = capsule.locate(landmarks), capsule.locate(template.landmarks)[0]
    keys = anatomy.KEYPOINTS
    slide = interpolate(where[keys], usual[keys] - where[keys], grid, {0.12: 1.0}, noise=0.01)
    moved = capsule.coordinates(size, size) + resize_grid(slide.permute(2, 0, 1), size).permute(1, 2, 0)
    radius = sample_grid(template.radius[None], moved)

    # Depth is least sure along the outline, so the template's own misfit there is not chased.
    gap = wanted - sample_grid(radius, where[None])[0, 0]
    usual_gap = capsule.locate(template.landmarks)[1] - sample_grid(template.radius[None], usual[None])[0, 0]
    sites = capsule.points(resize_grid(radius, _COARSE)[0])
    raised = interpolate(landmarks, (gap - usual_gap)[:, None], sites, {0.04: 1.0, 0.01: 0.1}, noise=0.08)
    radius = (radius + resize_grid(raised.permute(2, 0, 1), size))[0]

    # The jaw must end where this face's does, or the neck would be drawn on it as a second chin.
    height = capsule.points(radius)[..., 1]
    neck = template.radius[(height[:, 0] + 0.125).abs().argmin()] + 0.012 * smoothstep(height, -0.11, -0.03)
    under_jaw = (
        smoothstep(face_region(landmarks, size), 0, 0.016)
        * smoothstep(height, -0.015, -0.06)
        * smoothstep(height, -0.135, -0.12)
    )
    return torch.lerp(radius, torch.minimum(radius, neck), blur(under_jaw[None], 1)[0])


def fit_radius(plate: Plate, landmarks: Tensor, template: Template) -> Tensor:
    # A chin that ends too high leaves its edge on the neck. One that ends too low only gains the shadow beneath it.
    landmarks = landmarks.clone()
    landmarks[anatomy.OVAL, 1] -= _JOWL_M * smoothstep(landmarks[anatomy.OVAL, 1], -0.045, -0.08)
    bare = _bare_head(landmarks, template)
    outside, rows = face_region(landmarks, len(bare)).clamp_min(0), torch.linspace(-1, 1, len(bare))[:, None]
    fits = (1 - plate.turned, fit_frontal), (plate.turned, fit_turned)
    radius = torch.stack([share * fit(plate, bare, landmarks, outside) for share, fit in fits if share]).sum(0)
    radius = with_brim(with_beard(with_full_hair(radius, bare, plate), plate), plate)

    cut = radius - carved(radius, plate, smoothstep(outside, 0, 0.006) * 0.8 + 0.2)
    # A turned head stays alike on both sides, and its shoulders keep their slope.
    both = blur(torch.maximum(cut, cut.flip(1))[None], 2)[0] * smoothstep(capsule.points(bare)[..., 1], -0.06, -0.02)
    radius = radius - torch.lerp(cut, both, plate.turned * smoothstep(outside, 0, 0.012))
    radius = torch.lerp(radius, blur(radius[None], 4)[0], smoothstep(rows, -0.8, -0.92))
    radius[:, 0] = radius[:, -1] = (radius[:, 0] + radius[:, -1]) / 2
    return torch.lerp(radius, radius.mean(1, keepdim=True), smoothstep(rows, -0.9, -1))
