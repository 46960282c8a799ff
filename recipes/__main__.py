"""Rebuild every shipped weight: `python -m recipes SHARED`. Run it again to carry on where it stopped."""

from collections.abc import Callable
from pathlib import Path

import cyclopts

import nerf_diffusion
from recipes.edits import train as edits
from recipes.edits import views
from recipes.fitting import run_stages
from recipes.hair_decoder import train as hair_decoder
from recipes.head import appearance, population, solids, template, volumes
from recipes.labels import examples, frames, probe
from recipes.labels.run import label
from recipes.people import aligned, busts, faces, finishing, hairstyles, mixture, sketches
from recipes.perception import identity
from recipes.perception.parser import train as parser
from recipes.perception.projector import train as projector
from recipes.portraits import measured, skin_decoder
from recipes.portraits import stages as portraits
from recipes.workshop import Workshop

STAGES: dict[str, Callable[[Workshop], None]] = {
    "labels": label,
    "features": frames.encode,
    "hints": probe.gather_hints,
    "examples": examples.write_examples,
    "projector-scenes": projector.encode,
    "projector": projector.train,
    "parser-scenes": parser.encode,
    "parser": parser.train,
    "template": template.build,
    "solids": solids.voxelise,
    "volumes": volumes.train,
    "appearance": appearance.learn,
    # From here on, portraits are read by the perception that was just written.
    "identity": identity.train,
    "population": population.learn,
    "aligned": aligned.align,
    "faces": faces.publish,
    "mixture": mixture.publish,
    "busts": busts.publish,
    "sketches": sketches.sketch,
    "finishing": finishing.train,
    "growth": measured.measure_portraits,
    "describer": portraits.publish_describer,
    "portrait": portraits.publish_denoiser,
    "skin-decoder": skin_decoder.train,
    "hair-decoder": hair_decoder.train,
    "hairstyles": lambda shop: hairstyles.draw_hairstyles(shop.weights),
    "portrait-control": portraits.publish_control,
    "views": views.render,
    "field": views.publish_field,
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
        weights: Where the finished weights go. Later stages read photos with the package's own, wherever this is.
        device: Where the networks train, such as cpu or cuda.
        bfloat16: Turn it off on a processor without it, where it is slower than float32.
    """
    run_stages(STAGES, Workshop(shared, build, weights, device, bfloat16), build)


if __name__ == "__main__":
    cyclopts.run(rebuild)
