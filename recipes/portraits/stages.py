"""From the portraits to the portrait model. `captions.csv` was model-labelled, from contact sheets."""

import csv
from pathlib import Path
from typing import Any

import torch

from nerf_diffusion.diffusion.portrait.backbone import save_portrait_model
from nerf_diffusion.diffusion.portrait.maps import FaceMaps, Growth, HairMaps
from nerf_diffusion.editing.growing.measuring import measure
from nerf_diffusion.perception.observation import SIDE_M
from nerf_diffusion.perception.observe import observe
from nerf_diffusion.priors.compact.sketch import SKETCH_SIZE
from nerf_diffusion.priors.compact.warping import PORTRAIT_SIDE_M
from nerf_diffusion.storage import atomic_file, write_tensors
from recipes.labels.face_mesh import average_face
from recipes.observations import face_box
from recipes.portraits.beards import trimmed
from recipes.portraits.describer import fit_describer
from recipes.portraits.examples import Examples
from recipes.portraits.train import fitted_codec, trained
from recipes.workshop import Workshop

_MOST_YAW_DEG, _MOST_PITCH_DEG, _SHARPEST = 32, 22, 1.3


@torch.no_grad()
def measure_portraits(shop: Workshop) -> None:
    """Portraits that are too small or too hard to read have no caption."""
    with (Path(__file__).parent / "captions.csv").open(encoding="utf-8") as table:
        said = {row["file"]: row for row in csv.DictReader(table)}
    average, rows = average_face(shop), []
    for portrait in (each for each in shop.portraits if each.path.name in said):
        (seen, crop), caption = observe(portrait.photo(), face_box(portrait)), said[portrait.path.name]
        yaw, pitch = seen.camera.angles_deg
        if abs(yaw) <= _MOST_YAW_DEG and abs(pitch) <= _MOST_PITCH_DEG:
            growth, framed, clear = measure(seen, average)
            sharpness = min(crop.side * PORTRAIT_SIDE_M / SIDE_M / SKETCH_SIZE, _SHARPEST)
            facts = {"age": float(caption["age"]), "source": portrait.attributes["source"], "yaw": yaw}
            hair, face = torch.cat([growth.hair.pack(), framed]), torch.cat([growth.face.pack(), clear])
            rows.append((hair.half(), face.half(), seen.landmarks, caption | facts | {"sharpness": sharpness}))
    with atomic_file(shop.build / "growth.pt") as partial:
        torch.save(rows, partial)


def _measured(shop: Workshop) -> list[Any]:
    """Each portrait's hair, face, landmarks and caption."""
    return list(zip(*torch.load(shop.build / "growth.pt", weights_only=True), strict=True))


def publish_describer(shop: Workshop) -> None:
    hairs, faces, landmarks, facts = _measured(shop)
    pairs = zip(hairs, faces, strict=True)
    growths = [Growth(HairMaps.unpack(hair[:-1].float()), FaceMaps.unpack(face[:-1].float())) for hair, face in pairs]
    fitted = {name: each.contiguous() for name, each in fit_describer(growths, torch.stack(landmarks), facts).items()}
    write_tensors(shop.weights / "portrait" / "describer.safetensors", "describer", 1, fitted)


def publish_denoiser(shop: Workshop) -> None:
    hairs, faces, _, facts = _measured(shop)
    faces = [trimmed(face, caption["facial hair"]) for face, caption in zip(faces, facts, strict=True)]
    examples = Examples(torch.stack(hairs), torch.stack(faces), facts)
    codec = fitted_codec(examples)
    save_portrait_model(shop.weights / "portrait", trained(shop, examples, codec, shop.build / "portrait.pt"), codec)
