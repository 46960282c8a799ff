"""Volume rendering: compositing samples along rays. Samples run along the last axis, from near to far."""

import torch
import torch.nn.functional as F
from torch import Tensor

_LEAST_MASS = 1e-5


def contributions(thickness: Tensor) -> Tensor:
    """Each sample's share of its ray, from its optical thickness (density times interval). They sum to alpha."""
    before = F.pad(thickness[..., :-1], (1, 0)).cumsum(-1)
    return -torch.expm1(-thickness) * torch.exp(-before)


def composite(shares: Tensor, values: Tensor) -> Tensor:
    """Sum values [..., sample, channel] by their shares [..., sample]: premultiplied [..., channel]."""
    return (shares[..., None, :] @ values)[..., 0, :]


def midpoints(values: Tensor) -> Tensor:
    return (values[..., 1:] + values[..., :-1]) / 2


def quantiles(edges: Tensor, mass: Tensor, count: int, right: bool = False) -> Tensor:
    """NeRF's importance sampling without its randomness: `count` evenly spaced quantiles, from 0 to 1 inclusive.

    The histogram has `mass` [..., bin] between `edges` [..., bin + 1]. A quantile that falls exactly on an edge belongs
    to the bin before it or, with `right`, after it.
    """
    mass = mass + _LEAST_MASS
    cumulative = F.pad((mass / mass.sum(-1, keepdim=True)).cumsum(-1), (1, 0))
    wanted = torch.linspace(0, 1, count).to(mass).expand(*mass.shape[:-1], count).contiguous()
    found = torch.searchsorted(cumulative, wanted, right=right)
    below, above = (found - 1).clamp_min(0), found.clamp_max(mass.shape[-1])
    start = cumulative.gather(-1, below)
    span = cumulative.gather(-1, above) - start
    share = (wanted - start) / torch.where(span < _LEAST_MASS, 1, span)
    return torch.lerp(edges.gather(-1, below), edges.gather(-1, above), share)
