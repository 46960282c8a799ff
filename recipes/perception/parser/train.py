"""Encode the scenes once, and train the parser on them: its context on whole scenes, and its U-Net on windows."""

import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from nerf_diffusion.perception.network import Encoder
from nerf_diffusion.perception.parser import STRIDE, Parser, exposed, for_encoder
from nerf_diffusion.seeds import generator
from nerf_diffusion.storage import atomic_file, write_tensors
from recipes.fitting import fit
from recipes.labels.classes import Class
from recipes.perception.parser.losses import Labels, edge_losses, losses
from recipes.perception.parser.people import read_people
from recipes.perception.parser.scenes import Scene, Scenes
from recipes.workshop import Workshop

SCENES = 2400
STEPS = 3000
BATCH = 10
_SHARD = 25
_SIZE, _WINDOW, _CELL = 16 * STRIDE, 128, 16
_MAPS = ("framed", "matte", "matte_known", "parts", "glasses", "glasses_unknown", "hidden")


def relit(colour: Tensor, draw: torch.Generator) -> Tensor:
    """Pictures [picture, 3, size, size] in another light: tinted, uneven, dim, grey or noisy."""

    def uniform(low: float, high: float, channels: int = 1, cells: int = 1) -> Tensor:
        return torch.empty(len(colour), channels, cells, cells).uniform_(low, high, generator=draw)

    uneven = F.interpolate(uniform(-1, 1, cells=4) * uniform(0, 0.7) ** 2, colour.shape[-1], mode="bilinear")
    dim = torch.where(uniform(0, 1) < 0.06, uniform(0.1, 0.5), 1)
    colour = colour ** uniform(0.65, 1.2) * (uniform(0.92, 1.08, 3) * uniform(0.85, 1.15) * dim) * (1 + uneven)
    colour = torch.lerp(colour.mean(1, keepdim=True), colour, uniform(0.65, 1.2) * (uniform(0, 1) > 0.08))
    grain = torch.randn(uneven.shape, generator=draw) * uniform(0, 0.14) ** 2 * dim.sqrt()
    return ((colour + grain).clamp(0, 1) * 255).round() / 255


def _interest(labels: Labels) -> Tensor:
    """Per cell, the chance that a window lies round it: most are on outlines, ears and glasses."""
    matte, parts = labels["matte"][::4, ::4] / 255, labels["parts"][::4, ::4]
    borders = (parts != parts.roll(1, 0)) | (parts != parts.roll(1, 1))
    kinds = [
        ((matte - matte.roll(1, 1)).abs() + (matte - matte.roll(1, 0)).abs()) * (1 + 2 * (parts == Class.HAIR)),
        borders * matte,
        (parts == Class.EARS) * matte,
        labels["glasses"][::4, ::4] / 255,
        labels["hidden"][::4, ::4] / 255,
        torch.ones_like(matte),
    ]
    cells = F.avg_pool2d(torch.stack(kinds) * labels["framed"][::4, ::4], _CELL // 4).flatten(1)
    return torch.tensor([1, 0.5, 0.3, 1.6, 0.4, 0.35]) @ (cells / (cells.sum(1, keepdim=True) + 100)) + 1e-9


def _stored(scene: Scene, index: int) -> dict[str, Tensor]:
    maps = {name: torch.from_numpy(each[:, :: 1 - index % 2 * 2].copy()) for name, each in vars(scene).items()}
    framed, colour = maps["framed"][None, None] / 255, maps["colour"].permute(2, 0, 1)[None].contiguous() / 255
    colour = exposed(torch.cat([relit(colour, generator("light", index)) * framed, framed], dim=1))
    return maps | {"colour": (colour[0] * 255).byte(), "features": for_encoder(colour)[0], "interest": _interest(maps)}


class _Drawn(Dataset[dict[str, Tensor]]):
    def __init__(self, scenes: Scenes) -> None:
        self.scenes = scenes

    def __getitem__(self, index: int) -> dict[str, Tensor]:
        return _stored(self.scenes.portrait(np.random.default_rng(index), _SIZE), index)


@torch.no_grad()
def encode(shop: Workshop, count: int = SCENES) -> None:
    paths = {first: shop.build / "parser-scenes" / f"{first:05}.safetensors" for first in range(0, count, _SHARD)}
    missing = {
        path: list(range(first, min(first + _SHARD, count))) for first, path in paths.items() if not path.exists()
    }
    drawn, workers = _Drawn(Scenes(read_people(shop.build / "examples"))), torch.get_num_threads() - 1
    shards = iter(DataLoader(drawn, batch_sampler=list(missing.values()), num_workers=workers))
    encoder = Encoder().to(shop.device, shop.dtype)
    for path, shard in zip(missing, shards, strict=True):
        features = [encoder(part.to(shop.device, shop.dtype)).cpu() for part in shard["features"].split(5)]
        shard["features"] = torch.cat(features).permute(0, 2, 3, 1).contiguous()
        with atomic_file(path) as partial:
            save_file(shard, partial)


def _windows(maps: list[Tensor], corners: list[list[int]], cell: int) -> Tensor:
    side = _WINDOW // _CELL * cell
    return torch.stack([maps[i][..., y * cell : y * cell + side, x * cell : x * cell + side] for i, y, x in corners])


def train(shop: Workshop, steps: int = STEPS, batch_size: int = BATCH) -> None:
    shards = [load_file(path) for path in sorted(shop.build.glob("parser-scenes/*.safetensors"))]
    scenes = [{name: each[i] for name, each in shard.items()} for shard in shards for i in range(len(shard["colour"]))]
    torch.manual_seed(0)
    parser, cells, reach = Parser().to(shop.device), _SIZE // _CELL, _WINDOW // _CELL
    parser.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def step_losses(step: int) -> dict[str, Tensor]:
        draw = generator("parser", step)
        batch = [scenes[pick] for pick in torch.randint(len(scenes), (batch_size,), generator=draw)]
        features = torch.stack([scene["features"] for scene in batch]).permute(0, 3, 1, 2).to(shop.device, shop.dtype)
        features *= (torch.rand(*features.shape[:2], 1, 1, generator=draw) > 0.2).to(features) / 0.8
        picks = torch.multinomial(torch.stack([scene["interest"] for scene in batch]), 2, generator=draw)
        places = torch.stack([picks // cells, picks % cells], dim=-1)
        places = (places - torch.randint(2, reach - 2, places.shape, generator=draw)).clamp(0, cells - reach)
        corners = [[index, *place] for index, pair in enumerate(places.tolist()) for place in pair]
        whole = {name: torch.stack([scene[name][4::8, 4::8] for scene in batch]).to(shop.device) for name in _MAPS}
        near = {name: _windows([each[name] for each in batch], corners, _CELL).to(shop.device) for name in _MAPS}
        colour = _windows([scene["colour"] for scene in batch], corners, _CELL).to(shop.device) / 255
        colour = colour * (1 + 0.06 * torch.randn(len(colour), 3, 1, 1, generator=draw).to(colour))
        with shop.autocast():
            context = parser.context(features)
            windows = _windows(list(context), corners, 1).contiguous(memory_format=torch.channels_last)
            rough = parser.rough(context)
            fine = parser.fine(windows, colour.contiguous(memory_format=torch.channels_last))
        terms = {f"rough_{name}": term for name, term in losses(rough, whole).items()}
        return terms | losses(fine, near) | edge_losses(fine, near)

    fit(parser, step_losses, steps, 4e-3, shop.build / "parser.pt", shop.dtype, decay=0.05)
    tensors = {name: value.half() if value.ndim > 1 else value for name, value in parser.state_dict().items()}
    write_tensors(shop.weights / "parser.safetensors", "parser", 1, tensors)
