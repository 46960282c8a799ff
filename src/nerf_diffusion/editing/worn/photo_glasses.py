"""Edit the pair of glasses that a photo shows, which is a picture on a sheet before the eyes."""

from dataclasses import replace

import cv2
import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.accessories.glasses import lens_texture
from nerf_diffusion.accessories.lighting import PLASTIC, Lighting
from nerf_diffusion.accessories.patches import texel_frames
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Part
from nerf_diffusion.head.regions import texel_mm
from nerf_diffusion.head.visor import HINGE_M
from nerf_diffusion.imaging.maps import blur, signed_distance, smoothstep
from nerf_diffusion.prompts.look import Colour

_EYES = (anatomy.RIGHT_EYE, anatomy.LEFT_EYE)
_SMALLEST_LENS_M = torch.tensor([0.021, 0.013])  # half its width and height
_BRIDGE_M, _ENDPIECE_M = 0.009, 0.007  # of the frame's front, which belong to no rim
_RIM_MM, _ROUNDING_MM = (0.8, 3), 0.7  # how far under a rim a lens begins, where it is clear and where it is dark


class PhotoGlasses:
    def __init__(self, part: Part, landmarks: Tensor) -> None:
        self._part, self._texel_mm = part, texel_mm(part)
        self._points, self._normals = texel_frames(part.mesh, part.texture.shape[1:])
        self._eyes = torch.stack([landmarks[eye, :2].mean(0) for eye in _EYES])
        x, nearer = self._points[..., :1], self._points[..., :1] > self._eyes[:, 0].mean()
        self._places = (self._points[..., :2] - self._eyes[1].where(nearer, self._eyes[0])) / _SMALLEST_LENS_M
        self._over_eyes, self._aside = self._places.norm(dim=-1) < 1, x[..., 0] - self._eyes[:, 0].mean()

    @property
    def dark(self) -> bool:
        """Whether its lenses hide the eyes."""
        return bool(self._part.texture[3, self._over_eyes].mean() > 0.5)

    def _lenses(self) -> Tensor:
        """[1, height, width], from 0 to 1: what the hull of each rim holds."""
        inside, rims = torch.zeros(self._aside.shape, dtype=torch.uint8), self._part.texture[3] > 0.5
        for aside in (self._aside, -self._aside):
            own = (rims | self._over_eyes) & (aside > _BRIDGE_M) & (aside < HINGE_M - _ENDPIECE_M)
            cv2.fillConvexPoly(inside.numpy(), cv2.convexHull(own.nonzero().flip(1).int().numpy()), 1)
        depth_mm = -blur(signed_distance(inside > 0)[None], 2) * self._texel_mm - _RIM_MM[self.dark]
        return smoothstep(depth_mm, -_ROUNDING_MM, _ROUNDING_MM)

    def recoloured(self, lighting: Lighting, colour: Colour | None, tint: Colour | None) -> Part:
        own, alpha = self._part.texture.split([3, 1])
        lenses = self._lenses()
        frames = alpha * (1 - lenses) if self.dark else alpha
        if colour:
            # The frame is rounded toward its edges.
            down, across = torch.gradient(blur(frames, _ROUNDING_MM / self._texel_mm)[0], spacing=self._texel_mm)
            normals = F.normalize(self._normals + 2 * F.pad(torch.stack([-across, down], dim=-1), (0, 1)), dim=-1)
            painted = lighting.painted(torch.tensor(colour)[:, None, None], self._points, normals, PLASTIC)[:3]
            own = own.lerp(painted, frames / alpha.clamp_min(1e-6))
        if tint:
            glass, opacity = lens_texture(self._places * 2 / 3, tint, lighting).split([3, 1])
            # Dark lenses stay opaque, since they are on the skin behind them too.
            shown = lenses * (1 - frames) * (1 if self.dark else opacity)
            alpha = frames + shown
            own = own.lerp(glass, shown / alpha.clamp_min(1e-6))
        return replace(self._part, texture=torch.cat([own, alpha]))
