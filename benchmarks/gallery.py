"""Draw the pictures in the docs: `python benchmarks/gallery.py docs`."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from nerf_diffusion import Studio
from nerf_diffusion.diffusion.compact.vocabulary import EDITS
from nerf_diffusion.media.pictures import save_picture, sheet

HEADLINE = ("", "pink hair", "glasses, lipstick", "sunglasses, smile", "blue hair, freckles", "metal mask")


def captioned(picture: Image.Image, text: str) -> np.ndarray:
    picture = ImageOps.expand(picture, (0, 10, 0, 0), picture.getpixel((0, 0)))
    ImageDraw.Draw(picture).text((6, 4), text, "#333333", font_size=13)
    return np.asarray(picture)


def main(out: Path) -> None:
    studio = Studio()
    person = studio.from_seed(13)
    heads = [studio.edit(person, prompt) for prompt in HEADLINE]
    views = [
        captioned(head.picture(yaw, size=256), (prompt or "--seed 13") * (yaw < 0))
        for yaw in (-25, 25)
        for prompt, head in zip(HEADLINE, heads, strict=True)
    ]
    save_picture(out / "headline.jpg", sheet(views, len(HEADLINE)))

    around = [captioned(heads[1].picture(yaw, size=256), f"--yaw {yaw}") for yaw in (0, 40, 80, 130, 180, -110)]
    save_picture(out / "around.jpg", sheet(around, len(around)))

    people = (studio.edit(studio.from_seed(seed)) for seed in range(32))
    tiles = [captioned(head.picture(30 * (seed % 3 - 1), size=200), str(seed)) for seed, head in enumerate(people)]
    save_picture(out / "seeds.jpg", sheet(tiles, 8))

    edited = (studio.edit(studio.from_seed(seed), name).picture(20, size=228) for seed, name in enumerate(EDITS, 12))
    tiles = [captioned(picture, name) for picture, name in zip(edited, EDITS, strict=True)]
    save_picture(out / "edits.jpg", sheet(tiles, 7))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
