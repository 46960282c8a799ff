"""Training pictures: portraits moved, cut off, covered, and pasted among other people and things."""

from dataclasses import dataclass, fields

import cv2
import numpy as np

from nerf_diffusion.head import anatomy
from nerf_diffusion.perception.observation import SIDE_M, Parts
from nerf_diffusion.perception.reader import CLOSE_SIDE_M
from recipes.labels.classes import UNSURE, Class
from recipes.perception.parser.canvas import Placement, Random, flood, paste
from recipes.perception.parser.glasses import draw_glasses
from recipes.perception.parser.people import Person
from recipes.perception.parser.props import Props

_MASK = [part.name for part in fields(Parts)].index("mask")
_ORIGIN = np.zeros(3)


@dataclass
class Scene:
    """Maps are bytes [size, size]."""

    colour: np.ndarray  # [size, size, 3]
    framed: np.ndarray  # 0 where the photo ends
    matte: np.ndarray
    matte_known: np.ndarray
    parts: np.ndarray  # indices of `Parts`, or UNSURE
    glasses: np.ndarray
    glasses_unknown: np.ndarray  # round real glasses, whose frames have no labels
    hidden: np.ndarray


def _developed(random: Random, picture: np.ndarray) -> np.ndarray:
    """As lenses and files treat pictures. Most portraits are enlarged, so some are made to look sharper."""
    if (kind := random.random()) < 0.4:
        blurred = cv2.GaussianBlur(picture, (0, 0), random.uniform(0.6, 1.8))
        amount = -1 if kind < 0.08 else random.uniform(0.3, 1.5)
        picture = cv2.addWeighted(picture, 1 + amount, blurred, -amount, 0)
    if random.random() < 0.35:
        file = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(40, 95))])[1]
        picture = np.asarray(cv2.imdecode(file, cv2.IMREAD_COLOR))
    return picture


class Scenes:
    def __init__(self, people: list[Person]) -> None:
        self.people, self.props = people, Props(people)
        self.whole = [one for one in people if one.cuts_cleanly and one.size / one.pixels_per_m > 0.4]
        # Most portraits are tight and frontal, and few are like a selfie.
        chances = [
            1.0
            + 0.7 * (person.size / person.pixels_per_m > 0.5)
            + 0.5 * (abs(person.camera.angles_deg[0]) > 35)
            + (person.shows(Class.HEADWEAR).mean() > 0.02)
            + 4 * (person.shows(Class.HAND).mean() > 0.005)
            for person in self.people
        ]
        self.chances = np.array(chances)
        self.extents = np.array([min(person.size / person.pixels_per_m / SIDE_M, 1) for person in people])

    def portrait(self, random: Random, size: int) -> Scene:
        """One person in the middle, in either of the crops that the parser is given."""
        is_close = random.random() < 0.42
        chances = self.chances if is_close else self.chances * self.extents**2
        person = self.people[random.choice(len(self.people), p=chances / chances.sum())]
        if is_close:
            centre, side_m, slip = person.landmarks.mean(0), CLOSE_SIDE_M * random.uniform(0.9, 1.2), 0.06
        else:
            centre, side_m, slip = _ORIGIN, SIDE_M * random.uniform(0.75, 1.08), 0.035
        tilt = random.normal(0, 0.08)
        placement = Placement.of(person, centre, complex(*random.uniform(-slip, slip, 2) + 0.5), side_m, tilt, size)
        return self._staged(random, person, placement, side_m, tilt)

    def _staged(self, random: Random, person: Person, placement: Placement, side_m: float, tilt: float) -> Scene:
        size, pixels_per_m, points = placement.size, placement.size / side_m, placement.points(person.points)
        photo, cutout = placement.warp(person.photo), placement.warp(person.cutout)
        classes, disputed = cv2.split(placement.warp(person.labels, cv2.BORDER_REPLICATE, smooth=False))
        picture, framed, matte = photo[..., :3].copy(), photo[..., 3].copy(), cutout[..., 3].copy()
        matte_known = (disputed == 0) & (classes != Class.HAND)
        neighbour = random.choice(["none", "behind", "before"], p=[0.66, 0.18, 0.16])
        if person.cuts_cleanly and (neighbour == "behind" or random.random() < 0.4):
            picture = self.props.backdrop(random, size)
            if neighbour == "behind":
                self._neighbour(random, picture, person, placement, side_m, tilt)
            paste(picture, cutout[..., :3], matte)
            if random.random() < 0.85:  # the scene carries on past the portrait, but for what lies below it
                bottom = np.array([(-4, -4), (5, -4), (5, 1), (-4, 1)]) * person.size
                framed = flood(np.zeros_like(framed), placement.points(bottom))

        glasses, unknown = self._glasses(random, picture, person, placement, classes, pixels_per_m)
        hidden, parts = (classes == Class.HAND) * matte, np.where(classes == Class.HAND, np.uint8(UNSURE), classes)
        parts[classes == Class.SUNGLASSES] = Class.SKIN
        front = np.zeros_like(matte)
        if random.random() < 0.08:
            mask = self.props.face_mask(random, picture, points, pixels_per_m)
            parts[mask > 127], matte, glasses = _MASK, np.maximum(matte, mask), cv2.subtract(glasses, mask)
        if (held := random.random()) < 0.12:
            front = self.props.hand(random, picture, points, pixels_per_m)
        elif held < 0.17:
            place = points[random.choice(anatomy.OVAL[7:-6])] + random.normal(0, 0.03 * pixels_per_m, 2)
            front = self.props.thing(random, picture, place, random.uniform(0.025, 0.07) * pixels_per_m)
        if neighbour == "before":
            front = np.maximum(front, self._neighbour(random, picture, person, placement, side_m, tilt))
        near = cv2.dilate(matte, np.ones((int(0.02 * pixels_per_m) + 1,) * 2, np.uint8))
        if random.random() < 0.08:
            low, high = points.min(0), points.max(0)
            gaps = random.uniform(-0.02, random.choice([0.03, 0.15]), 4) * pixels_per_m
            (left, top), (right, bottom) = low - gaps[:2], high + gaps[2:]
            corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
            framed = framed & flood(np.zeros_like(framed), corners)
        return Scene(
            _developed(random, picture),
            framed,
            matte,
            matte_known,
            parts,
            cv2.subtract(glasses, front),
            unknown,
            np.maximum(hidden, np.minimum(front, near)),
        )

    def _neighbour(
        self, random: Random, picture: np.ndarray, person: Person, placement: Placement, side_m: float, tilt: float
    ) -> np.ndarray:
        """Paste somebody beside the person, sometimes their twin, so that colour cannot tell whose a shirt is."""
        twin = person.cuts_cleanly and random.random() < 0.15
        other = person if twin else self.whole[random.integers(len(self.whole))]
        scale = random.uniform(0.75, 1.15)
        aside = random.choice([-1, 1]) * (0.135 + random.exponential(0.07))
        away = complex(aside, random.normal(0.015, 0.05)) * np.exp(1j * tilt) / side_m
        to = complex(*placement.points(person.project(_ORIGIN))) / placement.size + away
        beside = Placement.of(other, _ORIGIN, to, side_m / scale, tilt + random.normal(0, 0.15), placement.size)
        # Their shoulders run on downward, where the portrait ends.
        cutout = beside.warp(cv2.copyMakeBorder(other.cutout, 0, other.size // 2, 0, 0, cv2.BORDER_REFLECT))
        paste(picture, cutout[..., :3], opacity := cutout[..., 3].copy())
        return opacity

    def _glasses(
        self,
        random: Random,
        picture: np.ndarray,
        person: Person,
        placement: Placement,
        classes: np.ndarray,
        pixels_per_m: float,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Their opacity, and where it is not known."""
        glasses, unknown = np.zeros((2, *classes.shape), np.uint8)

        def project(points: np.ndarray) -> np.ndarray:
            return placement.points(person.project(points))

        if person.glasses != "none":
            eyes = person.landmarks[anatomy.EYE_CORNERS].mean(0)
            extent = np.stack(np.meshgrid([-0.088, 0.088], [-0.045, 0.035], [-0.085, 0.03]), -1).reshape(-1, 3)
            flood(unknown, cv2.convexHull(project(eyes + extent))[:, 0])
            glasses = (classes == Class.SUNGLASSES) * np.uint8(255)
        elif random.random() < (0.6 if pixels_per_m > 1500 else 0.22) and person.points_trusted:
            softness = max(0.3, abs(placement.turn) * random.uniform(0.2, 0.6))
            hair, yaw_deg = np.isin(classes, (Class.HAIR, Class.HEADWEAR)), person.camera.angles_deg[0]
            glasses = draw_glasses(random, picture, hair, person.landmarks, project, yaw_deg, pixels_per_m, softness)
        return glasses, (unknown > 0) & (glasses == 0)
