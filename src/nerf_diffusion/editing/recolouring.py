"""Carry a change of colour from a few views onto the surface."""

from collections.abc import Sequence
from dataclasses import replace

from torch import Tensor

from nerf_diffusion.editing.transfer import CLOTH, HAIR, SKIN, AnchorViews, Transfer, material_shares, tone_map
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.surface import Surface, TexturedMesh
from nerf_diffusion.head.parts import Part
from nerf_diffusion.head.regions import texture_size
from nerf_diffusion.imaging.maps import resize
from nerf_diffusion.rendering.interpolation import texel_points
from nerf_diffusion.rendering.projection import Lift


def recoloured(surface: Surface, cameras: Sequence[Camera], change: Tensor) -> Surface:
    """Add a change [view, 3, size, size] to all but glasses and covers. What no view sees follows its material."""
    views = AnchorViews(surface, cameras, change.shape[-1])
    transfers = [Transfer(views, change, views.shares[:, [each]], each == HAIR) for each in (SKIN, HAIR, CLOTH)]
    pixel_mm = 1000 * float(cameras[0].position.norm()) / cameras[0].focal / change.shape[-1]

    def changed(part: TexturedMesh) -> TexturedMesh:
        size, (_, height, width) = texture_size(part, pixel_mm), part.texture.shape
        points = texel_points(part.mesh, size)
        lift, tone, texture = Lift(points, views.visibility), tone_map(part, size), part.texture.clone()
        for share, transfer in zip(material_shares(part, (height, width)), transfers, strict=True):
            if share.any():
                texture[:3].addcmul_(resize(transfer(points, lift, tone), (height, width)), share)
        texture.clamp_(0, 1)
        return replace(part, texture=texture) if isinstance(part, Part) else TexturedMesh(part.mesh, texture)

    parts = {name: part for name, part in surface.parts.items() if name != "visor" and len(part.shown_faces)}
    return surface.with_parts({name: changed(part) for name, part in parts.items()})
