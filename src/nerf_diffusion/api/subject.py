"""One person, unedited, and the file that holds them."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from PIL.PngImagePlugin import PngImageFile
from torch import Tensor

from nerf_diffusion import options
from nerf_diffusion.compositing.backdrop import Backdrop
from nerf_diffusion.errors import UserError
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.media import png
from nerf_diffusion.options import option
from nerf_diffusion.priors import base
from nerf_diffusion.storage import read_tensors, write_tensors

_KIND, _VERSION = "subject", 2
_CODE, _BACKGROUND = "code.", "background"
_MOST_PIXELS = 2**27  # that a file may ask to have unpacked


@dataclass(frozen=True, repr=False, eq=False)
class Subject(base.Subject):
    """Made by `Studio.from_seed`, `from_photo`, `from_file` or `blend`, and reusable with any prompt."""

    origin: Mapping[str, Any] = field(default_factory=dict)  # how it was made, as JSON; never a photo's name
    real: bool = False  # whether any of it came from a photo
    notes: tuple[str, ...] = ()  # what the user should know about that photo; not stored, nor are the rest
    file: Path | None = None  # that it was read from
    inputs: tuple[Path, ...] = ()  # other files that it was made from, which no result of it may replace
    read_with: Mapping[str, str] = field(default_factory=dict)  # hashes of the networks that read its photo
    photo: Image.Image | None = None  # the first one, upright
    stored_backdrop: Backdrop | None = None  # what its file held of that photo's background, and holds again

    def __repr__(self) -> str:
        return f"Subject({dict(self.origin)})"

    @property
    def has_background(self) -> bool:
        """Whether it can be shown in front of its photo's background."""
        return self.stored_backdrop is not None or None not in (self.photo, self.photo_camera, self.placement)

    @cached_property
    def backdrop(self) -> Backdrop:
        if self.stored_backdrop is not None:
            return self.stored_backdrop
        if self.photo is None or self.photo_camera is None or self.placement is None:
            raise UserError(
                "This person has no photo to take a background from.",
                f"Start from one, or from a subject that was written with {option('background', 'photo')}.",
            )
        return Backdrop.from_photo(self.photo, self.photo_camera, self.placement)

    def save(self, path: str | Path, background: bool | None = None) -> None:
        """Write a safetensors file. One made from a photo holds a real face.

        `background` says whether it holds the photo's too. By default it does only if it was read with one.
        """
        content = {"family": self.family, "seed": self.seed, "origin": dict(self.origin), "real": self.real}
        if (camera := self.photo_camera) is not None:
            lens = {"focal": float(camera.focal), "centre": list(map(float, camera.centre))}
            content["photo"] = {"to_head": camera.to_head.tolist(), **lens, "size": self.photo_size}
        tensors = {_CODE + name: tensor for name, tensor in self.code.items()}
        pictures = {name: tensor for name, tensor in self.code.items() if _is_picture(tensor)}
        if sum(tensor.numel() for tensor in pictures.values()) <= _MOST_PIXELS:
            content["pictures"] = {name: tensor.shape for name, tensor in pictures.items()}
            tensors |= {_CODE + name: _as_png(tensor) for name, tensor in pictures.items()}
        if self.stored_backdrop if background is None else options.switch("background", background):
            backdrop = self.backdrop
            planes = torch.from_numpy(backdrop.picture).permute(2, 0, 1)
            tensors[_BACKGROUND] = _as_png(planes)
            place = {"centre": backdrop.centre, "pixels_per_m": backdrop.pixels_per_m}
            content[_BACKGROUND] = {"shape": planes.shape, **place}
        write_tensors(options.path("path", path), _KIND, _VERSION, tensors, content)


def _is_picture(tensor: Tensor) -> bool:
    return tensor.dtype == torch.uint8 and tensor.ndim == 3 and tensor.numel() > 0


def _as_png(picture: Tensor) -> Tensor:
    """The bytes of a grey PNG that holds the channels one below another."""
    return torch.frombuffer(bytearray(png.encode(picture.flatten(0, 1).numpy())), dtype=torch.uint8)


def _from_png(data: Tensor, shape: torch.Size) -> Tensor:
    channels, height, width = shape
    with PngImageFile(io.BytesIO(data.numpy().tobytes())) as image:
        if (image.mode, image.size) != ("L", (width, channels * height)):
            raise ValueError("another picture than the header names")
        return torch.from_numpy(np.array(image)).view(shape)


def _backdrop(data: Tensor, shape: list[int], centre: list[float], pixels_per_m: float) -> Backdrop:
    (across, down), size = map(float, centre), torch.Size(shape)
    if not (size[0] == 3 and size.numel() <= _MOST_PIXELS and np.isfinite([across, down]).all() and pixels_per_m > 1):
        raise ValueError("not a background")
    return Backdrop(_from_png(data, size).permute(1, 2, 0).contiguous().numpy(), (across, down), pixels_per_m)


def read_subject(path: Path) -> Subject:
    """What `Subject.save` wrote."""
    tensors, content = read_tensors(path, _KIND, _VERSION)
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise UserError(f"{path} is damaged: it holds values that are not finite.")
    code = {name.removeprefix(_CODE): tensor for name, tensor in tensors.items() if name != _BACKGROUND}
    try:
        shapes = {name: torch.Size(shape) for name, shape in dict(content.get("pictures", {})).items()}
        if sum(abs(shape.numel()) for shape in shapes.values()) > _MOST_PIXELS:
            raise ValueError("too large")
        code |= {name: _from_png(code[name], shape) for name, shape in shapes.items()}
        camera = size = None
        if photo := content.get("photo"):
            (across, down), (width, height) = photo["centre"], photo["size"]
            camera = Camera(torch.tensor(photo["to_head"]).view(4, 4), photo["focal"], (across, down))
            size = width, height
        backdrop = _backdrop(tensors[_BACKGROUND], **content[_BACKGROUND]) if _BACKGROUND in content else None
        facts = content["origin"], content["real"]
        return Subject(content["family"], code, content["seed"], camera, size, *facts, stored_backdrop=backdrop)
    except (KeyError, TypeError, ValueError, RuntimeError, OSError, SyntaxError) as error:
        raise UserError(f"{path} is damaged: its header does not describe a subject.") from error
