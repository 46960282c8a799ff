"""A loaded model: where subjects and heads come from."""

import copy
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from nerf_diffusion import options
from nerf_diffusion.api import provenance
from nerf_diffusion.api.head import Head
from nerf_diffusion.api.output import MAX_SEED
from nerf_diffusion.api.photo import PhotoSource, face_choices, frame_notes, open_photos, pose_notes
from nerf_diffusion.api.subject import Subject, read_subject
from nerf_diffusion.diffusion.hardware import Precision
from nerf_diffusion.editing.notes import ignored
from nerf_diffusion.editing.sampling import settled
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.errors import UserError
from nerf_diffusion.inversion.support import check_takes_photos
from nerf_diffusion.model import Model, load_model
from nerf_diffusion.options import number, option, optional_number
from nerf_diffusion.priors.base import PhotoReader
from nerf_diffusion.progress import Progress, silent

_DENOISER_SOURCES = ("backbone", "controlnet", "ip_adapter", "lcm_lora")
_log = logging.getLogger(__name__)


class Studio:
    """Keep one for many heads: each part of the model is loaded once, when it is first needed."""

    def __init__(
        self,
        model: str | Path | Model = "compact",
        prior: str | Path | None = None,
        backbone: str | Path | None = None,
        device: str | None = None,
        *,
        precision: Precision = "auto",
        controlnet: str | Path | None = None,
        ip_adapter: str | Path | None = None,
        lcm_lora: str | Path | None = None,
        progress: Progress = silent,
    ) -> None:
        """The arguments are the command's flags, or a `Model` of your own parts. `progress` may raise to cancel."""
        if not isinstance(model, Model):
            model = load_model(model, prior, backbone, device, precision, controlnet, ip_adapter, lcm_lora)
        self.model, self.progress = model, progress
        sources = {"prior": prior, "backbone": backbone, "controlnet": controlnet, "ip_adapter": ip_adapter}
        sources["lcm_lora"] = lcm_lora
        self._given = {"model": model.name, "precision": precision} | {
            name: str(source) for name, source in sources.items() if source is not None
        }

    def reporting_to(self, progress: Progress) -> "Studio":
        """A studio with the same loaded model."""
        other = copy.copy(self)
        other.progress = progress
        return other

    def from_seed(self, seed: int, truncation: float | None = None) -> Subject:
        """A new person. Truncation runs from 0, the average person, to 1, the prior's whole spread."""
        seed, truncation = (
            number("seed", seed, 0, MAX_SEED, whole=True),
            optional_number("truncation", truncation, 0, 1),
        )
        prior, origin = self.model.prior, {"seed": seed, "truncation": truncation}
        return Subject(prior.family, prior.sample(seed, truncation), seed, origin=origin)

    def from_photo(
        self,
        photo: PhotoSource | Sequence[PhotoSource],
        face: int | Sequence[int | None] | None = None,
        crop: Sequence[float] | Sequence[Sequence[float] | None] | None = None,
    ) -> Subject:
        """The person in a photo, or in a list of them: the largest face, the one numbered `face`, or the one in `crop`.

        The first photo gives the expression and the light. A single `face` or `crop` is for that one.
        """
        subject = self.from_photo_quietly(photo, face, crop)
        for note in subject.notes:
            _log.warning(note)
        return subject

    def from_photo_quietly(
        self,
        photo: PhotoSource | Sequence[PhotoSource],
        face: int | Sequence[int | None] | None = None,
        crop: Sequence[float] | Sequence[Sequence[float] | None] | None = None,
    ) -> Subject:
        """`from_photo` with no warnings, for a job that gives them itself."""
        photos, prior = open_photos(photo), self.model.prior
        choices = face_choices(len(photos), face, crop)
        check_takes_photos(self.model, len(photos))

        from nerf_diffusion.perception.download import fetch_encoder

        fetch_encoder(self.progress)
        stage, sightings, notes = "Reading the photo" + "s" * (len(photos) > 1), [], []
        for done, (each, choice) in enumerate(zip(photos, choices, strict=True)):
            self.progress(stage, done, len(photos) + 1)
            box, own_notes = each.choose(**choice)
            sightings.append((each.image, box))
            notes += [f"In {each.name}: {note}" for note in own_notes] if len(photos) > 1 else own_notes
        self.progress(stage, len(photos), len(photos) + 1)
        if isinstance(prior, PhotoReader):
            fitted, fit_notes = prior.from_photos(sightings, self.progress)
        else:
            from nerf_diffusion.inversion.photo import subject_from

            fitted, fit_notes = subject_from(self.model, sightings, self.progress)
        self.progress(stage, len(photos) + 1, len(photos) + 1)
        notes += fit_notes
        if (camera := fitted.photo_camera) is not None and len(photos) == 1:
            notes += pose_notes(*camera.angles_deg) + frame_notes(camera, photos[0].image.size)
        return Subject(
            **vars(fitted),
            origin={"photo": choices[0]} | ({"other_photos": choices[1:]} if choices[1:] else {}),
            real=True,
            notes=tuple(notes),
            inputs=tuple(file for each in photos for file in each.files),
            read_with=provenance.reader_hashes(self.model),
            photo=photos[0].image,
        )

    def from_file(self, path: str | Path) -> Subject:
        """The person in a `subject.safetensors` file."""
        subject = read_subject(path := options.path("path", path))
        self._check(subject, str(path))
        return replace(subject, file=path.absolute())

    def blend(self, first: Subject, second: Subject, share: float = 0.5) -> Subject:
        """A person between two others: share 0 is the first and 1 is the second."""
        share = number("share", share, 0, 1)
        for subject in (first, second):
            self._check(subject)
        return Subject(
            first.family,
            self.model.prior.blend(first.code, second.code, share),
            origin={"blend": [dict(first.origin), dict(second.origin)], "share": share},
            real=first.real or second.real,
            inputs=(*first.inputs, *second.inputs, *filter(None, (first.file, second.file))),
            read_with=first.read_with or second.read_with,
        )

    def edit(self, subject: Subject, prompt: str | None = None, settings: Settings | None = None) -> Head:
        """The subject with an edit, or with none. `prompt`, if given, takes the place of the one in `settings`."""
        self._check(subject)
        settings = settings or Settings()
        settings = settings if prompt is None else replace(settings, prompt=prompt)
        self.warn_of_ignored(settings)
        head = self.edit_quietly(subject, settings)
        for note in head.notes:
            _log.warning(note)
        return head

    def edit_quietly(self, subject: Subject, settings: Settings) -> Head:
        """`edit` with no warnings, for a job that gives them once."""
        # Through a function, so that the head follows if `progress` is replaced.
        return Head(
            self.model, subject, settled(self.model, settings), lambda *step: self.progress(*step), self.describe
        )

    def warn_of_ignored(self, settings: Settings) -> None:
        """Of settings that will change nothing. Raises UserError for any that the model refuses."""
        settled(self.model, settings)
        for note in ignored(self.model, settings):
            _log.warning(note)

    def warn_of_idle_arguments(self, denoises: bool) -> None:
        """For a job that is all that the studio was opened for."""
        idle: list[str] = [] if denoises else [name for name in _DENOISER_SOURCES if name in self._given]
        if self._given["precision"] != "auto" and (self.model.lists_edits or not denoises):
            idle.append("precision")
        why = "it is for Stable Diffusion" if denoises else "nothing here is sampled"
        for name in idle:
            _log.warning(f"{option(name)} changes nothing here: {why}.")

    def describe(self, denoised: bool) -> dict[str, Any]:
        """The arguments that the studio was opened with, and the parts that they stood for."""
        ran = (
            {"device": self.model.backbone.unet.device.type, "dtype": str(self.model.backbone.unet.dtype)}
            if denoised
            else {}
        )
        return {**self._given, **ran, "parts": provenance.parts(self.model, denoised)}

    def _check(self, subject: Subject, name: str = "The subject") -> None:
        prior = self.model.prior
        if subject.family != prior.family:
            raise UserError(
                f"{name} was made with another prior than {prior.name}: use the {option('model')} and "
                f"{option('prior')} in its run.json, or start again from its seed or photo."
            )
        prior.check(subject.code)
