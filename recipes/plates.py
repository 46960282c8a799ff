"""Plates of the training portraits, from their labels."""

import torch
from safetensors.torch import load_file, save_file

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.pose import solve_pose
from nerf_diffusion.inversion.plates import cut_plate, plate_crop
from nerf_diffusion.perception.face import Face
from nerf_diffusion.perception.projector import load_projector
from nerf_diffusion.priors.compact.plate import Attire, Plate, Template
from nerf_diffusion.storage import atomic_file
from recipes.labels.masks import mask_picture
from recipes.workshop import Portrait, Workshop

_SIZE = 640


def _cut(portrait: Portrait, template: Template) -> Plate:
    photo = portrait.photo()
    face = Face(*solve_pose(portrait.points() / photo.width, template.landmarks))
    crop = plate_crop(photo, face)
    attire = load_projector().regions(photo, crop)[1]
    return cut_plate(photo, face, crop.cut(mask_picture(portrait), 192)[:2], attire, _SIZE)


def labelled_plate(shop: Workshop, portrait: Portrait, template: Template) -> Plate:
    """Several stages want each plate, so it is cut once and kept."""
    path = shop.build / "plates" / f"{portrait.path.stem}.safetensors"
    if not path.exists():
        plate = _cut(portrait, template)
        maps = torch.cat([plate.colour, plate.matte, plate.hair, plate.framed])
        lens = torch.tensor([plate.camera.focal, *plate.camera.centre])
        tensors = {"maps": (maps * 255).round().byte(), "pose": plate.camera.to_head, "lens": lens}
        with atomic_file(path) as partial:
            save_file(
                {
                    name: each.contiguous()
                    for name, each in (
                        tensors | {"landmarks": plate.landmarks, "attire": plate.attire.pack().half()}
                    ).items()
                },
                partial,
            )
    kept = load_file(path)
    focal, across, down = kept["lens"].tolist()
    camera = Camera(kept["pose"], focal, (across, down))
    return Plate(
        camera, kept["landmarks"], *(kept["maps"] / 255).split([3, 1, 1, 1]), Attire.unpack(kept["attire"].float())
    )
