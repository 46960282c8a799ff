"""ICT-FaceKit's scan model, moved into the head frame."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from nerf_diffusion.head.rig import body_share, rotated

_ORIGIN_CM = (0.0, 0.5, 0.6)
_NOD_RAD = 0.122  # the scan holds its chin this much higher than the median portrait


@dataclass(frozen=True)
class Scan:
    neutral: Tensor  # the skin's vertices come first
    skin_faces: Tensor
    identities: Tensor
    expressions: Tensor  # ARKit's
    expression_names: list[str]
    landmarks: Tensor  # the vertices of the usual 68
    left_eye: Tensor


def load_scan(heads: Path) -> Scan:
    skin, whole = np.load(heads / "ict_head.npz"), np.load(heads / "ict_expressions.npz")
    neutral = (torch.from_numpy(whole["neutral"]) - torch.tensor(_ORIGIN_CM)) / 100
    turn = torch.tensor([_NOD_RAD, 0, 0]) * (1 - body_share(neutral))
    identities = torch.from_numpy(np.concatenate([skin["identity"], whole["identity_inner"]], axis=1)).float()
    expressions = torch.from_numpy(np.tensordot(whole["arkit_to_ict"], whole["expressions"].astype(np.float32), 1))
    return Scan(
        rotated(neutral, turn),
        torch.from_numpy(skin["triangles"]).long(),
        rotated(identities / 100, turn),
        rotated(expressions / 100, turn),
        whole["arkit_names"].tolist(),
        torch.from_numpy(skin["landmarks68"]),
        torch.arange(*whole["part_vertices"][whole["part_names"].tolist().index("eyeball_left")]),
    )
