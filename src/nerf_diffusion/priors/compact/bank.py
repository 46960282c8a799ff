"""Many sets of smooth maps in little room: each set is one grey WebP picture, with its channels stacked."""

import io
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor

_LEVELS, _ZERO = 32, 128  # grey levels in one unit of a packed map, which so runs from -4 to 4


def to_bank(entries: Sequence[Tensor], quality: int) -> dict[str, Tensor]:
    """From packed maps [channel, size, size]."""
    files = []
    for maps in entries:
        grey, file = (maps * _LEVELS + _ZERO).round().clamp(0, 255).byte().flatten(0, 1), io.BytesIO()
        Image.fromarray(grey.numpy()).save(file, "WEBP", quality=quality)
        files.append(torch.tensor(np.frombuffer(file.getvalue(), np.uint8)))
    return {"pictures": torch.cat(files), "starts": torch.tensor([0, *map(len, files)]).cumsum(0)}


def from_bank(bank: Mapping[str, Tensor], index: int) -> Tensor:
    start, end = bank["starts"][index : index + 2].tolist()
    picture = Image.open(io.BytesIO(bank["pictures"][start:end].numpy().tobytes()), formats=["WEBP"])
    grey = torch.tensor(np.asarray(picture.convert("L")), dtype=torch.float32)
    return (grey.view(-1, picture.width, picture.width) - _ZERO) / _LEVELS
