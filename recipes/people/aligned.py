"""The near-frontal portraits, moved onto the average face."""

import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from scipy.spatial import Delaunay
from torch import Tensor

from nerf_diffusion.geometry.pose import solve_pose
from nerf_diffusion.imaging.maps import blur, luminance, resize, sample_image
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.perception.network import CROP_SIZE, Encoder
from nerf_diffusion.priors.compact.warping import FACE_COLUMNS, FACE_ROWS, pins, warp
from nerf_diffusion.storage import atomic_file
from recipes.labels.face_mesh import average_face
from recipes.observations import Cutout, cutout
from recipes.workshop import Portrait, Workshop

HAIR_SIZE = 128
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


def _suits(portrait: Portrait, average: Tensor) -> bool:
    yaw, pitch = solve_pose(portrait.points() / 512, average)[0].angles_deg
    plain = not any(portrait.has(name) for name in ("glasses", "occluded", "hat"))
    calm = not any(word in portrait.attributes["query"] for word in _UNWANTED)
    return plain and calm and not portrait.held_out and abs(yaw) < 17 and abs(pitch) < 17


def _flow(brightness: Tensor) -> Tensor:
    """The local direction of strands as a doubled angle, as long as they agree: [2, size, size]."""
    down, across = torch.gradient(blur(brightness, 0.7)[0])
    moments = blur(resize(torch.stack([down**2 - across**2, -2 * across * down, across**2 + down**2]), HAIR_SIZE), 1)
    return moments[:2] / (moments[2:] + 1e-5)


def _aligned(
    portrait: Portrait, seen: Cutout, average: Tensor, triangles: Tensor, encoder: Encoder
) -> dict[str, Tensor]:
    places = warp(pins(seen.landmarks, average, seen.camera), pins(average, average), triangles)
    colour = sample_image(seen.colour, places, mode="bicubic").clamp(0, 1)
    matte, hair, known = sample_image(torch.cat([seen.matte, seen.hair, seen.known]), places).split(1)
    cut_out = torch.lerp(torch.tensor(0.5), seen.colour, seen.matte * seen.known)
    tokens = encoder(resize(cut_out, CROP_SIZE * 3 // 2)[None, :, 56:-56, 56:-56])[0, -384:, 4:14, 4:12]
    return {
        "face": (torch.cat([colour, matte * known * (1 - hair)])[:, FACE_ROWS, FACE_COLUMNS] * 255).round().byte(),
        "wide": torch.cat(
            [
                resize(torch.cat([log_colour(colour), hair * matte, matte, known]), HAIR_SIZE),
                _flow(log_colour(luminance(colour))),
            ]
        ),
        "landmarks": seen.landmarks,
        "looks": F.normalize(tokens.float().mean((1, 2)), dim=0),
        "marks": torch.tensor([portrait.has("old"), portrait.has("beard")]),
    }


@torch.no_grad()
def align(shop: Workshop) -> None:
    path = shop.build / "aligned.safetensors"
    if path.exists():
        return
    average, encoder = average_face(shop), Encoder()
    triangles = triangulate(average)
    suited = [each for each in shop.portraits if _suits(each, average)]
    made = [_aligned(each, cutout(shop, each), average, triangles, encoder) for each in suited]
    with atomic_file(path) as partial:
        save_file({name: torch.stack([each[name] for each in made]) for name in made[0]}, partial)


def load(shop: Workshop) -> dict[str, Tensor]:
    return load_file(shop.build / "aligned.safetensors")
