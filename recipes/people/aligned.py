"""The near-frontal portraits, moved onto the average face."""

import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from scipy.spatial import Delaunay
from torch import Tensor

from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import resize, sample_image
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.perception.network import Encoder
from nerf_diffusion.perception.parser import cell_centres, exposed
from nerf_diffusion.priors.compact.warping import FACE_COLUMNS, FACE_ROWS, pins, warp
from nerf_diffusion.storage import atomic_file
from recipes.labels.face_mesh import average_face
from recipes.observations import Cutout, cutout
from recipes.workshop import Portrait, Workshop

WIDE_SIZE, _MOST_TURN_DEG = 128, 18
_FACE_M, _FACE_SIZE = 0.19, 140
_REGIONS = (anatomy.RIGHT_EYE + anatomy.LEFT_EYE, anatomy.RIGHT_BROW + anatomy.LEFT_BROW, anatomy.NOSE, anatomy.OVAL)
_UNWANTED = (
    "tounge",
    "angry",
    "surprised",
    "disgusted",
    "fearful",
    "closed",
    "looking down",
    "looking up",
    "traditional",
    "headphones",
)


def triangulate(average: Tensor) -> Tensor:
    return torch.from_numpy(Delaunay(pins(average, average).numpy()).simplices).long()


def _suits(portrait: Portrait) -> bool:
    plain = not any(portrait.has(name) for name in ("glasses", "occluded", "hat"))
    calm = not any(word in portrait.attributes["query"] for word in _UNWANTED)
    return plain and calm and not portrait.held_out


def looks(shop: Workshop, seen: Cutout, encoder: Encoder) -> Tensor:
    """DINOv2's features of each region of the face."""
    points, side = seen.camera.project(seen.landmarks)[:, :2], _FACE_M * seen.camera.focal
    where = points.mean(0) + (cell_centres(2 * _FACE_SIZE).permute(1, 2, 0) - 0.5) * side
    crop = resize(sample_image(seen.colour, where), _FACE_SIZE)
    with shop.autocast():
        features = encoder(exposed(F.pad(crop[None], (0, 0, 0, 0, 0, 1), value=1)))[0].float()
    within = (points - points.mean(0)) / side + 0.5
    return torch.cat([sample_image(features, within[None, region])[:, 0].mean(1) for region in _REGIONS])


def _aligned(seen: Cutout, average: Tensor, triangles: Tensor) -> dict[str, Tensor]:
    places = warp(pins(seen.landmarks, average, seen.camera), pins(average, average), triangles)
    colour = sample_image(seen.colour, places, mode="bicubic").clamp(0, 1)
    matte, hair, cloth, known = sample_image(torch.cat([seen.matte, seen.hair, seen.cloth, seen.known]), places).split(
        1
    )
    return {
        "face": (torch.cat([colour, matte * known * (1 - hair)])[:, FACE_ROWS, FACE_COLUMNS] * 255).round().byte(),
        "wide": resize(torch.cat([log_colour(colour), hair * matte, matte, cloth * matte, known]), WIDE_SIZE),
        "landmarks": seen.landmarks,
    }


@torch.no_grad()
def align(shop: Workshop) -> None:
    path = shop.build / "aligned.safetensors"
    if path.exists():
        return
    average, encoder = average_face(shop), Encoder()
    triangles = triangulate(average)
    made = []
    for portrait in filter(_suits, shop.portraits):
        seen = cutout(shop, portrait)
        if max(map(abs, seen.camera.angles_deg)) < _MOST_TURN_DEG:
            known = {"looks": looks(shop, seen, encoder), "number": torch.tensor(int(portrait.path.stem))}
            made.append(_aligned(seen, average, triangles) | known)
    with atomic_file(path) as partial:
        save_file({name: torch.stack([each[name] for each in made]) for name in made[0]}, partial)


def load(shop: Workshop) -> dict[str, Tensor]:
    return load_file(shop.build / "aligned.safetensors")


def evenly_lit(shop: Workshop, numbers: Tensor) -> Tensor:
    """Which of them come from the sources that have no moody light."""
    moody = {int(each.path.stem) for each in shop.portraits if each.attributes["source"] == "sfhq-t2i"}
    return torch.tensor([number not in moody for number in numbers.tolist()])
