"""Fit the regressions that guess age and hairstyle, and the way that a face's landmarks move with age."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.diffusion.portrait.captions import CHOICES, captions
from nerf_diffusion.diffusion.portrait.maps import Growth
from nerf_diffusion.editing.growing.describing import GUESSED, evidence

_RIDGES = {"age": 300, "haircut": 30, "hair texture": 10}
_FOLDS = 5


def _ridge(inputs: Tensor, outputs: Tensor, strength: float) -> Tensor:
    """With the intercept as its last row."""
    centred = (inputs - inputs.mean(0)).double()
    weights = torch.linalg.solve(
        centred.T @ centred + strength * torch.eye(inputs.shape[1]), centred.T @ outputs.double()
    )
    return torch.cat([weights.float(), outputs.mean(0, keepdim=True) - inputs.mean(0, keepdim=True) @ weights.float()])


def _held_out(inputs: Tensor, outputs: Tensor, strength: float) -> Tensor:
    guesses, folds = torch.zeros_like(outputs), torch.arange(len(inputs)) % _FOLDS
    for held in folds == torch.arange(_FOLDS)[:, None]:
        guesses[held] = F.pad(inputs[held], (0, 1), value=1) @ _ridge(inputs[~held], outputs[~held], strength)
    return guesses


def fit_describer(growths: list[Growth], landmarks: Tensor, facts: list[dict[str, Any]]) -> dict[str, Tensor]:
    """Prints the cross-validated error of each."""
    said, rows, fitted = captions(facts), list(map(evidence, growths)), {}
    for name, strength in _RIDGES.items():
        known = said[name] >= 0
        inputs, answers = torch.stack([row[name] for row in rows])[known], said[name][known]
        outputs = F.one_hot(answers, len(CHOICES[name])).float() if name in GUESSED else answers[:, None]
        fitted[name], guesses = _ridge(inputs, outputs, strength), _held_out(inputs, outputs, strength)
        errors = (guesses.argmax(1) != answers).float() if name in GUESSED else (guesses - outputs).abs()
        print(f"{name}: mean error {errors.mean():.2f}")
    # The sources differ in age and in shape, and beards move the jaw, so neither may pass for ageing.
    others = [F.one_hot(said[name], len(CHOICES[name])) for name in ("source", "facial hair")]
    return fitted | {
        "ageing": _ridge(torch.column_stack([said["age"], *others]), landmarks.flatten(1), 1)[0].view(-1, 3)
    }
