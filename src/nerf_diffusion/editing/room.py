"""Room for a new shape: the front view, with the backdrop set free and the control on the face and the bust alone."""

import re
from collections.abc import Sequence

import torch
from torch import Tensor

from nerf_diffusion.diffusion.guidance import Guidance
from nerf_diffusion.diffusion.prediction import NoiseLevel, predict
from nerf_diffusion.editing.sampling import SubjectSampler
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.imaging.maps import signed_distance, smoothstep
from nerf_diffusion.progress import Progress
from nerf_diffusion.rendering.interpolation import depth_map

_FACE_MIDDLE_M, _FACE_RADII_M, _FACE_EDGE = torch.tensor([0, -0.025]), torch.tensor([0.065, 0.075]), (1.15, 0.85)
_BUST_M = (-0.1, -0.13)
HELD_STRENGTH = 0.7
_HAIR_STRENGTH = 0.85  # for a trained control, whose prior frames the head too closely for a hat to start beside it
_CONTROL_SCALE, _PROBE_CONTROL_SCALE = 0.2, 0.1  # even on the face alone, a control implies its own outline

_PROBE_TIME = 0.95  # of the schedule: an outline is settled in the first steps
_BEYOND_M = (0.012, 0.07)  # the band about the outline in which growth is sought
_PEAK, _LEAST_GROWTH = 0.97, 0.4


def clauses(prompt: str) -> list[str]:
    return [clause.strip() for clause in re.split(r"[,;]|\band\b", prompt) if clause.strip()]


class Room:
    """`hint` and `unedited` are those of the front view, through `camera`."""

    def __init__(self, sampler: SubjectSampler, camera: Camera, hint: Tensor, unedited: Tensor) -> None:
        self.sampler, self.hint, self.unedited = sampler, hint, unedited
        size, distance_m = unedited.shape[-1], float(camera.position.norm())
        self.person = depth_map(sampler.surface.occluders, camera, size) > 0
        self.outside_m = signed_distance(self.person) * distance_m / camera.focal / size
        places = camera.points(torch.full((size, size), distance_m))[..., :2]
        face = smoothstep(((places - _FACE_MIDDLE_M) / _FACE_RADII_M).norm(dim=-1), *_FACE_EDGE)
        self.controlled = face.maximum(self.person * smoothstep(places[..., 1], *_BUST_M))[None, None]

    def _growths(self, edits: Sequence[str]) -> list[float]:
        """How far each edit draws the backdrop beside the person toward something else, over its effect on the person.

        As in DiffEdit, it is read from one pass with the edit and one without. The latent is given no noise, so that
        the answer is the same for every take.
        """
        plain, on_person = self._foreseen(""), self.person.flatten()
        beyond = ((self.outside_m > _BEYOND_M[0]) & (self.outside_m < _BEYOND_M[1])).flatten()
        if not (beyond.any() and on_person.any()):
            return [0] * len(edits)

        def growth(edited: Tensor) -> float:
            away = (edited.norm(dim=0) - plain.norm(dim=0))[beyond].quantile(_PEAK)
            return float(away / (edited - plain).norm(dim=0)[on_person].quantile(_PEAK))

        return [growth(self._foreseen(edit)) for edit in edits]

    def growing(self, prompt: str) -> str:
        """The clauses that reach past the outline. Given room, any other would invent a hairstyle to go with it."""
        edits = clauses(prompt)
        return ", ".join(
            edit for edit, growth in zip(edits, self._growths(edits), strict=True) if growth > _LEAST_GROWTH
        )

    def sample(self, guidance: Guidance, progress: Progress) -> Tensor:
        """The front view's colour [3, size, size]. The person starts from their render, and the backdrop from noise."""
        own = self.sampler.settings.strength
        free = torch.where(self.person, own or _HAIR_STRENGTH, 1)
        latents = self.sampler.denoise(
            guidance,
            self.hint,
            lambda: self.unedited,
            progress,
            strength=free + self.controlled * (min(own or 1, HELD_STRENGTH) - free),
            controlled=self.controlled,
            most_scale=_CONTROL_SCALE,
        )
        return self.sampler.decode(latents).colour[0]

    def _foreseen(self, edit: str) -> Tensor:
        """What one pass would change in the latent: [channel, pixel]."""
        model, device = self.sampler.model, self.unedited.device
        scheduler, branch = model.backbone.scheduler, self.sampler.prompted(edit).guidance().conditional
        timestep = torch.tensor(round(_PROBE_TIME * scheduler.config.num_train_timesteps), device=device)
        level = NoiseLevel(scheduler, timestep)
        noisy, where = level.signal * self.unedited, self.controlled.to(device)
        output = predict(
            model.backbone.unet, model.control, noisy, timestep, self.hint, branch, where, _PROBE_CONTROL_SCALE
        )
        return (level.clean(noisy, output) - self.unedited)[0].flatten(1).cpu()
