"""Find the ear in each side, and line the ears up with each other."""

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.imaging.maps import blur, smoothstep
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.imaging.unet import GUIDE_SHRINK
from nerf_diffusion.perception.network import CROP_SIZE, Encoder
from nerf_diffusion.priors.compact.completion import Bearings, ear_map

_USUAL = (1.42, 0.0)  # radians and millimetres
_FINE = 64
_PATCH, _KNOTS = 96, 5


def _crops(maps: Tensor, slips: Tensor, size: int) -> Tensor:
    """Around the usual place. Each slips a little, or the probe would learn the place and not the ear."""
    zoom = torch.tensor([[0.42, 0], [0, 0.42]]).expand(len(maps), 2, 2)
    grid = F.affine_grid(torch.cat([zoom, slips[..., None]], dim=2), [len(maps), 1, size, size], align_corners=False)
    return F.grid_sample(maps.float(), grid, align_corners=False)


@torch.no_grad()
def find_ears(truths: Tensor, bearings: Tensor) -> Tensor:
    """For sides [side, 6, size, size] of bytes: each ear's radians, millimetres, and whether it shows.

    A probe of the encoder's features teaches itself, starting from where ears usually are.
    """
    slips = 0.16 * torch.rand(len(truths), 2, generator=torch.Generator().manual_seed(0)) - torch.tensor([0.05, 0.12])
    pictures, encoder = _crops(truths, slips, CROP_SIZE) / 255, Encoder()
    colour = pictures[:, :3] / pictures[:, :3].flatten(1).quantile(0.9, 1)[:, None, None, None] * 0.8
    features = torch.cat([encoder(part.clamp_max(1)) for part in colour.split(8)])
    bare = F.adaptive_avg_pool2d((1 - pictures[:, 3:4]) * (1 - pictures[:, 4:5]) * pictures[:, 5:], features.shape[-1])
    coarse, fine = (Bearings.unpack(_crops(bearings, slips, size)) for size in (features.shape[-1], _FINE))
    patches = features.permute(0, 2, 3, 1).flatten(0, 2)
    patches = patches - patches.mean(0)
    whitening = torch.linalg.inv(patches.T @ patches + 0.3 * len(patches) * torch.eye(patches.shape[1]))

    ears = torch.tensor([*_USUAL, 1]).expand(len(truths), 3)
    for _ in range(4):
        bumps = [
            ear_map(*each, *ear[:2])[:1] * ear[2] for *each, ear in zip(coarse.around, coarse.height, ears, strict=True)
        ]
        wanted = smoothstep(torch.stack(bumps), 0.3, 0.7) * bare
        scores = (patches @ (whitening @ (patches.T @ wanted.flatten()))).view_as(wanted)
        scores = F.avg_pool2d(F.interpolate(scores, _FINE, mode="bicubic"), (21, 11), 1, (10, 5)).flatten(1)
        best, where = scores.max(1, keepdim=True)
        places = [each.flatten(1).gather(1, where) for each in (fine.around, fine.height)]
        ears = torch.cat([*places, best > 0.45 * best.quantile(0.8)], dim=1)
    return ears


def window(bearings: Tensor, ear: Tensor) -> tuple[slice, slice]:
    """The texels around an ear."""
    placed = Bearings.unpack(F.interpolate(bearings[None], scale_factor=GUIDE_SHRINK, mode="bilinear")[0])
    bump = ear_map(placed.around, placed.height, *ear[:2].tolist())[0]
    row, column = divmod(int(bump.argmax()), len(bump))
    return slice(row - _PATCH // 2, row + _PATCH // 2), slice(column - _PATCH // 2, column + _PATCH // 2)


def _bump(width: float, height: float) -> Tensor:
    places = torch.linspace(-1, 1, _PATCH)
    return (-((places / width) ** 2) - (places[:, None] / height) ** 2).exp()


def _bent(patches: Tensor, bends: Tensor) -> Tensor:
    grid = F.affine_grid(torch.eye(2, 3).expand(len(bends), 2, 3), list(patches.shape), align_corners=False)
    moves = F.interpolate(F.pad(bends, (1, 1, 1, 1)), _PATCH, mode="bicubic", align_corners=True)
    return F.grid_sample(patches, grid + moves.permute(0, 2, 3, 1), padding_mode="border", align_corners=False)


@torch.enable_grad()
def _congeal(patches: Tensor) -> tuple[Tensor, Tensor]:
    """Smooth bends that make ears [ear, 3, size, size] most like their mean, and how like it each then is."""
    tones = log_colour(patches).mean(1)
    focus = _bump(0.5, 0.6)
    bends = torch.zeros(len(tones), 2, _KNOTS, _KNOTS, requires_grad=True)
    optimiser = torch.optim.Adam([bends], 0.008)
    for sigma in (2.5, 1.5, 0.9):
        folds = (blur(tones, sigma) - blur(tones, 2.5 * sigma))[:, None]
        for _ in range(50):
            moved = F.normalize((_bent(folds, bends)[:, 0] * focus).flatten(1), dim=1)
            alike = moved @ F.normalize(moved.detach().mean(0), dim=0)
            padded = F.pad(bends, (1, 1, 1, 1))
            strain = padded.diff(dim=2).square().sum() + padded.diff(dim=3).square().sum()
            (0.8 * strain - alike.sum()).backward()
            optimiser.step()
            optimiser.zero_grad()
            bends.data -= bends.data.mean(0)  # or all would drift into one round hole
    return bends.detach(), alike.detach()


def line_up(sides: list[dict[str, Tensor]], ears: Tensor) -> Tensor:
    """Bend the ears that show whole into line, in place, and mark the rest as not to be learned. Returns which are."""
    found = {int(i): window(sides[i]["bearings"], ears[i]) for i in ears[:, 2].nonzero()[:, 0]}
    patches = torch.stack([sides[i]["truths"][0, :, rows, columns] / 255 for i, (rows, columns) in found.items()])
    ear = _bump(0.5, 0.6) > 0.3
    whole = patches[:, 5][:, _bump(0.7, 0.7) > 0.3].mean(1) > 0.87
    bends, alike = torch.zeros(len(found), 2, _KNOTS, _KNOTS), torch.zeros(len(found))
    bends[whole], alike[whole] = _congeal(patches[whole, :3])
    taught = torch.zeros(len(sides), dtype=torch.bool)
    taught[list(found)] = alike > alike[whole].quantile(0.2)
    for bend, (index, (rows, columns)) in zip(bends, found.items(), strict=True):
        truths = sides[index]["truths"][..., rows, columns]
        if taught[index]:
            truths.copy_(_bent(truths.float(), bend.expand(len(truths), -1, -1, -1)).round())
        else:
            truths[:, 5] *= ~ear
    return taught
