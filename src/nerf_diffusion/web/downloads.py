"""The files that the page offers. Each is the one that `generate` writes."""

import math
import re
import zipfile
from pathlib import Path

from nerf_diffusion.api.backgrounds import PHOTO
from nerf_diffusion.api.head import Head
from nerf_diffusion.api.output import Output
from nerf_diffusion.errors import UserError
from nerf_diffusion.media.folder import files_in
from nerf_diffusion.media.pictures import save_picture
from nerf_diffusion.web.jobs import Reply
from nerf_diffusion.web.uploads import private_folder
from nerf_diffusion.web.wish import FILES, Wish

CLIPS = ("video", "gif", "webp", "webm")
# In all frames. A zip must be small enough to be opened again, and a clip's frames pass through the temporary folder.
MAX_PIXELS = {"frames": 2**28} | dict.fromkeys(CLIPS, 2**31)

_LONGEST_PERSON, _LONGEST_STEM = 24, 60  # in letters, of up to four bytes each


def download(head: Head, wish: Wish, output: Output) -> Reply:
    if wish.file in CLIPS and output.frame_count == 1:
        raise UserError("Nothing would move in this clip: choose a camera move or a face motion.")
    if output.frame_count * output.width * output.height > MAX_PIXELS.get(wish.file, math.inf):
        raise UserError(f"{output.frame_count} frames of this size are too many for one file: choose a smaller size.")
    result = {"name": file_name(head, wish)}
    if wish.file == "mesh":
        return result, head.glb(output.expression, output.motion, triangles=output.triangles)
    with private_folder() as folder:
        return result, _written(head, wish, output, folder).read_bytes()


def file_name(head: Head, wish: Wish) -> str:
    """After the person and the edits that it shows, such as seed-7-pink-hair.mp4."""
    words = [(wish.name[:_LONGEST_PERSON] or "head") if wish.seed is None else f"seed {wish.seed}"]
    if wish.file != "subject":  # which is unedited
        words += [head.outcome.prompt, f"take {wish.noise_seed + 1}" * bool(wish.noise_seed and head.outcome.prompt)]
    stem = "-".join(re.findall(r"[^\W_]+", " ".join(words).lower()))
    return (stem[:_LONGEST_STEM].rstrip("-") or "head") + FILES[wish.file]


def _written(head: Head, wish: Wish, output: Output, folder: Path) -> Path:
    kind = wish.file
    path = folder / f"download{FILES[kind]}"
    if kind == "subject":
        head.subject.save(path, output.background == PHOTO)
    elif kind == "in-photo":
        save_picture(path, head.in_photo(output.expression), from_photo=True)
    elif kind == "picture":
        view = wish.yaw, wish.pitch, output.size, output.background
        picture = head.picture(*view, zoom=wish.zoom, expression=wish.expression, eye_contact=wish.eye_contact)
        save_picture(path, picture, head.subject.real)
    elif kind == "frames":
        head.save(result := folder / "result", output)
        with zipfile.ZipFile(path, "w") as archive:  # its files are compressed already
            for name in files_in(result):
                archive.write(result / name, name)
    else:
        head.write(folder, head.shots(output), output, video=kind == "video", subject=False)
        return folder / f"turntable{FILES[kind]}"
    return path
