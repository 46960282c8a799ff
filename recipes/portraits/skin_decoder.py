"""Train the decoder that turns the portrait model's maps into creases. It starts as the seeds' finisher."""

import random

import torch
from torch import Tensor

from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.priors.compact.sketch import Guides, finishing_network
from nerf_diffusion.storage import read_tensors, write_tensors
from recipes.finisher import fit_finisher, random_crop
from recipes.portraits.measured import Row, load_rows
from recipes.workshop import Workshop

STEPS = 3000
_HAIR_CROPS, _TRIES = 0.65, 3
_OLD_YEARS = (40, 70)


def _appeal(row: Row) -> tuple[float, float]:
    """As an example of hair, and of lined skin. It must be sharp, and light enough to show detail."""
    guides, caption = Guides.unpack(row["guides"].float()), row["caption"]
    sharp = float(smoothstep(torch.tensor(caption["sharpness"]), 0.5, 1)) + 0.01
    lit = float(smoothstep(torch.tensor(caption.get("lightness", -3.0)), -2.5, -1.6))
    hair = lit * float((guides.hair_depth > 0).float().mean()) * (1 + (caption["source"] == "faker"))
    old = float(smoothstep(torch.tensor(caption["age"]), *_OLD_YEARS)) + 0.05
    return sharp * hair + 1e-6, sharp * old * (1 if caption["facial hair"] == "none" else 0.3)


def train(shop: Workshop) -> None:
    rows = load_rows(shop)
    for_hair, for_skin = zip(*map(_appeal, rows), strict=True)

    def crops(draw: random.Random, _: torch.Generator) -> tuple[Tensor, Tensor]:
        """The best of a few, for what it is meant to show."""
        of_hair = draw.random() < _HAIR_CROPS
        row = draw.choices(rows, for_hair if of_hair else for_skin)[0]

        def shown(crop: tuple[Tensor, Tensor]) -> float:
            guides = Guides.unpack(crop[1])
            return float(((guides.hair_depth if of_hair else guides.face_depth) > 0).sum())

        return max((random_crop(row, draw) for _ in range(_TRIES)), key=shown)

    torch.manual_seed(0)
    start = read_tensors(shop.weights / "prior" / "finishing.safetensors", "finishing", 1)[0]
    network = finishing_network().loaded(start).requires_grad_(True)
    tensors = fit_finisher(shop, network, crops, STEPS, shop.build / "skin decoder.pt", exact_face=0.3, sway=0.2)
    write_tensors(shop.weights / "portrait" / "skin_decoder.safetensors", "finishing", 1, tensors)
