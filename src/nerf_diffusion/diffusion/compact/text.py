"""The compact backbone's text encoder: one learned token for the caption, and one for each group of edits."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from nerf_diffusion.diffusion.compact.vocabulary import EDITS, GROUPS
from nerf_diffusion.diffusion.guidance import emphasise
from nerf_diffusion.errors import UserError
from nerf_diffusion.options import option

FREE_SLOTS = 4
_PADDING, _CAPTION = 0, 1


class Words(nn.Module):
    """`names` and `groups` are stored with the weights, so an older copy still reads its own table."""

    def __init__(self, width: int, names: Sequence[str] = tuple(EDITS), groups: Sequence[str] = GROUPS) -> None:
        super().__init__()
        self.names, self.groups = list(names), list(groups)
        self.table = nn.Embedding(2 + len(names), width)

    def forward(self, edits: Sequence[str] | None, weight: float = 1.0) -> Tensor:
        """The context [token, width]. None is the empty prompt."""
        empty = torch.full((1 + len(self.groups) + FREE_SLOTS,), _PADDING)
        tokens, weights = empty.clone(), torch.ones(len(empty))
        if edits is not None:
            tokens[0] = _CAPTION
        for name in edits or ():
            if name not in self.names:
                raise UserError(
                    f"This model's backbone is older than the edit {name!r}.", f"Use {option('model', 'compact')}."
                )
            slot = 1 + self.groups.index(EDITS[name].group)
            tokens[slot], weights[slot] = 2 + self.names.index(name), weight
        device = self.table.weight.device
        return emphasise(self.table(tokens.to(device)), self.table(empty.to(device)), weights)
