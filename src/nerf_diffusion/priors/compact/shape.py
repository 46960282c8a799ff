"""Fit the radius map to a plate: the face to its landmarks, and everything else to its outline."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry import anatomy, capsule
from nerf_diffusion.geometry.interpolation import interpolate
from nerf_diffusion.geometry.maps import blur, fill, look_up, look_up_grid, polygon, ramp, resize_grid, signed_distance
from nerf_diffusion.priors.compact.plate import Plate, Template
from nerf_diffusion.priors.compact.relief import headwear, with_beard, with_brim, with_full_hair

_COARSE = 97
_WIDEST_M, _JOWL_M = 0.21, 0.004
_NEAREST_RIM_RAD = math.radians(86)


def mended_landmarks(plate: Plate, template: Template) -> Tensor:
    """The plate's landmarks, with those on a turned face's hidden side mirrored from the side that shows."""
    yaw = plate.camera.angles_deg[0]
    turned, sideways = (ramp(torch.tensor(abs(yaw)), *limits) for limits in ((12, 32), (25, 55)))
    # From the side a face's width is mostly depth, which a photo hardly shows: points slide along their rays.
    rays = F.normalize(plate.landmarks - plate.camera.position, dim=-1)
    landmarks = plate.landmarks + sideways * rays * (rays * (template.landmarks - plate.landmarks)).sum(
        -1, keepdim=True
    )
    far_side = ramp(-template.landmarks[:, :1] * math.copysign(1, yaw), 0.035 * (1 - sideways), 0.06 - 0.05 * sideways)
    return torch.lerp(landmarks, landmarks[template.mirror] * torch.tensor([-1, 1, 1]), far_side * turned)


def face_region(landmarks: Tensor, size: int) -> Tensor:
    """Roughly how far each cell of the capsule grid lies outside the face, in metres: [size, size]."""
    outline = (capsule.locate(landmarks[anatomy.OVAL])[0] + 1) / 2
    return signed_distance(polygon(outline, size)) * 0.4 / size


def rim_azimuths(yaw_rad: float) -> tuple[float, float]:
    """Where the outline lies on the subject's right and left. Hair behind a far cheek is never put on the face."""
    return min(yaw_rad - math.pi / 2, -_NEAREST_RIM_RAD), max(yaw_rad + math.pi / 2, _NEAREST_RIM_RAD)


def _bare_head(landmarks: Tensor, template: Template) -> Tensor:
    """The template with its features slid to where this face has them, and raised to their depth."""
    size = len(template.radius)
    grid = capsule.coordinates(_COARSE, _COARSE)
    (where, wanted), usual = capsule.locate(landmarks), capsule.locate(template.landmarks)[0]
    keys = anatomy.KEYPOINTS
    slide = interpolate(where[keys], usual[keys] - where[keys], grid, {0.12: 1.0}, noise=0.01)
    moved = capsule.coordinates(size, size) + resize_grid(slide.permute(2, 0, 1), size).permute(1, 2, 0)
    radius = look_up_grid(template.radius[None], moved)

    # Depth is least sure along the outline, so the template's own misfit there is not chased.
    gap = wanted - look_up_grid(radius, where[None])[0, 0]
    usual_gap = capsule.locate(template.landmarks)[1] - look_up_grid(template.radius[None], usual[None])[0, 0]
    sites = capsule.points(resize_grid(radius, _COARSE)[0])
    raised = interpolate(landmarks, (gap - usual_gap)[:, None], sites, {0.04: 1.0, 0.01: 0.1}, noise=0.08)
    radius = (radius + resize_grid(raised.permute(2, 0, 1), size))[0]

    # The jaw must end where this face's does, or the neck would be drawn on it as a second chin.
    height = capsule.points(radius)[..., 1]
    neck = template.radius[(height[:, 0] + 0.125).abs().argmin()] + 0.012 * ramp(height, -0.11, -0.03)
    under_jaw = ramp(face_region(landmarks, size), 0, 0.016) * ramp(height, -0.015, -0.06) * ramp(height, -0.135, -0.12)
    return torch.lerp(radius, torch.minimum(radius, neck), blur(under_jaw[None], 1)[0])


def _smoothed(values: Tensor, sigma: float) -> Tensor:
    return blur(values[None, :, None], sigma)[0, :, 0]


def _reach(plate: Plate, bare: Tensor, around: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Along each row's ray at the azimuths `around`: the bare radius, the outline's, and whether that was seen."""
    rays = torch.stack([capsule.column_at(around), torch.linspace(-1, 1, len(bare))], dim=-1)
    own = look_up_grid(bare[None], rays[None])[0, 0]
    origins, directions = capsule.rays(rays)
    steps = torch.arange(0.03, _WIDEST_M, 0.001)
    places = plate.camera.project(origins[:, None] + directions[:, None] * steps[:, None])
    framed = look_up(plate.framed, places, "zeros")[0] > 0.5
    inside = ((look_up(plate.beyond_m, places)[0] < 0) | (steps < 0.5 * own[:, None])) & framed
    count = inside.cumprod(1).sum(1).clamp_max(len(steps) - 1)
    seen = framed.gather(1, (count[:, None] + 3).clamp_max(len(steps) - 1))[:, 0] & (count > 0)
    return own, steps[count], seen


def _rims(plate: Plate, bare: Tensor, azimuths: list[Tensor], body: Tensor) -> list[tuple[Tensor, Tensor]]:
    """For each side, the bare radius and the person's, with guesses where the photo ends or the face hides it."""
    sides = [_reach(plate, bare, around) for around in azimuths]
    yaw = plate.camera.angles_deg[0]
    rims, crown = [], ramp(torch.linspace(-1, 1, len(bare)), -0.3, -0.7)
    for own, reach, seen in sides:
        guess = fill((reach - own)[None, :, None], seen[None, :, None].float())[0, :, 0]
        guess = own + torch.lerp(guess.clamp_min(-0.03).minimum(0.05 - 0.03 * crown), torch.zeros(()), body)
        reach = torch.where(seen, reach, torch.maximum(reach, guess))
        # Shoulders never narrow downward.
        rims.append((own, torch.where(~seen & (body > 0.5), (reach * (body > 0.5)).cummax(0).values, reach)))
    if abs(yaw) > 10:
        far = int(yaw < 0)
        (own, reach), (near_own, near_reach) = rims[far], rims[1 - far]
        covered = _reach_of_face(plate, bare, azimuths[far])
        hidden = ramp(reach - covered, 0.012, 0.004) * ramp(covered - own, 0.002, 0.008) * (1 - body)
        # What sticks out past a turned brow is more often a quiff or a peak than the side of the head.
        worn, peaked = headwear(plate)
        hidden = torch.maximum(hidden, ramp(abs(yaw) + 14 * crown + 8 * worn + 22 * peaked, 28, 42))
        rims[far] = own, torch.lerp(reach, torch.minimum(reach, own + (near_reach - near_own).clamp(0, 0.03)), hidden)
    return rims


def _reach_of_face(plate: Plate, bare: Tensor, around: Tensor) -> Tensor:
    """How far along each row's ray the bare head itself covers it in the picture."""
    yaw = math.radians(plate.camera.angles_deg[0])
    columns = capsule.azimuth(torch.linspace(-1, 1, bare.shape[1]))
    points = capsule.points(bare)
    nearness = 1 / plate.camera.project(points)[..., 2]
    return (bare * nearness * (columns - yaw).sin() / (around - yaw).sin()[:, None]).amax(1)


def _carved(radius: Tensor, plate: Plate, free: Tensor) -> Tensor:
    """Pull in whatever still pokes out of the outline."""
    for _ in range(4):
        beyond = look_up(plate.beyond_m, plate.camera.project(capsule.points(radius)))
        excess = F.max_pool2d((beyond + 0.0005).clamp(0, 0.01), (1, 9), 1, (0, 4))
        radius = (radius - blur(excess, 1.8)[0] * free).clamp_min(0.025)
    return radius


def fit_radius(plate: Plate, landmarks: Tensor, template: Template) -> Tensor:
    # A chin that ends too high leaves its edge on the neck. One that ends too low only gains the shadow beneath it.
    landmarks = landmarks.clone()
    landmarks[anatomy.OVAL, 1] -= _JOWL_M * ramp(landmarks[anatomy.OVAL, 1], -0.045, -0.08)
    bare = _bare_head(landmarks, template)
    size = len(bare)
    grid = capsule.coordinates(size, size)
    around, height = capsule.azimuth(grid[0, :, 0]), capsule.rays(grid[:, 0])[0][:, 1]
    chin = landmarks[anatomy.CHIN, 1]
    body = ramp(height, chin + 0.005, chin - 0.035)

    # Shoulders face the camera, however the head is turned.
    yaw = math.radians(plate.camera.angles_deg[0])
    level = (yaw - math.pi / 2, yaw + math.pi / 2)
    azimuths = [head + (square - head) * body for head, square in zip(rim_azimuths(yaw), level, strict=True)]
    outside = face_region(landmarks, size).clamp_min(0)
    turned = (around - yaw * body[:, None] + math.pi) % math.tau - math.pi
    bare = torch.lerp(
        bare,
        look_up_grid(bare[None], torch.stack([capsule.column_at(turned), grid[..., 1]], -1))[0],
        ramp(outside, 0.015, 0.03),
    )

    rims = _rims(plate, bare, azimuths, body)
    gaps = [reach - own for own, reach in rims]
    crown = ramp(grid[:, 0, 1], -0.85, -1)
    gaps = [torch.lerp(gap, (gaps[0][:4] + gaps[1][:4]).mean() / 2, crown) for gap in gaps]
    # Ears, brims and stray locks stand out from the bulk only near the outline.
    opened = [F.max_pool1d(-F.max_pool1d(-gap[None], 31, 1, 15), 31, 1, 15)[0] for gap in gaps]
    whole = torch.maximum(body, ramp(grid[:, 0, 1], -0.6, -0.85))
    bulks = [torch.lerp(_smoothed(low, 4), _smoothed(gap, 1.5), whole) for low, gap in zip(opened, gaps, strict=True)]
    behind = (0.7 * _smoothed(torch.minimum(*bulks), 6) * (1 - ramp(height, -0.12, -0.17))).clamp(0, 0.04)
    behind = torch.lerp(behind, bulks[0], ramp(grid[:, 0, 1], -0.5, -1))
    back_ratio = (1 + behind / bare[:, 0])[:, None]

    # What sticks out past a far cheek is no ear, but a lens or a quiff that stands in front of the face.
    juts, far = [_smoothed(gap, 2.2) - bulk for gap, bulk in zip(gaps, bulks, strict=True)], int(yaw < 0)
    juts[far] = torch.lerp(juts[far], juts[far].minimum(juts[1 - far].relu()), ramp(torch.tensor(abs(yaw)), 0.2, 0.35))

    swollen = []
    for sign, (own, _), jut, bulk, rim in zip((-1, 1), rims, juts, bulks, azimuths, strict=True):
        ratio, angle = (1 + bulk / own).clamp_min(0.3)[:, None], turned.abs()
        rim = (sign * (rim - yaw * body))[:, None]
        past = ((angle - rim) / (math.pi - rim)).clamp(0, 1) * math.pi / 2
        back = 1 / torch.hypot(past.cos() / ratio, past.sin() / back_ratio)
        chest = 1 / torch.hypot(angle.sin() / ratio, angle.cos())
        to_rim = (capsule.points(bare)[..., 2] - 0.004).clamp_min(0) * 0.9
        growth = outside / (outside + to_rim + 1e-4)
        beside_face = 1 + (ratio - 1) * torch.lerp(
            growth, (growth * math.pi / 2).sin(), ramp(height, -0.02, 0.02)[:, None]
        )
        under_jaw = 1 + (chest - 1) * ramp(outside, 0, 0.025)
        front = torch.lerp(beside_face, under_jaw, body[:, None])
        near_rim = torch.where(
            angle < _NEAREST_RIM_RAD, growth**2 * ramp(angle, 0.7, 1.4), ramp(angle - rim, 0.4, 0.05)
        )
        swollen.append(bare * torch.where(angle < rim, front, back) + jut[:, None] * near_rim)
    radius = torch.lerp(swollen[0], swollen[1], ramp(turned.sin(), -0.5, 0.5))
    radius = bare + blur((radius - bare)[None], 1.2)[0]
    radius = with_brim(with_beard(with_full_hair(radius, bare, plate), plate), plate)
    radius = _carved(radius, plate, ramp(outside, 0, 0.006) * 0.8 + 0.2)
    radius = torch.lerp(radius, blur(radius[None], 4)[0], ramp(grid[..., 1], -0.8, -0.92))
    radius[:, 0] = radius[:, -1] = (radius[:, 0] + radius[:, -1]) / 2
    return torch.lerp(radius, radius.mean(1, keepdim=True), ramp(grid[..., 1], -0.9, -1))
