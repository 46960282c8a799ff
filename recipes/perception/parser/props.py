"""What else a scene may hold: backdrops, furniture, face masks, hands and things held up."""

import cmath

import cv2
import numpy as np
import skimage.data

from nerf_diffusion.head import anatomy
from recipes.labels.classes import Class
from recipes.perception.parser.canvas import Placement, Random, clouds, flood, paste, relief, rounded, stroke, to_bytes
from recipes.perception.parser.people import Person

# scikit-image's own samples that show no people.
_SAMPLES = """coffee chelsea rocket brick grass gravel coins text page moon hubble_deep_field
immunohistochemistry retina colorwheel logo checkerboard"""
_MASK_COLOURS = np.array([(150, 195, 225), (130, 180, 205), (235, 235, 235), (22, 22, 26), (45, 45, 55)])
_CHEEK_BONES = [346, 117]
_NOSE_RIDGE = [6, 197, 195, 5]


def _largest_square(mask: np.ndarray, picture: np.ndarray, least: int) -> list[np.ndarray]:
    depth = cv2.distanceTransform(np.pad(mask, 1).astype(np.uint8), cv2.DIST_C, 3)[1:-1, 1:-1]
    (row, column), half = np.unravel_index(depth.argmax(), depth.shape), int(depth.max()) - 2
    return [picture[row - half : row + half, column - half : column + half, :3].copy()] if 2 * half >= least else []


class Props:
    def __init__(self, people: list[Person]) -> None:
        samples = [np.atleast_3d(getattr(skimage.data, name)()) for name in _SAMPLES.split()]
        self.samples = [np.broadcast_to(each[..., :3], (*each.shape[:2], 3)).copy() for each in samples]
        self.places = [each for one in people for each in _largest_square(one.cutout[..., 3] == 0, one.photo, 90)]
        self.cloths = [each for one in people for each in _largest_square(one.shows(Class.CLOTHES), one.photo, 64)]
        self.handed = [person for person in people if person.shows(Class.HAND).sum() > 2500]

    def _tiled(self, random: Random, sources: list[np.ndarray], size: int) -> np.ndarray:
        source = sources[random.integers(len(sources))]
        zoom = max(size / 512 * random.uniform(0.8, 2.5), size / len(source) / 5)
        shift = complex(*random.uniform(-size, size, 2))
        return Placement(cmath.rect(zoom, random.normal(0, 0.3)), shift, size).warp(source, cv2.BORDER_REFLECT)

    def backdrop(self, random: Random, size: int) -> np.ndarray:
        if random.random() < 0.2:
            shade = random.choice([random.uniform(0, 255), random.uniform(200, 255)])
            wall = shade + random.normal(0, random.uniform(0, 40), 3) + random.normal(0, 6, (2, 2, 1))
            return cv2.resize(to_bytes(wall), (size, size))
        picture = self._tiled(random, self.places if random.random() < 0.7 else self.samples, size)
        for _ in range(random.choice([0, 0, 1, 2, 3])):
            self.thing(random, picture, random.uniform(0, size, 2), size * random.uniform(0.15, 0.45))
        return picture

    def thing(self, random: Random, picture: np.ndarray, centre: np.ndarray, reach: float) -> np.ndarray:
        """Draw a slab of some material, such as a chair's back or a phone, and return its opacity."""
        corners = np.array([1, 1, -1, -1]) + 1j * random.uniform(0.1, 1) * np.array([1, -1, -1, 1])
        corners = (corners + random.normal(0, 0.1, 4)) * cmath.rect(reach, random.uniform(0, np.pi))
        outline = rounded(np.stack([corners.real, corners.imag], 1).repeat(2, 0) + centre, int(random.integers(5)))
        opacity = cv2.blur(flood(np.zeros(picture.shape[:2], np.uint8), outline), (random.integers(1, 4),) * 2)
        sources = (self.cloths, self.places, self.samples)[random.integers(3)]
        paste(picture, self._tiled(random, sources, len(picture)), opacity)
        return opacity

    def face_mask(self, random: Random, picture: np.ndarray, points: np.ndarray, pixels_per_m: float) -> np.ndarray:
        """Draw one over a face's points [468, 2], and return its opacity."""
        nose, start = points[random.choice(_NOSE_RIDGE)], random.integers(8, 12)
        jaw = points[anatomy.OVAL[start : len(anatomy.OVAL) + 1 - start]]
        jaw = nose + (jaw - nose) * random.uniform(0.97, 1.14)
        cheeks = points[_CHEEK_BONES] + (points[anatomy.NOSE_BASE] - nose) * random.uniform(0, 0.5)
        corners = np.concatenate([jaw, cheeks, [nose], points[[anatomy.NOSE_TIP]]]).astype(np.float32)
        outline = rounded(cv2.convexHull(corners)[:: random.integers(1, 3), 0], int(random.integers(3)))
        opacity, pleats, straps = np.zeros((3, *picture.shape[:2]), np.uint8)
        flood(opacity, outline)
        for row in range(random.choice([0, 3, 4])):
            middle = nose + (points[anatomy.CHIN] - nose) * (0.25 + 0.18 * row)
            stroke(
                pleats, np.stack([jaw[row + 1], middle, jaw[-row - 2]]), random.uniform(0.0005, 0.003) * pixels_per_m
            )
        for corner, ear in zip(jaw[[0, -1]], points[anatomy.OVAL][[7, -7]], strict=True):
            stroke(straps, np.stack([corner, ear]), 0.002 * pixels_per_m)
        colour = random.choice(_MASK_COLOURS) if random.random() < 0.7 else random.uniform(0, 255, 3)
        cloth = self._tiled(random, self.cloths, len(picture)) if random.random() < 0.3 else colour.astype(np.float32)
        shade = relief(opacity, 0.02 * pixels_per_m, random) * 0.3 + clouds(random, opacity.shape, 16) * 0.08
        folds = cv2.blur(pleats, (3, 3)) * np.float32(random.normal(0, 0.12))
        drawn = to_bytes(cloth * (1 + shade * np.float32(random.uniform(0, 1.3)))[..., None] + folds[..., None])
        opacity = cv2.blur(opacity | straps * np.uint8(random.random() < 0.7), (random.integers(1, 4),) * 2)
        paste(picture, drawn, opacity)
        return opacity

    def hand(self, random: Random, picture: np.ndarray, points: np.ndarray, pixels_per_m: float) -> np.ndarray:
        """Paste somebody's hand near a face's jaw, in that face's colour, and return its opacity."""
        owner, size = self.handed[random.integers(len(self.handed))], len(picture)
        hand = owner.shows(Class.HAND)
        rows, columns = hand.nonzero()
        fingers = rows < rows.min() + 0.08 * owner.pixels_per_m
        turn = cmath.rect(pixels_per_m / owner.pixels_per_m * random.uniform(0.8, 1.3), random.normal(0, 0.5))
        to = complex(*points[random.choice(anatomy.OVAL[7:-6])] + random.normal(0, 0.02 * pixels_per_m, 2))
        placement = Placement(turn, to - turn * complex(columns[fingers].mean(), rows[fingers].mean()), size)
        opacity = placement.warp(cv2.blur(hand * np.uint8(255), (3, 3)))
        x, y = points.clip(0, size - 1).astype(int).T
        gain = (np.median(picture[y, x], 0) + 8) / (np.median(owner.photo[hand][::8, :3], 0) + 8)
        recoloured = to_bytes(owner.photo[..., :3] * (gain * random.uniform(0.8, 1.15)).astype(np.float32))
        shadow = cv2.blur(opacity, (int(0.015 * pixels_per_m) + 1,) * 2) * np.float32(random.uniform(0, 0.7))
        paste(picture, np.zeros(3, np.uint8), to_bytes(shadow))
        paste(picture, placement.warp(recoloured), opacity)
        return opacity
