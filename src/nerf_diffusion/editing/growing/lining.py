"""Close the slit that the volume network leaves between hanging hair and a slim neck."""

from dataclasses import replace

import torch

from nerf_diffusion.geometry.mesh import Mesh, grid_mesh
from nerf_diffusion.head.parts import Part
from nerf_diffusion.imaging.maps import luminance, sample_image
from nerf_diffusion.perception.observation import Observation

_ACROSS_M, _DOWN_M, _BEHIND_M, _CELLS = (-0.085, 0.085), (0.0, -0.14), -0.035, 18
_HEM_M = 0.015
_DARK = 0.05  # the quantile of the hair's brightness that the lining has


def lined(hair: Part, seen: Observation) -> Part:
    """With a dark sheet behind the neck, wherever the front view shows no background. It has no back."""
    x, y = torch.meshgrid(torch.linspace(*_ACROSS_M, _CELLS), torch.linspace(*_DOWN_M, _CELLS), indexing="xy")
    sheet, mesh = grid_mesh(torch.stack([x, y, torch.full_like(x, _BEHIND_M)], dim=-1), (2, 2)), hair.mesh
    places = seen.camera.project(sheet.vertices)[None]
    hidden, hairy = (sample_image(each, places)[0, 0] > 0.9 for each in (seen.matte, seen.parts.hair))
    hidden &= sheet.vertices[:, 1] > sheet.vertices[:, 1].where(hairy, 0).min() + _HEM_M
    _, height, width = hair.texture.shape
    brightness = luminance(sample_image(hair.texture[:3], mesh.uv[None] * torch.tensor([1, height / width])))[0, 0]
    dark = mesh.uv[brightness.argsort()[int(_DARK * len(brightness))]]
    faces = torch.cat([mesh.faces, sheet.faces[hidden[sheet.faces].all(1)] + len(mesh.vertices)])
    uv = torch.cat([mesh.uv, dark.expand(len(sheet.vertices), 2)])
    return replace(hair, mesh=Mesh(torch.cat([mesh.vertices, sheet.vertices]), faces, uv))
