"""Rebuild a version 1 head, which is of one piece, on the template."""

from dataclasses import replace

from nerf_diffusion.head.parts import Person
from nerf_diffusion.reconstruction.build import Reconstructor
from nerf_diffusion.reconstruction.rendered import observe_person


def refitted(person: Person, reconstructor: Reconstructor) -> Person:
    """It is fitted to its own picture, and keeps what it wears."""
    built = reconstructor.build(observe_person(replace(person, glasses=None, worn={})))
    return replace(built, glasses=person.glasses, worn=person.worn)
