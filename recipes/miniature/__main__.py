"""Build the miniature: `python -m recipes.miniature`. Run it again to carry on where it stopped."""

from collections.abc import Callable
from typing import Annotated

import cyclopts

from recipes.fitting import run_stages
from recipes.miniature import autoencoder, backbone, controls, depth, pictures, prior, views
from recipes.miniature.plan import Plan

STAGES: dict[str, Callable[[Plan], None]] = {
    "views": views.render,
    "prior": prior.train,
    "pictures": pictures.paint_pictures,
    "autoencoder": autoencoder.train,
    "latents": autoencoder.encode,
    "unet": backbone.train,
    "backbone": backbone.publish,
    "identity": controls.identity,
    "baseline": controls.baseline,
    "depth": depth.train,
}


def build(*stages: str, plan: Annotated[Plan | None, cyclopts.Parameter(name="*")] = None) -> None:
    """Build the miniature.

    Args:
        stages: Only these, so that several processes can share the work. The default is all, in order.
    """
    plan = plan or Plan()
    run_stages({name: STAGES[name] for name in stages or STAGES}, plan, plan.build)


if __name__ == "__main__":
    cyclopts.run(build)
