"""Random pairs of glasses, built in the head frame and drawn on a face, so that their labels are exact."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from nerf_diffusion.head import anatomy
from recipes.perception.parser.canvas import Random, clouds, flood, relief, rounded, stroke, to_bytes

_OVERSAMPLE = 2
_METALS = np.array([(200, 160, 90), (175, 175, 180), (70, 62, 58), (25, 25, 25), (150, 105, 75), (205, 150, 130)])
_PLASTICS = np.array([(14, 14, 16), (14, 14, 16), (30, 28, 30), (70, 38, 20), (110, 62, 28), (200, 185, 170)])


@dataclass(frozen=True)
class _Pair:
    """Curves [point, 3] in the head frame; the subject's right comes first."""

    lenses: list[np.ndarray]
    bars: list[tuple[np.ndarray, float]]  # with their thickness
    temples: list[tuple[np.ndarray, float]]
    is_wire: bool


def _lens(random: Random, width: float) -> np.ndarray:
    """From round to square, swept up like a cat's eye or drooping like an aviator's. +x is outward."""
    angles, power = np.linspace(0, 2 * np.pi, 49), random.uniform(0.4, 1.05)
    x, y = (np.sign(wave) * np.abs(wave) ** power for wave in (np.cos(angles), np.sin(angles)))
    y = np.where(y > 0, y * random.uniform(0.65, 1), y)
    x = x * (1 + random.uniform(-0.03, 0.16) * y) - random.uniform(0, 0.15) * y.clip(None, 0)
    y = y + random.normal(0, 0.08) * x + random.choice([0, 0, 0.3]) * x.clip(0) ** 2 * y.clip(0)
    return np.stack([x * width / 2, y * width / 2 * random.uniform(0.58, 1.05)], axis=1)


def _design(random: Random, landmarks: np.ndarray) -> _Pair:
    is_wire = random.random() < 0.5
    rim = random.uniform(0.0007, 0.002) if is_wire else random.uniform(0.002, 0.0065)
    width, gap = random.uniform(0.046, 0.063), random.uniform(0.006, 0.011)
    outline, wrap = _lens(random, width), random.uniform(0.5, 3.5)
    height = landmarks[anatomy.EYE_CORNERS, 1].mean() + random.normal(-0.003, 0.003)
    front = landmarks[anatomy.NOSE_BRIDGE, 2] + random.uniform(0.003, 0.012)
    style = random.choice(["full", "brow", "half", "rimless"], p=[0.72, 0.12, 0.1, 0.06])
    hinge, arm = outline[random.integers(2, 6)], rim * random.uniform(1, 2) + 0.0005
    outer, bridge = gap + width + random.uniform(0.003, 0.008), outline[random.integers(19, 24)]
    arch, top_bar = random.uniform(0, 0.004), random.random() < 0.18

    def placed(flat: np.ndarray, side: int) -> np.ndarray:
        return np.stack([side * flat[:, 0], height + flat[:, 1], front - wrap * flat[:, 0] ** 2], axis=1)

    centre, lenses, bars, temples = np.array([gap + width / 2, 0]), [], [], []
    for side, ear in zip((-1, 1), landmarks[anatomy.BEFORE_EARS], strict=True):
        lenses.append(lens := placed(outline + centre, side))
        if style != "rimless":
            bars.append((lens[:25] if style == "half" else lens, rim))
        if style == "brow":
            bars.append((lens[1:23] + np.array([0, 0.001, 0]), rim + 0.003))
        inner = bridge + centre
        bars.append((placed(np.array([inner, (inner[0] / 2, inner[1] + arch * 0.8), (0, inner[1] + arch)]), side), rim))
        if top_bar:
            bars.append((placed(np.array([outline[16] + centre, (0, outline[16, 1])]), side), min(rim, 0.002)))
        if is_wire:
            bars.append((lens[25] + np.array([(0, 0, 0), (-side * 0.002, -0.003, -0.004), (0, -0.008, -0.006)]), 0.001))
        bars.append((end := placed(np.array([hinge + centre, (outer, hinge[1])]), side), arm))
        temples.append((np.array([end[1], (ear[0] + side * 0.003, height + 0.004, ear[2] - 0.012)]), arm))
    return _Pair(lenses, bars, temples, is_wire)


def _frame_colour(random: Random, pair: _Pair, frame: np.ndarray, pixels_per_m: float) -> np.ndarray:
    base = random.choice(_METALS if pair.is_wire else _PLASTICS) if random.random() < 0.8 else random.uniform(0, 230, 3)
    mottle = clouds(random, frame.shape, int(random.integers(6, 40))) * random.uniform(0, 0.5)
    lit = relief(frame, pair.bars[0][1] * pixels_per_m / 2, random)
    glint = (lit - 0.3).clip(0) * (clouds(random, frame.shape, 14) + 0.3).clip(0) * random.uniform(0, 200)
    shade = (1 + mottle + lit * random.uniform(0.1, 0.7)).clip(0.1)
    return (base * random.uniform(0.6, 1.15)).astype(np.float32) * shade[..., None] + glint[..., None]


def _through_lenses(random: Random, behind: np.ndarray, is_dark: bool) -> np.ndarray:
    """Shrunk a little, tinted, and under reflections."""
    height, width = behind.shape[:2]
    lens = cv2.getRotationMatrix2D((width / 2, height / 2), 0, 1 - abs(random.normal(0, 0.035)))
    seen = cv2.warpAffine(behind, lens, (width, height), borderMode=cv2.BORDER_REPLICATE)
    passed = random.uniform(0, 0.3) if is_dark else random.uniform(0.82, 1.04)
    tint = (passed * (1 + random.normal(0, 0.2 if is_dark else 0.025, 3))).astype(np.float32)
    glare = (clouds(random, behind.shape, int(random.integers(3, 16))) - random.uniform(-0.5, 1.2)).clip(0, 1)
    sky = random.uniform(0.5, 1, 3) * random.exponential(50 if is_dark else 22)
    return seen * tint + glare[..., None] * sky.astype(np.float32)


def draw_glasses(
    random: Random,
    picture: np.ndarray,
    hair: np.ndarray,
    landmarks: np.ndarray,
    project: Callable[[np.ndarray], np.ndarray],
    yaw_deg: float,
    pixels_per_m: float,
    softness: float,
) -> np.ndarray:
    """Draw a pair on the picture, as blurred as `softness` in pixels, and return its opacity."""
    pair, opacity = _design(random, landmarks), np.zeros(picture.shape[:2], np.uint8)
    reach = project(np.concatenate([*pair.lenses, *(curve for curve, _ in pair.temples)]))
    margin = np.array([[-0.012], [0.012]]) * pixels_per_m
    (left, top), (right, bottom) = (np.stack([reach.min(0), reach.max(0)]) + margin).clip(0, len(picture)).astype(int)
    if min(right - left, bottom - top) < 8:
        return opacity
    window, scale = np.s_[top:bottom, left:right], pixels_per_m * _OVERSAMPLE
    frame, lenses, face = np.zeros((3, (bottom - top) * _OVERSAMPLE, (right - left) * _OVERSAMPLE), np.uint8)

    def flat(curve: np.ndarray) -> np.ndarray:
        return (project(curve) - (left, top)) * _OVERSAMPLE

    def shrunk(mask: np.ndarray) -> np.ndarray:
        return cv2.resize(mask, (right - left, bottom - top), interpolation=cv2.INTER_AREA)

    flood(face, rounded(cv2.convexHull(flat(landmarks).astype(np.float32))[:, 0], 1))
    temples = np.zeros_like(shrunk(face))
    for side, (curve, thickness), lens in zip((-1, 1), pair.temples, pair.lenses, strict=True):
        flood(lenses, flat(lens))
        temple = stroke(np.zeros_like(face), flat(curve), thickness * scale - 1)
        temples |= shrunk(temple if side * yaw_deg > -6 else cv2.subtract(temple, face))
    for curve, thickness in pair.bars:
        stroke(frame, flat(curve), thickness * scale - 1)
    frame = np.maximum(shrunk(frame), temples * ~(hair[window] & (random.random() < 0.7)))
    lenses, is_dark = shrunk(lenses), random.random() < 0.22
    opacity[window] = np.maximum(frame, lenses) if is_dark else frame

    def share(mask: np.ndarray, blur: float) -> np.ndarray:
        return cv2.GaussianBlur(mask, (0, 0), blur)[..., None] / np.float32(255)

    fall = np.array([[1, 0, random.normal(0, 0.002)], [0, 1, random.uniform(0.001, 0.008)]]) * [1, 1, pixels_per_m]
    shadow = cv2.warpAffine(opacity[window], fall, frame.shape[::-1]) & shrunk(face)
    drawn = picture[window] * (
        1 - share(shadow, random.uniform(0.0004, 0.002) * pixels_per_m) * random.uniform(0, 0.55)
    )
    drawn += (_through_lenses(random, drawn, is_dark) - drawn) * share(lenses, softness)
    solid = 1 if pair.is_wire or random.random() < 0.85 else random.uniform(0.5, 0.9)
    drawn += (_frame_colour(random, pair, frame, pixels_per_m) - drawn) * share(frame, softness) * solid
    picture[window] = to_bytes(drawn)
    return opacity
