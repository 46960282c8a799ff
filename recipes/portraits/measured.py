"""Each portrait's maps and caption. `captions.csv` was model-labelled, from contact sheets."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from nerf_diffusion.diffusion.portrait.captions import colour_caption
from nerf_diffusion.editing.growing.measuring import Cropped, measure
from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.imaging.shading import weighted_mean
from nerf_diffusion.perception.observation import SIDE_M, Observation
from nerf_diffusion.perception.observe import observe
from nerf_diffusion.priors.compact.sketch import SKETCH_SIZE
from nerf_diffusion.priors.compact.warping import PORTRAIT_SIDE_M
from nerf_diffusion.storage import atomic_file
from recipes.labels.face_mesh import average_face
from recipes.observations import face_box
from recipes.portraits.pairs import pair
from recipes.workshop import Workshop

_MOST_YAW_DEG, _MOST_PITCH_DEG, _SHARPEST = 32, 22, 1.3
_DARKEST_SKIN, _MOST_GAIN = -1.05, 0.7  # log colour. Dim portraits are brightened, or their grey hair would be black.
_LEAST_HAIR = 0.02  # of the picture, to have a colour
_FILE = "growth.pt"

Row = dict[str, Any]


def row(seen: Observation, average: Tensor, caption: Row) -> Row:
    own = Cropped(seen)
    own.tone += (_DARKEST_SKIN - weighted_mean(own.tone, own.plain).mean()).clamp(0, _MOST_GAIN)
    growth, framed, clear = measure(own, average)
    solid = smoothstep(own.hair, 0.5, 0.9) * own.known
    colour = colour_caption(weighted_mean(own.tone, solid)) if solid.mean() > _LEAST_HAIR else {}
    return pair(own, average) | {
        "hair": torch.cat([growth.hair.pack(), framed]).half(),
        "face": torch.cat([growth.face.pack(), clear]).half(),
        "landmarks": seen.landmarks,
        "caption": caption | colour | {"age": float(caption["age"]), "yaw": seen.camera.angles_deg[0]},
    }


def captioned(shop: Workshop) -> Iterator[tuple[Observation, Row]]:
    """Portraits that are too small or too hard to read have no caption."""
    with (Path(__file__).parent / "captions.csv").open(encoding="utf-8") as table:
        said = {each["file"]: each for each in csv.DictReader(table)}
    for portrait in (each for each in shop.portraits if each.path.name in said):
        seen, crop = observe(portrait.photo(), face_box(portrait))
        sharpness = min(crop.side * PORTRAIT_SIDE_M / SIDE_M / SKETCH_SIZE, _SHARPEST)
        yield seen, said[portrait.path.name] | {"source": portrait.attributes["source"], "sharpness": sharpness}


def faces_front(seen: Observation) -> bool:
    yaw, pitch = seen.camera.angles_deg
    return abs(yaw) <= _MOST_YAW_DEG and abs(pitch) <= _MOST_PITCH_DEG


@torch.no_grad()
def measure_portraits(shop: Workshop) -> None:
    average = average_face(shop)
    save_rows(shop, [row(seen, average, caption) for seen, caption in captioned(shop) if faces_front(seen)])


def save_rows(shop: Workshop, rows: list[Row]) -> None:
    with atomic_file(shop.build / _FILE) as partial:
        torch.save(rows, partial)


def load_rows(shop: Workshop) -> list[Row]:
    return torch.load(shop.build / _FILE, weights_only=True, mmap=True)
