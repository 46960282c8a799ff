"""Bake with a backbone that draws whole pictures: settle the shape, then keep the colour that the edit changes."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.editing.recolouring import recoloured
from nerf_diffusion.editing.room import HELD_STRENGTH, Room
from nerf_diffusion.editing.sampling import SubjectSampler
from nerf_diffusion.editing.tying import DepthTie
from nerf_diffusion.editing.unedited import unedited_pass
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.surface import Surface
from nerf_diffusion.imaging.maps import blur, off_background, smoothstep
from nerf_diffusion.progress import Progress
from nerf_diffusion.rendering.interpolation import depth_map

_REPLACED_FROM = (0.15, 0.35)  # differences of colour
_REPLACED_BLUR = 0.005  # picture widths
_MOVED_M = (0.005, 0.015)
_LEAST_PICTURE_PX = 128  # in which a face can be read


def resampled(sampler: SubjectSampler, anchors: Sequence[Camera], progress: Progress) -> Surface:
    """The person with the edit. The middle anchor is the front view."""
    return _Bake(sampler, anchors, progress).surface()


class _Bake:
    def __init__(self, sampler: SubjectSampler, cameras: Sequence[Camera], progress: Progress) -> None:
        self.sampler, self.cameras, self.progress = sampler, cameras, progress
        self.kept, self.hint = unedited_pass(sampler), sampler.hint(cameras)
        if self.kept.latents is None:
            self.kept.latents = sampler.unedited(cameras)
        self.latents = self.kept.latents

    def surface(self) -> Surface:
        shape = self._new_shape()
        sampler = self.sampler.showing(shape) if shape else self.sampler
        edited = self._sampled_on(sampler) if shape else self._sampled(self.progress)
        if self.kept.views is None:
            self.kept.views = self._sampled(self._progress("without the edit"), edited=False)
        size = edited.shape[-1]
        new = self._moved(shape, size) if shape else torch.zeros(())
        change = _change(edited, self.kept.views, sampler.pictures(self.cameras, size), new)
        on_head = torch.stack(list(map(off_background, change, self._depths(sampler.surface, size))))
        return recoloured(sampler.surface, self.cameras, on_head)

    def _new_shape(self) -> Surface | None:
        """Read from a front view that is sampled with room to grow. None for an edit of colour."""
        sampler, front = self.sampler, len(self.cameras) // 2
        settings, model = sampler.settings, sampler.model
        if settings.shape == "keep" or (settings.shape == "auto" and model.backbone.picture_size < _LEAST_PICTURE_PX):
            return None
        room = Room(sampler, self.cameras[front], self.hint[front, None], self.latents[front, None])
        if not (prompt := settings.prompt if settings.shape == "change" else room.growing(settings.prompt)):
            return None
        from nerf_diffusion.editing.reshaping import reshaped
        from nerf_diffusion.perception.download import fetch_encoder

        fetch_encoder(self.progress)
        edited = room.sample(sampler.prompted(prompt).guidance(), self._progress("the shape"))
        if self.kept.front_with_room is None:
            unedited = sampler.guidance(edited=False)
            self.kept.front_with_room = room.sample(unedited, self._progress("the shape without the edit"))
        return reshaped(model.prior, sampler.code, self.cameras[front], edited, self.kept.front_with_room)

    def _sampled(self, progress: Progress, edited: bool = True) -> Tensor:
        """The views' colour, on the person's own shape."""
        sampler, tie = self.sampler, self._tie(self.sampler.surface, self.latents)
        latents = sampler.denoise(sampler.guidance(edited), self.hint, lambda: self.latents, progress, tie)
        return sampler.decode(latents).colour

    def _sampled_on(self, shaped: SubjectSampler) -> Tensor:
        """The same on a new shape. Whatever is new starts from its render, so that every view draws the same thing."""
        start, usual = shaped.unedited(self.cameras), shaped.settings.strength or 1
        new = self._moved(shaped.surface, start.shape[-1])
        latents = shaped.denoise(
            shaped.guidance(),
            shaped.hint(self.cameras),
            lambda: start,
            self.progress,
            self._tie(shaped.surface, start),
            strength=usual + new * (min(HELD_STRENGTH, usual) - usual),
            # A trained control reads the prior's features, which still show the old shape.
            controlled=None if shaped.settings.strength else 1 - new,
        )
        return shaped.decode(latents).colour

    def _tie(self, surface: Surface, latents: Tensor) -> DepthTie:
        return DepthTie(self.cameras, self._depths(surface, latents.shape[-1]).to(latents), latents)

    def _depths(self, surface: Surface, size: int) -> Tensor:
        return torch.stack([depth_map(surface.occluders, camera, size) for camera in self.cameras])[:, None]

    def _moved(self, shape: Surface, size: int) -> Tensor:
        """1 where the views meet another surface than the person's own, or none: [view, 1, size, size]."""
        moved_m = (self._depths(shape, size) - self._depths(self.sampler.surface, size)).abs()
        return F.max_pool2d(smoothstep(moved_m, *_MOVED_M), 3, stride=1, padding=1)

    def _progress(self, words: str) -> Progress:
        return lambda stage, done, total: self.progress(f"{stage} {words}", done, total)


def _change(edited: Tensor, plain: Tensor, original: Tensor, new: Tensor) -> Tensor:
    """What to add to the original views.

    Whatever the backbone alters of its own accord is in both samples, and cancels, so the person's own detail stays.
    Where the edit is a new thing altogether that detail would show through it, so there the edited sample is taken.
    """
    difference = blur((edited - plain).abs().amax(1), _REPLACED_BLUR * edited.shape[-1])
    return edited - torch.lerp(plain, original, smoothstep(difference, *_REPLACED_FROM)[:, None].maximum(new))
