"""What one view sees of a posed person, carried onto their textures."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor

from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import blur, resize, sample_image, smoothstep
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.perception.observation import SIDE_M
from nerf_diffusion.reconstruction.canvas import Texels, spread_over
from nerf_diffusion.reconstruction.view import WORK_SIZE, View
from nerf_diffusion.rendering.interpolation import depth_map

_MARGIN_M = 0.003  # by which a fitted edge may miss the photo's
_FEATURES_M, _BROWS_M = (0.066, 0.084), 0.04  # forward of the cheeks, and up to the brows
_FADE_TEXELS = 8
_NECK_DOUBT, _EAR_DOUBT = 0.25, 0.25
_RADIUS_M, _LEDGE_M = 0.07, 0.005
_NEIGHBOURS = (5, 11)  # pixels over which an edge hides what is behind it; and on the neck, where a chin often spills


@dataclass(frozen=True)
class Glimpse:
    """What one view shows of a part's texels. All but `colour` are coarse."""

    colour: Tensor
    tone: Tensor  # log colour
    places: Tensor  # in the picture
    facing: Tensor  # the cosine to the line of sight
    eased: Tensor  # the same, raised over the features
    square: Tensor  # the same, lowered near the outline and on ears, of which a front view shows only slivers
    shown: Tensor  # 1 where it is neither hidden nor outside the person
    materials: Tensor
    about: Tensor  # the materials within a few millimetres
    ears: Tensor
    cover: Tensor

    def mirrored(self) -> "Glimpse":
        """For a texture whose layout is symmetric."""
        return Glimpse(**{name: maps.flip(-1) for name, maps in vars(self).items()})


def remapped(image: Tensor, places: Tensor) -> Tensor:
    """`sample_image` to a thirty-second of a pixel, which is several times as fast."""
    pixels, samples = (places * image.shape[-1] - 0.5).contiguous().numpy(), torch.empty(len(image), *places.shape[:2])
    for plane, sampled in zip(image.contiguous().numpy(), samples.numpy(), strict=True):
        cv2.remap(plane, pixels, None, cv2.INTER_LINEAR, sampled, cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
    return samples


def _crisp_samples(colour: Tensor, places: Tensor) -> Tensor:
    """Without the blur of two bilinear samplings, into the texture and out of it: a variance of a sixth each."""
    kernel, samples = np.array([-1, 8, -1], np.float32) / 6, remapped(colour, places)
    for plane in samples.numpy():
        cv2.sepFilter2D(plane, -1, kernel, kernel, dst=plane)
    return samples


def _broad_facing(depth: Tensor) -> Tensor:
    """The cosine to the line of sight of a depth map [1, size, size], with its small ledges evened out."""
    pixel_m = SIDE_M / depth.shape[-1]
    down, across = torch.gradient(blur(depth, _LEDGE_M / pixel_m), spacing=pixel_m, dim=(1, 2))
    return (1 + down.square() + across.square()).rsqrt()


class Sight:
    """One view of the whole posed person."""

    def __init__(self, view: View, meshes: Sequence[Mesh]) -> None:
        self.view, masks = view, view.masks
        self.depth = depth_map(meshes, view.camera, WORK_SIZE)[None]
        depth = self.depth.where(self.depth > 0, self.depth.max())
        nearest = np.stack([cv2.erode(depth[0].numpy(), np.ones((side, side), np.uint8)) for side in _NEIGHBOURS])
        self.person = smoothstep(blur(masks.matte * masks.known, 1), 0.55, 0.95)
        # Cloth fades into its continuation, where a face is kept to the photo's very edge.
        self.person *= 1 - masks.parts.clothes * smoothstep(blur(masks.known, _FADE_TEXELS), 1, 0.5)
        self.tone = log_colour(resize(view.observation.colour, WORK_SIZE))
        extras = [masks.materials, blur(masks.materials, 2), masks.parts.ears, masks.parts.mask, masks.outside_m]
        self._maps = torch.cat([torch.from_numpy(nearest), _broad_facing(depth), self.person, self.tone, *extras])

    def brow_tone(self) -> Tensor:
        """The log colour [3] of the darker half of the brows."""
        seen = self.view.observation
        brows = [seen.camera.project(seen.landmarks[each]) for each in (anatomy.RIGHT_BROW, anatomy.LEFT_BROW)]
        upper, lower = torch.stack(brows).chunk(2, dim=1)
        tones = sample_image(self.tone, (upper + lower.flip(1)) / 2).flatten(1)
        return tones[:, tones.sum(0) <= tones.sum(0).median()].mean(1)

    def glimpse(self, texels: Texels, posed: Mesh) -> Glimpse:
        projected = self.view.camera.project(posed.vertices)
        coarse = spread_over(posed, torch.cat([projected, self.view.facing(posed)], dim=1), texels.used.shape[1:])[0]
        places, depth, facing = coarse.split([2, 1, 1])
        nearest, broad, person, tone, materials, about, ears, cover, outside_m = sample_image(
            self._maps, places.permute(1, 2, 0), "zeros"
        ).split([2, 1, 1, 3, 5, 5, 1, 1, 1])
        # The creases of the features are shallow, so they keep the picture's colour even where it only grazes them.
        x, y, z = texels.points[:, None]
        features = texels.inner.maximum(smoothstep(z, *_FEATURES_M) * (y < _BROWS_M))
        eased = facing.lerp(torch.ones(()), features * smoothstep(facing, -0.5, 0) / 2)
        if texels.is_shell:  # so does the ledge where it ends on the skin, or a guess there would draw a line
            eased = eased.maximum(broad * smoothstep(facing, -0.5, 0))
        tolerance = _MARGIN_M * (1 + 1 / eased.clamp_min(0.2) + 2 * features)
        shown = person * smoothstep(depth - nearest[:1], 1.5 * tolerance, tolerance) * (eased > 0)
        shown *= 1 - texels.neck * materials[:1] * smoothstep(depth - nearest[1:], 2 * tolerance, 3 * tolerance)
        rounded = (-2 * outside_m / _RADIUS_M).clamp_min(0).sqrt()  # whatever the mesh says, people are round
        sideways = x.sign() * self.view.camera.to_head[0, 2]
        eased = eased - _NECK_DOUBT * texels.neck * texels.normals[:1].square()
        fine = spread_over(posed, projected[:, :2], texels.size)[0].permute(1, 2, 0)
        return Glimpse(
            _crisp_samples(self.view.observation.colour, fine),
            tone,
            places,
            facing,
            eased.minimum(rounded + 0.1).lerp(sideways, texels.ears * _EAR_DOUBT),
            eased.lerp(sideways, texels.ears).minimum(rounded),
            shown,
            materials,
            about,
            ears,
            cover,
        )
