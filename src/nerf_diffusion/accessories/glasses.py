"""Put glasses on a person, paint them, and take them off."""

from dataclasses import replace

import torch
from torch import Tensor

from nerf_diffusion.accessories.frames import STYLES, fitted_frames
from nerf_diffusion.accessories.lighting import METAL, PLASTIC, Finish, Lighting
from nerf_diffusion.accessories.patches import UNPAINTABLE, joined, texel_frames
from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.head.parts import Part, Person
from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.prompts.look import Colour
from nerf_diffusion.rendering.interpolation import texel_points

_BAR_TEXELS, _LENS_TEXELS = (24, 128), (48, 128)
_SHADOW_BLUR_M, _SHADOW_STRENGTH = 0.003, 1.0
_CLEAR, _DARKEST, _PALEST = 0.03, 0.93, 0.3  # the opacity of plain glass, and of black and white tints
_TINT_BRIGHTNESS = 0.5  # of a tint's colour, which is laid over the eye in place of filtering it
_GRADIENT = 0.07  # less opaque at the bottom
_SKY_GLARE, _WINDOW_GLARE, _EDGE_GLARE = 0.045, 0.1, 0.3
_WINDOW = (0.75, 0.15)  # the distances from its reflection's middle at which it begins and is full, in lens radii


def lens_texture(places: Tensor, tint: Colour | None, lighting: Lighting, edge: Tensor | float = 0) -> Tensor:
    """Straight RGBA at places [height, width, 2], which run from -1 to 1 leftward and upward over a lens."""
    up, colour = places[..., 1], torch.tensor(tint or (0.0, 0.0, 0.0))[:, None, None]
    opacity = _DARKEST + (_PALEST - _DARKEST) * colour.mean() - _GRADIENT * (1 - up) / 2 if tint else _CLEAR
    window = smoothstep(((places - lighting.key[:2]) * torch.tensor([1, 2])).norm(dim=-1), *_WINDOW)
    glare = _SKY_GLARE * smoothstep(up, -0.5, 1) + _WINDOW_GLARE * window + _EDGE_GLARE * edge
    alpha = glare + (1 - glare) * opacity
    shown = (glare + (1 - glare) * opacity * _TINT_BRIGHTNESS * colour) / alpha
    return torch.cat([shown * lighting.white[:, None, None], alpha[None]])


def painted_lenses(mesh: Mesh, tint: Colour | None, lighting: Lighting) -> Part:
    height, width = _LENS_TEXELS
    points = texel_points(mesh, (2 * height, width))[..., :2].view(2, height, width, 2)
    low, high = points.amin((1, 2), keepdim=True), points.amax((1, 2), keepdim=True)
    edge = (torch.arange(2 * height) % height >= height - 2).float()[:, None]
    return Part(
        mesh, lens_texture((2 * (points - low) / (high - low) - 1).flatten(0, 1), tint, lighting, edge), UNPAINTABLE
    )


def painted_frames(mesh: Mesh, size: tuple[int, ...], colour: Colour, finish: Finish, lighting: Lighting) -> Part:
    texture = lighting.painted(torch.tensor(colour)[:, None, None], *texel_frames(mesh, size), finish)
    return Part(mesh, texture, UNPAINTABLE)


def with_glasses(
    person: Person, lighting: Lighting, shape: str, colour: Colour | None = None, tint: Colour | None = None
) -> Person:
    style, (height, width) = STYLES[shape], _BAR_TEXELS
    grids = fitted_frames(person, style)
    mesh = joined(grids.bars, [height] * len(grids.bars), width)
    frames = painted_frames(
        mesh, (height * len(grids.bars), width), colour or style.colour, METAL if style.wire else PLASTIC, lighting
    )
    lenses = painted_lenses(joined(grids.lenses, [_LENS_TEXELS[0]] * 2, _LENS_TEXELS[1]), tint, lighting)
    skin = lighting.shadowed(person.skin, [mesh], _SHADOW_BLUR_M, _SHADOW_STRENGTH)
    return replace(person, skin=skin, glasses=lenses, worn={**person.worn, "frames": frames})


def without_built_glasses(person: Person, lighting: Lighting) -> Person:
    worn = dict(person.worn)
    skin = lighting.shadowed(person.skin, [worn.pop("frames").mesh], _SHADOW_BLUR_M, -_SHADOW_STRENGTH)
    return replace(person, skin=skin, glasses=None, worn=worn)
