"""Open the code of a version 1 subject, whose skin, hair and clothes are one radius map over capsule coordinates."""

from collections.abc import Mapping

import torch
from torch import Tensor

from nerf_diffusion.geometry import capsule
from nerf_diffusion.geometry.mesh import grid_mesh
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.codes import FARTHEST_M, TEXTURE_SIDE, require, to_bytes
from nerf_diffusion.head.regions import LEAST_HAIR_M2, cheeks, face_depth_mm
from nerf_diffusion.imaging.maps import resize, smoothstep
from nerf_diffusion.imaging.retouch import log_colour

_GRID_SIDE = range(2, 441)
_ABOVE_COLLARS_M = -0.04
_UNKNOWN_CLOTH = torch.full((1, 2, 2), 127, dtype=torch.uint8)


def is_version1(code: Mapping[str, Tensor]) -> bool:
    return "radius" in code


def check_version1(code: Mapping[str, Tensor]) -> None:
    near, code = (-FARTHEST_M, FARTHEST_M), {"cloth": _UNKNOWN_CLOTH, **code}
    require(code, "radius", torch.float32, (_GRID_SIDE, _GRID_SIDE), near)
    require(code, "landmarks", torch.float32, (anatomy.POINTS, 3), near)
    require(code, "fringe_points", torch.float32, (_GRID_SIDE, _GRID_SIDE, 3), near)
    for name, channels in (("texture", 3), ("hair", 1), ("cloth", 1), ("fringe_texture", 4)):
        require(code, name, torch.uint8, (channels, TEXTURE_SIDE, TEXTURE_SIDE))


def upgraded(code: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The same person in today's tensors."""
    points, size = capsule.points(code["radius"]), (code["hair"].shape[1], code["hair"].shape[2])
    hair, cloth = _without_headwear(points, code["hair"] / 255, resize(code.get("cloth", _UNKNOWN_CLOTH) / 255, size))
    bare = _bare(points, code["landmarks"], code["texture"] / 255, hair, cloth)
    materials = torch.cat([hair, (1 - hair) * (1 - resize(bare, size)), torch.zeros_like(hair)])
    parts = {
        "skin": (points, code["texture"], materials),
        "fringe": (code["fringe_points"], code["fringe_texture"], torch.eye(3)[0, :, None, None]),
    }
    tensors = {"landmarks": code["landmarks"]}
    for part, (grid, texture, made_of) in parts.items():
        stored = {**vars(grid_mesh(grid, texture.shape[1:])), "texture": texture, "materials": to_bytes(made_of)}
        tensors |= {f"{part}.{name}": tensor for name, tensor in stored.items()}
    return tensors


def _without_headwear(points: Tensor, hair: Tensor, cloth: Tensor) -> tuple[Tensor, Tensor]:
    """Its two masks overlap, and often take a hat or a scarf for hair."""
    size = hair.shape[1], hair.shape[2]
    # The area of each cell as the front sees it, since the back of a head is a guess.
    area = resize(torch.linalg.cross(*torch.gradient(points, dim=(0, 1)))[None, ..., 2].clamp_min(0), size)
    area = area * points[..., 0].numel() / hair.numel()
    worn = smoothstep(cloth, 0.55, 0.8) * (resize(points[None, ..., 1], size) > _ABOVE_COLLARS_M)
    headwear_m2, hair_m2 = (worn * area).sum(), (hair * (1 - worn) * area).sum()
    if headwear_m2 < LEAST_HAIR_M2:
        return hair, cloth
    # Under more cloth than hair, what is taken for hair is mostly the cloth's own folds and shadows.
    real = hair * (1 - worn) * (hair_m2 > headwear_m2)
    return real, torch.maximum(cloth, hair - real)


def _bare(points: Tensor, landmarks: Tensor, *maps: Tensor) -> Tensor:
    """Off the face, skin is whatever is warm in colour and surely bare, or has its hue and is not surely worn."""
    colour, hair, cloth = (resize(each, (points.shape[0], points.shape[1])) for each in maps)
    tone, face_depth, (x, y, _) = log_colour(colour), face_depth_mm(landmarks, points), points.unbind(-1)
    weight = (1 - hair + 1e-4) * cheeks(points, face_depth)
    skin_tone = (tone * weight).sum((1, 2)) / weight.sum().clamp_min(1e-6)
    apart = tone - skin_tone[:, None, None]
    alike = smoothstep((apart - apart.mean(0)).norm(dim=0), 0.26, 0.15) * smoothstep(apart.mean(0), -1.5, -1.0)
    alike = torch.maximum(alike, smoothstep(cloth, 0.4, 0.1))
    hued = (skin_tone[0] - skin_tone[2]).clamp_min(0.02)
    alike = alike * smoothstep((tone[0] - tone[2]) / hued, 0.3, 0.55).maximum(smoothstep(hued, 0.08, 0.04))
    neck = smoothstep(y, -0.13, -0.1) * smoothstep(y, 0.04, 0.02) * smoothstep(x.abs(), 0.06, 0.04) * 0.6
    return torch.maximum(smoothstep(cloth, 0.9, 0.5) * torch.maximum(alike, neck), smoothstep(face_depth, -5, 2))
