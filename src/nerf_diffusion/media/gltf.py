"""Write a surface as binary glTF, whose axes and units are the head frame's."""

from typing import Any

import numpy as np
import torch
import trimesh
from PIL import Image

from nerf_diffusion.geometry.surface import LEAST_ALPHA, Surface, TexturedMesh
from nerf_diffusion.imaging.maps import fill
from nerf_diffusion.media import marks
from nerf_diffusion.media.pictures import FAST_PNG

_UNLIT = "KHR_materials_unlit"
_CLAMP_TO_EDGE, _LINEAR, _LINEAR_MIPMAP_LINEAR = 33071, 9729, 9987


def glb(surface: Surface, from_photo: bool) -> bytes:
    """One mesh for each part that shows anything, in drawing order."""
    scene = trimesh.Scene()
    for field, part in surface.parts.items():
        name = "head" if part is surface.solid else field
        if len(part.shown_faces):
            scene.add_geometry(_mesh(part, name, field in surface.opaque), node_name=name, geom_name=name)

    def finish(tree: dict[str, Any]) -> None:
        tree["asset"] |= {"generator": marks.SOFTWARE, "extras": {"DigitalSourceType": marks.source_type(from_photo)}}
        # The light is already in the textures.
        tree["extensionsUsed"] = [_UNLIT]
        for material in tree["materials"]:
            material["extensions"] = {_UNLIT: {}}
        wrap = {"wrapS": _CLAMP_TO_EDGE, "wrapT": _CLAMP_TO_EDGE}
        tree["samplers"] = [{"magFilter": _LINEAR, "minFilter": _LINEAR_MIPMAP_LINEAR, **wrap}]
        for texture in tree["textures"]:
            texture["sampler"] = 0

    return trimesh.exchange.gltf.export_glb(scene, include_normals=True, tree_postprocessor=finish)


def _mesh(part: TexturedMesh, name: str, opaque: bool) -> trimesh.Trimesh:
    used, faces = np.unique(part.shown_faces.numpy(), return_inverse=True)
    vertices, normals, uv = (each.numpy()[used] for each in (part.mesh.vertices, part.mesh.normals, part.mesh.uv))
    normals[np.linalg.norm(normals, axis=1) < 0.5] = (0, 1, 0)  # where faces have no area, and glTF needs a unit
    uv[:, 1] = 1 - uv[:, 1]  # trimesh counts from the bottom

    material = trimesh.visual.material.PBRMaterial(
        name=name,
        baseColorTexture=_texture(part),
        metallicFactor=0.0,
        roughnessFactor=1.0,
        # A blended solid would not write depth, and viewers would show its far parts through its near ones.
        alphaMode="MASK" if opaque else "BLEND",
        doubleSided=not opaque,
    )
    visual = trimesh.visual.TextureVisuals(uv=uv, material=material)
    return trimesh.Trimesh(vertices, faces.reshape(-1, 3), vertex_normals=normals, visual=visual, process=False)


def _texture(part: TexturedMesh) -> Image.Image:
    """Viewers filter colour apart from alpha, so hidden texels take their colour from those that show."""
    colour, alpha = part.texture.clamp(0, 1).split([3, 1])
    shown = alpha > LEAST_ALPHA
    if not shown.all():
        colour = fill(colour, shown.float())
    texture = Image.fromarray((torch.cat([colour, alpha]) * 255).round().byte().permute(1, 2, 0).numpy())
    texture.encoderinfo = dict(FAST_PNG)  # trimesh saves it, and passes no options
    return texture
