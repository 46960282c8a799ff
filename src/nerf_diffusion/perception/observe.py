"""From a face in a photo to an observation of that person."""

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from scipy import ndimage
from torch import Tensor

from nerf_diffusion.imaging.maps import fill, resize, sample_image, smoothstep
from nerf_diffusion.perception.crop import Crop
from nerf_diffusion.perception.face import FaceBox
from nerf_diffusion.perception.foreground import foreground
from nerf_diffusion.perception.observation import SIDE_M, Observation, Parts
from nerf_diffusion.perception.parser import STRIDE, cell_centres, exposed
from nerf_diffusion.perception.projector import load_projector
from nerf_diffusion.perception.reader import look_closely, look_past

_COLOUR_SIZES = range(1024, 3073, 64)
_WIDE_SIZE = 18 * STRIDE
_EDGE_SIZE, _PART_SIZE = 1024, 512
_FEATHER = 0.15  # of the close crop's width
_HIDDEN_CHANCES = (0.2, 0.4)  # over which a pixel stops being known
_ARM_SKIN, _ARM_EDGE = 0.2, 3  # the chance of skin that is enough for an arm, and its soft edge in pixels


def _places(crop: Crop, size: int) -> Tensor:
    """Where its pixels lie in the photo [size, size, 3]."""
    return crop.to_photo(F.pad(cell_centres(size).permute(1, 2, 0), (0, 1)))


def _merged(wide: Tensor, close: Tensor, where: Tensor) -> Tensor:
    """The mean of both looks' logits, in which the close one counts most. `where` places the pixels in its crop."""
    share = 0.75 * smoothstep(0.5 - (where[..., :2] - 0.5).abs().amax(-1), 0, _FEATHER)
    return torch.lerp(resize(wide[0], len(where)), sample_image(close[0], where), share)


def with_arms(hidden: Tensor, skin: Tensor, chin_row: int) -> Tensor:
    """Skin that goes on from a hand, and is not joined to the face, is its arm. Maps are [1, size, size]."""
    covered = hidden[0].numpy() > 0.5
    if not covered.any():
        return hidden
    islands = ndimage.label((skin[0].numpy() > _ARM_SKIN) & ~covered)[0]
    beside = ndimage.binary_dilation(covered, iterations=_ARM_EDGE)
    arms = np.isin(islands, np.setdiff1d(islands[beside], np.append(islands[:chin_row], 0)))
    return hidden.maximum(torch.from_numpy(ndimage.binary_dilation(arms, iterations=_ARM_EDGE)))


def observe(photo: Image.Image, box: FaceBox) -> tuple[Observation, Crop]:
    """`photo` is upright RGBA, at its full size. The matte and the parts are guesses where nothing is known."""
    projector, look = load_projector(), look_closely(photo, box)
    close = projector.regions(look.features, look.colour)
    face = look_past(look, smoothstep(close.hidden[0].sigmoid(), *_HIDDEN_CHANCES), photo.width)
    crop = Crop.upright(face.camera, photo.width, SIDE_M)
    rgba = crop.cut(photo, min(_COLOUR_SIZES, key=lambda size: abs(size - crop.side)))
    seen = exposed(resize(rgba, _WIDE_SIZE)[None])
    wide = projector.regions(projector.encode(seen), seen)

    pixels = _places(crop, _PART_SIZE)
    margin = 1 + crop.side / _PART_SIZE
    framed = ((pixels[..., :2] > margin) & (pixels[..., :2] < torch.tensor(photo.size) - margin)).all(-1).float()[None]
    coarse, fine = look.crop.from_photo(pixels), look.crop.from_photo(_places(crop, _EDGE_SIZE))
    parts = Parts.unpack(fill(_merged(wide.parts, close.parts, coarse).softmax(0), framed))
    hidden = framed * smoothstep(_merged(wide.hidden, close.hidden, coarse).sigmoid(), *_HIDDEN_CHANCES)
    camera = crop.camera(face.camera, photo.width)
    chin_row = int(camera.project(face.landmarks)[:, 1].max() * _PART_SIZE)
    inside, opacity = resize(framed, _EDGE_SIZE), resize(rgba[3:], _EDGE_SIZE)
    matte = fill(_merged(wide.matte, close.matte, fine).sigmoid() * opacity, inside)
    known = framed * (1 - with_arms(hidden, parts.skin * resize(matte, _PART_SIZE) * framed, chin_row))
    glasses = _merged(wide.glasses, close.glasses, fine).sigmoid() * inside
    colour = foreground(rgba[:3].div_(rgba[3:].clamp_min_(1e-3)), matte, known)
    return Observation(camera, face.landmarks, colour, matte, known, parts, glasses, look.face.doubt), crop
