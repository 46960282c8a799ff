"""Complete the sides of a head with a network that learned them from portraits of turned heads."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.imaging.channels import Channels, Stored
from nerf_diffusion.imaging.maps import blur, smoothstep
from nerf_diffusion.imaging.retouch import log_colour, relit
from nerf_diffusion.imaging.unet import GUIDE_SHRINK, UNet
from nerf_diffusion.seeds import generator
from nerf_diffusion.storage import read_tensors

WEIGHTS = Path(__file__).parents[2] / "weights" / "completion.safetensors"
SIDE_SIZE = 384
LAST_LEARNED_RAD = 2.3  # no portrait shows more of the head than this


@dataclass(frozen=True)
class Draft(Channels):
    """A texture's makings, as maps [..., channel, rows, columns] over capsule coordinates."""

    seen: Annotated[Tensor, Stored(3)]
    seen_hair: Annotated[Tensor, Stored()]
    seen_cloth: Annotated[Tensor, Stored()]
    known: Annotated[Tensor, Stored()]
    free: Annotated[Tensor, Stored()]  # where the network may paint: the unknown, and what was seen at a slant
    skin: Annotated[Tensor, Stored(3)]  # each of these three, continued everywhere
    clothes: Annotated[Tensor, Stored(3)]
    locks: Annotated[Tensor, Stored(3)]
    hair: Annotated[Tensor, Stored()]  # a first guess at where they go
    cloth: Annotated[Tensor, Stored()]

    def colour(self, hair: Tensor, cloth: Tensor, log_gain: Tensor | None = None) -> Tensor:
        guess = torch.lerp(torch.lerp(self.skin, self.clothes, cloth), self.locks, hair)
        colour = torch.lerp(guess, self.seen, self.known)
        return colour if log_gain is None else relit(colour, log_gain)


@dataclass(frozen=True)
class Bearings(Channels):
    """Where on the head each place is, as smooth maps. Lengths are millimetres."""

    around: Annotated[Tensor, Stored(1, 0.5, 1.4)]  # radians from the nose
    height: Annotated[Tensor, Stored(1, 60)]
    face_depth: Annotated[Tensor, Stored(1, 20)]
    stubble: Annotated[Tensor, Stored(1, 0.5, -3.0)]  # the log roughness of the chin, the same everywhere
    ear: Annotated[Tensor, Stored(3, 0.3)]  # from `ear_map`


def ear_map(around: Tensor, height: Tensor, at_rad: float, at_mm: float) -> Tensor:
    """A bump where an ear is wanted, and its slopes: [3, rows, columns]."""
    back, up = (around - at_rad) * 80 / 20, (height - at_mm) / 30
    bump = (-(back**2 + up**2)).exp()
    return torch.cat([bump, bump * back, bump * up])


def completing_network() -> UNet:
    return UNet(inputs=10, guides=Bearings.channel_count(), outputs=5, widths=(24, 48, 64, 96, 128))


def sides(maps: Tensor, size: int = SIDE_SIZE) -> Tensor:
    """Both halves of a whole head's maps, each running from the nose backward: [2, channel, size, size]."""
    right, left = F.avg_pool2d(maps, (maps.shape[1] // size, maps.shape[2] // (2 * size))).chunk(2, dim=-1)
    return torch.stack([right.flip(-1), left])


def advice(network: UNet, draft: Draft, bearings: Tensor, noise: Tensor) -> Tensor:
    """For some sides: what to add to the log colour, and to the logits of hair and of cloth."""
    tone, hair = log_colour(draft.colour(draft.hair, draft.cloth)), torch.lerp(draft.hair, draft.seen_hair, draft.known)
    contrast = (log_colour(draft.locks) - log_colour(draft.skin)).mean(1, keepdim=True)
    maps = [1.5 * (tone + 1), 2 * torch.cat([hair, draft.cloth, draft.known, draft.free], 1) - 1, contrast, 0.5 * noise]
    gain, doubt = network(torch.cat(maps, dim=1), bearings).split([3, 2], dim=1)
    # So few portraits teach little of hue, or of where hair and cloth go, other than to move their edges.
    light, masks = gain.mean(1, keepdim=True), F.avg_pool2d(torch.cat([hair, draft.cloth], dim=1), GUIDE_SHRINK)
    nearby, ear = F.avg_pool2d(masks, 7, 1, 3, count_include_pad=False), Bearings.unpack(bearings).ear[:, :1]
    leeway = torch.cat(
        [smoothstep(nearby * (1 - nearby), 0.02, 0.15), (0.06 + 0.25 * ear) * (1 - 0.7 * masks[:, :1])], dim=1
    )
    edges, tint = F.interpolate(leeway, gain.shape[2:], mode="bilinear").split([2, 1], dim=1)
    warmth = (gain[:, :1] - gain[:, 2:]).tanh() * gain.new_tensor([1.2, -0.4, -0.8])[:, None, None]
    return torch.cat([light + tint * warmth, edges * doubt], dim=1)


def follow(draft: Draft, advised: Tensor) -> tuple[Tensor, Tensor]:
    """The log gain of the colour, and the logits of hair and of cloth."""
    gain, doubt = advised.split([3, 2], dim=-3)
    return 0.5 * gain * draft.free, 8 * torch.cat([draft.hair, draft.cloth], dim=-3) - 4 + 4 * doubt


@cache
def _network() -> UNet:
    return completing_network().loaded(read_tensors(WEIGHTS, "completion", 1)[0])


def _tempered(advised: Tensor, draft: Draft, bearings: Bearings) -> Tensor:
    """The network hedges on ears, mottles hair, tints cloth and, taught by bearded men, shades smooth cheeks."""
    learned = smoothstep(bearings.around, LAST_LEARNED_RAD, LAST_LEARNED_RAD - 0.3) * smoothstep(
        bearings.around, 0, 0.2
    )
    smooth_cheek = smoothstep(bearings.face_depth, -22, -8) * smoothstep(bearings.stubble, -2.7, -3.1)
    maps = [learned, smoothstep(bearings.ear[:1], 0.2, 0.45), smooth_cheek, draft.hair, draft.cloth]
    learned, ear, smooth_cheek, hair, cloth = (
        F.interpolate(each[None], advised.shape[1:], mode="bilinear")[0] for each in maps
    )
    gain, doubt = (learned * advised).split([3, 2])
    gain, shade = torch.lerp(gain, gain.mean(0), cloth), gain.mean(0).clamp_max(0)
    folds = ear * shade * torch.tensor([0.7, 0.9, 0.95])[:, None, None]
    return torch.cat([(gain - 0.7 * smooth_cheek * (1 - ear) * shade) * (1 - 0.45 * hair) + folds, doubt])


def _hemmed(cloth_logits: Tensor, hair: Tensor) -> tuple[Tensor, Tensor]:
    """The network hedges on where cloth ends. This settles on an edge, and shades it: the cloth, and a log gain."""
    soft = blur(cloth_logits.sigmoid(), 9)
    cloth = smoothstep(soft, 0.455, 0.545)
    shadow = 0.3 * (1 - cloth) * smoothstep(soft, 0.15, 0.6)
    seam = 0.1 * (-(((soft - 0.84) / 0.035) ** 2)).exp()
    return cloth, -(shadow + seam) * (1 - hair)


def complete(draft: Draft, bearings: Bearings) -> tuple[Tensor, Tensor, Tensor]:
    """A whole head's colour, where it is hair, and where it is cloth."""
    noise = torch.randn(2, 2, SIDE_SIZE, SIDE_SIZE, generator=generator("sides"))
    placed = sides(bearings.pack(), SIDE_SIZE // GUIDE_SHRINK)
    right, left = advice(_network(), Draft.unpack(sides(draft.pack())), placed, noise)
    advised = torch.cat([right.flip(-1), left], dim=-1)
    advised = _tempered(advised, draft, bearings)
    gain, logits = follow(draft, F.interpolate(advised[None], draft.seen.shape[1:], mode="bicubic")[0])
    hair = logits[:1].sigmoid()
    cloth, hem = _hemmed(logits[1:], hair)
    colour = draft.colour(hair, cloth, gain + hem * (1 - draft.known))
    cloth = torch.lerp(cloth * (1 - hair), draft.seen_cloth, draft.known)
    return colour.clamp(0, 1), torch.lerp(hair, draft.seen_hair, draft.known), cloth
