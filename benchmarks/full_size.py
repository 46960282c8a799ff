"""Sampling at Stable Diffusion 1.5's size against diffusers' own pipeline, all in one run, on random weights.

A few steps of each are timed and multiplied out to `--steps`; everything else that a view needs is timed whole.
The stock pipeline is credited with its fastest step, and we are charged our mean one, warm-up included.
The edits are of colour: random weights draw no face to take a shape from.
"""

import argparse
import copy
import json
import time
from collections.abc import Callable
from itertools import pairwise
from statistics import mean
from typing import Any
from unittest.mock import patch

import torch
from random_weights import random_pipeline

from nerf_diffusion.diffusion.base import Identity, Steering
from nerf_diffusion.diffusion.control import ControlDesign, IdentityControl
from nerf_diffusion.diffusion.hardware import pick_device, pick_dtype, place
from nerf_diffusion.diffusion.sampler import sample
from nerf_diffusion.diffusion.shortcuts import default_reuse
from nerf_diffusion.diffusion.stable import CAPTION, StableDiffusion
from nerf_diffusion.editing.baked import bake
from nerf_diffusion.editing.paper import sample_views
from nerf_diffusion.editing.room import Room
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.model import Model, open_prior
from nerf_diffusion.priors.base import Prior, Subject
from nerf_diffusion.progress import Progress
from nerf_diffusion.rendering.raster import draw

PROMPT, SECOND_PROMPT = "pink hair", "metal mask"
VIEWS = 48


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.device = options, pick_device(options.device)
        self.prior: Prior = open_prior(options.prior, self.device)
        self.subject = Subject(self.prior.family, self.prior.sample(0))
        self.pipeline = random_pipeline(options.tiny)
        design = ControlDesign(self.prior.feature_channels, self.prior.style_size)
        self.control = IdentityControl.from_unet(self.pipeline.unet, design, silent=False)
        self.size = self.pipeline.unet.config.sample_size * self.pipeline.vae_scale_factor
        self.reuse = default_reuse(options.steps)
        draw(self.prior.surface(self.subject.code), self.prior.camera(0, 0), self.size)  # compiles the rasteriser

    def now(self) -> float:
        if self.device.type != "cpu":
            torch.accelerator.synchronize(self.device)
        return time.perf_counter()

    def stock_view(self, precision: str) -> dict[str, float]:
        """Seconds, for diffusers' pipeline as it comes."""
        pipeline, marks = self.pipeline, []
        for part in (pipeline.unet, pipeline.vae, pipeline.text_encoder, pipeline.controlnet):
            torch.nn.Module.to(part, self.device, getattr(torch, precision), memory_format=torch.contiguous_format)

        def mark(*_: Any) -> None:
            marks.append(self.now())

        hook = pipeline.controlnet.register_forward_pre_hook(mark)
        began = self.now()
        pipeline(
            f"{CAPTION}, {PROMPT}",
            torch.rand(1, 3, self.size, self.size),
            num_inference_steps=self.options.timed_steps,
            guidance_scale=StableDiffusion.guidance,
            output_type="np",
            callback_on_step_end=lambda *_: mark() or {},
        )
        total = self.now() - began
        hook.remove()
        steps = [end - start for start, end in zip(marks[::2], marks[1::2], strict=True)]
        return {"step": min(steps), "total": total - sum(steps) + min(steps) * self.options.steps}

    def model(self, precision: Any) -> Model:
        backbone = StableDiffusion(self.pipeline, "random", self.device, precision)
        place(self.control, self.device, backbone.unet.dtype)
        return Model("random", self.prior, lambda: backbone, lambda _: self.control)

    def multiplied_out(self, job: Callable[[Settings, Progress], object], prompt: str = PROMPT) -> dict[str, float]:
        """Seconds, for a job that samples once or more."""
        marks: list[tuple[int, float]] = []
        settings = Settings(prompt=prompt, steps=self.options.timed_steps, reuse=self.reuse)
        began = self.now()
        job(settings, lambda _, done, __: marks.append((done, self.now())))
        total = self.now() - began
        steps = [(a[0], b[1] - a[1]) for a, b in pairwise(marks) if b[0] > a[0]]
        whole = mean(seconds for index, seconds in steps if index % self.reuse == 0)
        shallow = mean([seconds for index, seconds in steps if index % self.reuse] or [whole])
        run = sum(shallow if index % self.reuse else whole for index in range(self.options.steps))
        runs = len(steps) / self.options.timed_steps
        rest = total - sum(seconds for _, seconds in steps)
        return {"whole step": whole, "shallow step": shallow, "total": rest + runs * run}

    def paper_view(self, model: Model) -> dict[str, float]:
        cameras = [self.prior.camera(20, 0)]
        return self.multiplied_out(lambda *how: list(sample_views(model, self.subject, cameras, self.size, *how)))

    def baked_turntable(self, model: Model, prompt: str) -> dict[str, float]:
        def job(settings: Settings, progress: Progress) -> None:
            surface = bake(model, self.subject, settings, progress)
            for yaw in torch.linspace(-30, 30, VIEWS).tolist():
                draw(surface, self.prior.camera(yaw, 0), self.size)

        # The model is asked whether the edit needs a new shape, as usual, but its random answer is not taken.
        ask = Room.growing
        with patch.object(Room, "growing", lambda room, words: ask(room, words)[:0]):
            return self.multiplied_out(job, prompt)

    def small_picture(self, model: Model, reuse: int) -> torch.Tensor:
        """Every step, through the full-size networks, on a latent small enough to afford that."""
        backbone, code, size = copy.copy(model.backbone), self.subject.code, self.options.error_latent
        backbone.latent_shape = (backbone.latent_shape[0], size, size)
        identity = Identity(self.prior.style(code), lambda _: torch.empty(0))
        guidance = self.control.guidance(backbone, identity, Steering(PROMPT, backbone.guidance))
        hint = self.prior.render(code, [self.prior.camera(20, 0)], size).features
        return backbone.decode(
            sample(backbone, self.control, hint, guidance, steps=self.options.steps, reuse=reuse)
        ).colour


def measure(options: argparse.Namespace) -> dict[str, Any]:
    bench = Bench(options)
    default = str(pick_dtype("auto", bench.device)).removeprefix("torch.")
    seconds, pictures = {}, {}
    for precision in dict.fromkeys(["float32", default]):  # in this order, since the cast loses bits
        seconds[f"stock view, {precision}"] = bench.stock_view(precision)
        model = bench.model(precision)
        seconds[f"paper view, {precision}"] = bench.paper_view(model)
        for reuse in {1, bench.reuse}:
            pictures[f"{precision}, reuse {reuse}"] = bench.small_picture(model, reuse)
    seconds[f"baked turntable, {default}"] = bench.baked_turntable(model, PROMPT)
    seconds[f"baked turntable of a second edit, {default}"] = bench.baked_turntable(model, SECOND_PROMPT)
    ratios = {
        f"{ours} against {stock}": (VIEWS if "baked" in ours else 1) * seconds[stock]["total"] / seconds[ours]["total"]
        for ours in seconds
        for stock in seconds
        if "stock" in stock and "stock" not in ours and (stock.endswith("float32") or ours.endswith(default))
    }
    exact = pictures.pop("float32, reuse 1")
    card = torch.cuda.get_device_name(bench.device) if bench.device.type == "cuda" else None
    return {
        "hardware": card or f"{bench.device}, {torch.get_num_threads()} threads",
        "options": vars(options),
        "seconds": seconds,
        "times faster": ratios,
        "mean error of 255": {name: 255 * (picture - exact).abs().mean().item() for name, picture in pictures.items()},
    }


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="tiny networks, to try the benchmark itself")
    parser.add_argument("--prior", default="compact")
    parser.add_argument("--device")
    parser.add_argument("--steps", type=int, default=30)
    parser.add_argument("--timed-steps", type=int, default=2, help="at least 2; on a GPU, give as many as --steps")
    parser.add_argument("--error-latent", type=int, default=16, help="latent size for the errors; on a GPU, give 64")
    print(json.dumps(measure(parser.parse_args(arguments)), indent=2))


if __name__ == "__main__":
    main()
