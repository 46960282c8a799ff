"""The built-in networks that read photos, loaded once."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import torch
from torch import Tensor

from nerf_diffusion.perception.network import Encoder, Head, Reading
from nerf_diffusion.perception.parser import Parser, Regions, for_encoder
from nerf_diffusion.storage import read_tensors

WEIGHTS = Path(__file__).parents[1] / "weights" / "projector.safetensors"
PARSER_WEIGHTS = WEIGHTS.with_name("parser.safetensors")


@dataclass(frozen=True)
class PhotoNetworks:
    """Runs on the CPU in float32, so that a photo gives the same person on every machine."""

    encoder: Encoder
    head: Head
    parser: Parser
    average: Tensor  # the average face's landmarks
    mesh: Tensor  # the regression from keypoints to all landmarks

    @torch.no_grad()
    def faces(self, colour: Tensor) -> Tensor:
        """Per patch of a picture [3, height, width]: the chance of a face, and its centre and width in pixels."""
        logit, across, down, log_width = self.head.faces(self.head.trunk(self.encoder(colour[None])))[0]
        width, patch = log_width.exp(), colour.shape[1] / len(logit)
        rows, columns = torch.meshgrid(*(torch.arange(n) + 0.5 for n in logit.shape), indexing="ij")
        box = torch.stack([columns + across * width, rows + down * width, width], dim=-1) * patch
        return torch.cat([logit.sigmoid()[..., None], box], dim=-1).flatten(0, 1)

    @torch.no_grad()
    def encode(self, colour: Tensor) -> Tensor:
        """The features of a crop [1, 3, size, size] at the parser's size."""
        return self.encoder(for_encoder(colour))

    @torch.no_grad()
    def keypoints(self, features: Tensor, colour: Tensor, log_prior: Tensor) -> Reading:
        return self.head.read(self.head.trunk(features), for_encoder(colour), log_prior)

    @torch.no_grad()
    def regions(self, features: Tensor, colour: Tensor) -> Regions:
        return self.parser.fine(self.parser.context(features), colour.contiguous(memory_format=torch.channels_last))


@cache
def load_projector() -> PhotoNetworks:
    tensors = read_tensors(WEIGHTS, "projector", 1)[0]
    head, parser = Head(), Parser()
    head.load_state_dict({name.removeprefix("head."): value for name, value in tensors.items() if "." in name})
    parser.load_state_dict(read_tensors(PARSER_WEIGHTS, "parser", 1)[0])
    return PhotoNetworks(Encoder().eval(), head.eval(), parser.eval(), tensors["average"], tensors["mesh"])
