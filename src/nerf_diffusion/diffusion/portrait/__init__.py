"""The built-in model that draws hair, beards and age, learned from portraits."""

from pathlib import Path

WEIGHTS = Path(__file__).parents[2] / "weights" / "portrait"
