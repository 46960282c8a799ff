"""Edit a few fixed views together, and keep what changed on the surface."""

from functools import partial

import torch

from nerf_diffusion.editing.anchors import FieldSampler, anchors
from nerf_diffusion.editing.compact import edited_person
from nerf_diffusion.editing.makers import edits_person
from nerf_diffusion.editing.resampling import resampled
from nerf_diffusion.editing.retouching import retouched
from nerf_diffusion.editing.sampling import SubjectSampler, settled
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.geometry.surface import Surface
from nerf_diffusion.model import Model
from nerf_diffusion.priors.base import Subject
from nerf_diffusion.progress import Progress, silent
from nerf_diffusion.rendering.raster import pictures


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
    unedited = partial(pictures, model.prior.surface(subject.code))
    return resampled(SubjectSampler(model, subject.code, settings, unedited), anchors(model.prior), progress)
