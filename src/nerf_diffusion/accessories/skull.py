"""The bare head under any hair, which is what things are fitted to."""

from dataclasses import dataclass, replace
from functools import cached_property

from torch import Tensor

from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.geometry.pose import similarity
from nerf_diffusion.head.parts import Person
from nerf_diffusion.head.template import load_template

SIDES = (1, -1)
"""The signs of x on the subject's left and right."""


@dataclass(frozen=True)
class Skull:
    mesh: Mesh
    ears: Tensor  # [vertex], from 0 to 1
    guessed: bool  # a head of one piece has no skin under its hair, so the template stands in

    @classmethod
    def of(cls, person: Person) -> "Skull":
        template = load_template()
        if len(person.skin.mesh.vertices) == len(template.neutral):
            return cls(person.skin.mesh, template.ears, False)
        rotation, scale, shift = similarity(template.landmarks(template.neutral), person.landmarks)
        return cls(template.mesh(scale * template.neutral @ rotation.T + shift), template.ears, True)

    @cached_property
    def earless(self) -> Mesh:
        return replace(self.mesh, faces=self.mesh.faces[self.ears[self.mesh.faces].amin(1) < 0.5])

    def ear(self, side: int) -> Tensor:
        """Its vertices: [vertex, 3]."""
        return self.mesh.vertices[(self.ears > 0.5) & (side * self.mesh.vertices[:, 0] > 0)]
