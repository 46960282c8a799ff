"""What stands out toward the camera, where no outline shows it: hair and its locks, a brim, a hanging beard."""

import torch
from torch import Tensor

from nerf_diffusion.geometry import capsule
from nerf_diffusion.geometry.pose import DISTANCE_M
from nerf_diffusion.geometry.surface import Layer
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import blur, luminance, masked_blur, resize, sample_image, smoothstep
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.priors.compact.plate import PLATE_SIDE_M, Plate
from nerf_diffusion.rendering.projection import facing

_SIZE = 256
_LOCK_M = 0.002
_CROWN_M = 0.092  # from the axis to the side of a hat's crown
_WIDEST_BRIM_M, _PEAK_M = 0.065, 0.055


def _on(radius: Tensor, plate: Plate, mask: Tensor) -> Tensor:
    """A mask of the plate, where the surface lies in it."""
    return sample_image(mask, plate.camera.project(capsule.points(radius)))[0]


def _around(radius: Tensor) -> Tensor:
    return capsule.azimuth(torch.linspace(-1, 1, radius.shape[1]))


def _in_front(radius: Tensor, plate: Plate) -> Tensor:
    """1 for columns that face both forward and the camera."""
    around = _around(radius)
    return smoothstep(around.abs(), 1.4, 0.9) * smoothstep(
        (around - torch.tensor(plate.camera.angles_deg[0]).deg2rad()).abs(), 1.4, 0.9
    )


def beside_face(bare: Tensor, outside: Tensor) -> tuple[Tensor, Tensor]:
    """From 0 at the face's edge to 1 at the side of the head: the way there, and the share of hair's thickness."""
    _, height, depth = capsule.points(bare).unbind(-1)
    way = outside / (outside + 0.9 * (depth - 0.004).relu() + 1e-4)
    return way, torch.lerp(
        way, (way * torch.pi / 2).sin(), smoothstep(height.clamp_max(capsule.EQUATOR_M), -0.02, 0.02)
    )


def with_full_hair(radius: Tensor, bare: Tensor, plate: Plate) -> Tensor:
    """Hair rises from the hairline to most of the thickness that it shows along the outline."""
    height, grown = capsule.points(bare)[..., 1], radius - bare
    thickness = (0.8 * grown[(height > 0.07) & ((_around(radius).abs() - 1.5).abs() < 0.1)].median()).clamp(0, 0.02)
    hair = smoothstep(blur(_on(radius, plate, resize(plate.hair, 256))[None], 3)[0], 0.35, 0.98)
    lacking = (thickness - grown).relu() * hair * smoothstep(height, 0.035, 0.06) * _in_front(radius, plate)
    return radius + blur(lacking[None], 1.5)[0]


def with_locks(radius: Tensor, texture: Tensor, hair: Tensor, plate: Plate) -> Tensor:
    """Light locks stand out and dark ones sink, so that no view finds the hair as smooth as a helmet."""
    tone, hair = (resize(each, len(radius)) for each in (log_colour(luminance(texture)), hair))
    locks = masked_blur(tone, hair, 1.2) - masked_blur(tone, hair, 4)
    locks = locks / (masked_blur(locks.square(), hair, 10).sqrt() + 0.02)
    # The photo's own outline is right already.
    slant = facing(Layer(capsule.points(radius), texture), plate.camera).abs()
    return radius + _LOCK_M * (locks.clamp(-2, 2) * smoothstep(blur(hair, 2), 0.8, 1))[0] * smoothstep(slant, 0.1, 0.35)


def with_beard(radius: Tensor, plate: Plate) -> Tensor:
    """The chin carries on downward for as long as the picture shows a beard there."""
    height = capsule.points(radius)[..., 1]
    low = height < plate.landmarks[anatomy.CHIN, 1] + 0.035
    tapering = 0.3 * height
    hanging = torch.where(low, ((radius - tapering) - 1.0 * ~low).cummax(0).values + tapering, radius)
    beard = torch.where(hanging > radius + 0.003, _on(hanging, plate, plate.attire.beard), 1).cummin(0).values
    beard = smoothstep(blur(beard[None], 2.5)[0], 0.3, 0.8)
    return radius + blur(((hanging - radius) * beard * _in_front(radius, plate))[None], 1)[0] * low


def headwear(plate: Plate) -> tuple[float, float]:
    """How surely there is a hat, and how surely it has a peak."""
    above = torch.tensor([[[x, y, z] for x in (-0.03, 0, 0.03) for y, z in ((0.09, 0.075), (0.11, 0.05))]])
    places = plate.camera.project(above)
    hat, peaked = sample_image(torch.cat([plate.attire.hat, plate.attire.peaked]), places).mean((1, 2))
    worn = smoothstep(hat, 0.5, 0.8)
    return float(worn), float(worn * smoothstep(peaked, 0.25, 0.4))


def _brim_in_outline(plate: Plate) -> tuple[Tensor, Tensor]:
    """How wide a brim is, which may be 0, and the capsule row of its tips."""
    hat, matte = (resize(mask, _SIZE)[0] for mask in (plate.attire.hat, plate.matte * plate.framed))
    worn = hat * matte > 0.5
    reaches = (worn.cummax(1).values & worn.flip(1).cummax(1).values.flip(1)).sum(1) * PLATE_SIDE_M / _SIZE / 2
    reach, row = reaches.max(0)
    # A turban or a hood is as wide, but does not narrow so fast above.
    narrowing = reach - reaches[(row - round(0.06 / PLATE_SIDE_M * _SIZE)).clamp_min(0)]
    width = (reach - _CROWN_M) * smoothstep(narrowing, 0.022, 0.035) * smoothstep(reach, 0.108, 0.12)
    height = plate.camera.unproject(torch.tensor([0.5, (row + 0.5) / _SIZE, DISTANCE_M]))[1]
    tip = torch.stack([reach, height.clamp_min(0.03), torch.zeros(())])
    return width.clamp(0, _WIDEST_BRIM_M), capsule.locate(tip)[0][1]


def with_brim(radius: Tensor, plate: Plate) -> Tensor:
    """A brim reaches as far in front and behind as it does to the sides. A peak reaches forward alone."""
    worn, peaked = headwear(plate)
    if not worn:
        return radius
    points, around, rows = capsule.points(radius), _around(radius), torch.arange(len(radius))[:, None]
    height, hat = points[..., 1], _on(radius, plate, plate.attire.hat)
    width, tip_row = _brim_in_outline(plate)
    width, tip_row = width * (1 - peaked), (tip_row + 1) / 2 * (len(radius) - 1)

    # From the middle of the head, a brim's underside is seen edge on: it is the cliff at the hat's lower edge.
    uncovered = ((hat < 0.5) & (height < 0.09) | (height < 0.04)).cummax(0).values
    front_edge = (~uncovered)[:, around.abs() < 0.45].sum(0).float().median()
    side_edge = torch.lerp(tip_row + 2, front_edge + 4, peaked)
    edge = torch.lerp(side_edge, front_edge, around.cos().relu() ** 1.5)
    above = edge - rows
    profile = smoothstep(above, -1.5, 2) * (-(((above - 2).relu() ** 2 + 4).sqrt() - 2) / 6).exp()
    at_edge = blur((radius * (-((above - 2) ** 2)).softmax(0)).sum(0)[None, None], 3)[0]
    crown = _CROWN_M + 0.008 + 0.01 * around.cos().relu()
    wanted = crown + width + peaked * _PEAK_M * smoothstep(around.abs(), 1.15, 0.3)
    return radius + worn * profile * (wanted - at_edge).relu() * smoothstep(wanted - crown, 0, 0.012)
