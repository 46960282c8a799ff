"""What every backbone and every control offers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from torch import Tensor

from nerf_diffusion.diffusion.guidance import Guidance
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.records import Picture, Render

if TYPE_CHECKING:
    from diffusers import ControlNetModel, SchedulerMixin, UNet2DConditionModel

PROMPT_WEIGHT = 1.5
"""Section 4.2: how strongly the edit's words count in the frozen UNet."""


class Denoising(Protocol):
    """All that the sampler needs of a diffusion model."""

    unet: "UNet2DConditionModel"
    scheduler: "SchedulerMixin"  # with the noise schedule and the prediction type
    latent_shape: tuple[int, int, int]
    unguided_channels: int  # the latent's last, which hold distances and gains that guidance would overshoot


class Backbone(Denoising, Protocol):
    """A frozen text-to-image latent diffusion model. Tensors are on the UNet's device."""

    name: str
    licence: str
    fingerprint: str  # a hash of the weights: a trained control is bound to it
    overlay_channels: int  # the latent's last, which describe what stands off the head
    picture_size: int  # of the colour that `encode` takes and `decode` gives
    steps: int  # default
    guidance: float  # default
    edit_control_scale: float  # the most that a control may count against an edit

    def encode(self, picture: Picture) -> Tensor:
        """Latents [view, *latent_shape]."""

    def decode(self, latents: Tensor) -> Picture:
        """The inverse of `encode`, as nearly as the latent allows."""

    def text(self, edit: str | None, weight: float = 1.0, free_slots: int = 0) -> Tensor:
        """The context [token, width] for a photo of a person with an edit, whose words count `weight` times.

        "" is the person with no edit, and None is the empty prompt of the unconditional branch. The last `free_slots`
        tokens are left as padding for the identity. Raises UserError for a prompt that it cannot honour.
        """

    def screen(self, pictures: Sequence[Tensor] | Tensor) -> None:
        """Raise UserError if the backbone's safety checker, where it has one, rejects any colour [3, size, size]."""


@dataclass(frozen=True)
class Identity:
    """What a control may learn of the person. Each control asks for only what it needs."""

    style: Tensor  # the paper's w
    face: Callable[[int], Tensor]  # cut from the front view at a size: [3, side, side]


@dataclass(frozen=True)
class Views:
    """What a control may learn of some views, each at a size."""

    cameras: Sequence[Camera]
    render: Callable[[int], Render]  # the prior's field
    depth: Callable[[int], Tensor]  # the surface's z-depth [view, 1, size, size], which is cheap at any size


@dataclass(frozen=True)
class Steering:
    """What the user asked of one sampling run."""

    edit: str = ""
    scale: float = 1.0  # the paper's g
    weight: float = PROMPT_WEIGHT
    negative: str = ""
    saturated: bool = False  # Eq. 2 in place of Eq. 3


class Control(Protocol):
    """A ControlNet, with the way that it is told of the view and of the person."""

    network: "ControlNetModel"
    fingerprint: str  # a hash of the weights
    scale: float  # multiplies its residuals
    strength: float | None  # the default share of the schedule to run from the noised render; None: from pure noise

    def hint(self, views: Views, backbone: Backbone) -> Tensor:
        """The network's condition for each camera."""

    def guidance(self, backbone: Backbone, identity: Identity, steering: Steering) -> Guidance:
        """The branches that every view of this person shares."""
