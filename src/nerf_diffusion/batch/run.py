"""Write the results that a batch lacks."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nerf_diffusion import options
from nerf_diffusion.api.backgrounds import PHOTO
from nerf_diffusion.api.output import Output
from nerf_diffusion.batch.listing import CONTACT_SHEET, REPORT, Listing, list_photos
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.errors import RejectedError, UserError
from nerf_diffusion.media import folder as folders
from nerf_diffusion.options import option
from nerf_diffusion.progress import silent
from nerf_diffusion.storage import atomic_file, hash_files, hash_json, read_json, write_json

if TYPE_CHECKING:
    from nerf_diffusion.api.head import Head
    from nerf_diffusion.api.studio import Studio

_NAMED = 5  # of the files that are no photos
_log = logging.getLogger(__name__)


class _BadPhotoError(UserError):
    """Only this photo cannot be made."""


@dataclass
class BatchReport:
    """Each photo is known by its file's name."""

    written: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)  # finished by an earlier run
    failed: dict[str, str] = field(default_factory=dict)  # with the cause
    doubtful: dict[str, list[str]] = field(default_factory=dict)  # with the warnings about the photo or its edit
    folders: dict[str, str] = field(default_factory=dict)  # of each result, within the batch's


def check_batch(photos: Path, out: Path) -> Listing:
    """Raise UserError unless the photos of one folder may have their results in the other."""
    listing = list_photos(photos)
    folders.check_writable(out)
    if out.exists() and out.samefile(photos):
        raise UserError(f"The results cannot go among the photos: give another folder, such as {out / 'results'}.")
    report = read_json(out / REPORT, "batch", 1) if (out / REPORT).exists() else {"sha256": {}}
    if (out / CONTACT_SHEET).exists():
        folders.check_unchanged(out / REPORT, report, [CONTACT_SHEET])
    return listing


@dataclass(frozen=True)
class _Maker:
    studio: "Studio"
    settings: Settings
    output: Output
    overwrite: bool
    choice: dict[str, Any]  # of a face, in each photo
    recipe: str  # a hash of all that a result depends on, besides its photo and the software

    def finished(self, folder: Path, source: dict[str, str]) -> list[str] | None:
        """The warnings of a result that need not be made again. Raises UserError if the folder is in the way."""
        from nerf_diffusion.api.provenance import software

        if (folder / folders.RUN_FILE).exists():
            run = read_json(folder / folders.RUN_FILE, "run", folders.RUN_VERSION)
            whole = not any(folders.is_lost(folder / name) for name in run.get("files", ()))
            if run.get("batch") != source and not self.overwrite:
                raise UserError(
                    f"{folder} holds a result of another photo or other settings: "
                    f"pass {option('overwrite', True)} to replace it."
                )
            if run.get("batch") == source and whole and (run.get("software") == software() or not self.overwrite):
                return list(run["notes"])
        folders.check_destination(folder, True, self.output.inputs)
        return None

    def head(self, photo: Path) -> "Head":
        subject = self.studio.from_photo_quietly(photo, **self.choice)
        _ = self.output.background == PHOTO and subject.backdrop  # which a photo may lack
        return self.studio.edit_quietly(subject, self.settings)

    def make(self, photo: Path, folder: Path, report: BatchReport) -> list[str]:
        """The result's warnings. An error in writing it, such as a full disk, is not the photo's fault."""
        try:
            if not photo.is_file():
                raise UserError(f"{photo} is not a file, or is a link to none.")
            source = {"photo_sha256": hash_files([photo]), "recipe": self.recipe}
            if (notes := self.finished(folder, source)) is not None:
                report.kept.append(photo.name)
                return notes
            head = self.head(photo)
        except UserError as error:
            raise _BadPhotoError(*error.args) from error
        notes = [*head.subject.notes, *head.notes]
        with folders.result_folder(folder, True, (photo, *self.output.inputs)) as staged:
            head.write(staged, head.shots(self.output), self.output, facts={"batch": source, "notes": notes})
        report.written.append(photo.name)
        return notes


def write_batch(
    studio: "Studio",
    photos: str | Path,
    out: str | Path,
    settings: Settings | None = None,
    output: Output | None = None,
    overwrite: bool = False,
    *,
    face: int | None = None,
    crop: Sequence[float] | None = None,
) -> BatchReport:
    """Write `out/NAME/` for each photo directly in the folder `photos`, unless it is there already.

    A photo that cannot be used is skipped, and named in the report. `overwrite` replaces results made in another way.
    `face` and `crop` apply to every photo.
    """
    out, settings, output = options.path("out", out), settings or Settings(), output or Output()
    listing = check_batch(photos := options.path("photos", photos), out)
    choice = {
        "face": options.optional_number("face", face, 0, whole=True),
        "crop": None if crop is None else options.numbers("crop", crop),
    }
    recipe = hash_json(_recipe(studio, settings, output) | choice)
    maker, report = _Maker(studio.reporting_to(silent), settings, output, overwrite, choice, recipe), BatchReport()
    if others := [name for name in listing.others if (photos / name).resolve() != out.resolve()]:
        more = f" and {len(others) - _NAMED} more" * (len(others) > _NAMED)
        _log.warning(f"Left out what is not a photo: {', '.join(others[:_NAMED])}{more}.")
    for done, (name, photo) in enumerate(listing.photos.items()):
        studio.progress("Photos", done, len(listing.photos))
        try:
            notes = maker.make(photo, out / name, report)
        except (_BadPhotoError, RejectedError) as error:
            report.failed[photo.name] = str(error)
            _log.warning(f"Skipped {photo.name}: {error}")
            continue
        report.folders[photo.name] = name
        report.doubtful |= {photo.name: notes} if notes else {}
    _write_summary(out, listing, report, "edited.png" if output.in_photo else "images/0000.png")
    studio.progress("Photos", len(listing.photos), len(listing.photos))
    return report


def _recipe(studio: "Studio", settings: Settings, output: Output) -> dict[str, Any]:
    """Loads all that every photo needs, so that a fault in it is not blamed on each of them."""
    from nerf_diffusion.api.viewpoints import check_shows
    from nerf_diffusion.editing.sampling import denoises, settled
    from nerf_diffusion.inversion.support import check_takes_photos
    from nerf_diffusion.perception.download import fetch_encoder

    check_shows(studio.model, settings, output)
    check_takes_photos(studio.model, 1)
    studio.warn_of_ignored(settings)
    fetch_encoder(studio.progress)
    parts = studio.describe(denoises(studio.model, settings))["parts"]
    return {"parts": parts, "settings": asdict(settled(studio.model, settings)), "output": output.record()}


def _write_summary(out: Path, listing: Listing, report: BatchReport, picture: str) -> None:
    from nerf_diffusion.batch.contact_sheet import Cell, contact_sheet
    from nerf_diffusion.media import marks

    cells = [
        Cell(photo.name, None if photo.name in report.failed else out / name / picture, photo.name in report.doubtful)
        for name, photo in listing.photos.items()
    ]
    # The report comes first, and vouches for the sheet that is about to replace the old one.
    with atomic_file(out / CONTACT_SHEET) as partial:
        contact_sheet(cells).save(partial, "JPEG", quality=90, xmp=marks.xmp(from_photo=True).encode())
        (out / CONTACT_SHEET).unlink(missing_ok=True)
        write_json(out / REPORT, "batch", 1, {**asdict(report), "sha256": {CONTACT_SHEET: hash_files([partial])}})
