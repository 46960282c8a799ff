"""The same person from any camera, edited the same way in every view.

    studio = nerf_diffusion.Studio()
    head = studio.edit(studio.from_seed(7), "pink hair")
    head.save("out/seed")

Each name is imported on first use, so that importing the package does not load torch.
"""

from typing import TYPE_CHECKING, Any

from nerf_diffusion.errors import UserError
from nerf_diffusion.imports import imported

if TYPE_CHECKING:
    from nerf_diffusion.api.head import Head
    from nerf_diffusion.api.output import Output
    from nerf_diffusion.api.photo import Photo
    from nerf_diffusion.api.studio import Studio
    from nerf_diffusion.api.subject import Subject
    from nerf_diffusion.batch import BatchReport, write_batch
    from nerf_diffusion.dataset import DatasetSettings, write_dataset
    from nerf_diffusion.editing.settings import Settings

__all__ = [
    "BatchReport",
    "DatasetSettings",
    "Head",
    "Output",
    "Photo",
    "Settings",
    "Studio",
    "Subject",
    "UserError",
    "write_batch",
    "write_dataset",
]

_HOMES = {
    "BatchReport": "batch",
    "DatasetSettings": "dataset",
    "Head": "api.head",
    "Output": "api.output",
    "Photo": "api.photo",
    "Settings": "editing.settings",
    "Studio": "api.studio",
    "Subject": "api.subject",
    "write_batch": "batch",
    "write_dataset": "dataset",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return imported("importlib.metadata").version("nerf-diffusion")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(imported(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
