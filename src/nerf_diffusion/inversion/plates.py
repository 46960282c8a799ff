"""Cut a photo down to the plate from which a head is built."""

import torch
from PIL import Image
from torch import Tensor

from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import fill, polygon, resize, smoothstep
from nerf_diffusion.perception.crop import Crop
from nerf_diffusion.perception.face import Face
from nerf_diffusion.perception.matting import refine, refine_attire
from nerf_diffusion.priors.compact.plate import PLATE_SIDE_M, Attire, Plate

PLATE_SIZE = 896


def plate_crop(photo: Image.Image, face: Face) -> Crop:
    return Crop.upright(face.camera, photo.width, PLATE_SIDE_M)


def cut_plate(
    photo: Image.Image,
    face: Face,
    masks: Tensor,
    attire: Attire,
    size: int = PLATE_SIZE,
    own: Image.Image | None = None,
) -> Plate:
    """`masks` [2, any, any] holds the chance of the person and of their hair. All lie over `plate_crop`.

    Where the photo's mask `own` is 0, it counts as having ended.
    """
    crop = plate_crop(photo, face)
    camera, rgba = crop.camera(face.camera, photo.width), crop.cut(photo, size)
    places = (torch.arange(size) + 0.5) / size
    pixels = crop.to_photo(torch.stack([*torch.meshgrid(places, places, indexing="xy"), torch.zeros(size, size)], -1))
    framed = ((pixels[..., :2] > 1) & (pixels[..., :2] < torch.tensor(photo.size) - 1)).all(-1).float()[None]
    if own is not None:
        framed = framed * (crop.cut(own, size)[:1] > 0.99)
    opacity = rgba[3:]
    colour = (rgba[:3] / opacity.clamp_min(0.02)).clamp(0, 1)
    # Hidden pixels count as a plain background.
    colour = torch.lerp(torch.tensor(0.5), colour, (opacity * 4).clamp_max(1))
    person, hair = masks.split(1)
    person = torch.maximum(
        person, polygon(camera.project(face.landmarks[anatomy.OVAL] * torch.tensor([0.9, 0.97, 1])), masks.shape[-1])
    )
    small = resize(framed, masks.shape[-1]).ge(0.99).float()
    person, hair = fill(torch.cat([person, hair]), small).split(1)
    colour, matte, hair = refine(colour, framed, person, hair)
    # Dark clothes are often taken for hair.
    hair = hair * smoothstep(resize(attire.cloth, size), 0.95, 0.8)
    attire = refine_attire(colour, matte * framed, attire)
    return Plate(camera, face.landmarks, colour, matte * opacity, hair, framed, attire)
