"""The portrait model's text encoder: a token for each thing that a caption chooses or measures."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

CHOICES = {
    "haircut": (
        "bald",
        "buzz cut",
        "short",
        "pixie",
        "bob",
        "shoulder-length",
        "long",
        "tied back",
        "covered",
        "other",
    ),
    "hair texture": ("straight", "wavy", "curly", "afro", "braided"),
    "fringe": ("none", "fringe"),
    "facial hair": ("none", "stubble", "moustache", "goatee", "beard"),
    "source": ("faker", "sfhq", "sfhq-t2i"),  # like selfies; evenly lit and close; moody
}
MEASURES = {
    "age": (45, 20),
    "yaw": (0, 15),
    "sharpness": (0.9, 0.3),  # the photo's pixels across one of a 512 px portrait's
    "lightness": (-1.4, 0.5),  # the hair's mean log colour
    "warmth": (0.3, 0.3),  # its log red over blue
    "curl": (0, 1),  # in deviations from the mean of that texture
    "thickness": (0, 1),  # the same, of that facial hair
}
"""The usual value of each, and its spread."""
GUIDED = ("haircut", "hair texture", "fringe", "facial hair", "age", "curl", "thickness")
"""What the unconditional branch is not told."""

Captions = Mapping[str, Tensor]
"""One value [sample] for each name: an index into `CHOICES`, or a number. -1 and NaN leave a thing unsaid."""


def colour_caption(tone: Tensor) -> dict[str, float]:
    """The measures of a log colour [3]."""
    return {"lightness": float(tone.mean()), "warmth": float(tone[0] - tone[2])}


def captions(said: Sequence[Mapping[str, Any]]) -> dict[str, Tensor]:
    """From words and numbers. What is missing or empty is unsaid."""
    chosen = {
        name: torch.tensor([words.index(each[name]) if each.get(name) else -1 for each in said])
        for name, words in CHOICES.items()
    }
    return chosen | {name: torch.tensor([float(each.get(name, math.nan)) for each in said]) for name in MEASURES}


class CaptionEncoder(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.choices = nn.ModuleDict({name: nn.Embedding(1 + len(words), width) for name, words in CHOICES.items()})
        self.measures = nn.ModuleDict({name: nn.Linear(2, width) for name in MEASURES})

    def forward(self, said: Captions) -> Tensor:
        """The context [sample, token, width]."""
        tokens = [table(said[name] + 1) for name, table in self.choices.items()]
        for name, (usual, spread) in MEASURES.items():
            values = (said[name] - usual) / spread
            tokens.append(self.measures[name](torch.stack([values.isfinite().float(), values.nan_to_num()], dim=1)))
        return torch.stack(tokens, dim=1)
