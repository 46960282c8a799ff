"""Rebuild every shipped weight: `python -m recipes SHARED`. Run it again to carry on where it stopped."""

from collections.abc import Callable
from pathlib import Path

import cyclopts

import nerf_diffusion
from recipes import heads, template
from recipes.edits import train as edits
from recipes.fitting import run_stages
from recipes.labels.run import label
from recipes.people import aligned, faces, finishing, mixture, sketches
from recipes.projector import train as projector
from recipes.sides import examples as sides
from recipes.sides import train as completion
from recipes.workshop import Workshop

STAGES: dict[str, Callable[[Workshop], None]] = {
    "labels": label,
    "template": template.build,
    "scenes": projector.encode,
    "projector": projector.train,
    "sides": sides.prepare,
    "completion": completion.train,
    "views": heads.render,
    "field": heads.publish_field,
    "aligned": aligned.align,
    "faces": faces.publish,
    "mixture": mixture.publish,
    "sketches": sketches.sketch,
    "finishing": finishing.train,
    "edits": edits.train,
    "backbone": edits.publish,
}


def rebuild(
    shared: Path,
    *,
    build: Path = Path("build/recipes"),
    weights: Path = Path(nerf_diffusion.__file__).parent / "weights",
    device: str = "cpu",
    bfloat16: bool = True,
) -> None:
    """Rebuild the built-in model.

    Args:
        shared: The folder with portraits/, heads/ and models/.
        build: Where labels, features and checkpoints are kept: about 14 GB.
        weights: Where the finished weights go.
        device: Where the networks train, such as cpu or cuda.
        bfloat16: Turn it off on a processor without it, where it is slower than float32.
    """
    run_stages(STAGES, Workshop(shared, build, weights, device, bfloat16), build)


if __name__ == "__main__":
    cyclopts.run(rebuild)
