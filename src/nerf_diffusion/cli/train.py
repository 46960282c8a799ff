"""`nerf-diffusion train`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from nerf_diffusion.cli.flags import flattened, path
from nerf_diffusion.training.settings import TrainingSettings


@dataclass(frozen=True, kw_only=True)
class TrainingFlags(TrainingSettings):
    out: Annotated[Path, path("DIR")]


def train(*, settings: Annotated[TrainingFlags, flattened("Training")]) -> None:
    """Train the paper's control for a prior and a backbone. The same command resumes it.

    nerf-diffusion train --prior ffhq_512.pkl --backbone sd15 --steps 20000 --out models/ffhq

    For several processes, start it with: torchrun --nproc-per-node N -m nerf_diffusion train ...
    """
    from nerf_diffusion.cli.terminal import reporting
    from nerf_diffusion.training import run

    with reporting() as progress:
        run.train(settings, progress)
