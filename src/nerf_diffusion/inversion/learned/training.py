"""Train a projector on pictures drawn from the prior, whose w and camera are known."""

import math
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion import seeds
from nerf_diffusion.imaging.maps import resize
from nerf_diffusion.inversion.learned.framing import Framing
from nerf_diffusion.inversion.learned.projector import SIZE, Projector
from nerf_diffusion.priors.base import Prior
from nerf_diffusion.priors.published.prior import PublishedPrior
from nerf_diffusion.progress import Progress, silent

DEFAULT_STEPS = 10_000

_BATCH = 32
_PEOPLE_PER_STEP, _MOST_PEOPLE = 4, 40_000  # a picture costs the prior far more than it costs the projector
_WITH_BACKGROUND = 4  # one picture in this many. A photo comes matted, but not where the prior would cut it.
_RATE = 1.5e-3
_NUDGE_DEVIATION = 0.6


@torch.inference_mode(False)
def train_projector(
    prior: Prior, out: Path, steps: int = DEFAULT_STEPS, seed: int = 0, progress: Progress = silent
) -> None:
    """Write `out/projector.safetensors`, which appears only once training has ended."""
    assert isinstance(prior, PublishedPrior), "see needs_projector"
    pictures, labels = _draw(prior, min(steps * _PEOPLE_PER_STEP, _MOST_PEOPLE), seed, progress)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seeds.generator("projector", seed).initial_seed())
        projector = Projector(prior.style_size)
    projector.mean[: labels.shape[1]] = labels.mean(0)
    projector.deviation[: labels.shape[1]] = labels.std(0).clamp_min(1e-6)
    projector.to(prior.device)

    optimiser = torch.optim.AdamW(projector.parameters(), _RATE, weight_decay=0.05, fused=True)
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = _RATE * min(1, 20 * (step + 1) / steps) * math.cos(math.pi / 2 * step / steps)
        random = seeds.generator("projector", seed, step)
        chosen = torch.randint(len(pictures), (_BATCH,), generator=random)
        inputs, nudges = _disturbed(pictures[chosen], random)
        wanted = (torch.cat([labels[chosen], nudges], 1).to(prior.device) - projector.mean) / projector.deviation
        errors = F.smooth_l1_loss(projector(inputs.to(prior.device)), wanted, reduction="none")
        optimiser.zero_grad()
        torch.stack([part.mean() for part in errors.split(projector.parts, 1)]).sum().backward()
        optimiser.step()
        progress("Training the projector", step + 1, steps)
    projector.save(out, prior, steps)


@torch.no_grad()
def _draw(prior: PublishedPrior, count: int, seed: int, progress: Progress) -> tuple[Tensor, Tensor]:
    """Pictures as bytes, and each one's w, yaw and pitch."""
    pictures = torch.empty(count, 3, SIZE, SIZE, dtype=torch.uint8)
    labels = torch.empty(count, prior.style_size + 2)
    reach = torch.tensor([prior.camera_range.yaw_deg, prior.camera_range.pitch_deg])
    for index in range(count):
        random = seeds.generator("projector sample", seed, index)
        code = prior.sample(random.initial_seed(), truncation=1)  # real people are not truncated
        angles = (torch.rand(2, generator=random) * 2 - 1) * reach
        picture, alpha = (resize(each.clamp(0, 1), SIZE) for each in prior.draft(code, prior.camera_at(angles)))
        if index % _WITH_BACKGROUND:
            picture = 0.5 + (picture - 0.5) * alpha
        pictures[index] = (picture * 255).round()
        labels[index] = torch.cat([prior.style(code).cpu(), angles])
        progress("Drawing the projector's samples", index + 1, count)
    return pictures, labels


def _disturbed(pictures: Tensor, random: torch.Generator) -> tuple[Tensor, Tensor]:
    """As crops of photos would be: a little out of line, and noisy. Colours stay, because w must explain them."""
    nudges = torch.randn(len(pictures), 4, generator=random) * _NUDGE_DEVIATION
    pairs = zip(pictures / 255 - 0.5, nudges, strict=True)
    moved = torch.stack([Framing.nudge(nudge).inverse().sample(picture, SIZE) for picture, nudge in pairs])
    return moved + 0.01 * torch.randn(moved.shape, generator=random), nudges
