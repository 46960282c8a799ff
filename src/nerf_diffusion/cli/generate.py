"""`nerf-diffusion generate`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from nerf_diffusion.api.backgrounds import DEFAULT_BACKGROUND, PHOTO
from nerf_diffusion.api.output import MAX_SEED, Output
from nerf_diffusion.cli.flags import ModelFlags, flattened, numbers, path, paths, print_reading
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.errors import UserError
from nerf_diffusion.media.folder import check_destination
from nerf_diffusion.options import optional_number, printable

if TYPE_CHECKING:
    from nerf_diffusion.api.photo import Photo
    from nerf_diffusion.api.studio import Studio
    from nerf_diffusion.api.subject import Subject


@dataclass(frozen=True, kw_only=True)
class PersonFlags:
    seed: int | None = None
    """Make a new person from this number."""
    photo: Annotated[tuple[Path, ...], paths("FILE")] = ()
    """Take the person in this picture: JPEG, PNG, HEIC, AVIF, WebP or TIFF. Repeat it for up to 6 of one person."""
    subject: Annotated[Path | None, path("FILE")] = None
    """Reuse the subject.safetensors of an earlier result."""
    face: Annotated[tuple[int, ...], Parameter(metavar="N", show_default=False)] = ()
    """Which face of the photo, counted from 0, largest first. Give one for the first photo, or one for each."""
    crop: Annotated[tuple[float, ...] | None, numbers("L,T,R,B")] = None
    """A box around the head in the upright photo's pixels, for a face that is not found."""
    truncation: float | None = None
    """For seeds: from 0, the average person, to 1, the prior's whole spread."""
    blend_seed: int | None = None
    """Blend the person with this seed."""
    blend_subject: Annotated[Path | None, path("FILE")] = None
    """Blend the person with this subject.safetensors."""
    share: float | None = None
    """How much of the second person is in a blend, from 0 to 1 (0.5)."""

    def __post_init__(self) -> None:
        if [self.seed, self.photo or None, self.subject].count(None) != 2:
            raise UserError("Give exactly one of --seed, --photo and --subject.")
        if not self.photo and (self.face or self.crop is not None):
            raise UserError("--face and --crop need --photo.")
        if self.truncation is not None and self.seed is None and self.blend_seed is None:
            raise UserError("--truncation needs --seed or --blend-seed.")
        others = 2 - [self.blend_seed, self.blend_subject].count(None)
        if others == 2 or (self.share is not None and not others):
            raise UserError("A blend needs exactly one of --blend-seed and --blend-subject.")
        optional_number("seed", self.seed, 0, MAX_SEED, whole=True)
        optional_number("blend_seed", self.blend_seed, 0, MAX_SEED, whole=True)
        optional_number("truncation", self.truncation, 0, 1)
        optional_number("share", self.share, 0, 1)

    @property
    def inputs(self) -> list[Path]:
        """The files that the result must not replace. An unblended subject is written again as it is."""
        blended = (self.blend_seed, self.blend_subject) != (None, None)
        return [file for file in (*self.photo, self.blend_subject, self.subject if blended else None) if file]

    def open_photos(self) -> list["Photo"]:
        if not self.photo:
            return []
        from nerf_diffusion.api.photo import open_photos

        return open_photos(self.photo)

    def make(self, studio: "Studio", photos: list["Photo"]) -> "Subject":
        def stored_or_new(file: Path | None, seed: int | None) -> "Subject | None":
            if file is not None:
                return studio.from_file(file)
            return None if seed is None else studio.from_seed(seed, self.truncation)

        other = stored_or_new(self.blend_subject, self.blend_seed)
        subject = stored_or_new(self.subject, self.seed) or studio.from_photo(photos, self.face or None, self.crop)
        return studio.blend(subject, other, 0.5 if self.share is None else self.share) if other else subject


@dataclass(frozen=True, kw_only=True)
class OutputFlags(Output):
    yaw: Annotated[tuple[float, ...], numbers("DEG,...")] = ()
    pitch: Annotated[tuple[float, ...], numbers("DEG")] = ()
    size: Annotated[str, Parameter(metavar="PX|WxH")] = "512"
    background: str = DEFAULT_BACKGROUND
    expression: Annotated[str, Parameter(metavar="NAME=VALUE,...", show_default=False)] = ""
    motion: Annotated[str | None, Parameter(metavar="idle|FILE")] = None


def generate(
    *,
    out: Annotated[Path, path("DIR")],
    overwrite: Annotated[bool, Parameter(negative=())] = False,
    person: Annotated[PersonFlags | None, flattened("Person")] = None,
    settings: Annotated[Settings | None, flattened("Edit")] = None,
    output: Annotated[OutputFlags | None, flattened("Views and files")] = None,
    model: Annotated[ModelFlags | None, flattened("Model")] = None,
) -> None:
    """Turn a seed or a photo, and a few words, into an edited 3D turntable.

    nerf-diffusion generate --seed 7 --prompt "pink hair" --out out/seed

    nerf-diffusion generate --photo me.jpg --prompt "glasses, tanned" --yaw=-20,0,20 --mesh --out out/me

    Parameters
    ----------
    out
        The folder for the frames, video, cameras and subject.
    overwrite
        Replace an earlier result in that folder. Other files there are kept.
    """
    person, settings = person or PersonFlags(), settings or Settings()
    output, model = output or OutputFlags(), model or ModelFlags()
    output.check(settings.consistency)
    settings.check_prompted()
    model.check_prompt(settings.prompt)
    check_destination(out, overwrite, [*person.inputs, *output.inputs])
    photos = person.open_photos()

    from nerf_diffusion.cli.terminal import reporting

    with reporting() as progress:
        studio = model.open(progress, [settings])
        from nerf_diffusion.api.viewpoints import check_has_photo, check_shows
        from nerf_diffusion.editing.sampling import denoises, settled

        check_shows(studio.model, settings, output)
        settled(studio.model, settings)
        subject = person.make(studio, photos)
        check_has_photo(subject, output)
        del photos  # each can be hundreds of megabytes
        if not (output.in_photo or output.background == PHOTO):
            subject = replace(subject, photo=None)
        print_reading(studio, settings.prompt)
        studio.warn_of_idle_arguments(denoises(studio.model, settings))
        studio.edit(subject, settings=settings).save(out, output, overwrite)
    print(printable(f"Wrote {output.frame_count} frame{'s' * (output.frame_count > 1)} to {out}"))
