"""The tensors in which a person is stored, and what a file must satisfy before any of them is used."""

from collections.abc import Mapping

import torch
from torch import Tensor

from nerf_diffusion.errors import UserError
from nerf_diffusion.head import anatomy

PARTS = ("skin", "hair", "clothes", "fringe", "glasses")
WORN = {name: f"worn.{name}" for name in ("hat", "updo", "earrings", "frames")}
"""The opaque things that a person can wear, and the part that holds each."""
COEFFICIENTS = ("identity", "expression")
TEXTURE_SIDE = range(2, 4097)
FARTHEST_M = 0.5
"""Along any axis, which keeps every point in front of a camera a metre away."""

_VERTICES, _FACES, _COEFFICIENTS = range(3, 200_001), range(1, 400_001), range(1025)
_MATERIALS = 3


def to_bytes(maps: Tensor) -> Tensor:
    return maps.clamp(0, 1).mul_(255).round_().byte().contiguous()


def require(
    code: Mapping[str, Tensor],
    name: str,
    dtype: torch.dtype,
    shape: tuple[int | range, ...],
    within: tuple[float, float] | None = None,
) -> None:
    """Raise UserError unless the code has such a tensor."""
    tensor = code.get(name)
    if not (
        tensor is not None
        and (tensor.dtype, tensor.ndim) == (dtype, len(shape))
        and all(
            n in size if isinstance(size, range) else n == size for n, size in zip(tensor.shape, shape, strict=True)
        )
        and (within is None or ((tensor >= within[0]) & (tensor <= within[1])).all())
    ):
        words = name.replace("_", " ").replace(".", " ")
        raise UserError(f"The subject is damaged: its {words} cannot be used.")


def check_code(code: Mapping[str, Tensor]) -> None:
    """The rasteriser trusts its indices, so none from a file may reach it unchecked."""
    near, finite = (-FARTHEST_M, FARTHEST_M), torch.finfo(torch.float32)
    require(code, "landmarks", torch.float32, (anatomy.POINTS, 3), near)
    for name in code.keys() & COEFFICIENTS:
        require(code, name, torch.float32, (_COEFFICIENTS,), (finite.min, finite.max))
    for part in (*PARTS, *WORN.values()):
        if part == "skin" or any(name.startswith(f"{part}.") for name in code):
            require(code, f"{part}.vertices", torch.float32, (_VERTICES, 3), near)
            count = len(code[f"{part}.vertices"])
            require(code, f"{part}.faces", torch.int32, (_FACES, 3), (0, count - 1))
            require(code, f"{part}.uv", torch.float32, (count, 2), (0, 1))
            require(code, f"{part}.texture", torch.uint8, (range(3, 5), TEXTURE_SIDE, TEXTURE_SIDE))
            require(code, f"{part}.materials", torch.uint8, (_MATERIALS, range(1, 4097), range(1, 4097)))
