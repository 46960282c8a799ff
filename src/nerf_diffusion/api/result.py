"""Write the files of a result, in memory that does not grow with the number of frames."""

import math
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from nerf_diffusion.api.output import DEFAULT_BACKGROUND, Output, background_colour
from nerf_diffusion.api.provenance import software
from nerf_diffusion.api.subject import Subject
from nerf_diffusion.api.threads import in_order
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.records import Frame
from nerf_diffusion.geometry.surface import Surface
from nerf_diffusion.media import pictures, video
from nerf_diffusion.media.cameras import intrinsics, pose
from nerf_diffusion.media.folder import RUN_FILE, RUN_VERSION, file_hashes, files_in
from nerf_diffusion.progress import Progress
from nerf_diffusion.rendering.raster import draw
from nerf_diffusion.storage import write_json

_SHEET_VIEWS, _SHEET_COLUMNS, _SHEET_SIZE = 8, 4, 384
_ANIMATION_FRAMES, _ANIMATION_SIZE = 96, 512
_PHOTO_VIEW_SIZE = 1024


def write_run(folder: Path, facts: dict[str, object]) -> None:
    """The last file of a result, which lists the others."""
    files = {"files": [*files_in(folder), RUN_FILE], "sha256": file_hashes(folder, files_in(folder))}
    write_json(folder / RUN_FILE, "run", RUN_VERSION, {"software": software(), **facts, **files})


def frame_files(index: int, depth: bool) -> dict[str, str]:
    folders = {"file_path": "images"} | ({"depth_file_path": "depth", "mask_path": "masks"} if depth else {})
    return {key: f"{name}/{index:04d}.png" for key, name in folders.items()}


def write_views(
    folder: Path,
    frames: Iterable[Frame],
    cameras: Sequence[Camera],
    files: Sequence[dict[str, str]],
    output: Output,
    real: bool,
    progress: Progress,
) -> None:
    """Frames are drawn and saved on other threads while this one encodes the video."""
    count, background = len(cameras), background_colour(output.background)
    fps = output.fps or max(1, min(24, count // 2))
    for name in files[0].values():
        (folder / name).parent.mkdir()

    def save_frame(job: tuple[Frame, dict[str, str]]) -> np.ndarray:
        frame, names = job
        picture = pictures.over(frame.rgba, background)
        pictures.save_picture(folder / names["file_path"], picture, real)
        if output.depth:
            millimetres = pictures.depth_millimetres(frame.depth)
            pictures.save_picture(folder / names["depth_file_path"], millimetres, real)
            pictures.save_picture(folder / names["mask_path"], (millimetres > 0) * np.uint8(255), real)
        return picture

    on_sheet = _sheet_views(cameras, output.orbit)
    stride = math.ceil(count / _ANIMATION_FRAMES)
    sheet, animation = {}, []
    progress("Rendering", 0, count)
    with (
        video.mp4_writer(folder / "turntable.mp4", output.size, fps, real) as append,
        # Closing waits for the threads, which must not write into a folder that is being cleared away.
        closing(in_order(save_frame, zip(frames, files, strict=True), output.size)) as saved,
    ):
        for index, picture in enumerate(saved):
            append(opaque := _opaque(picture))
            if index in on_sheet:
                sheet[index] = pictures.shrink(opaque, _SHEET_SIZE)
            if (output.gif or output.webp) and index % stride == 0:
                animation.append(pictures.shrink(picture, _ANIMATION_SIZE))
            progress("Rendering", index + 1, count)

    columns = math.ceil(len(sheet) / math.ceil(len(sheet) / _SHEET_COLUMNS))
    pictures.save_picture(folder / "sheet.jpg", pictures.sheet([sheet[index] for index in on_sheet], columns), real)
    if output.gif:
        video.save_gif(folder / "turntable.gif", list(map(_opaque, animation)), fps / stride, real)
    if output.webp:
        video.save_webp(folder / "turntable.webp", animation, fps / stride, real)


def _opaque(picture: np.ndarray) -> np.ndarray:
    """For the formats that have no alpha."""
    return pictures.over(picture, background_colour(DEFAULT_BACKGROUND)) if picture.shape[2] == 4 else picture


def _sheet_views(cameras: Sequence[Camera], orbit: bool) -> list[int]:
    """All of a few frames, or the ones nearest to evenly spaced yaws."""
    if len(cameras) <= _SHEET_VIEWS:
        return list(range(len(cameras)))
    if orbit:
        return [view * len(cameras) // _SHEET_VIEWS for view in range(_SHEET_VIEWS)]
    yaws = np.array([camera.angles_deg[0] for camera in cameras])
    chosen: list[int] = []
    for target in np.linspace(yaws.min(), yaws.max(), _SHEET_VIEWS):
        chosen.append(next(int(i) for i in np.abs(yaws - target).argsort(kind="stable") if i not in chosen))
    return sorted(chosen, key=yaws.__getitem__)


def write_photo_view(folder: Path, subject: Subject, surface: Surface | None, output: Output) -> dict[str, object]:
    """The head where the photo shows it, in the photo's shape. Returns its entry for `transforms.json`."""
    camera, shape = subject.photo_camera, subject.photo_size
    if camera is None or shape is None or surface is None:
        return {}
    scale = min(1, max(output.size, _PHOTO_VIEW_SIZE) / max(shape))
    width, height = (max(1, round(side * scale)) for side in shape)
    picture = pictures.over(draw(surface, camera, width, height).rgba, background_colour(output.background))
    pictures.save_picture(folder / "photo_view.png", picture, from_photo=True)
    return {"photo_view": {"file_path": "photo_view.png", **intrinsics(camera, width, height), **pose(camera)}}
