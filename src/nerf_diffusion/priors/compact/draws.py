"""The random choices that make up a new person."""

import torch
from torch import Tensor

_FARTHEST = 2  # deviations. Faces and colours are not Gaussian, and the tails hold odd ones.
_TURN, _GOLDEN_SECTION = 2**64, 0x61C8864680B583EB


def pick(odds: Tensor, draw: torch.Generator) -> int:
    return int(torch.multinomial(odds, 1, generator=draw))


def spread_pick(chances: Tensor, seed: int) -> int:
    """Each seed lies a golden section on from the last, so any run of seeds has its share of every choice."""
    place = seed * _GOLDEN_SECTION % _TURN / _TURN
    return int((chances.cumsum(0)[:-1] < place).sum())


def coin(draw: torch.Generator) -> bool:
    return bool(torch.randint(2, (), generator=draw))


def bounded_noise(shape: tuple[int, ...], draw: torch.Generator) -> Tensor:
    return torch.randn(shape, generator=draw).clamp(-_FARTHEST, _FARTHEST)


def any_colour(gaussian: Tensor, draw: torch.Generator) -> Tensor:
    """A log colour. `gaussian` [4, 3] is a mean, over the square root of a covariance."""
    return gaussian[0] + bounded_noise((3,), draw) @ gaussian[1:]
