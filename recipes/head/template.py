"""Build the template: our own mesh and texture layout, with bases learned from the scan model."""

import numpy as np
import torch
import torch.nn.functional as F
import trimesh
from scipy.spatial import KDTree
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.interpolation import interpolate
from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.rig import NECK_BASE_M, NECK_JOINT_M, neck_height
from nerf_diffusion.imaging.maps import sample_image, smoothstep
from nerf_diffusion.rendering.interpolation import depth_map
from nerf_diffusion.storage import write_tensors
from recipes.head.scan import Scan, load_scan
from recipes.head.skin import FLIP, Piece, build_pieces
from recipes.labels.face_mesh import average_face
from recipes.workshop import Workshop

_IDENTITIES, _MODES = 48, 90
_RESIDUAL_SCALES = {0.05: 0.0014**2, 0.014: 0.001**2}  # each length, and its variance
_EAR_SPREADS_M = ((0.003, 0.004, 0.002), (0.002, 0.004, 0.001), (0.005, 0.001, 0.002))  # moved, stretched, flared
_LOPSIDED = 0.35
_HEAD_JOINT_M = (0.0, -0.02, 0.0)
# fmt: off
_MATCHES = {  # MediaPipe's points, and the same ones among the scan's 68
    33: 36, 160: 37, 158: 38, 133: 39, 153: 40, 144: 41, 362: 42, 385: 43, 387: 44, 263: 45, 373: 46, 380: 47,
    168: 27, 4: 30, 2: 33, 61: 48, 37: 50, 0: 51, 267: 52, 291: 54, 17: 57, 78: 60, 13: 62, 308: 64, 14: 66, 152: 8,
}
# fmt: on


def _ears(points: Tensor) -> Tensor:
    """How far each vertex stands off the side of the skull, which is a quadric through what lies round the ear."""
    x, y, z = points.unbind(-1)
    apart = torch.hypot((y - 0.004) / 0.04, z / 0.031)
    side, terms = x.abs() > 0.045, torch.stack([x * 0 + 1, y, z, y * y, z * z, y * z], dim=1).double()
    around = side & (apart > 1) & (apart < 1.35)
    skull = terms @ torch.linalg.lstsq(terms[around], x.abs()[around, None].double()).solution
    return (x.abs() - skull[:, 0].float()).clamp_min(0) * side * smoothstep(apart, 1.1, 0.95)


def _residuals(points: Tensor, standing: Tensor) -> tuple[Tensor, Tensor]:
    """The leading eigenfunctions of a Gaussian process over the face, then the ears' own modes."""
    face = smoothstep(points[:, 2], 0.0, 0.06) * smoothstep(points[:, 1], 0.09, 0.05)
    left = points[:, 0] > 0
    sites = left.nonzero()[::3, 0]
    modes, even = [], []
    for parity in (1, -1):
        kernel = torch.zeros(len(points), len(sites))
        for (length, variance), reach in zip(_RESIDUAL_SCALES.items(), (face * 0 + 1, face), strict=True):
            near, far = (
                torch.exp(-(torch.cdist(points, each) ** 2) / (2 * length**2))
                for each in (points[sites], points[sites] * FLIP)
            )
            kernel += variance * (near + parity * far) * reach[:, None] * reach[sites]
        strengths, vectors = torch.linalg.eigh(kernel[sites].double())
        count = _MODES // 2
        ear = smoothstep(standing, 0, 0.003) * torch.where(left, 1, parity)
        own = torch.stack([ear, ear * points[:, 1] / 0.03, ear * standing / standing.max()])
        modes.append(torch.cat([(kernel.double() @ (vectors[:, -count:] / strengths[-count:].sqrt())).T.float(), own]))
        # A symmetric change is odd across the face and even along the other two axes.
        alike = torch.where(FLIP * parity > 0, 1, _LOPSIDED)
        even.append(alike * torch.cat([torch.ones(count, 3), torch.tensor(_EAR_SPREADS_M)]))
    fields = torch.cat(modes)
    sizes = fields.abs().amax(1, keepdim=True)
    return fields / sizes, torch.cat(even) * sizes


def _landmarks(skin: Mesh, scan: Scan, average: Tensor, jaw: Tensor) -> tuple[Tensor, Tensor]:
    """Where the average face's landmarks lie. `jaw` is how far each vertex drops when the mouth opens."""
    matched = average[list(_MATCHES)]
    wanted = average + interpolate(
        matched, scan.neutral[scan.landmarks[list(_MATCHES.values())]] - matched, average, {0.015: 1.0}
    )
    dense, face = (
        torch.from_numpy(each)
        for each in trimesh.sample.sample_surface(
            trimesh.Trimesh(skin.vertices, skin.faces, process=False), 3_000_000, seed=0
        )
    )
    # Depth is the labeller's guess, so it counts for little. Lips that touch are told apart by the jaw.
    squash, lower = torch.tensor([1, 1, 0.25]), (jaw[skin.faces[face]].mean(1) > jaw.max() / 2)
    outward = skin.normals[skin.faces[face], 2].mean(1) > -0.5
    dense, face, lower = dense[outward].float(), face[outward], lower[outward]
    nearest = torch.from_numpy(KDTree(dense * squash).query(wanted * squash)[1])
    half = len(anatomy.MOUTH) // 2
    for lip, side in ((anatomy.MOUTH[2 : half - 1], ~lower), (anatomy.MOUTH[half + 2 : -1], lower)):
        nearest[lip] = side.nonzero()[KDTree(dense[side] * squash).query(wanted[lip] * squash)[1], 0]
    corners = skin.faces[face[nearest]].long()
    weights = trimesh.triangles.points_to_barycentric(skin.vertices[corners].numpy(), dense[nearest].numpy())
    return corners, torch.from_numpy(weights).float()


def _shade(mesh: Mesh) -> Tensor:
    reached, total = torch.zeros(len(mesh.vertices)), torch.zeros(len(mesh.vertices))
    directions = F.normalize(torch.randn(300, 3, generator=torch.Generator().manual_seed(0)), dim=1)
    for x, y, z in torch.cat([directions, directions * FLIP]).tolist():
        camera = Camera.orbit(np.degrees(np.arctan2(x, z)), np.degrees(np.arcsin(y)), 2, 5)
        projected, depth = camera.project(mesh.vertices + 0.0006 * mesh.normals), depth_map([mesh], camera, 768)
        behind = projected[:, 2] - sample_image(depth.where(depth > 0, 9)[None], projected[None], mode="nearest")[0, 0]
        facing = (mesh.normals @ torch.tensor([x, y, z])).clamp_min(0)
        reached, total = reached + facing * (behind < 0.0005), total + facing
    return reached / total.clamp_min(1e-6)


def _identities(offsets: Tensor, face: Tensor) -> Tensor:
    """Principal components on our mesh, of heads that are moved until the middles of their faces agree."""
    centred = offsets - offsets[:, face].mean(1, keepdim=True)
    _, strengths, directions = torch.linalg.svd(centred.flatten(1), full_matrices=False)
    return (strengths[:, None] * directions)[:_IDENTITIES].unflatten(1, (-1, 3))


def build(shop: Workshop) -> None:
    scan = load_scan(shop.shared / "heads")
    pieces = build_pieces(scan)
    whole = Piece.joined(pieces)
    neutral, skin = whole.mesh.vertices, pieces[0].mesh
    inner = torch.arange(len(neutral)) >= len(skin.vertices)
    # The end of the neck sinks, so that it lies inside the bust.
    sunk = smoothstep(neck_height(neutral), NECK_BASE_M + 0.018, NECK_BASE_M - 0.012)[:, None]
    neutral = neutral - 0.012 * sunk * whole.mesh.normals
    standing = _ears(neutral)
    residuals, spreads = _residuals(neutral, standing)
    jaw = whole.expressions[scan.expression_names.index("jawOpen")].norm(dim=1)
    average = average_face(shop)
    corners, weights = _landmarks(skin, scan, average, jaw)
    on_outline = smoothstep(torch.cdist(average, average[anatomy.OVAL]).amin(1, keepdim=True), 0.02, 0)
    eye = scan.neutral[scan.left_eye].mean(0)
    tensors = {
        "neutral": neutral,
        "faces": whole.mesh.faces,
        "uv": whole.mesh.uv,
        "identities": _identities(whole.identities, corners.unique()).half(),
        "expressions": whole.expressions.half(),
        "residuals": residuals.half(),
        "residual_spreads": spreads,
        "landmark_vertices": corners,
        "landmark_weights": weights,
        "landmark_offsets": (average - (neutral[corners] * weights[..., None]).sum(1)) * on_outline,
        "mirror": whole.mirror,
        "ears": smoothstep(standing, 0, 0.003),
        "inner": inner.float(),
        "shade": _shade(whole.mesh),
        "joints": torch.stack([torch.tensor(NECK_JOINT_M), torch.tensor(_HEAD_JOINT_M), eye * FLIP, eye]),
    }
    content = {"expression_names": scan.expression_names}
    write_tensors(shop.weights / "head" / "template.safetensors", "head template", 1, tensors, content)
