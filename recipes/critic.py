"""Teach a network to make photographs: by a frozen ResNet's features, and by small discriminators that read them."""

from collections.abc import Iterable

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval
from torch.nn.utils.parametrizations import spectral_norm
from transformers import ResNetModel

# Not DINOv2 and not dlib, which score the results.
_RESNET = "microsoft/resnet-18"
_WIDTHS = (64, 128, 256)
_WINDOWS = (7, 4, 2)  # about 30 pixels at each level


class Features(nn.Module):
    """The first three stages, each channel scaled to unit deviation over the `examples`."""

    def __init__(self, examples: Tensor, dtype: torch.dtype) -> None:
        super().__init__()
        resnet = ResNetModel.from_pretrained(_RESNET, use_safetensors=True).eval()
        for layer in list(resnet.modules()):
            if hasattr(layer, "normalization"):
                layer.convolution = fuse_conv_bn_eval(layer.convolution, layer.normalization)
                layer.normalization = nn.Identity()
        self.stem, self.stages = resnet.embedder, resnet.encoder.stages[: len(_WIDTHS)]
        self.requires_grad_(False).to(examples.device, dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.dtype, self.scales = dtype, [1.0] * len(_WIDTHS)
        deviations = [level.float().std((0, 2, 3), keepdim=True) for level in self(examples)]
        self.scales = [(1 / each.clamp_min(0.5 * each.mean())).to(dtype) for each in deviations]

    def forward(self, pictures: Tensor) -> list[Tensor]:
        maps = self.stem(((pictures - 0.45) / 0.225).to(self.dtype, memory_format=torch.channels_last))
        levels = []
        for stage, scale in zip(self.stages, self.scales, strict=True):
            maps = stage(maps)
            levels.append(maps * scale)
        return levels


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
        self.read = _head(inputs, *widths)
        self.expect = nn.Sequential(nn.Conv2d(guides, 64, 1), nn.ReLU(), nn.Conv2d(64, widths[-1], 1))
        self.mix = nn.Sequential(spectral_norm(nn.Conv2d(widths[-1], widths[-1], 3, padding=1)), nn.LeakyReLU(0.2))

    def forward(self, maps: Tensor, guides: Tensor) -> Tensor:
        seen = self.mix(self.read(maps))
        return (seen * self.expect(F.adaptive_avg_pool2d(guides, seen.shape[2:])).tanh()).sum(1).float() / 3


class Critic(nn.Module):
    def __init__(self, guides: int, sway: float) -> None:
        """`sway` weighs fooling it against matching the features."""
        super().__init__()
        self.sway = sway
        self.judges = nn.ModuleList(
            [_Judge(3, guides, 16, 32, 48), _Judge(64, guides, 64), _Judge(128, guides, 96), _Judge(256, guides, 96)]
        )
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, levels: list[Tensor], guides: Tensor) -> list[Tensor]:
        return [judge(level, guides) for judge, level in zip(self.judges, levels, strict=True)]

    def losses(
        self, features: Features, made: Tensor, real: Tensor, guides: Tensor, exact: Tensor, weight: Tensor
    ) -> dict[str, Tensor]:
        """For the critic and for the maker at once. Where `exact` is 0, only the texture's statistics must match."""
        ours, theirs = features(made), features(real)
        alike = texture = torch.zeros(())
        for our, their, window in zip(ours, theirs, _WINDOWS, strict=True):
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
