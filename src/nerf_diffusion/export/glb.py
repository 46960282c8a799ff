"""Write a head as binary glTF, whose axes and units are the head frame's."""

import io
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from nerf_diffusion.animation.expression import NAMES
from nerf_diffusion.animation.pose import Pose
from nerf_diffusion.animation.rig import Rig
from nerf_diffusion.export.document import INDICES, VERTICES, Document
from nerf_diffusion.export.primitive import Primitive
from nerf_diffusion.export.skeleton import add_animation, add_skeleton, skin_attributes
from nerf_diffusion.geometry.surface import LEAST_ALPHA, Surface
from nerf_diffusion.imaging.maps import fill
from nerf_diffusion.media import marks
from nerf_diffusion.media.pictures import FAST_PNG

_UNLIT = "KHR_materials_unlit"  # the light is already in the textures
_CLAMP_TO_EDGE, _LINEAR, _LINEAR_MIPMAP_LINEAR = 33071, 9729, 9987


def glb(
    head: Surface | Rig,
    from_photo: bool,
    *,
    pose: Pose | None = None,
    motion: Iterable[Pose] | None = None,
    fps: float = 24,
    loops: bool = False,
    triangles: int | None = None,
) -> bytes:
    """One mesh for each part that shows anything, in drawing order.

    A rig rests in `pose`, and `motion`, a pose for each frame, is its animation.
    """
    rig, surface = (None, head) if isinstance(head, Surface) else (head, head.surface)
    parts = {name: part for name, part in surface.parts.items() if len(part.shown_faces)}
    primitives = [Primitive.of(part, rig.bindings[name] if rig else None) for name, part in parts.items()]
    if triangles is not None and sum(len(each.faces) for each in primitives) > triangles:
        from nerf_diffusion.export.decimation import decimated

        primitives = decimated(primitives, triangles)

    mark = {"DigitalSourceType": marks.source_type(from_photo)}
    document = Document(asset={"version": "2.0", "generator": marks.SOFTWARE, "extras": mark}, extensionsUsed=[_UNLIT])
    document.add(
        "samplers", magFilter=_LINEAR, minFilter=_LINEAR_MIPMAP_LINEAR, wrapS=_CLAMP_TO_EDGE, wrapT=_CLAMP_TO_EDGE
    )
    weights = rig.weights(pose or Pose()).tolist() if rig else []
    textures: dict[int, int] = {}  # parts may share one
    roots, morphed = [], []
    for (field, part), primitive in zip(parts.items(), primitives, strict=True):
        name = "head" if part is surface.solid else field
        if id(part.texture) not in textures:
            textures[id(part.texture)] = _add_texture(document, part.texture)
        # A blended solid would not write depth, and viewers would show its far parts through its near ones.
        alpha_mode = "BLEND" if field not in surface.opaque else "OPAQUE" if part.texture[3].min() == 1 else "MASK"
        material = _add_material(document, name, textures[id(part.texture)], alpha_mode)
        mesh = _add_mesh(document, name, primitive, material, weights)
        roots.append(document.add("nodes", name=name, mesh=mesh, **({"skin": 0} if rig else {})))
        morphed += roots[-1:] if primitive.offsets.size else []
    if rig:
        joints = add_skeleton(document, rig, pose or Pose())
        roots.append(joints[0])
        if motion is not None:
            add_animation(document, rig, motion, fps, loops, joints, morphed)
    document.tree["scene"] = document.add("scenes", nodes=roots)
    return document.to_bytes()


def _add_mesh(document: Document, name: str, primitive: Primitive, material: int, weights: list[float]) -> int:
    arrays = {"POSITION": primitive.positions, "NORMAL": primitive.normals, "TEXCOORD_0": primitive.uv}
    arrays |= skin_attributes(primitive.skin) if primitive.skin.size else {}
    entry: dict[str, Any] = {
        "attributes": {
            key: document.accessor(each, key == "POSITION", target=VERTICES) for key, each in arrays.items()
        },
        "indices": document.accessor(primitive.faces.astype(np.uint32).ravel(), target=INDICES),
        "material": material,
    }
    if not primitive.offsets.size:
        return document.add("meshes", name=name, primitives=[entry])
    entry["targets"] = [{"POSITION": document.sparse_accessor(shape)} for shape in primitive.offsets.swapaxes(0, 1)]
    return document.add("meshes", name=name, primitives=[entry], weights=weights, extras={"targetNames": list(NAMES)})


def _add_material(document: Document, name: str, texture: int, alpha_mode: str) -> int:
    return document.add(
        "materials",
        name=name,
        pbrMetallicRoughness={"baseColorTexture": {"index": texture}, "metallicFactor": 0, "roughnessFactor": 1},
        alphaMode=alpha_mode,
        doubleSided=alpha_mode == "BLEND",
        extensions={_UNLIT: {}},
    )


def _add_texture(document: Document, texture: Tensor) -> int:
    """Viewers filter colour apart from alpha, so hidden texels take their colour from those that show."""
    colour, alpha = texture.clamp(0, 1).split([3, 1])
    shown = alpha > LEAST_ALPHA
    if not shown.all():
        colour = fill(colour, shown.float())
    channels = colour if alpha.min() == 1 else torch.cat([colour, alpha])
    picture = Image.fromarray((channels * 255).round().byte().permute(1, 2, 0).numpy())
    picture.save(file := io.BytesIO(), "PNG", **FAST_PNG)
    image = document.add("images", bufferView=document.view(file.getvalue()), mimeType="image/png")
    return document.add("textures", source=image, sampler=0)
