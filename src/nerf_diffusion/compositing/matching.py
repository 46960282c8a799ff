"""Two states of one head through a window, and which pixel of the first each pixel of the second shows."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.compositing.window import Window
from nerf_diffusion.geometry.surface import Surface, TexturedMesh
from nerf_diffusion.head.parts import Materials, Part
from nerf_diffusion.rendering.interpolation import on_screen, spread
from nerf_diffusion.rendering.raster import draw

_SAME_DEPTH_M = 0.008
_FINE_PX = 2048  # the most that a head is drawn at, before it is reduced to the window


def drawn(surface: Surface, window: Window) -> np.ndarray:
    """Premultiplied RGBA."""
    factor = min(2, _FINE_PX / max(window.size))
    rgba = draw(surface, window.camera, *(round(side * factor) for side in window.size)).rgba
    fine = cv2.cvtColor(rgba, cv2.COLOR_RGBA2mRGBA)
    return cv2.resize(fine, window.size, interpolation=cv2.INTER_AREA) / np.float32(255)


def veil(surface: Surface, window: Window) -> np.ndarray:
    """How much of each pixel the see-through parts cover."""
    black = F.pad(torch.zeros(3, 2, 2), (0, 0, 0, 0, 0, 1), value=1)
    parts = {
        name: TexturedMesh(part.mesh, black if name in surface.opaque else part.texture[3:].expand(4, -1, -1).clone())
        for name, part in surface.parts.items()
    }
    for name in parts.keys() - surface.opaque.keys():
        parts[name].texture[:3] = 1
    return drawn(surface.with_parts(parts), window)[..., 0]


def hair_share(surface: Surface, window: Window) -> np.ndarray:
    """How much of each pixel is hair, be it a mesh of its own or flat on the skin and the clothes."""
    parts = {
        name: TexturedMesh(part.mesh, F.pad(share.expand(3, -1, -1), (0, 0, 0, 0, 0, 1), value=1))
        for name, part in surface.opaque.items()
        for share in [Materials.unpack(part.materials).hair if isinstance(part, Part) else torch.zeros(1, 2, 2)]
    }
    return drawn(Surface(parts["solid"]).with_parts(parts), window)[..., 0]


@dataclass(frozen=True)
class Match:
    flow: np.ndarray  # [height, width, 2]: pixels from where a point is to where it was
    same: np.ndarray  # where the second shows a point that the first showed too, or neither shows any
    parts: np.ndarray  # the number of the first's opaque part at each pixel, from 1
    names: list[str]  # of those parts

    def showed(self, name: str) -> np.ndarray:
        return self.parts == (self.names.index(name) + 1 if name in self.names else -1)

    def fetched(self, values: np.ndarray, interpolation: int = cv2.INTER_CUBIC) -> np.ndarray:
        """A map of the first state, moved as its points were."""
        if not self.flow.any():
            return values
        own = np.dstack(np.meshgrid(*(np.arange(count, dtype=np.float32) for count in values.shape[1::-1])))
        return cv2.remap(values, own + self.flow, None, interpolation, borderMode=cv2.BORDER_REPLICATE)


def match(before: Surface, after: Surface, window: Window) -> Match:
    """A part that kept its layout is followed vertex by vertex. Other hair is new, and other parts stand still."""
    numbers = {name: number for number, name in enumerate(before.opaque, 1)}

    def origins(surface: Surface) -> tuple[np.ndarray, np.ndarray]:
        """Each pixel's flow, earlier nearness and earlier part, which is 0 for none; and where it shows a part."""
        nearest, found = torch.zeros(window.size[::-1]), torch.zeros(*window.size[::-1], 4)
        for name, part in surface.opaque.items():
            now, values = _on_screen(part, window), torch.zeros(len(part.mesh.uv), 4)
            kept = name in numbers and torch.equal(part.mesh.uv, before.opaque[name].mesh.uv)
            if kept or (name in numbers and name != "hair"):
                then = _on_screen(before.opaque[name], window) if kept else now
                values = F.pad(then - F.pad(now[:, :2], (0, 1)), (0, 1), value=numbers[name])
            spread(now, part.mesh.faces, values, nearest, found)
        return found.numpy(), nearest.numpy() > 0

    (first, was_solid), (second, is_solid) = origins(before), origins(after)
    found = Match(second[..., :2], is_solid, first[..., 3].round().astype(np.uint8), list(numbers))
    there = found.fetched(first, cv2.INTER_NEAREST)
    near, far = there[..., 2], second[..., 2]
    seen = (np.abs(near - far) < _SAME_DEPTH_M * near * far) & (there[..., 3].round() == second[..., 3].round())
    return replace(found, same=seen | ~(was_solid | is_solid))


def _on_screen(part: TexturedMesh, window: Window) -> Tensor:
    return on_screen(part.mesh.vertices, window.camera, window.size[0])
