"""The size of head.glb, and what its smallest budget of triangles costs in pictures.

python benchmarks/triangle_budget.py PHOTO_OR_SUBJECT... [--prompt TEXT] [--sheet FILE.png]
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from nerf_diffusion import Head, Studio
from nerf_diffusion.animation.expression import parse_expression
from nerf_diffusion.animation.pose import Pose
from nerf_diffusion.animation.rig import Rig
from nerf_diffusion.api.output import MIN_TRIANGLES
from nerf_diffusion.export.decimation import decimated
from nerf_diffusion.export.primitive import Primitive
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.geometry.surface import Surface, TexturedMesh
from nerf_diffusion.media.pictures import over, sheet
from nerf_diffusion.rendering.interpolation import interpolate_view
from nerf_diffusion.rendering.raster import draw

SIZE, GREY = 512, (204, 204, 204)
CAMERAS = [Camera.orbit(yaw, 0, 1, 3) for yaw in (0, -35, 35)]
OPEN, SHUT = (Pose(parse_expression(text)) for text in ("neutral,jawOpen=0.6", "neutral,eyeBlink=1"))


def morphed(rig: Rig, primitives: list[Primitive], pose: Pose) -> Surface:
    parts, weights = {}, rig.weights(pose).numpy()
    for (name, part), each in zip(rig.surface.parts.items(), primitives, strict=True):
        points = each.positions + (each.offsets.swapaxes(1, 2) @ weights if each.offsets.size else 0)
        parts[name] = TexturedMesh(Mesh(*map(torch.from_numpy, (points, each.faces, each.uv))), part.texture)
    return rig.surface.with_parts(parts)


def inner_pixels(surface: Surface) -> list[int]:
    """How many pixels of the three views show an eyeball, and the inside of the mouth."""
    kinds = ((name == "eyes", name in ("teeth", "tongue", "mouth")) for name in surface.opaque)
    flags = [
        torch.tensor(kind).float().repeat(len(mesh.uv), 1) for kind, mesh in zip(kinds, surface.occluders, strict=True)
    ]
    views = torch.stack([interpolate_view(surface.occluders, flags, camera, SIZE)[0] for camera in CAMERAS])
    return (views > 0.5).sum((0, 1, 2)).tolist()


def measure(head: Head) -> tuple[dict[str, object], list[np.ndarray]]:
    rig = head.rig
    assert rig is not None
    full = [Primitive.of(part, rig.bindings[name]) for name, part in rig.surface.parts.items()]
    light = decimated(full, MIN_TRIANGLES)
    surfaces = [morphed(rig, each, pose) for pose in (OPEN, SHUT) for each in (full, light)]
    pictures = np.array([[over(draw(each, camera, SIZE).rgba, GREY) for camera in CAMERAS] for each in surfaces])
    figures = {
        "triangles": sum(len(each.faces) for each in full),
        "MB, full and light": [round(len(head.glb(triangles=count)) / 1e6, 1) for count in (None, MIN_TRIANGLES)],
        "difference in 255ths": round(float(np.abs(pictures[::2].astype(int) - pictures[1::2]).mean()), 2),
        "eye and mouth pixels: open, shut, shut and light": [inner_pixels(surfaces[each]) for each in (0, 2, 3)],
    }
    return figures, [*pictures[:2, 0], *pictures[2:, 2]]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("people", nargs="+", type=Path)
    parser.add_argument("--prompt", default="")
    parser.add_argument("--sheet", type=Path)
    arguments, studio, cells = parser.parse_args(), Studio(), []
    for path in arguments.people:
        subject = (studio.from_file if path.suffix == ".safetensors" else studio.from_photo)(path)
        figures, pictures = measure(studio.edit(subject, arguments.prompt))
        print(path.name, figures, flush=True)
        cells += pictures
    if arguments.sheet:
        Image.fromarray(sheet(cells, 4)).save(arguments.sheet)
