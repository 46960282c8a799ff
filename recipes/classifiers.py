"""The frozen classifiers whose features teach texture. Not DINOv2 and not dlib, which score the results."""

import torch
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval
from transformers import ResNetModel

_VGG_STAGES = ((0, 2, 5, 7), (10, 12, 14), (17,))  # its convolutions, as far as relu2_2, relu3_3 and relu4_1
_VGG_POOLED = (5, 10, 17)
_WINDOW_PX = 30


def resnet_stages() -> list[nn.Module]:
    """The first three."""
    resnet = ResNetModel.from_pretrained("microsoft/resnet-18", use_safetensors=True).eval()
    for layer in list(resnet.modules()):
        if hasattr(layer, "normalization"):
            layer.convolution = fuse_conv_bn_eval(layer.convolution, layer.normalization)
            layer.normalization = nn.Identity()
    first, second, third, _ = resnet.encoder.stages
    return [nn.Sequential(resnet.embedder, first), second, third]


def vgg_stages() -> list[nn.Module]:
    weights = safe_open(hf_hub_download("timm/vgg16.tv_in1k", "model.safetensors"), "pt")

    def layer(number: int) -> nn.Module:
        state = {name: weights.get_tensor(f"features.{number}.{name}") for name in ("weight", "bias")}
        convolution = nn.Conv2d(state["weight"].shape[1], len(state["bias"]), 3, padding=1)
        convolution.load_state_dict(state)
        return nn.Sequential(nn.MaxPool2d(2) if number in _VGG_POOLED else nn.Identity(), convolution, nn.ReLU(True))

    return [nn.Sequential(*map(layer, stage)) for stage in _VGG_STAGES]


class Features(nn.Module):
    """Those of each stage, with each channel scaled to unit deviation over the `examples`."""

    def __init__(self, stages: list[nn.Module], examples: Tensor, dtype: torch.dtype) -> None:
        super().__init__()
        self.stages = nn.ModuleList(stages)
        self.requires_grad_(False).to(examples.device, dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.dtype, self.scales = dtype, [1.0] * len(stages)
        levels = self(examples)
        deviations = [level.float().std((0, 2, 3), keepdim=True) for level in levels]
        self.scales = [(1 / each.clamp_min(0.5 * each.mean())).to(dtype) for each in deviations]
        self.windows = [round(_WINDOW_PX * level.shape[-1] / examples.shape[-1]) for level in levels]
        """The cells of each level over which texture is averaged."""

    def forward(self, pictures: Tensor) -> list[Tensor]:
        maps = ((pictures - 0.45) / 0.225).to(self.dtype, memory_format=torch.channels_last)
        levels = []
        for stage, scale in zip(self.stages, self.scales, strict=True):
            maps = stage(maps)
            levels.append(maps * scale)
        return levels
