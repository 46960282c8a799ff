"""Time and memory of `train`'s own step at Stable Diffusion 1.5's size, on random weights."""

import argparse
import json
import resource
import sys
import time
from typing import Any

import torch
from random_weights import random_pipeline

from nerf_diffusion.diffusion.hardware import pick_device
from nerf_diffusion.diffusion.stable import StableDiffusion
from nerf_diffusion.model import open_prior
from nerf_diffusion.training.settings import StepSettings
from nerf_diffusion.training.trainer import Trainer, accelerated, new_control


def measure(settings: StepSettings, tiny: bool, steps: int) -> dict[str, Any]:
    device, pipeline = pick_device(settings.device), random_pipeline(tiny)
    pipeline.controlnet = None
    prior, backbone = (
        open_prior(settings.prior, device),
        StableDiffusion(pipeline, "random", device, settings.precision),
    )
    with accelerated(settings) as accelerator:
        trainer = Trainer(accelerator, prior, backbone, new_control(prior, backbone, settings), settings)
        seconds, losses = [], []
        for step in range(1, steps + 1):  # the first also allocates the optimiser's moments
            began = time.perf_counter()
            losses.append(trainer.step(step)[0])
            seconds.append(time.perf_counter() - began)
    began = time.perf_counter()
    trainer.samples.batch(0, [0]).latents.cpu()
    drawing = time.perf_counter() - began
    resident = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    on_card = device.type == "cuda"
    return {
        "hardware": torch.cuda.get_device_name(device) if on_card else f"{device}, {torch.get_num_threads()} threads",
        "trained parameters": sum(parameter.numel() for parameter in trainer.control.parameters()),
        "losses": losses,
        "seconds a step": seconds,
        "seconds to draw and encode a sample": drawing,
        "samples a second": settings.batch_size / seconds[-1],
        "peak GB": (torch.cuda.max_memory_allocated(device) if on_card else resident) / 1e9,
    }


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="tiny networks, to try the benchmark itself")
    parser.add_argument("--steps", type=int, default=2)
    parser.add_argument("--prior", default="compact")
    parser.add_argument("--device")
    parser.add_argument("--batch-size", type=int, default=1)
    parser.add_argument("--precision", choices=["float32", "float16", "bfloat16"], default="float32")
    parser.add_argument("--gradient-checkpointing", action=argparse.BooleanOptionalAction, default=True)
    options = vars(parser.parse_args(arguments))
    settings = StepSettings(backbone="sd15", **{k: v for k, v in options.items() if k not in ("tiny", "steps")})
    print(json.dumps({"options": options} | measure(settings, options["tiny"], options["steps"]), indent=2))


if __name__ == "__main__":
    main()
