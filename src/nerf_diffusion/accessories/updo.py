"""A ponytail or a bun: locks of the person's own hair, gathered behind the head."""

from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.accessories.lighting import Lighting
from nerf_diffusion.accessories.patches import FABRIC, HAIR, joined, rod, spline, texel_frames, tube, turns
from nerf_diffusion.accessories.relief import FRONT, LEFT, UP, Relief
from nerf_diffusion.accessories.skull import Skull
from nerf_diffusion.accessories.strands import combed_to_tie, hair_colours, strands
from nerf_diffusion.head.parts import Part, Person
from nerf_diffusion.imaging.maps import enlarged, smoothstep
from nerf_diffusion.seeds import generator

_LOCKS, _LOCK_POINTS, _LOCK_SIDES, _LOCK_TEXELS = 14, 24, 6, (56, 160)
_ELEVATIONS = {"ponytail": 0.62, "bun": 1.1}  # radians above the ears, from behind
_AT_THE_NAPE = -0.12
_STRAYING_M, _WISPS = 0.011, 6  # how far the locks of a messy one wander, and how many end as wisps
_UNDER_HAT_M = {"ponytail": 0.02, "bun": 0.038}
_LOOSE_M = 0.018  # hair that stands further from the skull is not what the locks grow from
_TIE_M, _TIE_COLOUR = 0.013, 0.1
_TAIL_M = 0.028  # its greatest radius
# Leftward, up and forward from where it is tied, after it has left the head.
_FALL_M = torch.tensor(
    [
        [0.001, -0.004, -0.004],
        [0.005, -0.035, -0.02],
        [0.014, -0.09, -0.02],
        [0.03, -0.16, -0.002],
        [0.04, -0.23, 0.014],
    ]
)
_FULLEST, _LOCK_SHARE = 0.38, 0.38  # how far along the tail it is thickest, and a lock's share of its radius
_BUN_M, _COIL = 0.043, 4.2  # its radius, and how far round each lock goes in radians
_RING, _ROLL = 0.42, (-1.4, 3.6)  # the ring that they wrap, as a share of that radius, and the angles round it
_LOW_BUN = 0.65  # the size that fits between a hat and a collar
_SHADOW_BLUR_M, _MODELLING = 0.008, 0.75  # the hair's own colours have some of the light in them already
_OPEN = 0.93  # the quantile of the light that outer locks have, since most are buried


def _root(person: Person, kind: str, is_low: bool) -> tuple[Tensor, Tensor]:
    """Where the hair is gathered, and the direction out of the head there."""
    angle, skull = torch.tensor(_AT_THE_NAPE if is_low else _ELEVATIONS[kind]), Skull.of(person).mesh
    inside, outward = torch.zeros(3), angle.sin() * UP - angle.cos() * FRONT
    if hat := person.worn.get("hat"):
        x, y, z = hat.mesh.vertices.T
        inside, outward = (y[(x.abs() < _BUN_M) & (z < 0)].min() - _UNDER_HAT_M[kind]) * UP, -FRONT
    covering = [part.mesh for part in (person.skin, person.hair, person.clothes) if part]
    bare, outer = (Relief(meshes, outward).depth(inside) for meshes in ([skull], covering))
    return inside + outer.clamp(bare, bare + _LOOSE_M) * outward, outward


def _fall(person: Person, root: Tensor, outward: Tensor, size: float) -> tuple[Tensor, Tensor]:
    """The middle of a ponytail, which rests on whatever is behind the head, and its radius [point, 1]."""
    bend = root + _TAIL_M * outward
    path = spline(
        torch.cat([torch.stack([root - _TIE_M * outward, root]), bend + _FALL_M * size**0.5]), 6 * _LOCK_POINTS
    )
    along = torch.linspace(0, 1, len(path))[:, None]
    tied = along[(path - root - _TIE_M / 2 * outward).norm(dim=1).argmin()]
    loose = smoothstep(along, tied, _FULLEST) * (1 - smoothstep(along, _FULLEST, 1) * 3 / 4)
    girth = _TIE_M + (_TAIL_M - _TIE_M) * (loose + smoothstep(along, tied, 0))
    covered, depth = Relief([part.mesh for part in person.opaque], -FRONT).cover(path, sigma=4)
    push = (covered * (depth + girth[:, 0])).clamp_min(0) * smoothstep(along[:, 0], 2 * tied, _FULLEST)
    eased = F.avg_pool1d(F.max_pool1d(push[None], 21, 1, 10), 21, 1, 10, count_include_pad=False)
    return path - eased.T * smoothstep(along, tied, _FULLEST) * FRONT, girth


def _ponytail(path: Tensor, girth: Tensor, chance: Tensor) -> list[Tensor]:
    """Locks of several lengths round a thicker one."""
    behind = F.normalize(torch.linalg.cross(torch.gradient(path, dim=0)[0], LEFT[None]), dim=1)
    along, locks = torch.linspace(0, 1, _LOCK_POINTS)[:, None], []
    along = along * (1 + along) / 2
    for number, (short, twist, stray) in enumerate(chance):
        steps = (along[:, 0] * (len(path) - 1) * (1 - short / 4)).round().long()
        angle = 2 * torch.pi * number / (_LOCKS - 1) + twist * along
        apart = girth[steps] * (1 - _LOCK_SHARE + (stray - 1 / 2) * along**2) * (number > 0)
        radius = girth[steps] * (_LOCK_SHARE if number else 2 * _LOCK_SHARE) * smoothstep(along, 1, 2 / 3).sqrt()
        middle = path[steps] + apart * (angle.cos() * LEFT + angle.sin() * behind[steps])
        locks.append(rod(middle, LEFT, radius, radius, _LOCK_SIDES))
    return locks


def _bun(root: Tensor, outward: Tensor, size: float, chance: Tensor) -> list[Tensor]:
    """Each lock leaves the middle, and winds over the top and down round the base."""
    along, second, locks = torch.linspace(0, 1, _LOCK_POINTS)[:, None], torch.linalg.cross(outward, LEFT), []
    radius, roll = _BUN_M * size**0.5, _ROLL[0] + (_ROLL[1] - _ROLL[0]) * along
    for number, (loose, twist, thick) in enumerate(chance):
        angle = 2 * torch.pi * number / _LOCKS + _COIL * (1 + twist / 6) * along
        reach, height = (radius * (_RING + (_RING - loose / 8) * wave) for wave in (roll.sin(), roll.cos()))
        path = root + reach * (angle.cos() * LEFT + angle.sin() * second) + (height - radius / 4) * outward
        thickness = radius * (1 + thick / 3) / 4
        locks.append(rod(path, outward, thickness, thickness, _LOCK_SIDES))
    return locks


def _loosened(locks: list[Tensor]) -> list[Tensor]:
    """Each wanders from its place, and some thin out and stand away in loops."""
    along, middle = torch.linspace(0, 1, locks[0].shape[1])[:, None], torch.cat(locks).mean((0, 1))
    wandering, loose = _STRAYING_M * torch.randn(len(locks), 5, 3, generator=generator("messy")), []
    for number, (lock, wander) in enumerate(zip(locks, wandering, strict=True)):
        path, escaped = lock[:-1].mean(0), (torch.pi * along).sin() ** 2 * (number >= len(locks) - _WISPS)
        away = F.normalize((path - middle) * (1 - UP / 2), dim=1) * 2 * _STRAYING_M * escaped
        loose.append(path + along.sqrt() * spline(wander, len(path)) + away + (lock - path) * (1 - escaped * 7 / 8))
    return loose


def with_updo(person: Person, lighting: Lighting, kind: str, size: float = 1, variant: str | None = None) -> Person:
    """Someone with no hair is left as they are."""
    if (colours := hair_colours(person)) is None:
        return person
    (root, outward), chance = _root(person, kind, variant == "low"), torch.rand(_LOCKS, 3, generator=generator("locks"))
    size = min(size, _LOW_BUN) if kind == "bun" and "hat" in person.worn else size
    grids = (
        _bun(root, outward, size, chance) if kind == "bun" else _ponytail(*_fall(person, root, outward, size), chance)
    )
    grids = _loosened(grids) if variant == "messy" else grids
    angles, (height, width) = turns(16)[:, None], _LOCK_TEXELS
    band = root + _TIE_M * (outward / 2 + angles.cos() * LEFT + angles.sin() * torch.linalg.cross(outward, LEFT))
    mesh = joined([*grids, tube(band, outward, _TIE_M / 5, _TIE_M / 3)], [height] * (_LOCKS + 1), width)
    texels = height * (_LOCKS + 1), width
    points, normals = texel_frames(mesh, (texels[0] // 4, width // 4))
    reached = lighting.reaching(points, normals, [mesh, Skull.of(person).mesh], _SHADOW_BLUR_M)
    light = lighting.diffuse(normals) * reached
    gain = enlarged((light / light.quantile(_OPEN))[None] ** (_MODELLING / 2), texels)
    colour = strands(colours, texels)
    colour[:, -height:] = _TIE_COLOUR
    materials = torch.cat([HAIR[:, :1].repeat(1, 8 * _LOCKS, 1), FABRIC[:, :1].repeat(1, 8, 1)], dim=1)
    updo = Part(mesh, F.pad((colour * gain).clamp(0, 1), (0, 0, 0, 0, 0, 1), value=1), materials)
    person = replace(person, worn={**person.worn, "updo": updo})
    hair = lighting.shadowed(combed_to_tie(person.hair or person.skin, colours, root), [mesh], _SHADOW_BLUR_M)
    return replace(person, hair=hair) if person.hair else replace(person, skin=hair)
