"""MakeHuman's bodies, hair and hats as signed distances on the template's head. They stay in the build folder."""

from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
import trimesh
from PIL import Image
from safetensors.torch import save_file
from scipy import ndimage
from torch import Tensor

from nerf_diffusion.geometry.voxels import SHAPE, VOXEL_M, box_coordinates, voxel_centres
from nerf_diffusion.head.rig import NECK_BASE_M, neck_height
from nerf_diffusion.head.template import Template, load_template
from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.storage import atomic_file
from recipes.workshop import Workshop

_FINE, _FINE_M = tuple(2 * count - 1 for count in SHAPE), VOXEL_M / 2
_SAMPLES = 400_000
_GAP_M = 0.014  # hair that comes this near to itself or to the head is taken as solid
_ARMS_FROM_M, _ARMS_M = 0.14, 0.075  # the model holds its arms out, and people let theirs hang


def _cells(points: Tensor) -> tuple[tuple[Tensor, ...], Tensor]:
    """The fine voxels of the points that lie in the box, and which those are."""
    shares = box_coordinates(points)
    inside = ((shares >= 0) & (shares <= 1)).all(1)
    return tuple((shares[inside].flip(1) * (torch.tensor(_FINE) - 1)).round().long().T), inside


def _samples(vertices: Tensor, faces: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Points, their faces and their normals."""
    mesh = trimesh.Trimesh(vertices, faces, process=False)
    points, chosen = trimesh.sample.sample_surface(mesh, _SAMPLES, seed=0)
    return torch.tensor(points).float(), torch.tensor(chosen), torch.tensor(mesh.face_normals[chosen]).float()


def _distance_to_surface(vertices: Tensor, faces: Tensor) -> Tensor:
    points, _, normals = _samples(vertices, faces)
    cells, inside = _cells(points)
    sums = torch.zeros(*_FINE, 7).index_put_(
        cells, F.pad(torch.cat([points, normals], 1), (0, 1), value=1)[inside], True
    )
    nearest = sums[tuple(torch.from_numpy(ndimage.distance_transform_edt(sums[..., 6] == 0, return_indices=True)[1]))]
    away = voxel_centres(_FINE) - nearest[..., :3] / nearest[..., 6:]
    height = (away * F.normalize(nearest[..., 3:6], dim=-1)).sum(-1)
    return height.lerp(away.norm(dim=-1) * height.sign(), smoothstep(away.norm(dim=-1), _FINE_M, 3 * _FINE_M))


def _outside(solid: np.ndarray) -> np.ndarray:
    return ndimage.distance_transform_edt(~solid, _FINE_M)


def _worn(points: Tensor, head: np.ndarray, under: np.ndarray) -> Tensor:
    """Cards and shells as one solid that goes on into the head. `under` is each voxel's nearest outside the head."""
    cards = np.zeros(_FINE, bool)
    cards[_cells(points)[0]] = True
    near = _outside(cards)
    depth = _outside(~ndimage.binary_fill_holes(np.minimum(near, head) < _GAP_M)) - _GAP_M
    solid = ((depth > 0) & (near < depth + _FINE_M * 1.5) | (near < _FINE_M * 1.2))[tuple(under)]
    return torch.from_numpy(ndimage.gaussian_filter(_outside(solid) - _outside(~solid), 1) + _FINE_M / 2).float()


def _opaque_points(path: Path, base: Tensor) -> Tensor:
    asset = {name: torch.from_numpy(each) for name, each in np.load(path).items()}
    vertices = (base[asset["tie_vertices"]] * asset["tie_weights"][..., None]).sum(1) + asset["tie_offsets"] / 100
    points, faces, _ = _samples(vertices, asset["triangles"])
    if not path.with_suffix(".webp").exists():
        return points
    alpha = torch.from_numpy(np.array(Image.open(path.with_suffix(".webp")).convert("RGBA"))[..., 3])
    weights = trimesh.triangles.points_to_barycentric(vertices[asset["triangles"][faces]].numpy(), points.numpy())
    u, v = (asset["uv"][asset["uv_triangles"][faces]] * torch.from_numpy(weights)[..., None]).sum(1).nan_to_num().T % 1
    return points[alpha[((1 - v) * (len(alpha) - 1)).long(), (u * (alpha.shape[1] - 1)).long()] > 127]


def _aligned(vertices: Tensor, eye: Tensor, used: Tensor, template: Template) -> Tensor:
    """Stretched until its skull fills the template's."""
    level = template.joints[2:].mean(0)
    moved = (vertices - vertices[eye].mean(0) * torch.tensor([0, 1, 1])) / 100 + level
    (own_low, own_high), (low, high) = (
        each[each[:, 1] > 0.05].aminmax(dim=0) for each in (moved[used], template.neutral)
    )
    own_low[1] = low[1] = level[1]
    scale = (high - low) / (own_high - own_low)
    return low + (moved - own_low) * torch.where(
        moved[:, 1:2] > level[1], scale, scale.mean() * torch.tensor([0, 1, 0]) + scale * torch.tensor([1, 0, 1])
    )


def _with_bust(head: Tensor, vertices: Tensor, faces: Tensor) -> Tensor:
    across = vertices[:, :1].abs()
    hanging = across.clamp_max(_ARMS_FROM_M) + _ARMS_M * ((across - _ARMS_FROM_M).clamp_min(0) / _ARMS_M).tanh()
    body = _distance_to_surface(
        torch.cat([hanging * vertices[:, :1].sign(), vertices[:, 1:]], 1), faces[vertices[faces, 1].amax(1) > -0.26]
    )
    centres = voxel_centres(_FINE)
    below = smoothstep(neck_height(centres), NECK_BASE_M + 0.04, NECK_BASE_M + 0.005)
    return head.lerp(body, below.maximum(smoothstep(centres[..., 1], -0.12, -0.15)))


def _earless(template: Template) -> Tensor:
    """Ears are thinner than a voxel, which would turn the distances beside them inside out."""
    vertices = template.neutral.clone()
    ears = torch.cdist(vertices, vertices[template.ears > 0.5]).amin(1) < 0.012
    links = trimesh.Trimesh(vertices, template.faces, process=False).edges_sparse.astype(float).tocsr()
    for _ in range(1000):
        vertices[ears] = torch.from_numpy(links @ vertices.numpy() / links.sum(1).A).float()[ears]
    return vertices


def voxelise(shop: Workshop) -> None:
    folder, template = shop.shared / "heads/makehuman", load_template(shop.weights / "head")
    model = np.load(folder / "base.npz")
    body, eye = (
        torch.from_numpy(model["triangles"][model["triangle_group"] == model["group_names"].tolist().index(name)])
        for name in ("body", "joint-l-eye")
    )
    base, *adults = (
        _aligned(torch.from_numpy(model["vertices"] + offset), eye.unique(), body.unique(), template)
        for offset in (0, *model["adults"])
    )
    head = _distance_to_surface(_earless(template), template.faces[template.shade[template.faces].mean(1) > 0.1])
    bodies = torch.stack([_with_bust(head, adult, body) for adult in adults])
    bare = bodies.mean(0).where(neck_height(voxel_centres(_FINE)) > NECK_BASE_M, 1).numpy()
    under = ndimage.distance_transform_edt(bare < _FINE_M / 2, return_indices=True)[1]
    solids = {"bodies": bodies} | {
        kind: torch.stack(
            [_worn(_opaque_points(path, base), bare, under) for path in sorted(folder.glob(f"{kind}/*.npz"))]
        )
        for kind in ("hair", "hats")
    }
    with atomic_file(shop.build / "solids.safetensors") as partial:
        save_file({name: each[:, ::2, ::2, ::2].half().contiguous() for name, each in solids.items()}, partial)
