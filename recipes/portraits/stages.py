"""From the measured portraits to the portrait model's files."""

import torch

from nerf_diffusion.diffusion.portrait.backbone import PortraitModel, save_denoiser
from nerf_diffusion.diffusion.portrait.maps import FaceMaps, Growth, HairMaps
from nerf_diffusion.editing.growing.measuring import Cropped, measure
from nerf_diffusion.priors.compact.people import People
from nerf_diffusion.storage import write_tensors
from recipes.portraits.beards import trimmed
from recipes.portraits.describer import fit_describer
from recipes.portraits.examples import Examples
from recipes.portraits.measured import load_rows
from recipes.portraits.train import fitted_codec, trained_control, trained_denoiser
from recipes.workshop import Workshop

_SEEDS = range(2**32, 2**32 + 160)  # past those that users can give


def publish_describer(shop: Workshop) -> None:
    rows = load_rows(shop)
    growths = [
        Growth(HairMaps.unpack(row["hair"][:-1].float()), FaceMaps.unpack(row["face"][:-1].float())) for row in rows
    ]
    fitted = fit_describer(growths, torch.stack([row["landmarks"] for row in rows]), [row["caption"] for row in rows])
    tensors = {name: each.contiguous() for name, each in fitted.items()}
    write_tensors(shop.weights / "portrait" / "describer.safetensors", "describer", 1, tensors)


def publish_denoiser(shop: Workshop) -> None:
    rows = load_rows(shop)
    faces = [trimmed(row["face"], row["caption"]["facial hair"]).half() for row in rows]
    examples = Examples(
        torch.stack([row["hair"] for row in rows]), torch.stack(faces), [row["caption"] for row in rows]
    )
    codec = fitted_codec(examples)
    save_denoiser(shop.weights / "portrait", trained_denoiser(shop, examples, codec), codec)


def publish_control(shop: Workshop) -> None:
    """It sees no portrait and no edit: only the prior's own people, with one caption."""
    people, model = People.load(shop.weights / "prior"), PortraitModel(shop.weights / "portrait")
    hairs, faces = [], []
    for seed in _SEEDS:
        growth, framed, clear = measure(Cropped(people.observe(seed)), people.faces.weights["average"])
        hairs.append(torch.cat([growth.hair.pack(), framed]))
        faces.append(torch.cat([growth.face.pack(), clear]))
    seeds = Examples(torch.stack(hairs), torch.stack(faces), [{"yaw": 0}] * len(hairs))
    model.save_control(trained_control(shop, seeds, model.codec, model.denoiser))
