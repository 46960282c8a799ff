"""Whether a named colour comes out in its own hue, and whether the rest of the person stays as it was.

python benchmarks/colours.py PHOTO... [--sheet sheet.jpg]

With no photos it measures seeds 0 to 7. Each edit is seen from the front at 512 px.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.color import rgb2lab

import nerf_diffusion as nd
from nerf_diffusion.editing.front import FrontView
from nerf_diffusion.editing.transfer import material_shares
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Person
from nerf_diffusion.media.pictures import over
from nerf_diffusion.prompts.reading import read
from nerf_diffusion.rendering.interpolation import sample_view
from nerf_diffusion.rendering.raster import draw

SIZE, PIXEL_MM = 512, 0.62
COLOURS = {
    "hair": ("blonde", "ginger", "brown", "pink", "pastel blue", "green", "#7a2fc0"),
    "lipstick": ("red", "coral", "plum", "blue"),
    "eyeshadow": ("blue", "gold", "green"),
    "blush": ("pink", "coral"),
    "eyeliner": ("blue", "green"),
    "eyes": ("blue", "green", "amber"),
    "eyebrows": ("ginger", "blue"),
    "skin": ("green", "purple"),
    "clothes": ("red", "teal", "yellow"),
}
MAKEUP = ("natural makeup", "glam makeup", "red lipstick and winged eyeliner", "blonde hair")
_EYES, _BROWS = (anatomy.RIGHT_EYE, anatomy.LEFT_EYE), (anatomy.RIGHT_BROW, anatomy.LEFT_BROW)
_CHEEKS = (anatomy.RIGHT_CHEEK, anatomy.LEFT_CHEEK)
_MATERIALS = {"skin": 0, "hair colour": 1, "clothes": 2}
_OUTLINES = {
    "lips": ([anatomy.LIPS], 4),
    "teeth": ([anatomy.MOUTH], 3),
    "eyes": (_EYES, 2),
    "liner": (_EYES, 12),
    "eyeshadow": (_EYES, 22),
    "brows": (_BROWS, 10),
    "blush": (_CHEEKS, 35),
    "freckles": ([anatomy.OVAL], 35),
}
"""Loops of landmarks, and how many millimetres past them an edit may reach."""
_MATERIAL_EDGE_MM = 10
_NOTICED = 3  # of 255


def hue_error(colour: np.ndarray, named: tuple[float, ...]) -> float:
    """Degrees between the CIELAB hues of two sRGB colours."""
    (_, *one), (_, *other) = rgb2lab(np.array([colour, named], float))
    return abs(float(np.degrees(np.angle(complex(*one) / complex(*other)))))


def picture(person: Person) -> np.ndarray:
    return over(draw(person.surface(), FrontView.camera, SIZE).rgba, (204, 204, 204))


class Comparison:
    """A person from the front, against edits of them."""

    def __init__(self, person: Person) -> None:
        self.before, parts = picture(person), person.opaque
        meshes, maps = [part.mesh for part in parts], list(map(material_shares, parts))
        self.shares = sample_view(meshes, maps, FrontView.camera, SIZE)[0].numpy()
        self.landmarks = (FrontView.camera.project(person.landmarks)[:, :2] * SIZE).numpy()

    def inside(self, loops: Iterable[list[int]]) -> np.ndarray:
        mask = np.zeros((SIZE, SIZE), np.uint8)
        for loop in loops:
            cv2.fillPoly(mask, [self.landmarks[loop].astype(np.int32)], 1)
        return mask > 0

    def reach(self, slot: str) -> np.ndarray:
        """Where an edit of this slot belongs. Stray hair may lie anywhere beyond the outline."""
        if slot in _MATERIALS:
            own = (self.shares[_MATERIALS[slot]] > 0.1) | ((self.shares.sum(0) == 0) & (slot != "clothes"))
            reach_mm = _MATERIAL_EDGE_MM
        else:
            own, reach_mm = self.inside(_OUTLINES[slot][0]), _OUTLINES[slot][1]
        return ndimage.distance_transform_edt(~own) * PIXEL_MM <= reach_mm

    def change(self, after: np.ndarray) -> np.ndarray:
        return np.abs(after.astype(int) - self.before).max(-1)

    def colour(self, after: np.ndarray, slot: str) -> np.ndarray:
        """The mean over all of a material, or else over the pixels that changed by half of the most or more."""
        if slot in _MATERIALS:
            return after[self.shares[_MATERIALS[slot]] > 0.95].mean(0) / 255
        change = self.change(after) * self.reach(slot)
        return after[change >= max(change.max() / 2, 1)].mean(0) / 255

    def strays(self, after: np.ndarray, slots: Iterable[str]) -> int:
        """How many pixels changed noticeably where none of these slots' edits belongs."""
        return int((self.change(after) > _NOTICED)[~np.any([self.reach(slot) for slot in slots], axis=0)].sum())


def main() -> None:
    from nerf_diffusion.metrics.identity import Embedder

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", nargs="*", type=Path)
    parser.add_argument("--sheet", type=Path, help="Also save every picture, a row for each person.")
    options, studio, embedder = parser.parse_args(), nd.Studio(), Embedder()
    hues, strays, distances, rows = defaultdict(list), defaultdict(list), defaultdict(list), []
    prompts = [f"{colour} {thing}" for thing, colours in COLOURS.items() for colour in colours]
    for subject in map(studio.from_photo, options.photos) if options.photos else map(studio.from_seed, range(8)):
        plain = Comparison(studio.edit(subject).person)
        who, row = embedder.sight(plain.before).embedding, []
        for prompt in dict.fromkeys([*prompts, *MAKEUP]):
            head, edits = studio.edit(subject, prompt), read(prompt).edits
            row.append(after := picture(head.person))
            if head.notes:
                continue
            if prompt in prompts:
                ((slot, edit),) = edits.items()
                hues[slot].append(hue_error(plain.colour(after, slot), edit.colour))
                strays[slot].append(plain.strays(after, edits))
            if prompt in MAKEUP:
                distances[prompt].append(float(np.linalg.norm(embedder.sight(after).embedding - who)))
        rows.append(np.hstack(row))
    report = {
        slot: {
            "within 15 degrees": f"{sum(each <= 15 for each in errors)} of {len(errors)}",
            "median and worst hue error": [round(np.median(errors), 1), round(max(errors), 1)],
            "most stray pixels": max(strays[slot]),
        }
        for slot, errors in hues.items()
    }
    report |= {
        name: {"mean and worst dlib distance": np.round([np.mean(each), max(each)], 2).tolist()}
        for name, each in distances.items()
    }
    print("\n".join(f"{name}: {json.dumps(figures)}" for name, figures in report.items()))
    if options.sheet:
        Image.fromarray(np.vstack(rows)).save(options.sheet)


if __name__ == "__main__":
    main()
