"""Perspective cameras in the head frame.

The head frame is in metres, with its origin in the middle of the head: +x is the subject's left, +y is up and the
face looks along +z (as in glTF). Cameras use OpenGL axes: +x right, +y up, looking along -z.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class CameraRange:
    """The largest angles at which a prior still looks right."""

    yaw_deg: float
    pitch_deg: float
    frontal: "CameraRange | None" = None  # a narrower range, for a prior whose sides and back are a guess

    @property
    def learned(self) -> "CameraRange":
        """What networks are trained on, and datasets show unless more is asked for."""
        return self.frontal or self

    def holds(self, yaw_deg: float, pitch_deg: float) -> bool:
        return abs(yaw_deg) <= self.yaw_deg and abs(pitch_deg) <= self.pitch_deg


@dataclass(frozen=True)
class Camera:
    """Lengths on the picture are in picture widths, from its top left corner, so a camera suits any size."""

    to_head: Tensor  # [4, 4], on the CPU
    focal: float
    centre: tuple[float, float] = (0.5, 0.5)

    @classmethod
    def orbit(cls, yaw_deg: float, pitch_deg: float, distance_m: float, focal: float) -> "Camera":
        """Look at the origin. Positive yaw turns the nose to the picture's left; positive pitch raises the camera."""
        yaw, pitch = math.radians(yaw_deg), math.radians(pitch_deg)
        back = torch.tensor([math.cos(pitch) * math.sin(yaw), math.sin(pitch), math.cos(pitch) * math.cos(yaw)])
        right = torch.tensor([math.cos(yaw), 0.0, -math.sin(yaw)])
        to_head = torch.eye(4)
        to_head[:3] = torch.stack([right, torch.linalg.cross(back, right), back, back * distance_m], dim=1)
        return cls(to_head, focal)

    @property
    def position(self) -> Tensor:
        return self.to_head[:3, 3]

    @property
    def angles_deg(self) -> tuple[float, float]:
        """The yaw and pitch from which it looks."""
        x, y, z = self.to_head[:3, 2].tolist()
        return math.degrees(math.atan2(x, z)), math.degrees(math.atan2(y, math.hypot(x, z)))

    def project(self, points: Tensor) -> Tensor:
        """Points [..., 3] to (across, down, z-depth) [..., 3]."""
        to_head = self.to_head.to(points)
        x, y, z = ((points - to_head[:3, 3]) @ to_head[:3, :3]).unbind(-1)
        return torch.stack([self.centre[0] - self.focal * x / z, self.centre[1] + self.focal * y / z, -z], dim=-1)

    def unproject(self, projected: Tensor) -> Tensor:
        """The inverse of `project`."""
        across, down, depth = projected.unbind(-1)
        x, y = (across - self.centre[0]) / self.focal, (self.centre[1] - down) / self.focal
        to_head = self.to_head.to(projected)
        return torch.stack([x * depth, y * depth, -depth], dim=-1) @ to_head[:3, :3].T + to_head[:3, 3]

    def points(self, depth: Tensor) -> Tensor:
        """Where each pixel centre of a z-depth map [height, width] lies: [height, width, 3]."""
        height, width = depth.shape
        down, across = ((torch.arange(n).to(depth) + 0.5) / width for n in (height, width))
        return self.unproject(torch.stack([*torch.meshgrid(across, down, indexing="xy"), depth], dim=-1))

    def rays(self, size: int) -> Tensor:
        """Directions through the pixel centres [size, size, 3], scaled to unit z-depth."""
        return self.points(torch.ones(size, size)) - self.position
