"""Draw the pictures in the docs: `python benchmarks/gallery.py docs`."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from nerf_diffusion import Output, Studio
from nerf_diffusion.media.pictures import over, save_picture, sheet
from nerf_diffusion.prompts.catalogue import CATALOGUE, PORTRAIT_MODEL

HEADLINE = (
    "",
    "long wavy ginger hair",
    "beanie and round glasses",
    "a beard and a big smile",
    "me at 75",
    "metal mask",
)
MOVING, _MOVING_SIZE = ("long wavy black hair and red lipstick", "a blue beanie and round glasses"), 320
GROWN = ("bob with a fringe", "afro", "long hair", "ponytail", "curly hair", "bald", "buzz cut", "pixie cut")
GROWN += ("beard", "goatee", "moustache", "stubble", "older", "younger", "no beard", "grey beard")


def captioned(picture: Image.Image, text: str) -> np.ndarray:
    picture = ImageOps.expand(picture, (0, 10, 0, 0), picture.getpixel((0, 0)))
    ImageDraw.Draw(picture).text((6, 4), text, "#333333", font_size=13)
    return np.asarray(picture)


def moving_headline(studio: Studio, path: Path) -> None:
    """No real person is shown, so the photo is a picture of a seed."""
    photo = studio.edit(studio.from_seed(12)).picture(8, size=768, background="#8a9bb0")
    subject, output = studio.from_photo(photo), Output(size=_MOVING_SIZE, frames=48, motion="idle", eye_contact=True)
    columns = [[captioned(photo.resize((_MOVING_SIZE,) * 2), "--photo")] * 48]
    for prompt in MOVING:
        frames = studio.edit(subject, prompt).frames(output)
        columns.append([captioned(Image.fromarray(over(frame.rgba, (204,) * 3)), prompt) for frame in frames])
    first, *rest = (Image.fromarray(sheet(list(row), len(columns))) for row in zip(*columns, strict=True))
    first.save(path, save_all=True, append_images=rest, duration=83, loop=0, quality=72)


def main(out: Path) -> None:
    studio = Studio()
    moving_headline(studio, out / "headline.webp")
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

    subjects = list(map(studio.from_seed, range(32)))
    people = map(studio.edit, subjects)
    tiles = [captioned(head.picture(30 * (seed % 3 - 1), size=200), str(seed)) for seed, head in enumerate(people)]
    save_picture(out / "seeds.jpg", sheet(tiles, 8))

    others = [example for offer in CATALOGUE if offer.maker != PORTRAIT_MODEL for example in offer.examples[:4]]
    for name, prompts in (("growth", GROWN), ("edits", others)):
        edited = (studio.edit(subjects[seed % len(subjects)], prompt) for seed, prompt in enumerate(prompts))
        tiles = [captioned(head.picture(20, size=200), prompt) for head, prompt in zip(edited, prompts, strict=True)]
        save_picture(out / f"{name}.jpg", sheet(tiles, 8))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
