"""Teach a network to make photographs: by a frozen classifier's features, and by discriminators that read them."""

from collections.abc import Iterable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

from recipes.classifiers import Features


def _head(inputs: int, *widths: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for width in widths:
        layers += [spectral_norm(nn.Conv2d(inputs, width, 3, 2, 1)), nn.LeakyReLU(0.2, inplace=True)]
        inputs = width
    return nn.Sequential(*layers)


class _Judge(nn.Module):
    """Scores patches, and how well they suit the guides (a projection discriminator)."""

    def __init__(self, inputs: int, guides: int, *widths: int) -> None:
        super().__init__()
        self.read, self.gain = _head(inputs, *widths), 3 / widths[-1] ** 0.5
        self.expect = nn.Sequential(nn.Conv2d(guides, 64, 1), nn.ReLU(), nn.Conv2d(64, widths[-1], 1))
        self.mix = nn.Sequential(spectral_norm(nn.Conv2d(widths[-1], widths[-1], 3, padding=1)), nn.LeakyReLU(0.2))

    def forward(self, maps: Tensor, guides: Tensor) -> Tensor:
        seen = self.mix(self.read(maps))
        return (seen * self.expect(F.adaptive_avg_pool2d(guides, seen.shape[2:])).tanh()).sum(1).float() * self.gain


class Critic(nn.Module):
    def __init__(self, guides: int, sway: float, widths: Sequence[Sequence[int]]) -> None:
        """`sway` weighs fooling it against matching the features. `widths` are a judge's, for pixels and each level."""
        super().__init__()
        self.sway = sway
        self.judges = nn.ModuleList(_Judge(inputs, guides, *rest) for inputs, *rest in widths)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, levels: list[Tensor], guides: Tensor) -> list[Tensor]:
        return [judge(level, guides) for judge, level in zip(self.judges, levels, strict=True)]

    def losses(
        self, features: Features, made: Tensor, real: Tensor, guides: Tensor, exact: Tensor, weight: Tensor
    ) -> dict[str, Tensor]:
        """For the critic and for the maker at once. Where `exact` is 0, only the texture's statistics must match."""
        ours, theirs = features(made), features(real)
        alike = texture = torch.zeros(())
        for our, their, window in zip(ours, theirs, features.windows, strict=True):
            apart = our - their
            alike = alike + (apart.abs().mean(1, keepdim=True).float() * _fitted(exact, our)).mean()
            texture = texture + F.avg_pool2d(apart, window).abs().float().mean()
        ours, theirs = ([8 * (each - 0.5), *levels] for each, levels in ((made, ours), (real, theirs)))

        # One pass serves both players: the critic's gradient is turned into the maker's at the critic's input.
        detached = [level.detach().requires_grad_() for level in ours]
        fakes, reals = self(detached, guides), self(theirs, guides)
        fooling = _total((F.softplus(-fake) * _fitted(weight, fake)[:, 0]).mean() for fake in fakes)
        pushes = torch.autograd.grad(fooling, detached, retain_graph=True)
        pushed = _total((push * level).float().sum() for push, level in zip(pushes, ours, strict=True))
        judging = _total(
            ((F.softplus(fake) + F.softplus(-real)) * _fitted(weight, fake)[:, 0]).mean()
            for fake, real in zip(fakes, reals, strict=True)
        )
        return {
            "alike": alike,
            "texture": texture,
            "fooling": self.sway * (pushed - pushed.detach() + fooling.detach()),
            "judging": 0.1 * judging,
        }


def _total(terms: Iterable[Tensor]) -> Tensor:
    return torch.stack(list(terms)).sum()


def _fitted(weight: Tensor, like: Tensor) -> Tensor:
    return F.adaptive_avg_pool2d(weight, (like.shape[-2], like.shape[-1]))
