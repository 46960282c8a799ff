"""People to dress, who cost no network: the template in a random shape and one colour, under a ball of hair."""

from dataclasses import replace

import torch
import torch.nn.functional as F

from nerf_diffusion.editing.worn import dressed, without_removed
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.head.parts import Part, Person
from nerf_diffusion.head.template import load_template
from nerf_diffusion.prompts.look import Edit, Look
from nerf_diffusion.rendering.interpolation import interpolate_view
from nerf_diffusion.rendering.raster import draw
from nerf_diffusion.seeds import generator
from tests.people import ball

SKIN, BROWN = (0.8, 0.6, 0.5), (0.4, 0.25, 0.1)
SHORT, AFRO, LONG = (0.088, 0.1, 0.1), (0.15, 0.15, 0.125), (0.125, 0.19, 0.115)
SIZE = 128


def plain(mesh, colour, materials=(0, 0, 0)):
    texture = torch.tensor([*colour, 1.0])[:, None, None].repeat(1, 192, 192)
    return Part(mesh, texture, torch.tensor(materials).float()[:, None, None].repeat(1, 4, 4))


def head(seed=0, hair=SHORT, skin=SKIN, made_of=(1, 0, 0)):
    """`hair` holds the ball's radii. Whatever they are, it reaches as high and leaves the face bare."""
    template = load_template()
    shape, expression = torch.randn(template.shape_size, generator=generator("dressed", seed)), torch.zeros(52)
    vertices, shell = template.vertices(shape, expression), None
    if hair:
        unit, centre = ball((0, 0, 0), 1), (0, max(0.155 - hair[1], 0.06 * (hair == AFRO)), 0.095 - hair[2])
        points = unit.vertices * torch.tensor(hair) + torch.tensor(centre)
        shell = plain(Mesh(points, unit.faces, unit.uv), BROWN, made_of)
    clothes = plain(ball((0, -0.24, -0.03), 0.13), (0.5, 0.5, 0.5), (0, 1, 0))
    landmarks = template.landmarks(vertices)
    return Person(plain(template.mesh(vertices), skin), shell, clothes, None, None, landmarks, shape, expression)


def look(**edits):
    return Look({slot: Edit(edit) if isinstance(edit, str) else edit for slot, edit in edits.items()})


def given(person, **edits):
    return dressed(without_removed(person, look(**edits)), look(**edits))


def camera(yaw=0, pitch=0):
    return Camera.orbit(yaw, pitch, 1, 2)


def picture(person, yaw=0):
    return torch.from_numpy(draw(person.surface(), camera(yaw), SIZE).rgba[..., :3]) / 255


def shown(person, name, yaw=0, pitch=0):
    """The mask of where an opaque part is seen."""
    parts = person.surface().opaque
    marks = [torch.full((len(part.mesh.vertices), 1), float(each == name)) for each, part in parts.items()]
    return interpolate_view(person.surface().occluders, marks, camera(yaw, pitch), SIZE)[0][..., 0] > 0.5


def colour_at(person, point):
    across, down, _ = (camera().project(point) * SIZE).long()
    return picture(person)[down, across]


def mean_colour(person, name, yaw=0):
    """As drawn, with everything else left out."""
    alone = replace(person, skin=person.worn[name], hair=None, clothes=None, glasses=None, fringe=None, worn={})
    rgba = torch.from_numpy(draw(alone.surface(), camera(yaw), 4 * SIZE).rgba) / 255
    return rgba[rgba[..., 3] > 0.9, :3].mean(0)


def winding(mesh, points):
    """About 1 for points inside a nearly closed mesh, and 0 outside: the solid angle of Van Oosterom and Strackee."""
    a, b, c = F.normalize(mesh.vertices[mesh.faces] - points[:, None, None], dim=-1).unbind(2)
    below = 1 + (a * b + b * c + c * a).sum(-1)
    return torch.atan2((a * torch.linalg.cross(b, c)).sum(-1), below).sum(1) / (2 * torch.pi)
