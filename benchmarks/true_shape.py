"""How far a GLB's outer surface is from a true bust, for `gate.py`.

It has a z-buffer of its own, so that the measure does not move with the package that it measures.
"""

import io
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
import torch
import trimesh
from numba import njit
from PIL import Image
from scipy.spatial import KDTree

from nerf_diffusion import Head
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.pose import similarity

_EYES_M = np.array([0, 0.02, 0.075])  # where the head frame has the busts' origin
_FOCAL, _SIZE = 2.4, 768
_FRONT = Camera.orbit(0, 0, 1, _FOCAL)
_SIDES_AND_BACK = [Camera.orbit(yaw, 0, 1, _FOCAL) for yaw in (-90, 90, 180)]
_ALL_ROUND = [Camera.orbit(yaw, pitch, 1, _FOCAL) for yaw in range(0, 360, 45) for pitch in (-30, 30)]
_FACE_M = np.array([[-0.06, -0.1, -0.04], [0.06, 0.05, 0.1]]) + _EYES_M  # a box
_NECK_BASE_M = -0.14 + _EYES_M[1]
_SEE_THROUGH = ("fringe", "visor", "shadows")
_BACKGROUND = (150, 165, 180)


@njit
def _first_hits(corners: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """From corners [face, 3, (x, y, inverse depth)], each pixel's nearest face or -1, and its corners' weights."""
    faces, weights, nearest = np.full((size, size), -1), np.zeros((size, size, 3)), np.zeros((size, size))
    for face, corner in enumerate(corners):
        xs, ys = corner[:, 0], corner[:, 1]
        area = (xs[1] - xs[0]) * (ys[2] - ys[0]) - (ys[1] - ys[0]) * (xs[2] - xs[0])
        if abs(area) < 1e-9:
            continue
        for y in range(max(int(ys.min()), 0), min(int(ys.max()) + 1, size)):
            for x in range(max(int(xs.min()), 0), min(int(xs.max()) + 1, size)):
                b = ((x - xs[0]) * (ys[2] - ys[0]) - (y - ys[0]) * (xs[2] - xs[0])) / area
                c = ((y - ys[0]) * (xs[1] - xs[0]) - (x - xs[0]) * (ys[1] - ys[0])) / area
                parts = (1 - b - c) * corner[0, 2], b * corner[1, 2], c * corner[2, 2]
                if min(parts) >= 0 and sum(parts) > nearest[y, x]:
                    faces[y, x], nearest[y, x] = face, sum(parts)
                    for index in range(3):
                        weights[y, x, index] = parts[index] / sum(parts)
    return faces, weights


def _seen(triangles: np.ndarray, values: np.ndarray, camera: Camera, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The corners' values [face, 3, channel] at each pixel, and its face or -1."""
    projected = camera.project(torch.from_numpy(triangles)).numpy()
    faces, weights = _first_hits(np.concatenate([projected[..., :2] * size - 0.5, 1 / projected[..., 2:]], -1), size)
    return np.einsum("yxc,yxcv->yxv", weights, values[faces]), faces


def outer_points(triangles: np.ndarray, cameras: list[Camera], size: int) -> np.ndarray:
    """Points [point, 3] of triangles [face, 3, 3], evenly spaced as the cameras see them."""
    views = (_seen(triangles, triangles, camera, size) for camera in cameras)
    return np.concatenate([points[faces >= 0] for points, faces in views])


@dataclass
class TrueBust:
    path: Path

    @cached_property
    def _arrays(self) -> dict[str, np.ndarray]:
        return dict(np.load(self.path))

    @cached_property
    def triangles(self) -> np.ndarray:
        return (self._arrays["vertices"].astype(float) / 100 + _EYES_M)[self._arrays["triangles"]]

    def photo(self) -> Image.Image:
        """From the front, with a little light from the camera, since the textures hold none."""
        arrays, size = self._arrays, 2 * _SIZE
        normals = trimesh.Trimesh(arrays["vertices"], arrays["triangles"], process=False).vertex_normals
        values, faces = _seen(self.triangles, np.c_[arrays["uv"], normals[:, 2]][arrays["triangles"]], _FRONT, size)
        parts, picture = arrays["part_names"][arrays["triangle_part"]], np.full((size, size, 3), _BACKGROUND, np.uint8)
        for suffix, own in (("", parts != "wig"), ("_wig", parts == "wig")):
            if own.any():
                texture = np.asarray(Image.open(self.path.with_name(f"{self.path.stem}{suffix}.webp")).convert("RGB"))
                places = (np.abs(values[..., :2] - (0, 1)) * texture.shape[1::-1] - 0.5).astype(np.float32)
                colour = cv2.remap(texture, places, None, cv2.INTER_LINEAR) * (0.7 + 0.3 * np.abs(values[..., 2:]))
                np.copyto(picture, colour.astype(np.uint8), where=(own[faces] & (faces >= 0))[..., None])
        return Image.fromarray(picture).reduce(2)

    def errors_mm(self, head: Head) -> dict[str, float]:
        """Mean distances from the true surface to the outer surface of the head that was made from `photo`."""
        scene = trimesh.load_scene(io.BytesIO(head.glb()), "glb", process=False)
        ours = np.concatenate([mesh.triangles for name, mesh in scene.geometry.items() if name not in _SEE_THROUGH])

        # One picture gives no scale. The photo's pixels pair the two faces: nearest points would let them slide.
        true, faces = _seen(self.triangles, self.triangles, _FRONT, _SIZE // 4)
        made, made_faces = _seen(ours, ours, head.subject.photo_camera, _SIZE // 4)
        both = (faces >= 0) & (made_faces >= 0) & _on_face(true)
        rotation, scale, shift = similarity(torch.from_numpy(made[both]), torch.from_numpy(true[both]))
        outer = scale * outer_points(ours, _ALL_ROUND, _SIZE // 2) @ rotation.numpy().T + shift.numpy()

        points = outer_points(self.triangles, _SIDES_AND_BACK, _SIZE // 8)
        points = points[points[:, 1] > _NECK_BASE_M]
        gaps_mm = 1000 * KDTree(outer, balanced_tree=False, compact_nodes=False).query(points)[0]
        return {"face_mm": gaps_mm[_on_face(points)].mean(), "elsewhere_mm": gaps_mm[~_on_face(points)].mean()}


def _on_face(points: np.ndarray) -> np.ndarray:
    return ((points > _FACE_M[0]) & (points < _FACE_M[1])).all(-1)
