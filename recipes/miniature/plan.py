"""Every size and budget of the miniature. Larger ones make a larger model from the same recipe."""

from dataclasses import dataclass
from pathlib import Path

import torch

DOWNSCALE = 4
"""From a picture to the prior's rays, and to the backbone's latent."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    out: Path = Path("miniature")
    """Where the finished parts go."""
    build: Path = Path("build/miniature")
    """Where renders and checkpoints are kept: about 6 GB."""
    device: str = "cpu"
    """Where the networks train, such as cpu or cuda."""
    bfloat16: bool = True
    """Turn it off on a processor without it, where it is slower than float32."""
    compile: bool = True
    """Turn it off on a machine with no C++ compiler."""
    size: int = 128
    """The pictures' width in pixels: a power of two."""
    people: int = 700
    """Compact seeds to learn from."""
    field_width: int = 96
    field_layers: int = 5
    prior_steps: int = 11000
    autoencoder_widths: tuple[int, int, int] = (16, 32, 48)
    autoencoder_steps: int = 2400
    unet_widths: tuple[int, ...] = (32, 64, 96)
    backbone_steps: int = 10000
    control_steps: int = 4000
    """For each of the identity control and the baseline."""
    control_pool: int = 5000
    projector_steps: int = 2000
    depth_steps: int = 600

    @property
    def dtype(self) -> torch.dtype:
        return torch.bfloat16 if self.bfloat16 else torch.float32

    def autocast(self) -> torch.autocast:
        return torch.autocast(torch.device(self.device).type, torch.bfloat16, enabled=self.bfloat16)
