"""Resumable stages and a resumable training loop, with an optimiser that makes the most of few steps."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from pathlib import Path
from typing import TypeVar

import torch
from torch import Tensor, nn

from nerf_diffusion.storage import atomic_file

Setting = TypeVar("Setting")


class Muon(torch.optim.Optimizer):
    """Orthogonalised momentum (Jordan et al. 2024). torch's own takes only matrices, and these are convolutions."""

    def __init__(self, parameters: Iterable[Tensor], lr: float, decay: float, dtype: torch.dtype) -> None:
        super().__init__(parameters, {"lr": lr})
        self.decay, self.dtype = decay, dtype

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]  # it takes no closure
        group, alike = self.param_groups[0], defaultdict(list)
        for weight in group["params"]:
            if weight.grad is not None:
                alike[weight.shape].append(weight)
                if weight not in self.state:
                    self.state[weight] = {"momentum": torch.zeros_like(weight)}
        for weights in alike.values():
            momenta = [self.state[weight]["momentum"].lerp_(weight.grad, 0.1) for weight in weights]
            ahead = torch.stack(
                [each.grad.lerp(momentum, 0.9) for each, momentum in zip(weights, momenta, strict=True)]
            )
            updates = _orthogonal(ahead.flatten(2).to(self.dtype))
            # This scale gives a step the size of Adam's, so one learning rate serves both.
            size = 0.2 * max(updates.shape[1:]) ** 0.5
            for weight, update in zip(weights, updates, strict=True):
                weight.mul_(1 - self.decay * group["lr"]).sub_(update.reshape(weight.shape), alpha=group["lr"] * size)


def _orthogonal(matrices: Tensor) -> Tensor:
    """Five Newton-Schulz steps."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonal(matrices.mT).mT
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), matrices, beta=3.4445)
    return matrices


def fit(
    network: nn.Module,
    losses: Callable[[int], dict[str, Tensor]],
    steps: int,
    rate: float,
    checkpoint: Path,
    dtype: torch.dtype,
    cooldown: float = 0.6,
    decay: float = 0.02,
) -> None:
    """Minimise the sum of `losses(step)`, carrying on from the checkpoint. The rate falls to zero over the cooldown."""
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    is_matrix = [weight.ndim > 1 and min(weight.flatten(1).shape) >= 16 for weight in weights]
    optimisers = [
        Muon([weight for weight, matrix in zip(weights, is_matrix, strict=True) if matrix], rate, decay, dtype),
        torch.optim.Adam(
            [w for w, matrix in zip(weights, is_matrix, strict=True) if not matrix], rate, (0.9, 0.98), fused=True
        ),
    ]
    done = 0
    if checkpoint.exists():
        done, state, moments = torch.load(checkpoint, map_location="cpu", weights_only=True)
        network.load_state_dict(state)
        for optimiser, moment in zip(optimisers, moments, strict=True):
            optimiser.load_state_dict(moment)
    network.train()
    start = time.monotonic()
    totals: dict[str, Tensor] = {}
    for step in range(done, steps):
        terms = losses(step)
        reduce(torch.add, terms.values()).backward()
        nn.utils.clip_grad_norm_(weights, 1.0)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min((step + 1) / 40, 1, (steps - step) / (cooldown * steps))
            optimiser.step()
            optimiser.zero_grad()
        totals = {name: totals.get(name, 0) + term.detach() / 100 for name, term in terms.items()}
        if (step + 1) % 100 == 0 or step + 1 == steps:
            # Checked only here, since a check makes the processor wait for the device.
            nn.utils.get_total_norm(weights, error_if_nonfinite=True)
            means = " ".join(f"{name} {total:.4f}" for name, total in totals.items())
            print(f"{checkpoint.stem} {step + 1}/{steps} {means} ({time.monotonic() - start:.0f} s)", flush=True)
            totals = {}
            with atomic_file(checkpoint) as partial:
                torch.save((step + 1, network.state_dict(), [each.state_dict() for each in optimisers]), partial)
    network.eval()


def run_stages(stages: Mapping[str, Callable[[Setting], None]], setting: Setting, build: Path) -> None:
    """Run in order those that have not finished before."""
    build.mkdir(parents=True, exist_ok=True)
    for name, stage in stages.items():
        finished = build / f"{name}.done"
        if not finished.exists():
            print(f"== {name}", flush=True)
            stage(setting)
            finished.touch()
