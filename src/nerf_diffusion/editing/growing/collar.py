"""Keep a collar from standing out through new hair that hangs over it."""

from dataclasses import replace

from nerf_diffusion.accessories.relief import FRONT, Relief
from nerf_diffusion.head.parts import Person
from nerf_diffusion.imaging.maps import smoothstep

_CLEARANCE_M = 0.006
_PROUD_M = (0.075, 0.045)  # cloth that stands further out is a shoulder, with the hair in front of it
_COVERED, _SOFTNESS_TEXELS = (0.5, 0.95), 3


def tucked(person: Person) -> Person:
    """With the cloth behind the neck pressed in under the hair."""
    if person.hair is None or person.clothes is None:
        return person
    mesh = person.clothes.mesh
    covered, depth = Relief([person.hair.mesh], -FRONT).cover(mesh.vertices, _SOFTNESS_TEXELS)
    proud = (_CLEARANCE_M - depth).relu()
    push = proud * smoothstep(proud, *_PROUD_M) * smoothstep(covered, *_COVERED)
    pressed = replace(mesh, vertices=mesh.vertices + push[:, None] * FRONT)
    return replace(person, clothes=replace(person.clothes, mesh=pressed))
