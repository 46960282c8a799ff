"""A person in parts whose every colour and place is known: balls, with textures in two charts."""

import torch
import torch.nn.functional as F

from nerf_diffusion.geometry.mesh import Mesh, grid_mesh
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Part, Person
from nerf_diffusion.head.visor import empty_visor
from nerf_diffusion.rendering.interpolation import texel_points

GREY = 0.4


def ball(centre, radius):
    """Its two halves are charts of their own, and meet down the middle of the face."""
    halves = []
    for side, start in enumerate((0, -torch.pi)):
        turns = torch.linspace(0, torch.pi, 25)
        around, down = torch.meshgrid(start + turns, turns, indexing="xy")
        unit = torch.stack([down.sin() * around.sin(), down.cos(), down.sin() * around.cos()], -1)
        half = grid_mesh(torch.tensor(centre) + radius * unit.round(decimals=6), (20, 10))
        halves.append(
            (half.vertices, half.faces + side * 625, (half.uv + torch.tensor([side, 0])) / torch.tensor([2, 1]))
        )
    return Mesh(*map(torch.cat, zip(*halves, strict=True)))


def part(mesh, materials, alpha=1.0, size=128):
    """`materials` takes the texels' x, y and z to their hair, cloth and cover."""
    masks = materials(*texel_points(mesh, (128, 128)).unbind(-1))
    packed = torch.stack([torch.as_tensor(mask).expand(128, 128) for mask in masks]).float()
    return Part(mesh, F.pad(torch.full((3, size, size), GREY), (0, 0, 0, 0, 0, 1), value=alpha), packed)


def ball_person(masked=False, hat_m=0.0, size=128):
    """Hair grows on the nape too, which no front view shows, and has a ribbon round it."""
    landmarks = torch.tensor([0, -0.05, 0.075]).repeat(anatomy.POINTS, 1)
    landmarks[anatomy.RIGHT_EYE + anatomy.LEFT_EYE] = torch.tensor([0, 0.02, 0.085])
    landmarks[anatomy.EYE_CORNERS, 0] = torch.tensor([-0.045, -0.015, 0.015, 0.045])
    skin = part(ball((0, 0, 0), 0.09), lambda x, y, z: (z < -0.07, 0, masked & (y < -0.02) & (z > 0.03)), size=size)
    hair = part(ball((0, 0.04 + hat_m, -0.02), 0.085), lambda x, y, z: (y < 0.1 + hat_m, y >= 0.1 + hat_m, 0))
    return Person(
        skin,
        hair,
        part(ball((0, -0.17, 0), 0.09), lambda *_: (0, 1, 0)),
        part(ball((0, 0.04, -0.09), 0.03), lambda *_: (1, 0, 0), alpha=0.6),
        part(empty_visor(landmarks, skin.mesh.vertices).mesh, lambda *_: (0, 0, 0), alpha=0.2),
        landmarks,
        torch.ones(4),
        torch.ones(2),
    )
