"""The network that reads photos: a frozen DINOv2 under a small convolutional head."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nerf_diffusion.head.anatomy import KEYPOINTS
from nerf_diffusion.perception.dino import PATCH, WIDTH, Dino
from nerf_diffusion.perception.download import fetch_encoder

CROP_SIZE = 16 * PATCH
_LAYERS = (3, 6, 9)
FEATURES = WIDTH * len(_LAYERS)
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def on_grey(premultiplied: Tensor) -> Tensor:
    """RGBA [..., 4, height, width] as the network sees it."""
    return premultiplied[..., :3, :, :] + 0.5 * (1 - premultiplied[..., 3:, :, :])


def standardised(colour: Tensor) -> Tensor:
    """By ImageNet's statistics."""
    return (colour - colour.new_tensor(_MEAN)[:, None, None]) / colour.new_tensor(_DEVIATION)[:, None, None]


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.dino = Dino(fetch_encoder(), _LAYERS[-1])

    def forward(self, colour: Tensor) -> Tensor:
        """Pictures [picture, 3, height, width] to features [picture, 1152, height / 14, width / 14]."""
        states = [own for layer, own in enumerate(self.dino(standardised(colour)), 1) if layer in _LAYERS]
        tokens = torch.cat([F.layer_norm(own[:, 1:], (WIDTH,)) for own in states], dim=-1)
        return tokens.unflatten(1, (colour.shape[2] // PATCH, -1)).permute(0, 3, 1, 2)


@dataclass(frozen=True)
class Reading:
    keypoints: Tensor  # [picture, keypoint, 2], in the crop's widths
    heat: Tensor  # [picture, keypoint, 56, 56], logits
    masks: Tensor  # [picture, 2, 112, 112], logits of the person and of their hair


def stage(inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel + stride - 1, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _joined(coarse: Tensor, fine: Tensor) -> Tensor:
    return torch.cat([F.interpolate(coarse, fine.shape[2:], mode="bilinear").to(fine.dtype), fine], dim=1)


class Head(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.squeeze = stage(1152, 128, kernel=1)
        self.context = nn.Sequential(stage(128, 128), stage(128, 128))
        self.centres = nn.Conv2d(128, 4, 3, padding=1)
        self.spread = nn.Sequential(stage(128, 4 * 48, kernel=1), nn.PixelShuffle(2))
        self.half_size = stage(3, 16, stride=2)
        self.quarter_size = nn.Sequential(stage(16, 32, stride=2), stage(32, 32))
        self.merge = nn.Sequential(stage(80, 48), stage(48, 48))
        self.heat = nn.Conv2d(48, len(KEYPOINTS), 1)
        self.narrow = stage(48, 16, kernel=1)
        self.masks = nn.Sequential(stage(32, 16), nn.Conv2d(16, 2, 1))

    def trunk(self, features: Tensor) -> Tensor:
        squeezed = self.squeeze(features)
        return squeezed + self.context(squeezed)

    def faces(self, trunk: Tensor) -> Tensor:
        """Per patch: the logit of a face's centre being near, the way to it in face widths, and its log width."""
        return self.centres(trunk).float()

    def read(self, trunk: Tensor, colour: Tensor, log_prior: Tensor | float = 0) -> Reading:
        """The face in the middle of each crop. `log_prior` is added to the heat maps."""
        half = self.half_size(colour * 2 - 1)
        merged = self.merge(_joined(self.spread(trunk), self.quarter_size(half)))
        heat = self.heat(merged).float() + log_prior
        chance = heat.flatten(2).softmax(-1).view_as(heat)
        places = (torch.arange(heat.shape[-1]).to(heat) + 0.5) / heat.shape[-1]
        keypoints = torch.stack([(chance.sum(axis) * places).sum(-1) for axis in (2, 3)], dim=-1)
        return Reading(keypoints, heat, self.masks(_joined(self.narrow(merged), half)).float())
