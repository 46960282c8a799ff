"""Earrings, which hang from the lobes."""

from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.accessories.lighting import METAL, Finish, Lighting
from nerf_diffusion.accessories.patches import ball, of_one_colour, rod, tube, turns
from nerf_diffusion.accessories.relief import FRONT, LEFT, UP, Relief
from nerf_diffusion.accessories.skull import SIDES, Skull
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.head.parts import Materials, Person
from nerf_diffusion.imaging.maps import sample_image, smoothstep
from nerf_diffusion.prompts.look import Colour
from nerf_diffusion.rendering.interpolation import sample_view

_GOLD = (0.9, 0.73, 0.38)
_KINDS = {  # the radius in metres, the usual colour and the finish
    "hoops": (0.016, _GOLD, METAL),
    "studs": (0.003, _GOLD, METAL),
    "drops": (0.0055, _GOLD, METAL),
    "pearls": (0.0046, (0.88, 0.85, 0.8), Finish(0.5, 30)),
}
_PIERCING_M = 0.0065  # above the bottom of the lobe
_DROP_RADII = 7  # its length
_ON_LOBE_M = 0.008  # how far from the template's lobe a head of one piece may have its own
_WIRE_M, _HOOP_TURN = 0.0012, 1.1  # half a hoop's thickness, and how far forward its plane points for each unit outward


def _piercing(person: Person, skull: Skull, side: int) -> Tensor:
    ear = skull.ear(side)
    lobe = ear[ear[:, 1] < ear[:, 1].min() + 2 * _PIERCING_M]
    middle, outward = (lobe.amin(0) + lobe.amax(0)) / 2, F.normalize(side * LEFT + FRONT / 2, dim=0)
    return middle + Relief([person.skin.mesh], outward).depth(middle).clamp(-_ON_LOBE_M, _ON_LOBE_M) * outward


def _drop(skull: Skull, side: int, place: Tensor, radius: float) -> Tensor:
    """A teardrop on a wire. It hangs straight, unless the neck is in its way."""
    along = torch.linspace(0, 1, 24)
    path = place - _DROP_RADII * radius * (along * (2 - along))[:, None] * UP
    fall = (place - path)[:, 1] / (_DROP_RADII * radius)
    girth = (2 * radius * smoothstep(fall, 1 / 3, 1) * (1 - fall**4).relu().sqrt()).clamp_min(_WIRE_M / 2)
    swing = ((Relief([skull.earless], side * LEFT).depth(path) + girth) / fall.clamp_min(1 / 2)).max()
    return rod(path + (_WIRE_M + swing.clamp_min(0) * fall[:, None]) * side * LEFT, FRONT, girth, girth)


def _earring(person: Person, skull: Skull, side: int, kind: str, size: float) -> Tensor:
    place, radius = _piercing(person, skull, side), _KINDS[kind][0] * size
    if kind == "drops":
        return _drop(skull, side, place, radius)
    if kind != "hoops":
        return ball(place + radius / 2 * F.normalize(side * LEFT + FRONT / 2, dim=0), radius)
    outward, angles = F.normalize(side * _HOOP_TURN * LEFT + FRONT, dim=0), turns(28)[:, None]
    ring = place + radius * ((angles.cos() - 1) * UP + angles.sin() * outward)
    # It swings out until it is clear of the jaw and the neck.
    drop = (place - ring) @ UP
    swing = ((Relief([skull.earless], side * LEFT).depth(ring) + 2 * _WIRE_M) / drop.clamp_min(radius)).max()
    ring = ring + swing.clamp_min(0) * drop[:, None] * side * LEFT
    return tube(ring, torch.linalg.cross(UP, outward), _WIRE_M, _WIRE_M * 3 / 2)


def covering(person: Person) -> Materials:
    """What is outermost over each lobe, as maps [1, 1, side]. It is none of the materials where the lobe is bare."""
    skull, parts = Skull.of(person), [part for part in (person.skin, person.hair, person.clothes) if part]
    found = []
    for side in SIDES:
        camera = Camera.orbit(side * 90, 0, 1, 4)
        seen = sample_view([part.mesh for part in parts], [part.materials for part in parts], camera, 64)[0]
        found.append(sample_image(seen, camera.project(_piercing(person, skull, side))[None, None]))
    return Materials.unpack(torch.cat(found, dim=2))


def with_earrings(
    person: Person, lighting: Lighting, kind: str, colour: Colour | None = None, size: float = 1
) -> Person:
    (_, usual, finish), skull = _KINDS[kind], Skull.of(person)
    pair = [_earring(person, skull, side, kind, size) for side in SIDES]
    return replace(person, worn={**person.worn, "earrings": of_one_colour(pair, colour or usual, finish, lighting)})
