"""Make a face older or younger: its lines, and its shape."""

from dataclasses import replace

import torch
from torch import Tensor

from nerf_diffusion.diffusion.portrait.maps import FaceMaps
from nerf_diffusion.editing.growing.complexion import Complexion, moved
from nerf_diffusion.editing.growing.describing import regressions
from nerf_diffusion.editing.growing.finishing import SKIN_BLUR_PX
from nerf_diffusion.editing.makeup.beard import above_jaw_m
from nerf_diffusion.geometry.interpolation import interpolate
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Person
from nerf_diffusion.imaging.maps import blur, masked_blur, smoothstep

_BANDS_PX, _BROAD_PX = (1.5, 5), 16
GUIDANCE = 1.6  # from the one age toward the other, as the sampler guides
_RIDGES, _CREASE_COLOUR = 0.6, torch.tensor([0.75, 0.95, 1.0])[:, None, None]
_SMOOTHING, _PORES, _FEATURE_CONTRAST = 8.0, 0.2, (1.3, 0.7)  # a nostril is darker than any crease
_JAW_M, _NECK = (-0.012, 0.004), 0.25
_SAG_SCALES_M = {0.012: 1.0}


def _lined(face: Complexion, now: FaceMaps, then: FaceMaps, noise_seed: int) -> Tensor:
    # Each age was drawn in some light of its own, which falls from one side, where a face's folds are on both.
    lines = then.lines - now.lines
    roughness = now.roughness.lerp(then.roughness, GUIDANCE)
    drawn = face.spread(replace(then, lines=GUIDANCE * (lines + lines.flip(-1)) / 2, roughness=roughness))
    soft = masked_blur(face.tone, face.plain + 1e-6, SKIN_BLUR_PX)
    sketch = face.tone.lerp(soft + blur(drawn.lines, 1.5) * face.off_the_nose, face.plain)
    before = face.finished(face.tone.lerp(soft, face.plain), face.spread(now).roughness, noise_seed)
    change = (face.finished(sketch, drawn.roughness, noise_seed) - before).mean(0, keepdim=True)
    change = change - blur(change, _BROAD_PX)
    # Creases are warm shadows, and the skin between them does not glow.
    change = (change * _CREASE_COLOUR).minimum(change * _RIDGES)
    # The front view's maps run into streaks under the jaw.
    return torch.lerp(_NECK * change, change, smoothstep(above_jaw_m(face.person.landmarks, face.points), *_JAW_M))


def _smoothed(face: Complexion, now: FaceMaps, then: FaceMaps) -> Tensor:
    """The drawn face's lines are not where this one's are, so it only says how much of them goes."""
    smoother = blur(face.spread(then).roughness - face.spread(now).roughness, _BROAD_PX).mean(0)
    fine, soft = (masked_blur(face.tone, face.plain + 1e-6, sigma) for sigma in _BANDS_PX)
    creases, lost = (soft - face.tone).mean(0, keepdim=True), 1 - (_SMOOTHING * smoother).exp().clamp_max(1)
    return lost * creases.lerp((soft - fine).mean(0), _PORES) * smoothstep(creases.abs(), *_FEATURE_CONTRAST)


def aged(face: Complexion, now: FaceMaps, then: FaceMaps, years: float, noise_seed: int) -> Person:
    """The maps are one drawn face, `years` apart. What they share cancels, so the person keeps their own features."""
    change = _lined(face, now, then, noise_seed) if years > 0 else _smoothed(face, now, then)
    skin = face.toned(face.tone + change * blur(face.plain, 1) * face.plain, torch.ones_like(face.plain))
    return _sagged(replace(face.person, skin=skin), years)


def _sagged(person: Person, years: float) -> Person:
    """Moved as the portraits' landmarks move with age: lips thin, and the nose and the jowls drop."""
    sites, moves = person.landmarks[anatomy.KEYPOINTS], years * regressions()["ageing"][anatomy.KEYPOINTS]

    def field(points: Tensor) -> Tensor:
        return interpolate(sites, moves, points, _SAG_SCALES_M, 0.02)

    skin = moved(person.skin, field(person.skin.mesh.vertices))
    return replace(person, skin=skin, landmarks=person.landmarks + field(person.landmarks))
