"""What the viewer draws: a head's parts, rig and motion as plain arrays.

An array is named by its hash, and is sent only if the page lacks it. So an edit costs no encoding, and sends only the
textures and meshes that it changed.
"""

import hashlib
import io
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image
from torch import Tensor

from nerf_diffusion.animation.joints import joint_matrices
from nerf_diffusion.animation.pose import Pose
from nerf_diffusion.api.framing import lengthened
from nerf_diffusion.api.head import Head
from nerf_diffusion.api.output import Output
from nerf_diffusion.web.jobs import Reply

if TYPE_CHECKING:
    from nerf_diffusion.animation.rig import Rig

_JPEG_QUALITY = 90


class _Arrays:
    def __init__(self) -> None:
        self.by_name: dict[str, memoryview] = {}

    def add(self, values: np.ndarray | Tensor, dtype: type = np.float32) -> str:
        data = np.ascontiguousarray(np.asarray(values), dtype).reshape(-1).view(np.uint8).data
        self.by_name[name := hashlib.sha256(data).hexdigest()] = data
        return name


def scene(head: Head, output: Output, held: Collection[str]) -> Reply:
    """Framed as `output` is. The bytes are those of the result's "arrays", one after another."""
    arrays, shots, pose = _Arrays(), head.shots(output), head.pose(output.expression)
    camera = shots.cameras[0]
    rig = head.rig if has_rig(head) or pose is not None else None
    surface = lengthened(rig.surface if rig else head.posed(None), shots.lengthening_m)
    layers = []
    for name, part in surface.parts.items():
        layer = {
            "positions": arrays.add(part.mesh.vertices),
            "uv": arrays.add(part.mesh.uv),
            "faces": arrays.add(part.shown_faces, np.uint32),
            "texels": arrays.add(part.texels, np.uint32),
        }
        if rig:
            binding = rig.bindings[name]
            layer |= {"skin": arrays.add(binding.skin), "moved": arrays.add(binding.moved, np.uint32)}
            layer |= {"offsets": arrays.add(binding.offsets)}
        layers.append({"arrays": layer, "width": part.texels.shape[1], "solid": name in surface.opaque})

    others = _poses(rig, pose, head, output, arrays) if rig else {}
    if isinstance(behind := head.background(output, camera), np.ndarray):
        Image.fromarray(behind).save(picture := io.BytesIO(), "JPEG", quality=_JPEG_QUALITY)
        others["background"] = arrays.add(np.frombuffer(picture.getvalue(), np.uint8), np.uint8)
    sent = {name: data for name, data in arrays.by_name.items() if name not in held}
    result: dict[str, Any] = {
        "layers": layers,
        "others": others,
        "fps": output.frame_rate,
        "lens": [float(camera.focal), *map(float, camera.centre), output.width / output.height],
        "arrays": [[name, len(data)] for name, data in sent.items()],
    }
    return result, b"".join(sent.values())


def has_rig(head: Head) -> bool:
    """A version 1 head is fitted anew to get one, so it keeps its own shape unless it has an expression."""
    return head.person is not None and head.person.identity is not None


def _poses(rig: "Rig", rest: Pose | None, head: Head, output: Output, arrays: _Arrays) -> dict[str, str]:
    """Morph weights [pose, 52] and joint matrices [pose, 5, 3, 4]: at rest, and then for each frame of the motion."""
    motion = output.loaded_motion
    moving = motion.poses(output.frame_rate, head.expression(output.expression)) if motion else ()
    weights, rotations = rig.track([rest or Pose(), *moving])
    return {"weights": arrays.add(weights), "joints": arrays.add(joint_matrices(rig.joints, rotations))}
