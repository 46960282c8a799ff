"""`nerf-diffusion check`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from nerf_diffusion.cli.flags import flattened, path
from nerf_diffusion.training.settings import CheckSettings


@dataclass(frozen=True, kw_only=True)
class CheckFlags(CheckSettings):
    out: Annotated[Path, path("DIR")]


def check(*, settings: Annotated[CheckFlags, flattened("Check")]) -> None:
    """Load a prior and a backbone, render a sheet and take one training step, before a long job.

    nerf-diffusion check --prior ffhq_512.pkl --backbone sd15 --out out/check
    """
    from nerf_diffusion.cli.terminal import reporting
    from nerf_diffusion.training.check import check as run_check

    with reporting() as progress:
        lines = run_check(settings, progress)
    print(*lines, sep="\n")
