"""Find which way the strands run in a picture of hair, and comb a map along them."""

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.imaging.maps import blur, enlarged

_COARSER, _SHORTEST_STEP = 4, 0.4  # pixels. With a longer last step, noise stays as ribs across the strands.
_FAINTEST = 0.012
"""A change of tone for each pixel. Where the picture has less, strands are taken to hang down."""


def strand_steps(detail: Tensor, height: Tensor, sigma: float) -> Tensor:
    """Steps (across, down) [2, rows, columns] along the strands of `detail`, of length 1 where they all run one way.

    `height` [1, any, any] rises against gravity. The structure tensor is taken over `sigma` pixels.
    """
    rows, columns = detail.shape[1:]
    size = max(columns // _COARSER, 2), max(rows // _COARSER, 2)
    x, y = (cv2.Scharr(detail[0].numpy(), -1, *order, scale=1 / 32) for order in ((1, 0), (0, 1)))
    moments = np.stack([cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in (y * y, -x * y, x * x)])
    down, across = torch.gradient(enlarged(height, size[::-1])[0])
    hanging = torch.stack([across**2, across * down, down**2]) / (across**2 + down**2 + 1e-12)
    xx, xy, yy = blur(torch.from_numpy(moments) + _FAINTEST**2 * hanging, sigma / _COARSER)
    # Doubled, the angle of a line has no jump, so it can be interpolated.
    cosine, sine = enlarged(torch.stack([xx - yy, 2 * xy]) / (xx + yy + 1e-12), (rows, columns))
    angle = torch.atan2(sine, cosine) / 2
    return torch.stack([angle.cos(), angle.sin()]) * torch.hypot(cosine, sine).sqrt()


def averaged_along(maps: Tensor, steps: Tensor, length: float) -> Tensor:
    """Line integral convolution of maps [channel, rows, columns] along `strand_steps`, over about `length` pixels."""
    rows, columns = maps.shape[1:]
    grid = np.stack(np.meshgrid(np.arange(columns, dtype=np.float32), np.arange(rows, dtype=np.float32)))
    pixels, reach = maps.permute(1, 2, 0).contiguous().numpy(), length / 4
    while reach >= _SHORTEST_STEP:
        ahead, behind = (
            cv2.remap(pixels, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            for across, down in (grid + reach * steps.numpy(), grid - reach * steps.numpy())
        )
        pixels, reach = (ahead + behind) / 2, reach / 2
    return torch.from_numpy(pixels).view(rows, columns, -1).permute(2, 0, 1)


def combed(noise: Tensor, flow: Tensor, strides: tuple[float, ...]) -> Tensor:
    """A batch of noise drawn out along its flow, which gives a network strands and locks to start from."""
    angle, agreement = torch.atan2(flow[:, 1], flow[:, 0]) / 2, torch.hypot(flow[:, 0], flow[:, 1])
    rows, columns = noise.shape[2:]
    step = torch.stack([angle.cos() * 2 / columns, angle.sin() * 2 / rows], -1) * (0.15 + agreement)[..., None]
    grid = F.affine_grid(
        torch.eye(2, 3, device=noise.device).expand(len(noise), 2, 3), list(noise.shape), align_corners=False
    )
    for stride in strides:
        ends = (F.grid_sample(noise, grid + way * step, "bilinear", "border", False) for way in (-stride, stride))
        noise = (noise + sum(ends)) / 3**0.5
    return noise
