"""Draw locks of single hairs along a flow. A finishing network sees too little of a picture to draw them whole."""

import math
from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.imaging.maps import blur, enlarged, masked_blur, resize, sample_image, smoothstep
from nerf_diffusion.priors.compact.sketch import Guides
from nerf_diffusion.priors.compact.warping import PORTRAIT_SIDE_M

_SIZE, _MM = 1024, 1 / (1000 * PORTRAIT_SIDE_M)  # pixels, and widths of the portrait
_KNOTS, _LAYERS = 12, 4  # knots each way from a lock's root
_LOCK_TONE, _HAIR_TONE, _GLOSS, _SHADOW = 0.1, 0.11, 0.13, 0.6  # in log colour
_SHADOW_PX, _BROAD_PX = 6, 16
_STRAYS, _PAST_THE_EDGE_MM = 0.025, 2
_THINNING_MM, _HAIRLINE_MM = (-5, 4), 30  # inside the hair; above the face
_TONES, _CONTRASTS = (-0.7, -2.0), torch.tensor([0.95, 1.6])
_GLINTS = 0.35  # dark hair shows these more than its gaps
_WARM_SHADOWS = torch.tensor([0.85, 1, 1.15])[:, None, None]
_SKETCHED = (0.35, 0.8)  # the share of the network's own strands that is taken out: most over the face, where it pales


@dataclass(frozen=True)
class Lock:
    length_mm: float
    width_mm: float
    hairs: int
    wave_mm: float  # from crest to crest
    swing_mm: float  # to each side
    coiled: bool
    agreement: float  # the length of its flow, as portraits have it


LOCKS = {
    "straight": Lock(130, 2.6, 30, 150, 1.5, False, 0.8),
    "wavy": Lock(130, 2.6, 34, 80, 5.5, False, 0.65),
    "curly": Lock(80, 1.1, 20, 22, 4.6, True, 0.4),
    "afro": Lock(18, 0.45, 5, 7, 1.9, True, 0.2),
}


def _traced(roots: Tensor, flow: Tensor, step: float) -> Tensor:
    """Streamlines through roots [lock, 2]: [lock, 2, knot]. A flow has no sign, so each keeps its own heading."""

    def along(points: Tensor) -> Tensor:
        cosine, sine = sample_image(flow, points[None])[:, 0]
        angle = torch.atan2(sine, cosine) / 2
        return torch.stack([angle.cos(), angle.sin()], dim=1)

    path, heading = [roots.repeat(2, 1)], torch.cat([-along(roots), along(roots)])
    for _ in range(_KNOTS):
        ahead = along(path[-1] + heading * step / 2)
        heading = ahead * (ahead * heading).sum(1, keepdim=True).sign()
        path.append(path[-1] + heading * step)
    back, forth = torch.stack(path, dim=2).chunk(2)
    return torch.cat([back.flip(2), forth[..., 1:]], dim=2)


def _stretched(rows: Tensor, length: int) -> Tensor:
    return F.interpolate(rows, length, mode="linear", align_corners=True)


def _hairs(spines: Tensor, lock: Lock, depth: Tensor, random: torch.Generator) -> Tensor:
    """The place across and down and the tone [3, point] of each pixel of each hair."""
    waves = lock.length_mm / lock.wave_mm
    knots = max(2 * _KNOTS, round(8 * waves))

    def noise(rows: int, turns: int = 1) -> Tensor:
        return _stretched(torch.randn(len(spines), rows, turns, generator=random), knots)

    spines, share = _stretched(spines, knots), torch.linspace(-1, 1, knots)
    tangent = F.normalize(torch.gradient(spines, dim=2)[0], dim=1)[:, None]
    normal = torch.stack([-tangent[:, :, 1], tangent[:, :, 0]], dim=2)
    if lock.coiled:
        phase = math.pi * (waves * share + noise(1)) + noise(1, 4)
    else:  # neighbouring waves fall together
        phase = 2 * math.pi * spines[:, 1:] / (_MM * lock.wave_mm) + 2 * (9 * spines[:, :1]).sin() + noise(1, 3) / 2
    stray = torch.rand(len(spines), lock.hairs, 1, generator=random) < _STRAYS
    spread = noise(lock.hairs) * (1 - share**2) + noise(lock.hairs, 4) * (1 + 8 * stray) / 5
    swing = lock.swing_mm * (noise(1) / 4).exp()
    aside, ahead = lock.width_mm * spread + swing * phase.sin(), lock.coiled * swing * phase.cos()
    places = spines[:, None] + _MM * (aside[:, :, None] * normal + ahead[:, :, None] * tangent)
    tone = _LOCK_TONE * noise(1) + _HAIR_TONE * noise(lock.hairs) + _GLOSS * (phase.cos() + noise(1, 6))
    inside = sample_image(depth, places.flatten(0, 1).mT)[0].view_as(tone)
    shown = inside > -_PAST_THE_EDGE_MM * noise(lock.hairs).abs() * (1 + 2 * stray)
    shown &= (share.abs() < 1 - noise(lock.hairs).abs() / 4) & ((places >= 0) & (places < 1)).all(2)
    hairs = torch.cat([places, tone.where(shown, torch.nan)[:, :, None]], dim=2).flatten(0, 1)
    length_mm = math.hypot(lock.length_mm, 2 * math.pi * lock.swing_mm * waves)
    points = _stretched(hairs, round(_SIZE * _MM * length_mm)).transpose(0, 1).flatten(1)
    return points[:, points[2].isfinite()]


def _drawn(guides: Guides, lock: Lock, random: torch.Generator) -> Tensor:
    """Log brightness, and the hairs' opacity [2, size, size]. Each layer shades those under it."""
    size, inside = guides.hair_depth.shape[-1], (guides.hair_depth[0] > 0).nonzero().flip(1)
    tone, opacity = torch.zeros(2, 1, _SIZE, _SIZE)
    count = math.ceil(len(inside) * _SIZE / size**2 / (lock.hairs * lock.length_mm * _MM))
    for _ in range(_LAYERS if count else 0):
        roots = inside[torch.randint(len(inside), (count,), generator=random)] + torch.rand(count, 2, generator=random)
        spines = _traced(roots / size, guides.flow, _MM * lock.length_mm / _KNOTS / 2)
        across, down, tones = _hairs(spines, lock, guides.hair_depth, random)
        layer = torch.full((1, _SIZE, _SIZE), torch.nan)
        # NumPy, unlike torch, promises that the last of several values for one pixel stays.
        layer.numpy()[0, *((each * _SIZE).long().clamp_max(_SIZE - 1) for each in (down, across))] = tones.numpy()
        covered = layer.isfinite()
        shadow = enlarged(blur(F.avg_pool2d(covered.float(), 4), _SHADOW_PX / 4), (_SIZE, _SIZE))
        tone, opacity = layer.where(covered, tone - _SHADOW * shadow), opacity.maximum(covered)
    return torch.cat([tone, opacity])


def with_locks(
    finished: Tensor, logits: Tensor, sketch: Tensor, guides: Guides, lock: Lock | None, random: torch.Generator
) -> tuple[Tensor, Tensor, Tensor]:
    """A finished portrait's log colour, matte and share of hair, with single hairs. `logits` are the network's."""
    size, (matte, hair) = finished.shape[1:], smoothstep(logits, -3, 3).split(1)
    if lock is None:
        return finished, matte, torch.zeros_like(hair)
    detail, hairs = resize(_drawn(guides, lock, random), size[0]).split(1)
    depth, hair_depth, face_depth = enlarged(
        torch.cat([guides.depth, guides.hair_depth, guides.face_depth]), size
    ).split(1)
    deep = smoothstep(hair_depth, 0, 4)
    own = masked_blur(sketch, deep + 1e-6, 2)
    dark = smoothstep(own.mean(0), *_TONES)
    contrast = _CONTRASTS[0].lerp(_CONTRASTS[1], dark) * _WARM_SHADOWS
    detail = detail - masked_blur(detail, hairs + 1e-6, _BROAD_PX)
    detail = contrast * detail + _GLINTS * dark * detail.abs()
    # Over the face, hair thins out.
    hairs = hairs * smoothstep(hair_depth + 2 * (-face_depth - _HAIRLINE_MM).relu(), *_THINNING_MM)
    sketched = deep * smoothstep(face_depth, -_HAIRLINE_MM, 0).clamp(*_SKETCHED)
    tone = finished.lerp(own, (hairs * (1 - deep)).maximum(sketched)) + detail * hairs.maximum(deep)
    share = (hair / matte.clamp_min(1e-4)).clamp_max(1) * smoothstep(hair_depth, -12, -6)
    return tone, (matte * smoothstep(depth + 8 * (1 - share), -1, 3)).maximum(hairs), share.maximum(hairs)


def lock_of(texture: str, strength: float = 1.0) -> Lock:
    return replace(LOCKS[texture], swing_mm=LOCKS[texture].swing_mm * strength**0.5)
