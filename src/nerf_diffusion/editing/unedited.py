"""The sampling that all edits of one person share, kept so that a second edit costs half."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from weakref import WeakKeyDictionary

from torch import Tensor, nn

from nerf_diffusion.editing.sampling import SubjectSampler
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.storage import hash_tensors

PASSES_KEPT = 4  # each is at most 13 MB at 512 px
_OF_THE_EDIT = ("prompt", "negative_prompt", "prompt_weight", "shape")


@dataclass
class UneditedPass:
    """Of the anchor views. Each part is filled in when it is first needed."""

    latents: Tensor | None = None  # of the renders
    views: Tensor | None = None  # sampled together
    front_with_room: Tensor | None = None


# By the loaded control's network, so that the passes go when the model does.
_recent: WeakKeyDictionary[nn.Module, Callable[..., UneditedPass]] = WeakKeyDictionary()


def unedited_pass(sampler: SubjectSampler) -> UneditedPass:
    """The one for this model, person and settings. It is empty unless it is among the last few."""
    model, defaults = sampler.model, {name: getattr(Settings, name) for name in _OF_THE_EDIT}
    recent = _recent.setdefault(model.control.network, lru_cache(PASSES_KEPT)(lambda *_: UneditedPass()))
    return recent(model.prior, model.backbone, hash_tensors(sampler.code), replace(sampler.settings, **defaults))
