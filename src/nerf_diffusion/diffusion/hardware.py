"""Where a model runs, and in which precision."""

import logging
import os
from typing import Literal, get_args

import torch

from nerf_diffusion.errors import UserError
from nerf_diffusion.options import launched_by_torchrun, option
from nerf_diffusion.storage import aside

Precision = Literal["auto", "float32", "float16", "bfloat16"]

_log = logging.getLogger(__name__)


def pick_device(name: str | torch.device | None) -> torch.device:
    """The device that was named, or else the accelerator if one works. Under `torchrun`, each process has its own."""
    accelerator, on_cpu = torch.accelerator.current_accelerator(check_available=True), option("device", "cpu")
    automatic = name is None or name == "auto"
    try:
        device = torch.device((accelerator or "cpu") if automatic else name)  # type: ignore[arg-type]
    except (RuntimeError, TypeError) as error:
        raise UserError(f"{name!r} is not a device: give cpu, cuda, cuda:N or mps.") from error
    if device.type == "cpu":
        return device
    count = torch.accelerator.device_count()
    if accelerator is None or device.type != accelerator.type or (device.index or 0) >= count:
        raise UserError(f"PyTorch finds no {name} device on this machine: use {on_cpu}, or leave it out.")
    if device.index is None and launched_by_torchrun():
        device = torch.device(device.type, int(os.environ.get("LOCAL_RANK", 0)) % count)
    if (fault := _fault(device)) is None:
        return device
    problem = f"This build of PyTorch cannot run on the {device} device. {fault}"
    if not automatic:
        raise UserError(problem, f"Install one that can, or use {on_cpu}.")
    _log.warning(f"{problem} The CPU is used instead.")
    return torch.device("cpu")


def _fault(device: torch.device) -> str | None:
    """A build with no kernels for an old card still reports it as available."""
    try:
        torch.ones(1, device=device).add_(1).item()
    except RuntimeError as error:
        return aside(error)
    return None


def pick_dtype(precision: Precision, device: torch.device) -> torch.dtype:
    """By default, the half precision that the hardware computes in, or else float32."""
    if precision not in get_args(Precision):
        raise UserError(f"{option('precision')} must be one of {', '.join(get_args(Precision))}, not {precision!r}.")
    if precision != "auto":
        return getattr(torch, precision)
    if device.type != "cpu":
        return torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def place(module: torch.nn.Module, device: torch.device, dtype: torch.dtype) -> None:
    """Freeze a network where it will run. With channels last, convolutions and attention share one layout."""
    module.requires_grad_(False).eval()
    # Not `module.to`: diffusers overrides it to warn of every cast.
    torch.nn.Module.to(module, device, dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
