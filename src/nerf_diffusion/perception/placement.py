"""Where a person is in their photo, which is what it takes to lift them out of it or to put them back."""

from dataclasses import dataclass

from torch import Tensor

from nerf_diffusion.perception.crop import Crop
from nerf_diffusion.perception.observation import Parts


@dataclass(frozen=True)
class Placement:
    """The maps are an `Observation`'s, over the crop."""

    crop: Crop
    matte: Tensor
    known: Tensor
    parts: Parts
    body_turn: Tensor  # [3], as `head.rig.posed` takes it
