"""The mean teeth of the broadest smiles."""

import torch
from torch import Tensor

from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import blur, masked_blur, polygon, sample_image
from nerf_diffusion.perception.crop import Crop
from nerf_diffusion.priors.compact.mouth import teeth_places
from recipes.workshop import Workshop

_ROWS, _COLUMNS = 32, 128


def mean_teeth(shop: Workshop) -> Tensor:
    across, down = (torch.arange(_COLUMNS) + 0.5) / _COLUMNS, (torch.arange(_ROWS)[:, None] + 0.5) / _ROWS
    total, weights = torch.zeros(3, _ROWS, _COLUMNS), torch.zeros(1, _ROWS, _COLUMNS)
    for portrait in shop.portraits:
        mouth = portrait.points()[anatomy.MOUTH]
        span = mouth[10] - mouth[0]
        parted = (mouth[15] - mouth[5])[:2].norm() / span.norm()
        if portrait.held_out or not portrait.has("smile") or not 0.14 < parted < 0.3 or span[2].abs() > 0.12 * span[0]:
            continue
        x, y, _ = mouth.mean(0).tolist()
        crop = Crop(x, y, 1.3 * float(span.norm()), float(torch.atan2(span[1], span[0])))
        loop = crop.from_photo(mouth)[:, :2]
        picture = torch.cat([crop.cut(portrait.photo(), 192)[:3], polygon(loop, 192)[None]])
        colour, inside = sample_image(picture, teeth_places(loop, across, down)).split([3, 1])
        white = colour[:, 4:12, 44:84].mean((1, 2), keepdim=True)
        if white.mean() > 0.45:
            total, weights = total + colour / white * inside, weights + inside
    total, weights = total + total.flip(-1), weights + weights.flip(-1)
    mean, sure = total / weights.clamp_min(1e-3), (weights / 12).clamp_max(1)
    mean = torch.lerp(masked_blur(mean, sure, 2), mean, sure)
    # Averaging blurs the gaps between teeth.
    return ((mean + 1.5 * (mean - blur(mean, 2.5))) * torch.tensor([0.82, 0.75, 0.68])[:, None, None]).clamp(0, 1)
