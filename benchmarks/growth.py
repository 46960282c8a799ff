"""Hairstyles, beards and age: `python benchmarks/growth.py DATA OUT`. It draws a sheet, and prints two figures.

`takes` is the difference between two noise seeds over the size of the edit, both after a 3 px blur at 512 px.
`identity` is dlib's distance from the unedited person.
"""

import sys
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter

from nerf_diffusion import Head, Settings, Studio
from nerf_diffusion.media.pictures import over, save_picture, sheet
from nerf_diffusion.metrics.identity import Embedder

PROMPTS = ("beard", "older", "bob", "long wavy hair", "pixie cut")
PEOPLE = ("faker_female_36", "faker_female_91", "faker_male_18", "faker_male_32", "faker_male_4", "faker_male_67")


def front(head: Head) -> np.ndarray:
    """Through one lens, however large the hair."""
    (frame,) = head.render([head.model.prior.camera(0, 0)], 512)
    return over(frame.rgba, (204, 204, 204))


def difference(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.abs(gaussian_filter(first.astype(float) - second, (3, 3, 0))).mean())


def main(data: Path, out: Path) -> None:
    studio, embedder, tiles = Studio(), Embedder(), []
    figures: dict[str, list[tuple[float, float]]] = {prompt: [] for prompt in PROMPTS}
    for name in PEOPLE:
        subject = studio.from_photo(data / "portraits/test" / f"{name}.jpg")
        plain = front(studio.edit(subject))
        for prompt in PROMPTS:
            heads = [studio.edit(subject, prompt, Settings(noise_seed=seed)) for seed in (0, 1)]
            first, second = map(front, heads)
            tiles += [first, np.asarray(heads[1].picture(35))]
            if not heads[0].notes:
                apart = np.linalg.norm(embedder.sight(first).embedding - embedder.sight(plain).embedding)
                figures[prompt].append((difference(first, second) / difference(first, plain), float(apart)))
    out.mkdir(parents=True, exist_ok=True)
    save_picture(out / "growth.jpg", sheet(tiles, 2 * len(PROMPTS)))
    for prompt, rows in figures.items():
        takes, identity = np.array(rows).T
        apart = f"identity {identity.mean():.2f} (worst {identity.max():.2f})"
        print(f"{prompt}: {len(rows)} people, takes {takes.mean():.2f}, {apart}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
