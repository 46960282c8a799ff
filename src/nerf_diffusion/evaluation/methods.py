"""The rows that a model can fill, and each one's frames."""

import logging
import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch

from nerf_diffusion.editing.baked import bake
from nerf_diffusion.editing.paper import sample_views
from nerf_diffusion.editing.sampling import settled
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.errors import UserError
from nerf_diffusion.evaluation.scores import Turn
from nerf_diffusion.evaluation.settings import ROWS, EvaluationSettings
from nerf_diffusion.geometry.records import BACKDROP
from nerf_diffusion.media.pictures import over
from nerf_diffusion.model import Model, load_model
from nerf_diffusion.priors.base import Subject
from nerf_diffusion.progress import Progress
from nerf_diffusion.rendering.raster import draw

GREY = (round(BACKDROP * 255),) * 3
_TELLING_GUIDANCE = 2.0
_LATENT_VALUES_AT_ONCE = 40_000  # two views of Stable Diffusion's

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Method:
    model: Model
    settings: Settings | None  # None: the bare prior
    new_noise: bool = False  # for each view, in place of one noise for all

    def unedited(self) -> "Method":
        return replace(self, settings=self.settings and replace(self.settings, prompt=""))

    @torch.no_grad()
    def turn(self, seed: int, person: int, yaws_deg: Sequence[float], size: int, progress: Progress) -> Turn:
        prior = self.model.prior
        subject = Subject(prior.family, prior.sample(seed), seed)
        cameras = [prior.camera(yaw, 0) for yaw in yaws_deg]
        if self.settings is None:
            surface = prior.surface(subject.code)
            colours = (prior.image(subject.code, [camera], size)[0].cpu().clamp(0, 1) for camera in cameras)
            pictures = [(colour * 255).round().byte().permute(1, 2, 0).contiguous().numpy() for colour in colours]
            return Turn(pictures, [draw(surface, camera, size).depth for camera in cameras], cameras)
        settings = replace(self.settings, noise_seed=self.settings.noise_seed + person)
        if settings.consistency == "paper":
            draws = random.Random(f"views {settings.noise_seed}")
            seeds = [draws.getrandbits(48) for _ in cameras] if self.new_noise else []
            batch = max(1, _LATENT_VALUES_AT_ONCE // math.prod(self.model.backbone.latent_shape))
            frames = list(sample_views(self.model, subject, cameras, size, settings, progress, seeds, batch))
        else:
            surface = bake(self.model, subject, settings, progress)
            frames = [draw(surface, camera, size) for camera in cameras]
        return Turn([over(frame.rgba, GREY) for frame in frames], [frame.depth for frame in frames], cameras)


def open_methods(settings: EvaluationSettings) -> dict[str, Method]:
    """The rows that were asked for or, if none were, all that apply."""
    sampling = Settings(settings.prompt, "paper", settings.noise_seed, settings.guidance, settings.steps)
    model = load_model(
        settings.model,
        settings.prior,
        settings.backbone,
        settings.device,
        "auto",
        settings.controlnet,
        settings.ip_adapter,
    )
    widest, limit = settings.yaws_deg[-1], model.prior.camera_range.learned.yaw_deg
    if widest > limit:
        raise UserError(
            f"{settings.views} views {settings.step_deg:g} degrees apart reach {widest:g} degrees, and this prior "
            f"stops at {limit:g}: lower --views or --step-deg."
        )
    methods = {"prior": Method(model, None)}
    if settings.asked_rows != ["prior"]:
        methods |= _sampled(model, sampling, settings)
    if missing := [name for name in settings.asked_rows if name not in methods]:
        needs = "a --baseline" if missing[0] == "controlnet" else "a --model with an identity token"
        raise UserError(f"The row {missing[0]} needs {needs}.")
    return {name: methods[name] for name in ROWS if name in methods and name in (settings.asked_rows or ROWS)}


def _sampled(model: Model, sampling: Settings, settings: EvaluationSettings) -> dict[str, Method]:
    baked = replace(settled(model, sampling), consistency="baked", strength=None)  # as `generate` makes it
    if sampling.guidance is None and model.backbone.guidance == 1:
        sampling = replace(sampling, guidance=_TELLING_GUIDANCE)
    paper = replace(settled(model, sampling), keep_background=True)
    methods = {"baked": Method(model, baked)}
    if model.has_token:
        methods |= {"saturated": Method(model, replace(paper, saturated=True)), "identity": Method(model, paper)}
    elif settings.baseline is None:
        methods["controlnet"] = Method(model, paper)
    if settings.baseline is not None:
        baseline = load_model(settings.baseline, settings.prior, settings.backbone, settings.device)
        if baseline.prior.family != model.prior.family:
            raise UserError("--baseline has another prior than --model, so their people would differ.")
        baseline.prior = model.prior if baseline.prior.fingerprint == model.prior.fingerprint else baseline.prior
        if baseline.has_token:
            _log.warning("The baseline has an identity token, and the paper's has none.")
        methods["controlnet"] = Method(baseline, settled(baseline, replace(paper, strength=None)))
    return methods
