"""What both consistency modes share: sampling one person with a model and the user's settings."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial

import torch
from torch import Tensor

from nerf_diffusion.diffusion.base import Identity, Steering, Views
from nerf_diffusion.diffusion.compact.tokens import tokens
from nerf_diffusion.diffusion.guidance import Guidance
from nerf_diffusion.diffusion.sampler import finite, sample
from nerf_diffusion.editing.makers import check_makers, edits_person, grows, needs_backbone
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.editing.shades import shaded
from nerf_diffusion.errors import UserError
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.records import Picture
from nerf_diffusion.geometry.surface import Surface
from nerf_diffusion.model import Model
from nerf_diffusion.options import option, optional_number
from nerf_diffusion.priors.base import Code
from nerf_diffusion.progress import Progress
from nerf_diffusion.prompts.reading import read
from nerf_diffusion.rendering import raster

_MOST_COMPACT_GUIDANCE = 6  # past this, the grid of its latent shows in the person
_FIELD_STEPS = 2  # the built-in edits' fields have settled by then
_FACE_CROP_M = 0.263  # IP-Adapter was trained on faces cropped close


def denoises(model: Model, settings: Settings) -> bool:
    """Whether the backbone has to be loaded and run."""
    return needs_backbone(read(settings.prompt)) if edits_person(model, settings) else settings.denoises


def needs_diffusers(model: Model, settings: Settings) -> bool:
    """Whether the backbone or the portrait model has to be run."""
    return denoises(model, settings) or (edits_person(model, settings) and grows(read(settings.prompt)))


def _refuse_strength(settings: Settings) -> None:
    if settings.strength is not None:
        raise UserError(
            f"Only {option('model', 'sd15')} takes {option('strength')}: this model starts from pure noise. "
            f"Try {option('prompt_weight')}."
        )


def settled(model: Model, settings: Settings) -> Settings:
    """The settings with the model's defaults filled in. Raises UserError for any that it cannot honour."""
    settings.check_prompted()
    if not settings.denoises:
        return settings
    if settings.shape != "auto" and model.lists_edits:
        raise UserError(f"{option('shape')} is for Stable Diffusion: each of the compact model's edits has its own.")
    if edits_person(model, settings):
        check_makers(read(settings.prompt), settings)
        _refuse_strength(settings)
        guidance = 1.0 if settings.guidance is None else settings.guidance
        return replace(settings, guidance=guidance, steps=settings.steps or _FIELD_STEPS)
    if model.lists_edits:
        tokens(read(settings.prompt), any_dye=model.knows_hair)
    backbone, control = model.backbone, model.control
    backbone.text(settings.prompt.strip())
    if model.lists_edits and settings.consistency == "paper":
        optional_number("guidance", settings.guidance, 0, _MOST_COMPACT_GUIDANCE)
    if control.strength is None:
        _refuse_strength(settings)
    return replace(
        settings,
        guidance=backbone.guidance if settings.guidance is None else settings.guidance,
        steps=settings.steps or backbone.steps,
        strength=settings.strength or control.strength,
    )


class SubjectSampler:
    """Samples one person. `pictures` gives them unedited, for cameras and a size: [view, 3, size, size]."""

    def __init__(
        self, model: Model, code: Code, settings: Settings, pictures: Callable[[Sequence[Camera], int], Tensor]
    ) -> None:
        self.model, self.settings, self.pictures = model, settled(model, settings), pictures
        self.code = code
        self._identity = Identity(model.prior.style(code), cache(self.face))

    @cached_property
    def surface(self) -> Surface:
        return self.model.prior.surface(self.code)

    def prompted(self, prompt: str) -> "SubjectSampler":
        """The same person, with other words."""
        other = copy.copy(self)
        other.settings = replace(self.settings, prompt=prompt)
        return other

    def showing(self, surface: Surface) -> "SubjectSampler":
        """The same person, in another shape."""
        other = copy.copy(self)
        other.surface, other.pictures = surface, partial(raster.pictures, surface)
        return other

    def face(self, size: int) -> Tensor:
        """From the crown to below the chin, however the prior frames people."""
        front = self.model.prior.camera(0, 0)
        across, down, distance = front.project(torch.zeros(3)).tolist()
        side = min(round(_FACE_CROP_M * front.focal / distance * size), size)
        left, top = (min(max(round(middle * size - side / 2), 0), size - side) for middle in (across, down))
        return self.pictures([front], size)[0, :, top : top + side, left : left + side]

    def guidance(self, edited: bool = True) -> Guidance:
        settings = self.settings
        assert settings.guidance is not None
        edit, negative = (settings.prompt.strip(), settings.negative_prompt) if edited else ("", "")
        steering = Steering(edit, settings.guidance, settings.prompt_weight, negative, settings.saturated)
        return self.model.control.guidance(self.model.backbone, self._identity, steering)

    def hint(self, cameras: Sequence[Camera]) -> Tensor:
        def depth(size: int) -> Tensor:
            frames = (raster.draw(self.surface, camera, size) for camera in cameras)
            return torch.stack([torch.from_numpy(frame.depth) for frame in frames])[:, None]

        views = Views(cameras, partial(self.model.prior.render, self.code, cameras), depth)
        return self.model.control.hint(views, self.model.backbone).to(self.model.backbone.unet.device)

    def unedited(self, cameras: Sequence[Camera]) -> Tensor:
        """The latents of the person as they are."""
        backbone = self.model.backbone
        return backbone.encode(Picture(self.pictures(cameras, backbone.picture_size).to(backbone.unet.device)))

    def denoise(
        self,
        guidance: Guidance,
        hint: Tensor,
        unedited: Callable[[], Tensor],
        progress: Progress,
        tie: Callable[[Tensor], Tensor] | None = None,
        noise_seeds: Sequence[int] | None = None,
        *,
        strength: Tensor | None = None,
        controlled: Tensor | None = None,
        most_scale: float = 1.0,
    ) -> Tensor:
        """The latents of the views that `hint` describes. The last three are `sample`'s, in place of the usual ones."""
        backbone, settings = self.model.backbone, self.settings
        assert settings.steps is not None
        latents = sample(
            backbone,
            self.model.control,
            hint,
            guidance,
            steps=settings.steps,
            noise_seed=noise_seeds or settings.noise_seed,
            start=unedited() if settings.strength or strength is not None else None,
            strength=(settings.strength or 1.0) if strength is None else strength,
            tie=tie,
            reuse=settings.reuse,
            most_scale=min(most_scale, backbone.edit_control_scale) if settings.prompt.strip() else most_scale,
            controlled=controlled,
            progress=progress,
        )
        return shaded(latents, hint, read(settings.prompt)) if self.model.knows_hair else latents

    def decode(self, latents: Tensor) -> Picture:
        """The screened pictures, on the CPU, where surfaces live."""
        picture = self.model.backbone.decode(latents)
        self.model.backbone.screen(finite(picture.colour))
        return Picture(**{name: maps.cpu() for name, maps in vars(picture).items() if maps is not None})
