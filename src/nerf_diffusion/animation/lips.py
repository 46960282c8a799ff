"""The inner side of the lips, which a photo hides or covers with its teeth."""

import torch
from torch import Tensor

from nerf_diffusion.animation.piece import MM
from nerf_diffusion.animation.shown_teeth import ShownTeeth
from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.imaging.maps import blur, fill, polygon, signed_distance, smoothstep
from nerf_diffusion.rendering.interpolation import interpolate_texture

_BORDER = 0.014  # of the texture, round the lips' inner loop
_HIDDEN_M, _GRAZED = (0.3 * MM, 1 * MM), (0.1, 0.4)
_NEAR_TEETH_M, _MOIST, _DEEP_LIGHT = (-2 * MM, -1 * MM), 0.5, 0.6


def repaint_lips(texture: Tensor, loop_uv: Tensor, shown: ShownTeeth, flesh: Tensor) -> None:
    """Continue the lips' colour inward, in place. `loop_uv` [20, 2] is where their inner loop lies on the texture."""
    skin, size = shown.closeup.skin, torch.tensor(texture.shape[:0:-1])
    low, high = ((loop_uv.amin(0) - _BORDER) * size).long(), ((loop_uv.amax(0) + _BORDER) * size).long()
    (left, top), (width, height) = low.tolist(), (high - low).tolist()
    window = Mesh(skin.vertices, skin.faces, (skin.uv * size - low) / (high - low))
    found = interpolate_texture(window, torch.cat([skin.vertices, skin.normals[:, 2:]], dim=1), (height, width))[0]
    side = max(width, height)
    inward = -signed_distance(polygon((loop_uv * size - low) / side, side))[:height, :width] / (_BORDER * size[0])
    colour = texture[:3, top : top + height, left : left + width]

    hidden = smoothstep(shown.closeup.z(found) - found[..., 2], *_HIDDEN_M)
    unseen = 1 - (1 - hidden) * smoothstep(found[..., 3], *_GRAZED)
    near_teeth = smoothstep(shown.closeup.inside_m(shown.mouth, found), *_NEAR_TEETH_M)
    wrong = (unseen * smoothstep(inward, -0.5, 0)).maximum(shown.sure * near_teeth * shown.enamel(colour))
    wrong = (2 * blur(wrong.maximum(smoothstep(inward, 0, 0.5))[None], 1)).clamp_max(1)
    inside = fill(colour, (1 - wrong) ** 4).lerp(flesh[:, None, None], _MOIST * smoothstep(inward, -0.5, 0.5))
    upper = smoothstep(torch.arange(height)[:, None], height / 2 + 2, height / 2 - 2)  # it faces away from the light
    colour.lerp_(inside * (1 - (1 - _DEEP_LIGHT) * smoothstep(inward + upper * (1 - shown.sure), 0, 1)), wrong)
