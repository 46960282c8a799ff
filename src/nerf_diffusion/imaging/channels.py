"""Records of named maps that pack into the channels of one tensor."""

from dataclasses import dataclass, fields
from typing import Any, Self

import torch
from torch import Tensor


@dataclass(frozen=True)
class Stored:
    """Annotates a map: it takes `count` channels, which hold (value - rest) / unit."""

    count: int = 1
    unit: float = 1.0
    rest: float = 0.0


def _layout(record: Any) -> dict[str, Stored]:
    return {each.name: each.type.__metadata__[0] for each in fields(record)}  # type: ignore[union-attr]


class Channels:
    """A base for dataclasses whose fields are all `Annotated[Tensor, Stored(...)]`."""

    @classmethod
    def channel_count(cls) -> int:
        return sum(stored.count for stored in _layout(cls).values())

    @classmethod
    def unpack(cls, packed: Tensor) -> Self:
        layout = _layout(cls).values()
        parts = packed.split([stored.count for stored in layout], dim=-3)
        return cls(*(part * stored.unit + stored.rest for part, stored in zip(parts, layout, strict=True)))

    def pack(self) -> Tensor:
        return torch.cat(
            [(getattr(self, name) - each.rest) / each.unit for name, each in _layout(self).items()], dim=-3
        )
