"""The built-in projector, loaded once."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from nerf_diffusion.perception.crop import Crop
from nerf_diffusion.perception.network import CROP_SIZE, Encoder, Head, Reading, on_grey
from nerf_diffusion.priors.compact.plate import Attire
from nerf_diffusion.storage import read_tensors

WEIGHTS = Path(__file__).parents[1] / "weights" / "projector.safetensors"


@dataclass(frozen=True)
class Projector:
    """Runs on the CPU in float32, so that a photo gives the same person on every machine."""

    encoder: Encoder
    head: Head
    average: Tensor  # the average face's landmarks
    mesh: Tensor  # the regression from keypoints to all landmarks
    attire: Tensor  # a linear probe of the encoder's features, with its biases last

    @torch.no_grad()
    def faces(self, colour: Tensor) -> Tensor:
        """Per patch of a picture [3, height, width]: the chance of a face, and its centre and width in pixels."""
        logit, across, down, log_width = self.head.faces(self.head.trunk(self.encoder(colour[None])))[0]
        width, patch = log_width.exp(), colour.shape[1] / len(logit)
        rows, columns = torch.meshgrid(*(torch.arange(n) + 0.5 for n in logit.shape), indexing="ij")
        box = torch.stack([columns + across * width, rows + down * width, width], dim=-1) * patch
        return torch.cat([logit.sigmoid()[..., None], box], dim=-1).flatten(0, 1)

    @torch.no_grad()
    def read(self, photo: Image.Image, crop: Crop) -> Reading:
        colour = on_grey(crop.cut(photo, CROP_SIZE))[None]
        return self.head.read(self.head.trunk(self.encoder(colour)), colour)

    @torch.no_grad()
    def regions(self, photo: Image.Image, crop: Crop) -> tuple[Tensor, Attire]:
        """The chance of the person and of their hair [2, size, size], and far more coarsely of what they wear."""
        colour = on_grey(crop.cut(photo, CROP_SIZE))[None]
        features = self.encoder(colour)
        worn = F.conv2d(features, self.attire[:, :-1, None, None], self.attire[:, -1])
        masks = self.head.read(self.head.trunk(features), colour).masks
        return masks[0].sigmoid(), Attire.unpack(F.interpolate(worn, masks.shape[2:], mode="bicubic")[0].sigmoid())


@cache
def load_projector() -> Projector:
    tensors = read_tensors(WEIGHTS, "projector", 1)[0]
    head = Head()
    head.load_state_dict({name.removeprefix("head."): value for name, value in tensors.items() if "." in name})
    return Projector(Encoder().eval(), head.eval(), tensors["average"], tensors["mesh"], tensors["attire"])
