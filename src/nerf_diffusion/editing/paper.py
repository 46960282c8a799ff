"""The paper's way: each view is sampled alone, from the same noise."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.editing.sampling import SubjectSampler
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.records import Frame, Picture
from nerf_diffusion.geometry.surface import Surface
from nerf_diffusion.head.visor import empty_visor
from nerf_diffusion.imaging.maps import fill, resize, smoothstep
from nerf_diffusion.model import Model
from nerf_diffusion.priors.base import Subject
from nerf_diffusion.progress import Progress, silent
from nerf_diffusion.rendering.interpolation import interpolate_view
from nerf_diffusion.rendering.raster import draw


@torch.no_grad()
def sample_views(
    model: Model,
    subject: Subject,
    cameras: Sequence[Camera],
    size: int,
    settings: Settings,
    progress: Progress = silent,
    noise_seeds: Sequence[int] = (),
    batch: int = 1,
) -> Iterator[Frame]:
    """One frame for each camera, made as it is asked for. Outline and depth are the prior's.

    `noise_seeds` gives each view a noise of its own. A `batch` of views is faster, and changes them only by rounding.
    """
    settings = replace(settings, consistency="paper")
    sampler = SubjectSampler(model, subject.code, settings, partial(model.prior.image, subject.code))
    guidance, starts = sampler.guidance(), range(0, len(cameras), batch)

    def report(index: int, stage: str, done: int, total: int) -> None:
        progress(stage, index * total + done, len(starts) * total)

    for index, start in enumerate(starts):
        some, seeds = cameras[start : start + batch], noise_seeds[start : start + batch]
        unedited = partial(sampler.unedited, some)
        latents = sampler.denoise(guidance, sampler.hint(some), unedited, partial(report, index), noise_seeds=seeds)
        picture = sampler.decode(latents)
        if picture.overlay is not None and (landmarks := model.prior.landmarks(subject.code)) is not None:
            picture = replace(picture, overlay=_on_visor(picture.overlay, sampler.surface, landmarks, some))
        for view, camera in enumerate(some):
            yield _finished(picture, view, draw(sampler.surface, camera, size), settings.keep_background)


def _on_visor(overlay: Tensor, surface: Surface, landmarks: Tensor, cameras: Sequence[Camera]) -> Tensor:
    """The fields of glasses run on past the sheet that they stand on, and would draw wires across the picture."""
    sheet = empty_visor(landmarks, torch.cat([mesh.vertices for mesh in surface.occluders])).mesh
    meshes = [sheet, *surface.occluders]
    marks = [torch.full((len(mesh.vertices), 1), float(mesh is sheet)) for mesh in meshes]
    shown = torch.stack([interpolate_view(meshes, marks, camera, overlay.shape[-1])[0] for camera in cameras])
    return torch.cat([overlay[:, :3], overlay[:, 3:] * shown.movedim(-1, 1)], dim=1)


def _finished(picture: Picture, view: int, head: Frame, keep_background: bool) -> Frame:
    """Cut one sample out along the head's outline, and lay its overlay on top."""
    colour, alpha = picture.colour[view], torch.from_numpy(head.rgba[None, ..., 3]) / 255
    size = alpha.shape[-1]
    if keep_background:
        alpha = torch.ones_like(alpha)
    else:  # on the outline the sample is mixed with its background, which would show as a halo
        colour = fill(colour, smoothstep(resize(alpha, colour.shape[-1]), 0.7, 1))
    colour = F.interpolate(colour[None], size, mode="bicubic", antialias=True)[0].clamp(0, 1)
    if picture.overlay is not None:
        front = resize(_premultiplied(picture.overlay[view].clamp(0, 1)), size)
        both = front + (1 - front[3:]) * _premultiplied(torch.cat([colour, alpha]))
        colour, alpha = torch.where(both[3:] > 0, both[:3] / both[3:], colour), both[3:]
    rgba = (torch.cat([colour, alpha]).clamp(0, 1) * 255).round().byte()
    return Frame(rgba.permute(1, 2, 0).contiguous().numpy(), head.depth)


def _premultiplied(rgba: Tensor) -> Tensor:
    return torch.cat([rgba[:3] * rgba[3:], rgba[3:]])
