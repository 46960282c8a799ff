"""A loaded model: where subjects and heads come from."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PIL import Image

from nerf_diffusion.diffusion.hardware import Precision
from nerf_diffusion.errors import UserError
from nerf_diffusion.model import Model, load_model
from nerf_diffusion.progress import Progress, silent
from nerf_diffusion.studio.head import Head
from nerf_diffusion.studio.output import MAX_SEED, check_number
from nerf_diffusion.studio.photo import Photo, pose_notes
from nerf_diffusion.studio.subject import Subject, read_subject
from nerf_diffusion.views.sampling import settled
from nerf_diffusion.views.settings import Settings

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
        progress: Progress = silent,
    ) -> None:
        """The arguments are the command's flags, or a `Model` of your own parts. `progress` may raise to cancel."""
        if not isinstance(model, Model):
            model = load_model(model, prior, backbone, device, precision, controlnet, ip_adapter)
        self.model, self.progress = model, progress
        sources = {"prior": prior, "backbone": backbone, "controlnet": controlnet, "ip_adapter": ip_adapter}
        self._given = {"model": model.name, "precision": precision} | {
            name: str(source) for name, source in sources.items() if source is not None
        }

    def from_seed(self, seed: int, truncation: float | None = None) -> Subject:
        """A new person. Truncation runs from 0, the average person, to 1, the prior's whole spread."""
        check_number("The seed", seed, 0, MAX_SEED, whole=True)
        check_number("--truncation", truncation, 0, 1)
        prior, seed = self.model.prior, int(seed)
        return Subject(
            prior.family, prior.sample(seed, truncation), seed, origin={"seed": seed, "truncation": truncation}
        )

    def from_photo(
        self, photo: str | Path | Image.Image | Photo, face: int | None = None, crop: Sequence[float] | None = None
    ) -> Subject:
        """The person in a photo: the largest face, the one numbered `face`, or the one in the box `crop`."""
        photo = photo if isinstance(photo, Photo) else Photo(photo)
        self.progress("Reading the photo", 0, 2)
        box, notes = photo.choose(face, crop)
        self.progress("Reading the photo", 1, 2)

        from nerf_diffusion.inversion.photo import subject_from

        fitted = subject_from(self.model, photo.image, box, self.progress)
        self.progress("Reading the photo", 2, 2)
        if fitted.photo_camera is not None:
            notes += pose_notes(*fitted.photo_camera.angles_deg)
        for note in notes:
            _log.warning(note)
        origin = {"photo": {"face": face, "crop": None if crop is None else list(crop)}}
        return Subject(**vars(fitted), origin=origin, real=True, notes=tuple(notes))

    def from_file(self, path: str | Path) -> Subject:
        """The person in a `subject.safetensors` file."""
        subject = read_subject(Path(path))
        self._check(subject, str(path))
        return subject

    def blend(self, first: Subject, second: Subject, share: float = 0.5) -> Subject:
        """A person between two others: share 0 is the first and 1 is the second."""
        check_number("--share", share, 0, 1)
        for subject in (first, second):
            self._check(subject)
        origin = {"blend": [dict(first.origin), dict(second.origin)], "share": share}
        code = self.model.prior.blend(first.code, second.code, share)
        return Subject(first.family, code, origin=origin, real=first.real or second.real)

    def edit(self, subject: Subject, prompt: str | None = None, settings: Settings | None = None) -> Head:
        """The subject with an edit, or with none. `prompt`, if given, takes the place of the one in `settings`."""
        self._check(subject)
        settings = settings or Settings()
        settings = settings if prompt is None else replace(settings, prompt=prompt)
        return Head(self, subject, settled(self.model, settings))

    def describe(self, denoised: bool) -> dict[str, object]:
        """The model's names, hashes and licences. The backbone is loaded and listed only if it was used."""
        parts = {"prior": self.model.prior, **({"backbone": self.model.backbone} if denoised else {})}
        facts = ("name", "fingerprint", "people_hash", "licence")
        return {
            **self._given,
            "parts": {
                role: {fact: getattr(part, fact) for fact in facts if hasattr(part, fact)}
                for role, part in parts.items()
            },
        }

    def _check(self, subject: Subject, name: str = "The subject") -> None:
        prior = self.model.prior
        if subject.family != prior.family:
            raise UserError(
                f"{name} was made with another prior than {prior.name}: use the --model and --prior in its "
                "run.json, or start again from its seed or photo."
            )
        prior.check(subject.code)
