"""`nerf-diffusion evaluate`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from nerf_diffusion.cli.flags import flattened, path
from nerf_diffusion.evaluation.settings import EvaluationSettings


@dataclass(frozen=True, kw_only=True)
class EvaluationFlags(EvaluationSettings):
    out: Annotated[Path, path("DIR")]
    real: Annotated[Path | None, path("DIR")] = None
    frames: Annotated[Path | None, path("DIR")] = None


def evaluate(*, settings: Annotated[EvaluationFlags, flattened("Evaluation")]) -> None:
    """Measure consistency as the paper does.

    nerf-diffusion evaluate --model compact --identities 20 --out out/metrics
    """
    from nerf_diffusion.cli.terminal import reporting
    from nerf_diffusion.evaluation.report import table
    from nerf_diffusion.evaluation.run import evaluate as run_evaluation

    with reporting() as progress:
        result = run_evaluation(settings, progress)
    print(table(result))
