"""Work that neighbouring steps can share."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from torch import nn

if TYPE_CHECKING:
    from diffusers import ControlNetModel, UNet2DConditionModel

_FEWEST_WHOLE_STEPS = 10
_LONGEST_REUSE = 3
_patching = threading.RLock()  # threads that share a model would otherwise read each other's outputs


def default_reuse(steps: int) -> int:
    """How many steps share one whole pass. Steps are only alike when there are many."""
    return min(max(steps // _FEWEST_WHOLE_STEPS, 1), _LONGEST_REUSE)


def deep_layers(unet: "UNet2DConditionModel", control: "ControlNetModel | None") -> list[nn.Module]:
    """All but the outermost skip connection. Their outputs change slowly from step to step, as DeepCache found."""
    last = unet.up_blocks[-1]
    layers = [
        *unet.down_blocks,
        unet.mid_block,
        *unet.up_blocks[:-1],
        *last.resnets[:-1],
        *getattr(last, "attentions", [])[:-1],
    ]
    if control is not None:
        layers += [*control.down_blocks, control.mid_block]
        layers += [*control.controlnet_down_blocks[1:], control.controlnet_mid_block]
    return [layer for layer in layers if layer is not None]


@contextmanager
def remembering(layers: list[nn.Module]) -> Iterator[Callable[[], None]]:
    """Make each layer repeat its last output, whatever its input, until the yielded function is called to forget."""
    outputs: dict[nn.Module, Any] = {}

    def remembered(layer: nn.Module) -> Callable[..., Any]:
        compute = layer.forward

        def forward(*args: Any, **kwargs: Any) -> Any:
            if layer not in outputs:
                outputs[layer] = compute(*args, **kwargs)
            return outputs[layer]

        return forward

    with _patching:
        try:
            for layer in layers:
                layer.forward = remembered(layer)
            yield outputs.clear
        finally:
            for layer in layers:
                vars(layer).pop("forward", None)
