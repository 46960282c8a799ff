"""Write the files of a result, in memory that does not grow with the number of frames."""

import math
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import repeat
from pathlib import Path

import numpy as np

from nerf_diffusion.animation.pose import Pose
from nerf_diffusion.api.backgrounds import DEFAULT_BACKGROUND, PHOTO, background_colour
from nerf_diffusion.api.output import Output, frame_size
from nerf_diffusion.api.provenance import software
from nerf_diffusion.api.shots import AnyShots, Shot
from nerf_diffusion.api.threads import in_order
from nerf_diffusion.api.views import HeadViews
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.records import Frame
from nerf_diffusion.media import loops, pictures
from nerf_diffusion.media.cameras import intrinsics, pose, save_landmarks
from nerf_diffusion.media.folder import RUN_FILE, RUN_VERSION, file_hashes, files_in
from nerf_diffusion.media.video import mp4_writer, webm_writer
from nerf_diffusion.progress import Progress
from nerf_diffusion.storage import write_json

_SHEET_VIEWS, _SHEET_COLUMNS, _SHEET_SIZE = 8, 4, 384
_LOOP_FRAMES, _LOOP_SIZE = 96, 512
_PHOTO_VIEW_SIZE = 1024


def write_run(folder: Path, facts: dict[str, object]) -> None:
    """The last file of a result, which lists the others."""
    names = files_in(folder)
    files = {"files": [*names, RUN_FILE], "sha256": file_hashes(folder, names)}
    write_json(folder / RUN_FILE, "run", RUN_VERSION, {"software": software(), **facts, **files})


def frame_files(index: int, depth: bool) -> dict[str, str]:
    folders = {"file_path": "images"} | ({"depth_file_path": "depth", "mask_path": "masks"} if depth else {})
    return {key: f"{name}/{index:04d}.png" for key, name in folders.items()}


def write_views(
    folder: Path, head: HeadViews, shots: AnyShots, output: Output, video: bool, progress: Progress
) -> None:
    """Frames are drawn and saved on other threads while this one encodes the videos."""
    count, size, fps, real = len(shots), frame_size(output.size), output.frame_rate, head.subject.real
    cameras = [shot.camera for shot in shots]
    usual = head.background(output, cameras[0])
    for name in frame_files(0, output.depth).values():
        (folder / name).parent.mkdir()

    def save_frame(job: tuple[int, Shot, Frame | None]) -> tuple[np.ndarray, np.ndarray]:
        index, shot, sampled = job
        frame, names = sampled or head.draw(shot, size), frame_files(index, output.depth)
        own = shot.background
        behind = usual if own is None else head.background(replace(output, background=own), shot.camera)
        picture = pictures.over(frame.rgba, behind)
        pictures.save_picture(folder / names["file_path"], picture, real)
        if output.depth:
            millimetres = pictures.depth_millimetres(frame.depth)
            pictures.save_picture(folder / names["depth_file_path"], millimetres, real)
            pictures.save_picture(folder / names["mask_path"], (millimetres > 0) * np.uint8(255), real)
        return frame.rgba, picture

    on_sheet = _sheet_views(cameras, in_time=bool(output.orbit or output.motion))
    stride = math.ceil(count / _LOOP_FRAMES)
    jobs = zip(
        range(count), head.ready(shots), repeat(None) if head.surface else head.render(shots, size), strict=False
    )
    sheet, loop = {}, []
    progress("Rendering", 0, count)
    with ExitStack() as stack:
        mp4 = video and stack.enter_context(mp4_writer(folder / "turntable.mp4", size, fps, real))
        webm = output.webm and stack.enter_context(webm_writer(folder / "turntable.webm", size, fps, real))
        # Closing waits for the threads, which must not write into a folder that is being cleared away.
        saved = stack.enter_context(closing(in_order(save_frame, jobs, math.prod(size))))
        for index, (alone, picture) in enumerate(saved):
            if mp4:
                mp4(_opaque(picture))
            if webm:
                webm(alone)
            if index in on_sheet:
                sheet[index] = pictures.shrink(_opaque(picture), _SHEET_SIZE)
            if (output.gif or output.webp) and index % stride == 0:
                loop.append(pictures.shrink(picture, _LOOP_SIZE))
            progress("Rendering", index + 1, count)

    columns = math.ceil(len(sheet) / math.ceil(len(sheet) / _SHEET_COLUMNS))
    pictures.save_picture(folder / "sheet.jpg", pictures.sheet([sheet[index] for index in on_sheet], columns), real)
    if output.gif:
        loops.save_gif(folder / "turntable.gif", list(map(_opaque, loop)), fps / stride, real)
    if output.webp:
        loops.save_webp(folder / "turntable.webp", loop, fps / stride, real)


def _opaque(picture: np.ndarray) -> np.ndarray:
    """For the formats that have no alpha."""
    return pictures.over(picture, background_colour(DEFAULT_BACKGROUND)) if picture.shape[2] == 4 else picture


def _sheet_views(cameras: Sequence[Camera], in_time: bool) -> list[int]:
    """All of a few frames, or else those evenly spaced in time, or the ones nearest to evenly spaced yaws."""
    if len(cameras) <= _SHEET_VIEWS:
        return list(range(len(cameras)))
    if in_time:
        return [view * len(cameras) // _SHEET_VIEWS for view in range(_SHEET_VIEWS)]
    yaws = np.array([camera.angles_deg[0] for camera in cameras])
    chosen: list[int] = []
    for target in np.linspace(yaws.min(), yaws.max(), _SHEET_VIEWS):
        chosen.append(next(int(i) for i in np.abs(yaws - target).argsort(kind="stable") if i not in chosen))
    return sorted(chosen, key=yaws.__getitem__)


def write_landmarks(folder: Path, head: HeadViews, shots: AnyShots, size: tuple[int, int]) -> None:
    """One set, or for a face that moves, one for each frame. Nothing if the prior knows none."""
    first = next(iter(shots)).pose
    if (landmarks := head.landmarks(first)) is None:
        return
    still = all(shot.pose == first for shot in shots)
    rig = None if still else head.rig
    each = (rig.landmarks(shot.pose or Pose()) for shot in shots) if rig else landmarks
    save_landmarks(folder / "landmarks.json", each, [shot.camera for shot in shots], size)


def write_photo_view(folder: Path, head: HeadViews, output: Output) -> dict[str, object]:
    """The head where the photo shows it, in the photo's shape. Returns its entry for `transforms.json`."""
    camera, shape = head.subject.photo_camera, head.subject.photo_size
    if camera is None or shape is None or head.surface is None:
        return {}
    scale = min(1, max(output.width, output.height, _PHOTO_VIEW_SIZE) / max(shape))
    width, height = (max(1, round(side * scale)) for side in shape)
    plain = output.background if isinstance(output.background, str) and output.background != PHOTO else None
    frame = head.draw(Shot(camera, head.pose(output.expression)), (width, height))
    picture = pictures.over(frame.rgba, background_colour(plain or DEFAULT_BACKGROUND))
    pictures.save_picture(folder / "photo_view.png", picture, from_photo=True)
    return {"photo_view": {"file_path": "photo_view.png", **intrinsics(camera, width, height), **pose(camera)}}
