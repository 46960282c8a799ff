"""Guess a person's age and hairstyle from their maps, so that an edit can start from them. It is ridge regression."""

from dataclasses import dataclass
from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.diffusion.portrait import WEIGHTS
from nerf_diffusion.diffusion.portrait.captions import CHOICES
from nerf_diffusion.diffusion.portrait.maps import USUAL_HAIR_ROUGHNESS, Growth
from nerf_diffusion.imaging.maps import blur, smoothstep
from nerf_diffusion.imaging.shading import weighted_mean
from nerf_diffusion.storage import read_tensors

GUESSED = ("haircut", "hair texture")
ADULT_YEARS = (18, 90)


def _folded(maps: Tensor, size: int) -> Tensor:
    pooled = F.adaptive_avg_pool2d(maps, size)
    return (pooled + pooled.flip(-1))[..., : size // 2].flatten()


def evidence(growth: Growth) -> dict[str, Tensor]:
    """A vector for each thing that is guessed."""
    hair, face = growth.hair, growth.face
    inside = smoothstep(hair.depth, 0, 6) + 1e-4
    rough, steady = hair.roughness - USUAL_HAIR_ROUGHNESS, blur(hair.flow, 2).norm(dim=0, keepdim=True)
    strands = torch.cat(
        [hair.flow.norm(dim=0, keepdim=True), steady, rough, (hair.shading - blur(hair.shading, 1)).abs()]
    )
    grain = weighted_mean(strands, inside)
    fine = face.lines - blur(face.lines, 1.2)
    creases = torch.cat([8 * face.lines, 25 * fine.abs(), face.roughness])
    return {
        "age": _folded(creases, 20),
        "haircut": torch.cat([_folded(smoothstep(hair.depth, -6, 10), 32), 3 * grain]),
        "hair texture": torch.cat([_folded(strands * inside, 8), 10 * grain]),
    }


@dataclass(frozen=True)
class Description:
    age: float
    haircut: str
    texture: str


@cache
def regressions() -> dict[str, Tensor]:
    """For each thing that is guessed, weights [evidence + 1, answer]; and how each landmark moves in a year."""
    return read_tensors(WEIGHTS / "describer.safetensors", "describer", 1)[0]


def describe(growth: Growth) -> Description:
    scores = {name: F.pad(own, (0, 1), value=1) @ regressions()[name] for name, own in evidence(growth).items()}
    return Description(
        float(scores["age"].clamp(*ADULT_YEARS)), *(CHOICES[name][int(scores[name].argmax())] for name in GUESSED)
    )
