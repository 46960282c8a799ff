"""Section 3.3. Eq. 2, Eq. 3 and the baseline are one formula over different pairs of branches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Branch:
    """What the two networks attend to in one prediction: [sample or 1, token, width] each."""

    unet_context: Tensor
    control_context: Tensor
    image_embeds: Tensor | None = None  # for an IP-Adapter in the UNet

    @classmethod
    def batch(cls, branches: Sequence["Branch"], count: int) -> "Branch":
        """`count` samples of each branch in turn, so that one pass serves them all."""

        def joined(parts: list[Tensor]) -> Tensor:
            return torch.cat([part.expand(count, *part.shape[1:]) for part in parts])

        embeds = [branch.image_embeds for branch in branches if branch.image_embeds is not None]
        return cls(
            joined([branch.unet_context for branch in branches]),
            joined([branch.control_context for branch in branches]),
            joined(embeds) if embeds else None,
        )


@dataclass(frozen=True)
class Guidance:
    conditional: Branch
    unconditional: Branch
    scale: float

    @property
    def branches(self) -> list[Branch]:
        """Those that have to be predicted: at scale 1 the unconditional one cancels."""
        return [self.conditional] if self.scale == 1 else [self.unconditional, self.conditional]

    def combine(self, predictions: Tensor, unguided: int = 0) -> Tensor:
        """e = e_u + g (e_c - e_u), from each branch's predictions in turn. The last `unguided` channels are e_c."""
        if self.scale == 1:
            return predictions
        unconditional, conditional = predictions.chunk(2)
        guided = unconditional + self.scale * (conditional - unconditional)
        kept = guided.shape[1] - unguided
        return torch.cat([guided[:, :kept], conditional[:, kept:]], dim=1)


Token = Callable[[Tensor], Tensor]
"""Writes the identity token into a context."""


def baseline(edited: Tensor, caption: Tensor, empty: Tensor, scale: float) -> Guidance:
    """Table 1's plain ControlNet: no token anywhere. The edit's words go to the frozen UNet alone (section 4.2)."""
    return Guidance(Branch(edited, caption), Branch(empty, empty), scale)


def equation_2(edited: Tensor, caption: Tensor, empty: Tensor, scale: float, with_token: Token) -> Guidance:
    """The token is in the conditional branch only, so guidance amplifies it and colours saturate."""
    return Guidance(Branch(edited, with_token(caption)), Branch(empty, empty), scale)


def equation_3(edited: Tensor, caption: Tensor, empty: Tensor, scale: float, with_token: Token) -> Guidance:
    """The unconditional control has the token too, so guidance amplifies the words alone."""
    return Guidance(Branch(edited, with_token(caption)), Branch(empty, with_token(empty)), scale)


def emphasise(context: Tensor, empty: Tensor, weights: Tensor) -> Tensor:
    """Section 4.2's prompt weighting, for contexts [token, width] and weights [token].

    Each token moves away from the empty prompt's, because plain scaling would also amplify what all prompts share.
    """
    return torch.lerp(empty, context, weights.to(context)[:, None])
