"""What `gate.py` and `likeness.py` share: the model, the portraits, dlib, and a command line of parts."""

import argparse
import json
import sys
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image
from tqdm import tqdm

from nerf_diffusion import Head, Photo, Studio, UserError
from nerf_diffusion.metrics.identity import Embedder, Sighting
from nerf_diffusion.storage import hash_files


def spread(values: Sequence[float]) -> dict[str, float]:
    """A face that was refused or not found is NaN, and is counted as failed."""
    good = [value for value in values if not np.isnan(value)] or [np.nan]
    summary = {"mean": np.mean(good), "least": min(good), "most": max(good)}
    counts = {"count": len(values), "failed": int(np.isnan(values).sum())}
    return {name: round(float(value), 3) for name, value in summary.items()} | counts


def distance(first: Sighting | None, second: Sighting | None) -> float:
    if not (first and second and first.found and second.found):
        return np.nan
    return float(np.linalg.norm(first.embedding - second.embedding))


class Bench:
    """Each of `parts` is a method that returns figures."""

    parts: tuple[str, ...]

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments, self.data, self.out = arguments, arguments.data, arguments.out

    @cached_property
    def studio(self) -> Studio:
        return Studio(self.arguments.model)

    @cached_property
    def embedder(self) -> Embedder:
        return Embedder()

    def chosen(self, paths: Sequence[Path]) -> list[Path]:
        only = self.arguments.only
        return [path for path in paths if not only or any(word in path.stem for word in only)][: self.arguments.limit]

    def portraits(self, folder: str, pattern: str = "*.jpg") -> list[Path]:
        return sorted((self.data / "portraits" / folder).glob(pattern))

    def sight(self, picture: Path | Image.Image) -> Sighting:
        """What dlib finds in a file is kept, under the file's hash."""
        if isinstance(picture, Image.Image):
            return self.embedder.sight(np.asarray(picture.convert("RGB")))
        kept = self.arguments.cache / f"{hash_files([picture])[:24]}.npz"
        if not kept.exists():
            np.savez(kept, **vars(self.sight(Photo(picture).image)))
        with np.load(kept) as arrays:
            return Sighting(bool(arrays["found"]), arrays["points"], arrays["embedding"])

    def head(self, photo: Path | Image.Image | list[Path]) -> Head | None:
        try:
            return self.studio.edit(self.studio.from_photo(photo))
        except UserError as error:
            tqdm.write(str(error), sys.stderr)
            return None

    def view(self, head: Head | None, yaw: float = 0, pitch: float = 0) -> Sighting | None:
        return head and self.sight(head.picture(yaw, pitch))

    @classmethod
    def parser(cls, description: str | None, out: str) -> argparse.ArgumentParser:
        parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
        parser.add_argument("data", type=Path)
        parser.add_argument("--out", type=Path, default=Path(out))
        parser.add_argument("--cache", type=Path, default=Path("out/embeddings"), help="for real photos' embeddings")
        parser.add_argument("--parts", nargs="+", choices=cls.parts, default=cls.parts)
        parser.add_argument("--model", default="compact")
        parser.add_argument("--limit", type=int, help="at most this many people in each part, for a quick look")
        parser.add_argument("--only", nargs="+", help="only people whose names hold one of these words")
        return parser

    def run(self) -> None:
        for folder in (self.out, self.arguments.cache):
            folder.mkdir(parents=True, exist_ok=True)
        for part in self.arguments.parts:
            text = json.dumps({part: getattr(self, part)()}, indent=2, ensure_ascii=False, default=float)
            (self.out / f"{part}.json").write_text(text + "\n", encoding="utf-8")
            print(text, flush=True)
