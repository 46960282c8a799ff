"""Write a surface as binary glTF, whose axes and units are the head frame's."""

from typing import Any

import numpy as np
import torch
import trimesh
from PIL import Image

from nerf_diffusion.geometry.surface import Layer, Surface
from nerf_diffusion.imaging.maps import fill
from nerf_diffusion.media import marks
from nerf_diffusion.media.pictures import FAST_PNG

_UNLIT = "KHR_materials_unlit"
_CLAMP_TO_EDGE, _LINEAR, _LINEAR_MIPMAP_LINEAR = 33071, 9729, 9987


def glb(surface: Surface, from_photo: bool) -> bytes:
    """One mesh for each layer that shows anything, in drawing order."""
    scene = trimesh.Scene()
    for name, layer in (("head", surface.solid), ("fringe", surface.fringe), ("visor", surface.visor)):
        if layer is not None and len(layer.cells):
            scene.add_geometry(_mesh(layer, name, layer is surface.solid), node_name=name, geom_name=name)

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


def _mesh(layer: Layer, name: str, solid: bool) -> trimesh.Trimesh:
    rows, columns = layer.points.shape[:2]
    corners = (layer.cells @ np.array([columns, 1]))[:, None]
    triangles = (corners + np.array([0, columns, 1, columns + 1, 1, columns])).reshape(-1, 3)
    used, faces = np.unique(triangles, return_inverse=True)

    # Corner points lie on the centres of the corner texels. trimesh counts v from the bottom.
    texels = np.array(layer.texture.shape[1:])
    down, across = ((0.5 + np.stack(np.divmod(used, columns), 1) / (rows - 1, columns - 1) * (texels - 1)) / texels).T

    normals = layer.normals.reshape(-1, 3).numpy()[used]
    normals[np.linalg.norm(normals, axis=1) < 0.5] = (0, 1, 0)  # the crown, where a row of points meets

    material = trimesh.visual.material.PBRMaterial(
        name=name,
        baseColorTexture=_texture(layer),
        metallicFactor=0.0,
        roughnessFactor=1.0,
        # A blended solid would not write depth, and viewers would show its far parts through its near ones.
        alphaMode="MASK" if solid else "BLEND",
        doubleSided=not solid,
    )
    return trimesh.Trimesh(
        layer.points.reshape(-1, 3).numpy()[used],
        faces.reshape(-1, 3),
        vertex_normals=normals,
        visual=trimesh.visual.TextureVisuals(uv=np.stack([across, 1 - down], 1), material=material),
        process=False,
    )


def _texture(layer: Layer) -> Image.Image:
    """Viewers filter colour apart from alpha, so hidden texels take their colour from those that show."""
    colour, alpha = layer.texture.clamp(0, 1).split([3, 1])
    shown = alpha > 0.02
    if not shown.all():
        colour = fill(colour, shown.float())
    texture = Image.fromarray((torch.cat([colour, alpha]) * 255).round().byte().permute(1, 2, 0).numpy())
    texture.encoderinfo = dict(FAST_PNG)  # trimesh saves it, and passes no options
    return texture
