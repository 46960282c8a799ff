"""Where the recipes read and write, and the labelled portraits that they share."""

import csv
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

HELD_OUT_EVERY = 8
"""Portraits whose sorted index divides by this never shape the seeds, so seeds can be measured against them."""


@dataclass(frozen=True)
class Portrait:
    path: Path
    labels: Path
    attributes: dict[str, str]
    held_out: bool

    def photo(self) -> Image.Image:
        return Image.open(self.path).convert("RGBA")

    def points(self) -> Tensor:
        """[468, 3] in pixels."""
        return torch.from_numpy(np.load(self.labels)["points"])

    def has(self, attribute: str) -> bool:
        return self.attributes[attribute] not in ("", "0", "none")


@dataclass(frozen=True)
class Workshop:
    shared: Path  # the portraits, the head scan and MediaPipe's models
    build: Path  # everything in between
    weights: Path  # what ships
    device: str = "cpu"
    bfloat16: bool = True

    @cached_property
    def portraits(self) -> list[Portrait]:
        """Those in which the labeller found a face."""
        with (self.shared / "portraits/train.csv").open(encoding="utf-8") as table:
            rows = sorted(csv.DictReader(table), key=lambda row: row["file"])
        found = []
        for index, row in enumerate(rows):
            path = self.shared / "portraits/train" / Path(row["file"]).name
            labels = self.build / "labels" / f"{path.stem}.npz"
            if labels.exists():
                found.append(Portrait(path, labels, row, index % HELD_OUT_EVERY == 0))
        return found

    @property
    def dtype(self) -> torch.dtype:
        return torch.bfloat16 if self.bfloat16 else torch.float32

    def autocast(self) -> torch.autocast:
        return torch.autocast(torch.device(self.device).type, torch.bfloat16, enabled=self.bfloat16)
