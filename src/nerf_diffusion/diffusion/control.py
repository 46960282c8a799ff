"""Section 3.2: a ControlNet that reads the prior's features, and the adapter that turns w into a token."""

import inspect
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

import torch
from diffusers import ControlNetModel, UNet2DConditionModel
from torch import Tensor, nn

from nerf_diffusion.diffusion.base import Backbone, Identity, Steering, Views
from nerf_diffusion.diffusion.guidance import Branch, Guidance, baseline, equation_2, equation_3
from nerf_diffusion.errors import UserError
from nerf_diffusion.options import option
from nerf_diffusion.storage import hash_tensors, read_tensors, write_tensors

CONTROL_FILE = "control.safetensors"
_VERSION = 2
_STOCK_WIDTHS = (16, 32, 96, 256)


@dataclass(frozen=True)
class ControlDesign:
    """The choices that are fixed at training and stored with the weights."""

    feature_channels: int
    style_size: int
    token_slots: int = 1  # 0: no identity token, as in Table 1's baseline
    routing: Literal["control", "both"] = "control"  # section 3.4, or Eq. 3's conditional UNet as well
    encoder_widths: tuple[int, ...] = (256, 256)  # hidden layers of the 1x1 encoder
    stock_scale: int | None = None  # ControlNet's own 3x3 encoder instead, on features enlarged this many times


class IdentityControl(nn.Module):
    """The paper's control. Its parameters are all that section 3.4 trains."""

    scale = 1.0
    strength: float | None = None
    fingerprint = ""  # set on loading
    steps: int | None = None  # of training, where its file says

    def __init__(self, config: Mapping[str, Any], design: ControlDesign) -> None:
        """`config` is a UNet's, or the part of it that a ControlNet shares."""
        super().__init__()
        shared = inspect.signature(ControlNetModel.__init__).parameters
        self.config, self.design = {name: value for name, value in config.items() if name in shared}, design
        self.network = ControlNetModel(
            **self.config,
            conditioning_channels=design.feature_channels,
            conditioning_embedding_out_channels=_STOCK_WIDTHS[: (design.stock_scale or 1).bit_length()],
        )
        if design.stock_scale:
            enlarge = nn.Upsample(scale_factor=design.stock_scale, mode="bilinear")
            encoder = nn.Sequential(enlarge, self.network.controlnet_cond_embedding)
        else:
            encoder = _pointwise(design.feature_channels, *design.encoder_widths, self.network.conv_in.out_channels)
        self.network.controlnet_cond_embedding = encoder
        token_size = design.token_slots * self.network.config.cross_attention_dim
        self.adapter = nn.Linear(design.style_size, token_size) if design.token_slots else None

    @classmethod
    def from_unet(cls, unet: UNet2DConditionModel, design: ControlDesign, silent: bool = True) -> "IdentityControl":
        """A float32 copy of the UNet's first half.

        A `silent` control starts with ControlNet's zero convolutions, which protect a frozen UNet. Otherwise they
        start as the identity, which learns faster beside a UNet that is trained from nothing.
        """
        control = cls(unet.config, design)
        network = control.network
        network.load_state_dict(unet.state_dict(), strict=False)
        if not silent:
            last = [layer for layer in network.controlnet_cond_embedding.modules() if isinstance(layer, nn.Conv2d)][-1]
            last.reset_parameters()
            for convolution in (*network.controlnet_down_blocks, network.controlnet_mid_block):
                nn.init.dirac_(convolution.weight)
        return control.to(unet.device)

    def warm_start(self, trained: ControlNetModel) -> None:
        """Take every weight but the encoder's from a ControlNet that was trained for the same UNet."""
        ours, theirs = (
            {name: value for name, value in network.state_dict().items() if "cond_embedding" not in name}
            for network in (self.network, trained)
        )
        if ours.keys() != theirs.keys() or any(ours[name].shape != theirs[name].shape for name in ours):
            raise UserError("The ControlNet given as --warm-start was made for another UNet than this backbone's.")
        self.network.load_state_dict(theirs, strict=False)

    def with_token(self, context: Tensor, style: Tensor) -> Tensor:
        """Overwrite the last slots of contexts [sample or 1, token, width] with A(w), for styles [sample, size]."""
        if self.adapter is None:
            return context
        token = self.adapter(style.to(self.adapter.weight)).unflatten(-1, (self.design.token_slots, -1))
        words = context[:, : -self.design.token_slots].expand(len(token), -1, -1)
        return torch.cat([words, token.to(words.dtype)], dim=1)

    def branch(self, unet_text: Tensor, control_text: Tensor, style: Tensor, prompted: Tensor | None = None) -> Branch:
        """A training batch's contexts. Samples that are not `prompted` [sample] are Eq. 3's unconditional branch."""
        if self.design.routing == "both":
            named = self.with_token(unet_text, style)
            unet_text = named if prompted is None else torch.where(prompted[:, None, None], named, unet_text)
        return Branch(unet_text, self.with_token(control_text, style))

    def hint(self, views: Views, backbone: Backbone) -> Tensor:
        """The paper's c: features composited at the latent's own resolution."""
        return views.render(backbone.latent_shape[-1]).features

    def guidance(self, backbone: Backbone, identity: Identity, steering: Steering) -> Guidance:
        if steering.negative:
            raise UserError(
                f"Only {option('model', 'sd15')} takes a negative prompt: this control learned against an empty one."
            )
        text = partial(backbone.text, free_slots=self.design.token_slots)
        edited, caption, empty = text(steering.edit, steering.weight)[None], text("")[None], text(None)[None]
        if self.adapter is None:
            return baseline(edited, caption, empty, steering.scale)
        with_token = partial(self.with_token, style=identity.style[None])
        equation = equation_2 if steering.saturated else equation_3
        edited = with_token(edited) if self.design.routing == "both" else edited
        return equation(edited, caption, empty, steering.scale, with_token)

    def save(self, folder: Path, prior: str, backbone: str, dtype: torch.dtype = torch.float32) -> None:
        """Store the weights with the fingerprints of the prior and the backbone that they were trained for."""
        content: dict[str, Any] = {
            "prior": prior,
            "backbone": backbone,
            "design": asdict(self.design),
            "network": self.config,
        }
        content["steps"] = self.steps
        weights = {name: value.to(dtype) for name, value in self.state_dict().items()}
        write_tensors(folder / CONTROL_FILE, "control", _VERSION, weights, content)

    @classmethod
    def load(cls, folder: Path, prior: str, backbone: str) -> "IdentityControl":
        """Frozen, in float32 on the CPU. Refuses any fingerprints but those that it was saved with."""
        weights, content = read_tensors(folder / CONTROL_FILE, "control", _VERSION)
        for part, fingerprint in (("prior", prior), ("backbone", backbone)):
            if content[part] != fingerprint:
                raise UserError(
                    f"This model's control was trained for another {part}.",
                    f"Leave out {option(part)} or give the original, train a control for this one with "
                    f"`nerf-diffusion train`, or use {option('model', 'sd15')}.",
                )
        design = ControlDesign(**content["design"])
        control = cls(content["network"], replace(design, encoder_widths=tuple(design.encoder_widths)))
        control.load_state_dict(weights)
        control.fingerprint, control.steps = hash_tensors(weights), content.get("steps")
        return control.requires_grad_(False).eval()


def trained_steps(folder: Path) -> int | None:
    """How many steps a stored control has had, or None if it has had some and its file does not say."""
    weights, content = read_tensors(folder / CONTROL_FILE, "control", _VERSION)
    # The encoder's last layer starts at zero.
    learned = all(value.any() for name, value in weights.items() if "cond_embedding" in name and value.ndim > 1)
    return content.get("steps", None if learned else 0)


def _pointwise(*widths: int) -> nn.Sequential:
    """1x1 convolutions, so that each latent pixel is told of its own ray alone. The last starts at zero."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Conv2d(inputs, outputs, 1), nn.SiLU()]
    for parameter in layers[-2].parameters():
        nn.init.zeros_(parameter)
    return nn.Sequential(*layers[:-1])
