"""Spread values from a mesh's vertices over a picture, or over its texture."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from scipy.ndimage import distance_transform_edt
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.rendering.kernels import rasterize


def on_screen(points: Tensor, camera: Camera, width: int) -> Tensor:
    """Pixels from the first one's centre, and inverse depth."""
    projected = camera.project(points)
    return torch.cat([projected[..., :2] * width - 0.5, 1 / projected[..., 2:]], dim=-1)


def spread(screen: Tensor, faces: Tensor, values: Tensor, nearest: Tensor, found: Tensor, culled: bool = True) -> None:
    """Draw values [vertex, channel] into `found` [height, width, channel] wherever they are nearer than `nearest`."""
    arrays = (each.contiguous().numpy() for each in (screen, faces.int(), values))
    rasterize(*arrays, culled, nearest.numpy(), found.numpy())


def interpolate_view(
    meshes: Sequence[Mesh], values: Sequence[Tensor], camera: Camera, size: int
) -> tuple[Tensor, Tensor]:
    """The meshes' values [size, size, channel] and z-depth [size, size] where each ray first meets one, or else 0."""
    nearest, found = torch.zeros(size, size), torch.zeros(size, size, values[0].shape[1])
    for mesh, own in zip(meshes, values, strict=True):
        spread(on_screen(mesh.vertices, camera, size), mesh.faces, own, nearest, found)
    return found, torch.where(nearest > 0, 1 / nearest, 0)


def depth_map(meshes: Sequence[Mesh], camera: Camera, size: int) -> Tensor:
    """Z-depth [size, size], 0 on a miss."""
    return interpolate_view(meshes, [mesh.vertices[:, :0] for mesh in meshes], camera, size)[1]


def interpolate_texture(mesh: Mesh, values: Tensor, size: Sequence[int]) -> tuple[Tensor, Tensor]:
    """Values [vertex, channel] over a texture [height, width, channel], and which texels have any [height, width].

    Where faces share texels, the first one has them.
    """
    height, width = size
    nearest, found = torch.zeros(height, width), torch.zeros(height, width, values.shape[1])
    screen = torch.cat([mesh.uv * torch.tensor([width, height]) - 0.5, torch.ones(len(mesh.uv), 1)], dim=1)
    spread(screen, mesh.faces, values, nearest, found, culled=False)
    return found, nearest > 0


def texel_points(mesh: Mesh, size: Sequence[int]) -> Tensor:
    """Where each texel lies [height, width, 3]. One that no face uses takes the place of the nearest that is used."""
    points, used = interpolate_texture(mesh, mesh.vertices, size)
    rows, columns = torch.from_numpy(distance_transform_edt(~used, return_distances=False, return_indices=True))
    return points[rows, columns]


def sample_view(meshes: Sequence[Mesh], maps: Sequence[Tensor], camera: Camera, size: int) -> tuple[Tensor, Tensor]:
    """What a camera sees of maps over the meshes' textures [channel, size, size], and z-depth. Both are 0 on a miss."""
    places, depth = interpolate_view(meshes, numbered_uv(meshes), camera, size)
    return sample_textures(maps, places), depth


def numbered_uv(meshes: Sequence[Mesh]) -> list[Tensor]:
    """Each mesh's texture coordinates, and its number from 1: [vertex, 3]."""
    return [F.pad(mesh.uv, (0, 1), value=number) for number, mesh in enumerate(meshes, 1)]


def sample_textures(maps: Sequence[Tensor], places: Tensor) -> Tensor:
    """Each mesh's maps [channel, height, width] at interpolated `numbered_uv` [rows, columns, 3]."""
    grid, numbers = places[None, ..., :2] * 2 - 1, places[..., 2].round()
    sampled = (F.grid_sample(own[None], grid, padding_mode="border", align_corners=False)[0] for own in maps)
    return torch.stack([values * (numbers == number) for number, values in enumerate(sampled, 1)]).sum(0)
