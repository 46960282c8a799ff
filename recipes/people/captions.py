"""What the model-labelled tables say of each portrait."""

import csv
from collections.abc import Mapping
from pathlib import Path

_RECIPES = Path(__file__).parents[1]


def _rows(path: Path) -> dict[int, dict[str, str]]:
    with path.open(encoding="utf-8") as table:
        return {int(Path(row["file"]).stem): row for row in csv.DictReader(table)}


def captions() -> dict[int, dict[str, str]]:
    """By the portrait's number. One that is too small or too hard to read has none."""
    return _rows(_RECIPES / "portraits" / "captions.csv")


def garments() -> dict[int, str]:
    """Of those that face the front in plain clothes."""
    return {number: row["garment"] for number, row in _rows(_RECIPES / "people" / "garments.csv").items()}


def is_broad(caption: Mapping[str, str]) -> bool:
    """A guess at their build, which only counts as a mean over several people."""
    return caption["haircut"] in ("bald", "buzz cut", "short") or caption["facial hair"] != "none"
