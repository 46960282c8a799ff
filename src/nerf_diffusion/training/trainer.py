"""Section 3.4's training step: the ControlNet and the adapter learn together, and all else is frozen."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState
from torch import Tensor, nn

from nerf_diffusion import seeds
from nerf_diffusion.diffusion.base import Backbone
from nerf_diffusion.diffusion.control import ControlDesign, IdentityControl
from nerf_diffusion.diffusion.downloads import fetch
from nerf_diffusion.diffusion.hardware import Precision, pick_device
from nerf_diffusion.diffusion.loss import denoising_loss
from nerf_diffusion.diffusion.stable import controlnet_download, load_controlnet
from nerf_diffusion.errors import UserError
from nerf_diffusion.model import is_compact_backbone, open_backbone, open_prior
from nerf_diffusion.priors.base import Prior
from nerf_diffusion.training.samples import Batch, Samples
from nerf_diffusion.training.settings import StepSettings

_MIXED_PRECISION = {"float32": "no", "float16": "fp16", "bfloat16": "bf16"}
_LARGEST_GRADIENT = 1.0
_WIDEST_ENCODER = 256


def _precision(settings: StepSettings) -> Precision:
    if settings.precision != "auto":
        return settings.precision
    if pick_device(settings.device).type != "cuda":
        return "float32"
    return "bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float16"


@contextmanager
def accelerated(settings: StepSettings, logs: Path | None = None) -> Iterator[Accelerator]:
    """One process, or this one's part under `torchrun`."""
    accelerator = Accelerator(
        cpu=pick_device(settings.device).type == "cpu",
        mixed_precision=_MIXED_PRECISION[_precision(settings)],
        device_placement=False,
        log_with="tensorboard" if logs else None,
        project_dir=logs,
    )
    try:
        if settings.batch_size < accelerator.num_processes:
            raise UserError(f"--batch-size counts all processes, so it must be at least {accelerator.num_processes}.")
        yield accelerator
    except torch.OutOfMemoryError as error:
        raise UserError("The device ran out of memory: raise --accumulate, or add --gradient-checkpointing.") from error
    finally:
        accelerator.end_training()
        AcceleratorState._reset_state(reset_partial_state=True)  # or the next run in this process inherits it


def open_parts(accelerator: Accelerator, settings: StepSettings) -> tuple[Prior, Backbone]:
    device = accelerator.device if accelerator.num_processes > 1 else pick_device(settings.device)
    prior = open_prior(settings.prior, device, settings.geometry_only)
    return prior, open_backbone(settings.backbone, device, _precision(settings))


def new_control(prior: Prior, backbone: Backbone, settings: StepSettings) -> IdentityControl:
    width = min(backbone.unet.conv_in.out_channels * 2, _WIDEST_ENCODER)
    design = ControlDesign(
        prior.feature_channels,
        prior.style_size,
        token_slots=0 if settings.no_identity_token else settings.token_slots,
        routing=settings.token_routing,
        encoder_widths=(width, width),
        stock_scale=backbone.picture_size // backbone.latent_shape[-1] if settings.stock_encoder else None,
    )
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.set_state(seeds.generator("control", settings.seed).get_state())
        control = IdentityControl.from_unet(backbone.unet, design)
    if settings.warm_start:
        control.warm_start(load_controlnet(*fetch(controlnet_download(settings.warm_start))))
    return control


class _Objective(nn.Module):
    """A batch's loss as one `forward`, which is what accelerate wraps. Its only parameters are the control's."""

    def __init__(self, backbone: Backbone, control: IdentityControl) -> None:
        super().__init__()
        self.control, self.frozen = control, (backbone.unet, backbone.scheduler)
        self.caption, self.empty = (backbone.text(edit, free_slots=control.design.token_slots) for edit in ("", None))

    def forward(self, batch: Batch) -> Tensor:
        text = torch.where(batch.prompted[:, None, None], self.caption, self.empty).detach()
        unet, scheduler = self.frozen
        return denoising_loss(
            unet,
            self.control,
            scheduler,
            latents=batch.latents,
            noise=batch.noise,
            timesteps=batch.timesteps,
            hint=batch.features,
            branch=self.control.branch(text, text, batch.style, batch.prompted),
        )


class Trainer:
    def __init__(
        self,
        accelerator: Accelerator,
        prior: Prior,
        backbone: Backbone,
        control: IdentityControl,
        settings: StepSettings,
    ) -> None:
        self.accelerator, self.prior, self.backbone, self.settings = accelerator, prior, backbone, settings
        self.control = control.to(backbone.unet.device).requires_grad_(True)
        backbone.unet.requires_grad_(False)
        if settings.gradient_checkpointing:
            backbone.unet.enable_gradient_checkpointing()
            control.network.enable_gradient_checkpointing()
        self._rate = settings.learning_rate or (1e-3 if is_compact_backbone(settings.backbone) else 1e-5)
        self.samples = Samples(prior, backbone, settings)
        self._local = _Objective(backbone, control)
        optimizer = torch.optim.AdamW(control.parameters(), self._rate)
        self._shared, self.optimizer = accelerator.prepare(self._local, optimizer)

    def step(self, step: int, rate_share: float = 1.0) -> tuple[float, float]:
        """Learn from the batch numbered `step`. Returns its mean loss and the norm of its gradient."""
        self.optimizer.param_groups[0]["lr"] = self._rate * rate_share
        accelerator, settings = self.accelerator, self.settings
        mine = range(settings.batch_size)[accelerator.process_index :: accelerator.num_processes]
        passes = [mine[first :: settings.accumulate] for first in range(min(settings.accumulate, len(mine)))]
        total = torch.zeros((), device=self.backbone.unet.device)
        for indices in passes:
            batch = self.samples.batch(step, indices)
            with nullcontext() if indices is passes[-1] else accelerator.no_sync(self._shared):
                # Gradients are averaged over processes, whose shares may differ in size.
                loss = self._shared(batch) * len(indices) * accelerator.num_processes / settings.batch_size
                accelerator.backward(loss)
            total += loss.detach()
        mean = accelerator.reduce(total, "mean").item()
        norm = float(accelerator.clip_grad_norm_(self.control.parameters(), _LARGEST_GRADIENT))
        # A float16 scaler overflows now and then by design, and skips that step.
        if not math.isfinite(mean if accelerator.scaler else mean + norm):
            raise UserError(
                f"The loss is not finite at step {step}: lower --learning-rate, or try --precision float32."
            )
        self.optimizer.step()
        self.optimizer.zero_grad()
        return mean, norm

    @torch.no_grad()
    def held_out_loss(self, count: int) -> float:
        """On the same unseen samples every time, so that it moves only when the control does."""
        batches = (self.samples.batch("held out", [i]) for i in range(count))
        return sum(self._local(batch).item() for batch in batches) / count
