"""Let the portrait model draw the hairstyles that seeds wear, one for each caption that the mixture names.

It needs only the weights, so after the portrait model changes: `python -m recipes.people.hairstyles`.
"""

from pathlib import Path

import torch

from nerf_diffusion.diffusion.portrait.backbone import PortraitModel
from nerf_diffusion.diffusion.portrait.captions import colour_caption
from nerf_diffusion.hair_decoder.layout import HAIR_TEXTURES
from nerf_diffusion.priors.compact.bank import to_bank
from nerf_diffusion.priors.compact.hairstyle import BankedHair
from nerf_diffusion.priors.compact.people import PARTS
from nerf_diffusion.priors.compact.prior import BUILT_IN
from nerf_diffusion.storage import read_tensors, write_tensors
from recipes.people.captions import captions

_QUALITY = 93
_AT_ONCE = 8  # they share their noise, so the mixture lists unlike captions side by side


@torch.no_grad()
def draw_hairstyles(weights: Path) -> None:
    mixture = read_tensors(weights / "prior" / "mixture.safetensors", "mixture", PARTS["mixture"])[0]
    model, table = PortraitModel(weights / "portrait"), captions()
    colours = map(colour_caption, mixture["hair_colours"][mixture["style_colours"].long(), 0])
    said = [{**table[number], **own} for number, own in zip(mixture["style_captions"].tolist(), colours, strict=True)]
    batches = (said[start : start + _AT_ONCE] for start in range(0, len(said), _AT_ONCE))
    drawn = [growth.hair for noise_seed, batch in enumerate(batches) for growth in model.draw(batch, noise_seed)]
    bank = to_bank([BankedHair(each.depth, each.flow, each.shading, each.roughness).pack() for each in drawn], _QUALITY)
    bank |= {
        "textures": torch.tensor(
            [HAIR_TEXTURES.index(str(each["hair texture"] or "straight")) for each in said]
        ).byte(),
        "tied_back": torch.tensor([each["haircut"] == "tied back" for each in said]),
        "bald": torch.tensor([each["haircut"] == "bald" for each in said]),
    }
    write_tensors(weights / "prior" / "hairstyles.safetensors", "hairstyles", PARTS["hairstyles"], bank)
    print(f"hairstyles: {len(said)} in {len(bank['pictures']) / 1e6:.1f} MB")


if __name__ == "__main__":
    draw_hairstyles(BUILT_IN.parent)
