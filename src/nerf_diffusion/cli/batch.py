"""`nerf-diffusion batch`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from nerf_diffusion.batch.listing import CONTACT_SHEET, REPORT
from nerf_diffusion.batch.run import check_batch, write_batch
from nerf_diffusion.cli.flags import ModelFlags, flattened, numbers, path, print_reading
from nerf_diffusion.cli.generate import OutputFlags
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.errors import UserError
from nerf_diffusion.options import printable


def batch(
    folder: Annotated[Path, path("FOLDER")],
    /,
    *,
    out: Annotated[Path, path("DIR")],
    overwrite: Annotated[bool, Parameter(negative=())] = False,
    face: Annotated[int | None, Parameter(metavar="N")] = None,
    crop: Annotated[tuple[float, ...] | None, numbers("L,T,R,B")] = None,
    settings: Annotated[Settings | None, flattened("Edit")] = None,
    output: Annotated[OutputFlags | None, flattened("Views and files")] = None,
    model: Annotated[ModelFlags | None, flattened("Model")] = None,
) -> None:
    """Do what `generate` does for each photo in a folder. The same command resumes it.

    nerf-diffusion batch team --prompt "glasses" --in-photo --out out/team

    Parameters
    ----------
    folder
        The photos. Folders inside it are not searched.
    out
        Gets a folder for each photo, a contact sheet and batch.json.
    overwrite
        Replace results that were made from another photo, or with other flags or software.
    face
        Which face of each photo, counted from 0, largest first.
    crop
        A box around the head in each upright photo's pixels.
    """
    settings, output, model = settings or Settings(), output or OutputFlags(), model or ModelFlags()
    settings.check_prompted()
    model.check_prompt(settings.prompt)
    output.check(settings.consistency)
    check_batch(folder, out)

    from nerf_diffusion.cli.terminal import reporting

    with reporting() as progress:
        studio = model.open(progress, [settings])
        from nerf_diffusion.editing.sampling import denoises

        print_reading(studio, settings.prompt)
        studio.warn_of_idle_arguments(denoises(studio.model, settings))
        report = write_batch(studio, folder, out, settings, output, overwrite, face=face, crop=crop)
    written, kept, failed = len(report.written), len(report.kept), len(report.failed)
    lines = [f"Wrote {written} result{'s' * (written != 1)} to {out}" + f"; {kept} already there" * (kept > 0)]
    lines += [f"Contact sheet: {out / CONTACT_SHEET}", *["Doubtful fits:"] * bool(report.doubtful)]
    lines += [f"  {name}: {' '.join(notes)}" for name, notes in report.doubtful.items()]
    print(*map(printable, lines), sep="\n")
    if failed:
        raise UserError(f"{failed} of {written + kept + failed} photos failed. {out / REPORT} lists them.")
