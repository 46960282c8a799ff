"""`nerf-diffusion dataset`."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from nerf_diffusion.api.backgrounds import DEFAULT_BACKGROUND
from nerf_diffusion.cli.flags import ModelFlags, flattened, numbers, path, print_reading
from nerf_diffusion.dataset import DatasetSettings, write_dataset
from nerf_diffusion.dataset.manifest import folder_name
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.media.folder import check_writable


@dataclass(frozen=True, kw_only=True)
class DatasetFlags(DatasetSettings):
    yaw_range: Annotated[tuple[float, ...] | None, numbers("LOW,HIGH")] = None
    pitch_range: Annotated[tuple[float, ...] | None, numbers("LOW,HIGH")] = None
    roll_range: Annotated[tuple[float, ...] | None, numbers("LOW,HIGH")] = None
    fov_range: Annotated[tuple[float, ...] | None, numbers("LOW,HIGH")] = None
    expression_range: Annotated[tuple[float, ...] | None, numbers("LOW,HIGH")] = None
    gaze_yaw_range: Annotated[tuple[float, ...] | None, numbers("LOW,HIGH")] = None
    gaze_pitch_range: Annotated[tuple[float, ...] | None, numbers("LOW,HIGH")] = None
    background: str = DEFAULT_BACKGROUND
    prompts: Annotated[tuple[str, ...], Parameter(name="--prompt", show_default=False)] = ()


@dataclass(frozen=True, kw_only=True)
class SamplingFlags(Settings):
    prompt: Annotated[str, Parameter(parse=False)] = ""


def dataset(
    *,
    out: Annotated[Path, path("DIR")],
    people: Annotated[DatasetFlags, flattened("People and cameras")],
    settings: Annotated[SamplingFlags | None, flattened("Sampling")] = None,
    model: Annotated[ModelFlags | None, flattened("Model")] = None,
) -> None:
    """Write many people from many cameras, with depth, masks and landmarks.

    nerf-diffusion dataset --identities 100 --views 8 --out faces

    Parameters
    ----------
    out
        The dataset's folder. The same command resumes it, and shards can share it.
    """
    model = model or ModelFlags()
    sampling = Settings(**asdict(settings or SamplingFlags()))
    replace(sampling, prompt=max(people.prompts, key=len, default="")).check_prompted()
    for prompt in people.prompts:
        model.check_prompt(prompt)
    check_writable(out)

    from nerf_diffusion.cli.terminal import reporting

    with reporting() as progress:
        studio = model.open(progress, [replace(sampling, prompt=prompt) for prompt in people.prompts])
        for prompt in dict.fromkeys(people.prompts):
            print_reading(studio, prompt)
        written = write_dataset(studio, out, people, sampling)
    kept = sum((out / folder_name(seed)).exists() for seed in people.own_seeds()) - written
    print(f"Wrote {written} {'person' if written == 1 else 'people'} to {out}" + f"; {kept} already there" * (kept > 0))
