"""One person, unedited, and the file that holds them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from nerf_diffusion import options
from nerf_diffusion.errors import UserError
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.priors import base
from nerf_diffusion.storage import read_tensors, write_tensors

_KIND, _VERSION = "subject", 1
_CODE = "code."


@dataclass(frozen=True, repr=False, eq=False)
class Subject(base.Subject):
    """Made by `Studio.from_seed`, `from_photo`, `from_file` or `blend`, and reusable with any prompt."""

    origin: Mapping[str, Any] = field(default_factory=dict)  # how it was made, as JSON; never a photo's name
    real: bool = False  # whether any of it came from a photo
    notes: tuple[str, ...] = ()  # what the user should know about that photo; not stored, nor are the rest
    file: Path | None = None  # that it was read from
    inputs: tuple[Path, ...] = ()  # other files that it was made from, which no result of it may replace
    read_with: Mapping[str, str] = field(default_factory=dict)  # hashes of the networks that read its photo

    def __repr__(self) -> str:
        return f"Subject({dict(self.origin)})"

    def save(self, path: str | Path) -> None:
        """Write a safetensors file. One made from a photo holds a real face."""
        content = {"family": self.family, "seed": self.seed, "origin": dict(self.origin), "real": self.real}
        if (camera := self.photo_camera) is not None:
            lens = {"focal": float(camera.focal), "centre": list(map(float, camera.centre))}
            content["photo"] = {"to_head": camera.to_head.tolist(), **lens, "size": self.photo_size}
        tensors = {_CODE + name: tensor for name, tensor in self.code.items()}
        write_tensors(options.path("path", path), _KIND, _VERSION, tensors, content)


def read_subject(path: Path) -> Subject:
    """What `Subject.save` wrote."""
    tensors, content = read_tensors(path, _KIND, _VERSION)
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise UserError(f"{path} is damaged: it holds values that are not finite.")
    code = {name.removeprefix(_CODE): tensor for name, tensor in tensors.items()}
    try:
        camera = size = None
        if photo := content.get("photo"):
            (across, down), (width, height) = photo["centre"], photo["size"]
            camera = Camera(torch.tensor(photo["to_head"]).view(4, 4), photo["focal"], (across, down))
            size = width, height
        return Subject(content["family"], code, content["seed"], camera, size, content["origin"], content["real"])
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise UserError(f"{path} is damaged: its header does not describe a subject.") from error
