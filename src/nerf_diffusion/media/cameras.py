"""Write cameras and landmarks in nerfstudio's conventions."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.storage import write_json, write_json_rows

_HEAD_TO_WORLD = torch.tensor([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
"""The head frame has +y up, as glTF does, and nerfstudio's world has +z up: (x, y, z) becomes (x, -z, y)."""

_STILL, _VARYING = 1, 2
"""Format versions. A file with a lens or landmarks for each frame has the later, since it lacks the shared keys."""

Size = int | tuple[int, int]  # a square's side, or a width and a height


def _rounded(values: Tensor, decimals: int) -> list:
    return (values.double().round(decimals=decimals) + 0.0).tolist()  # adding zero clears the sign of -0.0


def intrinsics(camera: Camera, width: int, height: int) -> dict[str, float]:
    focal, (across, down) = float(camera.focal) * width, map(float, camera.centre)
    return {"fl_x": focal, "fl_y": focal, "cx": across * width, "cy": down * width, "w": width, "h": height}


def pose(camera: Camera) -> dict[str, object]:
    yaw, pitch = _rounded(torch.tensor(camera.angles_deg), 3)
    return {"transform_matrix": _rounded(_HEAD_TO_WORLD @ camera.to_head, 7), "yaw_deg": yaw, "pitch_deg": pitch}


def _sides(size: Size) -> tuple[int, int]:
    return (size, size) if isinstance(size, int) else size


def save_transforms(
    path: Path, cameras: Sequence[Camera], size: Size, files: Sequence[Mapping[str, object]], extra: dict[str, object]
) -> None:
    """`files` holds each frame's "file_path" and any other keys. A lens that all share is written once."""
    shared = len({(camera.focal, camera.centre) for camera in cameras}) == 1
    frames = [
        {**names, **pose(camera), **({} if shared else intrinsics(camera, *_sides(size)))}
        for camera, names in zip(cameras, files, strict=True)
    ]
    lens = {"camera_model": "OPENCV", **(intrinsics(cameras[0], *_sides(size)) if shared else {})}
    write_json(path, "cameras", _STILL if shared else _VARYING, {**lens, "frames": frames, **extra})


def save_landmarks(
    path: Path,
    landmarks: Tensor | Iterable[Tensor],
    cameras: Sequence[Camera],
    size: Size,
    visible: Sequence[Tensor] | None = None,
) -> None:
    """Landmarks [point, 3] of the head frame, or one such set for each camera, in the world and in pixels."""

    def in_world(points: Tensor) -> list:
        return _rounded(points @ _HEAD_TO_WORLD[:3, :3].T, 5)

    still = {"world": in_world(landmarks)} if isinstance(landmarks, Tensor) else {}

    def rows() -> Iterator[dict[str, list]]:
        each = [landmarks] * len(cameras) if isinstance(landmarks, Tensor) else landmarks
        for index, (camera, points) in enumerate(zip(cameras, each, strict=True)):
            row = {"pixels": _rounded(camera.project(points)[:, :2] * _sides(size)[0], 2)}
            row |= {} if still else {"world_by_frame": in_world(points)}
            yield row | ({"visible": visible[index].tolist()} if visible else {})

    write_json_rows(path, "landmarks", _STILL if still else _VARYING, still, rows())
