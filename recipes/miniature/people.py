"""The compact model's seeds, from whose renders the prior and the backbone learn."""

from pathlib import Path

from safetensors.torch import load_file, save_file

from nerf_diffusion.head.parts import Person
from nerf_diffusion.priors.compact.prior import CompactPrior
from nerf_diffusion.storage import atomic_file

_FIRST_SEED = 2**32  # past every seed that users can give, so none of their heads was trained on


def person(build: Path, prior: CompactPrior, index: int) -> Person:
    """Kept on disk, since a head takes a second to build."""
    path = build / "people" / f"{index:05}.safetensors"
    if not path.exists():
        with atomic_file(path) as partial:
            save_file(prior.bare(_FIRST_SEED + index).code(), partial)
    return Person.from_code(load_file(path))
