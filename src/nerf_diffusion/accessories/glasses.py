"""Put glasses on a person, paint them, and take them off."""

from dataclasses import replace

import torch
from torch import Tensor

from nerf_diffusion.accessories.frames import STYLES, fitted_frames
from nerf_diffusion.accessories.lighting import METAL, PLASTIC, Finish, Lighting
from nerf_diffusion.accessories.patches import UNPAINTABLE, coated, joined, of_one_colour
from nerf_diffusion.accessories.relief import FRONT, Relief
from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.head.parts import Part, Person
from nerf_diffusion.imaging.maps import sample_image, smoothstep
from nerf_diffusion.prompts.look import Colour
from nerf_diffusion.rendering.interpolation import texel_points

_LENS_TEXELS = (48, 128)
_SHADOW_BLUR_M, _THICKEST_WIRE_M = 0.003, 0.0011
_CLEAR, _DARKEST, _PALEST = 0.03, 0.93, 0.3  # the opacity of plain glass, and of black and white tints
_TINT_BRIGHTNESS = 0.5  # of a tint's colour, which is laid over the eye in place of filtering it
_SIZES: dict[str | None, float] = {"oversized": 1.28, "small": 0.76}
_CRYSTAL, _POLISHED, _CLEARNESS, _BLURRED_OVER = (0.8, 0.8, 0.8), Finish(0.6, 30), 0.62, 12  # the last in vertices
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
    return torch.cat([shown * lighting.white, alpha[None]])


def _painted_lenses(mesh: Mesh, tint: Colour | None, lighting: Lighting) -> Part:
    height, width = _LENS_TEXELS
    points = texel_points(mesh, (2 * height, width))[..., :2].view(2, height, width, 2)
    low, high = points.amin((1, 2), keepdim=True), points.amax((1, 2), keepdim=True)
    edge = (torch.arange(2 * height) % height >= height - 2).float()[:, None]
    return Part(
        mesh, lens_texture((2 * (points - low) / (high - low) - 1).flatten(0, 1), tint, lighting, edge), UNPAINTABLE
    )


def _finish(mesh: Mesh) -> Finish:
    """Only metal can be thin. A tube's radius is twice its volume over its area."""
    first, second, third = mesh.vertices[mesh.faces].unbind(1)
    areas = torch.linalg.cross(second - first, third - first)
    return METAL if 2 * (first * areas).sum() / 3 / areas.norm(dim=1).sum() < _THICKEST_WIRE_M else PLASTIC


def _see_through(frames: Part, person: Person) -> Part:
    """Worn things are opaque, so clear plastic is painted with the blurred colour of the head that lies behind it."""
    head = [part for part in (person.skin, person.hair) if part]
    vertices = torch.cat([part.mesh.vertices for part in head])
    colours = torch.cat([sample_image(part.texture[:3], part.mesh.uv[None])[:, 0] for part in head], dim=1)
    nearest = torch.cdist(frames.mesh.vertices, vertices).topk(_BLURRED_OVER, largest=False).indices
    behind = texel_points(replace(frames.mesh, vertices=colours[:, nearest].mean(2).T), frames.texture.shape[1:])
    colour = frames.texture[:3].lerp(behind.permute(2, 0, 1), _CLEARNESS)
    return replace(frames, texture=torch.cat([colour, frames.texture[3:]]))


def with_glasses(
    person: Person,
    lighting: Lighting,
    shape: str,
    colour: Colour | None = None,
    tint: Colour | None = None,
    thickness: float = 1,
    variant: str | None = None,
) -> Person:
    style = STYLES[shape]
    if variant == "clear":
        grids = fitted_frames(person, replace(style, wire=False), thickness * (1 + style.wire))
        frames = _see_through(of_one_colour(grids.bars, colour or _CRYSTAL, _POLISHED, lighting), person)
    else:
        grids = fitted_frames(person, style, thickness, _SIZES.get(variant, 1))
        frames = of_one_colour(grids.bars, colour or style.colour, METAL if style.wire else PLASTIC, lighting)
    lenses = _painted_lenses(joined(grids.lenses, [_LENS_TEXELS[0]] * 2, _LENS_TEXELS[1]), tint, lighting)
    return _wearing(person, frames, lenses, lighting)


def _wearing(person: Person, frames: Part, lenses: Part, lighting: Lighting) -> Person:
    skin = lighting.shadowed(person.skin, [frames.mesh], _SHADOW_BLUR_M)
    return replace(person, skin=skin, glasses=lenses, worn={**person.worn, "frames": frames})


def with_glasses_of(owner: Person, person: Person, lighting: Lighting) -> Person:
    """The owner's built pair, standing as far from this person's face as it does from theirs."""
    assert owner.glasses is not None
    theirs, own = (Relief([each.skin.mesh], FRONT).depth(owner.glasses.mesh.vertices).max() for each in (owner, person))
    frames, lenses = (
        replace(part, mesh=replace(part.mesh, vertices=part.mesh.vertices + (own - theirs) * FRONT))
        for part in (owner.worn["frames"], owner.glasses)
    )
    return _wearing(person, frames, lenses, lighting)


def with_repainted_glasses(person: Person, lighting: Lighting, colour: Colour | None, tint: Colour | None) -> Person:
    """For a pair that `with_glasses` made."""
    frames, lenses = person.worn["frames"], person.glasses
    if colour:
        frames = coated(frames.mesh, frames.texture.shape[1:], colour, _finish(frames.mesh), lighting)
    if tint and lenses:
        lenses = _painted_lenses(lenses.mesh, tint, lighting)
    return replace(person, glasses=lenses, worn={**person.worn, "frames": frames})


def without_built_glasses(person: Person, lighting: Lighting) -> Person:
    worn = dict(person.worn)
    skin = lighting.shadowed(person.skin, [worn.pop("frames").mesh], _SHADOW_BLUR_M, -1)
    return replace(person, skin=skin, glasses=None, worn=worn)
