"""Edit a few fixed views together, and keep what changed on the surface."""

from collections.abc import Sequence

import torch
from torch import Tensor

from nerf_diffusion.editing.anchors import FieldSampler, anchors
from nerf_diffusion.editing.compact import edited_person
from nerf_diffusion.editing.makers import edits_person
from nerf_diffusion.editing.recolouring import recoloured
from nerf_diffusion.editing.retouching import retouched
from nerf_diffusion.editing.sampling import SubjectSampler, over_backdrop, settled
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.editing.tying import DepthTie
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.surface import Surface
from nerf_diffusion.imaging.maps import blur, off_background, smoothstep
from nerf_diffusion.model import Model
from nerf_diffusion.priors.base import Subject
from nerf_diffusion.progress import Progress, silent
from nerf_diffusion.rendering.interpolation import depth_map
from nerf_diffusion.rendering.raster import draw

_REPLACED_FROM = (0.15, 0.35)  # differences of colour
_REPLACED_BLUR = 0.005  # picture widths


@torch.no_grad()
def bake(model: Model, subject: Subject, settings: Settings, progress: Progress = silent) -> Surface:
    """The subject's surface, carrying the edit."""
    if not settings.prompt.strip():
        return model.prior.surface(subject.code)
    if edits_person(model, settings):
        return edited_person(model, subject, settings, progress).surface()
    if model.lists_edits:  # its latent keeps the edit apart from the person
        views = FieldSampler(model, subject.code)
        fields = views.fields(settled(model, settings), progress)
        return retouched(views.surface, views.cameras, fields, model.prior.landmarks(subject.code))

    def pictures(cameras: Sequence[Camera], size: int) -> Tensor:
        return torch.stack([over_backdrop(draw(surface, camera, size)) for camera in cameras])

    cameras, sampler = anchors(model.prior), SubjectSampler(model, subject.code, settings, pictures)
    surface = sampler.surface
    guidance = sampler.guidance()
    hint, unedited = sampler.hint(cameras), sampler.unedited(cameras)
    depth = torch.stack([depth_map(surface.occluders, camera, unedited.shape[-1]) for camera in cameras])
    tie = DepthTie(cameras, depth[:, None].to(unedited), unedited, model.backbone.overlay_channels)
    latents = sampler.denoise(guidance, hint, lambda: unedited, progress, tie)

    def report(stage: str, done: int, total: int) -> None:
        progress(f"{stage} without the edit", done, total)

    edited = sampler.decode(latents)
    plain = sampler.decode(sampler.denoise(sampler.guidance(edited=False), hint, lambda: unedited, report, tie))
    size = plain.colour.shape[-1]
    changes = zip(_change(edited.colour, plain.colour, pictures(cameras, size)), cameras, strict=True)
    on_head = [off_background(each, depth_map(surface.occluders, camera, size)[None]) for each, camera in changes]
    return recoloured(surface, cameras, torch.stack(on_head))


def _change(edited: Tensor, plain: Tensor, original: Tensor) -> Tensor:
    """What to add to the original views.

    Whatever the backbone alters of its own accord is in both samples, and cancels, so the person's own detail stays.
    Where the edit is a new thing altogether that detail would show through it, so there the edited sample is taken.
    """
    difference = blur((edited - plain).abs().amax(1), _REPLACED_BLUR * edited.shape[-1])
    return edited - torch.lerp(plain, original, smoothstep(difference, *_REPLACED_FROM)[:, None])
