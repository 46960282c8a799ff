"""From a face in a photo to an observation of that person."""

import torch
from PIL import Image

from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import fill, polygon, resize
from nerf_diffusion.perception.crop import Crop
from nerf_diffusion.perception.face import FaceBox
from nerf_diffusion.perception.matting import refine, refine_attire
from nerf_diffusion.perception.observation import SIDE_M, Observation, Parts
from nerf_diffusion.perception.projector import load_projector
from nerf_diffusion.perception.reader import read_face

_MASK_SIZE = 768


def observe(photo: Image.Image, box: FaceBox) -> tuple[Observation, Crop]:
    """`photo` is upright RGBA, at its full size."""
    face = read_face(photo, box)
    crop = Crop.upright(face.camera, photo.width, SIDE_M)
    camera = crop.camera(face.camera, photo.width)
    masks, attire = load_projector().regions(photo, crop)
    rgba = crop.cut(photo, min(max(round(crop.side / 64) * 64, 1024), 3072))
    full, known = (rgba[:3] / rgba[3:].clamp_min(0.02)).clamp(0, 1), resize(rgba[3:], _MASK_SIZE).gt(0.99).float()
    oval = polygon(camera.project(face.landmarks[anatomy.OVAL] * torch.tensor([0.9, 0.97, 1])), masks.shape[-1])
    masks = fill(torch.stack([masks[0].maximum(oval), masks[1]]), resize(known, masks.shape[-1]).ge(0.99).float())
    small = resize(full, _MASK_SIZE)
    own, matte, hair = refine(small, known, masks[:1], masks[1:])
    colour = (full + resize(fill(own, known) - small, full.shape[-1])).clamp(0, 1)
    cloth, hat, _, beard = resize(refine_attire(own, matte * known, attire).pack(), _MASK_SIZE).split(1)
    hair, none = hair * (1 - cloth), torch.zeros_like(hair)
    rest = (1 - cloth - hair).clamp_min(0)
    parts = Parts(rest * (1 - beard), none, rest * beard, hair, hat, cloth - hat, none)
    return Observation(camera, face.landmarks, colour, matte, known, parts, none), crop
