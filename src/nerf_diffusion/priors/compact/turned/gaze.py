"""Keep a mirrored eye looking the same way as the real one."""

import torch
from torch import Tensor

from nerf_diffusion.geometry import capsule
from nerf_diffusion.geometry.interpolation import interpolate
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import blur, luminance, polygon, resize_grid, sample_grid, smoothstep
from nerf_diffusion.imaging.retouch import log_colour

_IRIS_WIDTH, _ASIDE = 0.38, 0.1  # in eye widths


def _gaze(colour: Tensor, lids: Tensor) -> Tensor:
    """How far an iris is from the middle of its eye toward the outer corner, in eye widths."""
    upper, lower = lids[:9], torch.cat([lids[:1], lids[8:].flip(0)])
    band = resize_grid(
        torch.stack([torch.lerp(upper, lower, share) for share in (0.4, 0.55, 0.7)]).movedim(2, 0), (3, 65)
    )
    tone = log_colour(luminance(sample_grid(colour, band.movedim(0, 2))))[0].median(0).values
    outward = (band[0, 1] - lids[[0, 8], 0].mean()) / (lids[0, 0] - lids[8, 0])
    centres = torch.linspace(-0.28, 0.28, 57)
    apart = (outward - centres[:, None]).abs()
    iris = smoothstep(apart, 0.6 * _IRIS_WIDTH, 0.4 * _IRIS_WIDTH)
    white = (1 - iris) * smoothstep(apart, _IRIS_WIDTH, 0.8 * _IRIS_WIDTH) * (outward.abs() < 0.42)
    return centres[(white @ tone / white.sum(1) - iris @ tone / iris.sum(1)).argmax()]


def with_same_gaze(mirrored: Tensor, seen: Tensor, where: Tensor, yaw_deg: float) -> Tensor:
    """The mirrored iris is nudged across its eye. If that is too far, the near eye is copied the same way round."""
    far, near = (where[eye] for eye in (anatomy.RIGHT_EYE, anatomy.LEFT_EYE)[:: 1 if yaw_deg > 0 else -1])
    size = seen.shape[-1]
    opening = smoothstep(blur(polygon((far + 1) / 2, size)[None].float(), 1.2), 0.4, 0.9)[0]
    inside = opening > 0
    if not inside.any():
        return mirrored
    gaze, places = _gaze(seen[:3], near), capsule.coordinates(size, size)[inside][None]
    if gaze.abs() < _ASIDE:
        width = far[0, 0] - far[8, 0]
        from_iris = (places[..., 0] - far[[0, 8], 0].mean()) / width + gaze
        places[..., 0] += 2 * gaze * width * smoothstep(from_iris.abs(), 0.6, 0.1)
        eye = sample_grid(mirrored[:3], places)
    else:
        moves = near[(8 - torch.arange(16)) % 16] - far
        bend = interpolate(far, moves - moves.mean(0), places, {0.05: 1.0}, noise=0.05)
        eye = sample_grid(seen[:3], places + moves.mean(0) + bend)
    mirrored = mirrored.clone()
    mirrored[:3, inside] = torch.lerp(mirrored[:3, inside], eye[:, 0], opening[inside])
    return mirrored
