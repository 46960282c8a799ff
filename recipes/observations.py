"""The training portraits as the package's own perception sees them."""

from dataclasses import dataclass

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import resize
from nerf_diffusion.perception.face import FaceBox
from nerf_diffusion.perception.observation import SIDE_M, Observation
from nerf_diffusion.perception.observe import observe
from nerf_diffusion.priors.compact.warping import PORTRAIT_SIDE_M
from nerf_diffusion.storage import atomic_file
from recipes.workshop import Portrait, Workshop

_SIZE = 642


@dataclass(frozen=True)
class Cutout:
    """The middle of an observation, in the frame in which seeds are drawn. Maps are [channel, size, size]."""

    camera: Camera
    landmarks: Tensor
    colour: Tensor
    matte: Tensor
    hair: Tensor
    cloth: Tensor
    known: Tensor


def face_box(portrait: Portrait) -> FaceBox:
    right, left = portrait.points()[anatomy.BEFORE_EARS]
    x, y, _ = portrait.points()[anatomy.OVAL].mean(0).tolist()
    return FaceBox(x, y, float((left - right).norm()))


def observed(portrait: Portrait) -> Observation:
    return observe(portrait.photo(), face_box(portrait))[0]


def _stored(seen: Observation) -> dict[str, Tensor]:
    wide, parts = round(_SIZE * SIDE_M / PORTRAIT_SIDE_M), seen.parts
    maps = (seen.colour, seen.matte, parts.hair, parts.clothes + parts.headwear, seen.known)
    middle = slice((wide - _SIZE) // 2, (wide + _SIZE) // 2)
    stacked = torch.cat([resize(each, wide) for each in maps])[:, middle, middle]
    lens = torch.tensor([seen.camera.focal, *(place - middle.start / wide for place in seen.camera.centre)])
    return {
        "maps": (stacked.clamp(0, 1) * 255).round().byte(),
        "pose": seen.camera.to_head,
        "lens": lens * wide / _SIZE,
        "landmarks": seen.landmarks,
    }


def cutout(shop: Workshop, portrait: Portrait) -> Cutout:
    """Several stages want each one, so it is made once and kept."""
    path = shop.build / "cutouts" / f"{portrait.path.stem}.safetensors"
    if not path.exists():
        with atomic_file(path) as partial:
            save_file({name: each.contiguous() for name, each in _stored(observed(portrait)).items()}, partial)
    kept = load_file(path)
    focal, across, down = kept["lens"].tolist()
    camera = Camera(kept["pose"], focal, (across, down))
    return Cutout(camera, kept["landmarks"], *(kept["maps"] / 255).split([3, 1, 1, 1, 1]))
