"""Where the prior's square picture lies in a photo. A position is a complex number, across + down * i, in widths."""

import cmath
from dataclasses import dataclass

import torch
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.head.anatomy import EYE_CORNERS
from nerf_diffusion.imaging.maps import sample_image
from nerf_diffusion.perception.crop import Crop
from nerf_diffusion.perception.face import Face
from nerf_diffusion.priors.published.rig import EYES_M

_MIDDLE = 0.5 + 0.5j

NUDGE = torch.tensor([0.08, 0.05, 0.04, 0.04])
"""How far off a crop may be, as log zoom, roll in radians and shift in widths: one unit of `Framing.nudge`."""


@dataclass(frozen=True)
class Framing:
    """A similarity: the position p goes to `scale * p + shift`. Both are complex scalars on the CPU."""

    scale: Tensor
    shift: Tensor

    @classmethod
    def of_face(cls, face: Face, camera: Camera) -> "Framing":
        """From the picture of a prior's camera to the photo, by least squares on the landmarks."""
        placed = face.landmarks - face.landmarks[EYE_CORNERS].mean(0) + torch.tensor(EYES_M)
        source, target = _positions(camera, placed), _positions(face.camera, face.landmarks)
        spread = source - source.mean()
        scale = (spread.conj() * target).sum() / spread.abs().square().sum()
        return cls(scale, target.mean() - scale * source.mean())

    @classmethod
    def nudge(cls, amounts: Tensor) -> "Framing":
        """A small change about the middle of the picture, from four amounts in units of `NUDGE`."""
        turn, shift = torch.view_as_complex((amounts * NUDGE).view(2, 2))
        return cls(turn.exp(), _MIDDLE * (1 - turn.exp()) + shift)

    def after(self, first: "Framing") -> "Framing":
        return Framing(self.scale * first.scale, self.scale * first.shift + self.shift)

    def inverse(self) -> "Framing":
        return Framing(1 / self.scale, -self.shift / self.scale)

    def sample(self, maps: Tensor, size: int) -> Tensor:
        """The framed part of maps of a like resolution, and zero beyond them. Gradients reach the framing."""
        steps = (torch.arange(size) + 0.5) / size
        where = self.scale * torch.complex(*torch.meshgrid(steps, steps, indexing="xy")) + self.shift
        return sample_image(maps, torch.view_as_real(where).to(maps), padding="zeros")

    def crop(self, photo_width: int) -> Crop:
        side, angle = cmath.polar(complex(self.scale) * photo_width)
        middle = complex(self.scale * _MIDDLE + self.shift) * photo_width
        return Crop(middle.real, middle.imag, side, angle)

    def camera(self, camera: Camera) -> Camera:
        """The camera that shows at `scale * p + shift` what this one shows at p."""
        return self.inverse().crop(1).camera(camera, 1)


def _positions(camera: Camera, points: Tensor) -> Tensor:
    return torch.complex(*camera.project(points).unbind(-1)[:2])
