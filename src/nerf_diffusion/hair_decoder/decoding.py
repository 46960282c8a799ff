"""Draw a hole in a picture."""

from functools import cache
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.hair_decoder.layout import Layout
from nerf_diffusion.hair_decoder.locks import in_locks
from nerf_diffusion.hair_decoder.network import MULTIPLE, NOISES, HairDecoder, from_bytes
from nerf_diffusion.hair_decoder.sketch import CELL_PX, at_pixels, sketched
from nerf_diffusion.imaging.maps import enlarged, resize, smoothstep
from nerf_diffusion.storage import read_tensors

WEIGHTS = Path(__file__).parents[1] / "weights" / "portrait" / "hair_decoder.safetensors"
_REST_PX = torch.tensor(4.0)  # the blur of all but hair
_CONTEXT_PX, _FAINT, _SURE = 12, 0.05, 6


@cache
def _network() -> HairDecoder:
    network = HairDecoder()
    network.load_state_dict(from_bytes(read_tensors(WEIGHTS, "hair decoder", 1)[0]))
    return network.eval().requires_grad_(False)


def _span(used: Tensor) -> slice:
    """Of whole multiples, about the rows or columns that are `used`."""
    first, last = map(int, used.nonzero().aminmax())
    length = min(-(-(last - first + 2 * _CONTEXT_PX) // MULTIPLE) * MULTIPLE, len(used))
    start = min(max((first + last - length) // 2, 0), len(used) - length) // CELL_PX * CELL_PX
    return slice(start, start + length)


def decode(
    tone: Tensor, hole: Tensor, layout: Layout, random: torch.Generator, hair_px: float = 6.0
) -> tuple[Tensor, Tensor]:
    """Log colour, then the logits of the person and of their hair. The hole and the layout may have any size.

    Hair in the hole is first blurred by `hair_px`.
    """
    _, height, width = tone.shape
    fine = torch.cat([tone, enlarged(hole, (height, width))])
    margins = (0, -width % MULTIPLE, 0, -height % MULTIPLE)
    tone, hole = F.pad(fine[None], margins, "replicate").split([3, 1], dim=1)
    cells = resize(layout.pack(), (-(-height // CELL_PX), -(-width // CELL_PX)))
    cells = F.pad(cells[None], [each // CELL_PX for each in margins], "replicate")
    whole = Layout.unpack(cells)
    even = sketched(tone, whole, torch.tensor(hair_px), _REST_PX)
    whole, sketch = in_locks(whole, even, random)
    tone, cells = tone.lerp(at_pixels(sketch), hole), whole.pack()
    logits = enlarged(torch.cat([whole.depth[0], whole.hair_depth[0]]), tone.shape[2:])
    noise = torch.randn(1, NOISES, *tone.shape[2:], generator=random)
    if (used := hole[0, 0] > _FAINT).any():
        rows, columns = (_span(used.any(axis)) for axis in (1, 0))
        down, across = (slice(each.start // CELL_PX, each.stop // CELL_PX) for each in (rows, columns))
        window = (..., rows, columns)
        drawn = _network()(tone[window], hole[window], Layout.unpack(cells[..., down, across]), noise[window])
        tone[window], logits[window] = drawn[0], drawn[1][0]
    # The hair keeps the mean colour that it was given.
    hair = hole[0] * smoothstep(logits[1:], 0, _SURE)
    drift = ((tone - at_pixels(even))[0] * hair).sum((1, 2), keepdim=True) / hair.sum().clamp_min(1)
    return (tone[0] - drift * hair)[:, :height, :width], logits[:, :height, :width]
