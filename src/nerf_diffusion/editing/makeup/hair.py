"""Dye hair. Light hair is not dark hair brightened: it is given the tones that real hair of its lightness has."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from nerf_diffusion.editing.makeup.sheet import Sheet, own_parts, painted, with_parts
from nerf_diffusion.editing.makeup.strength import at_strength
from nerf_diffusion.editing.transfer import SKIN
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.extrapolation import Extrapolation
from nerf_diffusion.geometry.pose import DISTANCE_M
from nerf_diffusion.head.parts import Materials, Person
from nerf_diffusion.imaging.maps import blur, enlarged, luminance, masked_blur, resize, smoothstep
from nerf_diffusion.imaging.shading import Ramp, tone_of
from nerf_diffusion.imaging.strands import combed, flow
from nerf_diffusion.prompts.look import Edit
from nerf_diffusion.rendering.interpolation import interpolate_view, numbered_uv, sample_textures
from nerf_diffusion.seeds import generator

BANDS_MM = (1.0, 3.0, 12.0)
"""The blurs that part strands from locks, locks from waves, and waves from the light on the whole head."""
QUANTILES = (0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99)
# Medians over the hair of the training portraits, as `python -m recipes.edits.hair_tones` prints them.
# Each row has a mean luminance, the deviation of tone in each band, and the quantiles of tone about its mean.
_REAL_HAIR = np.array(
    [
        [0.08, 0.089, 0.094, 0.137, -0.51, -0.44, -0.29, -0.07, 0.21, 0.71, 1.05],
        [0.18, 0.097, 0.108, 0.173, -0.88, -0.69, -0.34, -0.03, 0.30, 0.79, 1.04],
        [0.35, 0.062, 0.078, 0.149, -1.03, -0.74, -0.27, 0.03, 0.31, 0.59, 0.72],
        [0.55, 0.044, 0.061, 0.114, -1.12, -0.72, -0.20, 0.07, 0.26, 0.43, 0.51],
        [0.68, 0.038, 0.044, 0.088, -0.75, -0.46, -0.11, 0.05, 0.17, 0.28, 0.31],
    ]
)
_CAMERA, _VIEW_SIZE = Camera.orbit(0, 0, DISTANCE_M, 2.85), 160
_STRAND_MM, _FLOW_MM, _CONTRAST_MM = 10.0, 4.0, 6.0
_NOISE_FLOOR = 0.03  # of tone: detail that is fainter than this is the camera's, and is replaced
_RESTYLED = (0.1, 0.9)  # changes of tone, over which the hair's own contrast gives way to that of real hair
_ROOTS_MM = 11.0
_DARKER, _BLEACHED = 0.55, 0.8  # what is left of the light that it reflects, and of the light that it absorbs
_UNDERTONE = torch.tensor([1.3, 0.9, 0.55])


@dataclass(frozen=True)
class _Tresses:
    """The hair on one part, as fine maps."""

    opacity: Tensor
    under: Tensor
    tone: Tensor
    bands: Tensor  # each with a deviation of about 1
    light: Tensor
    roots: Tensor


def _levelled(band: Tensor, weight: Tensor, sheet: Sheet) -> tuple[Tensor, Tensor]:
    """With its contrast evened out and its glints flattened, and the share of that contrast that it lacks."""
    energy = masked_blur(resize(band.square(), sheet.coarse), weight, _CONTRAST_MM / sheet.coarse_mm)
    spread = enlarged((energy + _NOISE_FLOOR**2).sqrt(), band.shape[1:])
    return 2 * (band / (2 * spread)).tanh(), _NOISE_FLOOR / spread


def _tresses(sheet: Sheet, share: Tensor, light: Extrapolation, skin: KDTree) -> _Tresses:
    opacity, under = sheet.matte(share)
    tone, pure = tone_of(sheet.colour), opacity**4
    sums, weight = resize(torch.cat([tone * pure, pure]), sheet.coarse).split(1)
    coarse, weight = sums / weight.clamp_min(1e-6), weight * sheet.shown + 1e-6
    locks = masked_blur(coarse, weight, BANDS_MM[1] / sheet.coarse_mm)
    smooth = enlarged(locks, sheet.fine)
    tone = smooth.lerp(tone, opacity**2)
    strands = blur(tone, BANDS_MM[0] / sheet.fine_mm)
    (finest, lacking), (middle, _) = (_levelled(each, weight, sheet) for each in (tone - strands, strands - smooth))

    steps = flow(tone, sheet.points[None, ..., 1], _FLOW_MM / sheet.fine_mm)
    noise = torch.randn(1, *sheet.fine, generator=generator("strands"))
    grain, along = combed(torch.cat([noise, middle]), steps, _STRAND_MM / sheet.fine_mm).split(1)
    grain = grain - 0.7 * blur(grain, BANDS_MM[0] / sheet.fine_mm)
    finest = finest + grain / grain.std() * (0.5 + lacking)

    points, near = sheet.points, torch.zeros(2, *sheet.coarse)
    hairy = resize(opacity, sheet.coarse)[0] > 0
    away_mm = 1000 * torch.from_numpy(skin.query(points[hairy], distance_upper_bound=0.05, eps=0.2)[0]).float()
    beside_neck = smoothstep(points[hairy][:, 1], 0.04, -0.03)
    near[:, hairy] = torch.stack([(-away_mm / _ROOTS_MM).exp(), 0.8 * beside_neck * smoothstep(away_mm, 50, 0)])
    whole = light(points.flatten(0, 1)).view(1, *sheet.coarse)
    waves = 0.3 * ((locks - whole) / 0.3).tanh()
    slow = enlarged(torch.cat([0.7 * (whole + waves), near.sum(0, keepdim=True)]), sheet.fine)
    return _Tresses(opacity, under, tone, torch.cat([finest, middle.lerp(along, 0.7)]), *slow.split(1))


class Hair:
    """Hair, taken apart into its light and its detail. `shares` mark it on each part's texture."""

    @classmethod
    def of(cls, person: Person, shares: Mapping[str, Tensor] | None = None) -> "Hair | None":
        """By default, that of the scalp. None if there is none."""
        shares = shares or {name: Materials.unpack(part.materials).hair for name, part in own_parts(person).items()}
        shares = {name: share for name, share in shares.items() if share.max() > 0.5}
        return cls(person, shares) if shares else None

    def __init__(self, person: Person, shares: Mapping[str, Tensor]) -> None:
        parts = own_parts(person)
        self._sheets = {name: Sheet(parts[name]) for name in shares}
        points, tones, weights = [], [], []
        for name, sheet in self._sheets.items():
            weight = (resize(shares[name], sheet.coarse) ** 4 * sheet.shown)[0]
            counted = weight > 0.1
            points.append(sheet.points[counted])
            tones.append(resize(tone_of(sheet.colour), sheet.coarse)[0, counted, None])
            weights.append(weight[counted])
        light = Extrapolation(*map(torch.cat, (points, tones, weights)))
        face = self._sheets.get("skin") or Sheet(person.skin)
        skin = KDTree(face.points[::2, ::2][(face.shares[SKIN] * face.shown[0] > 0.9)[::2, ::2]])
        self._tresses = {name: _tresses(sheet, shares[name], light, skin) for name, sheet in self._sheets.items()}
        self._opaque = [name for name in parts if name != "fringe"]
        meshes = [parts[name].mesh for name in self._opaque]
        places = interpolate_view(meshes, numbered_uv(meshes), _CAMERA, _VIEW_SIZE)[0]
        self._places = places.flatten(0, 1)[None]
        opacity = self._in_front({name: each.opacity for name, each in self._tresses.items()})[0]
        self._places = self._places[:, opacity >= 0.9 * opacity.max()]
        self.colour = self._in_front({name: sheet.colour for name, sheet in self._sheets.items()}).mean(1)

    def _in_front(self, maps: Mapping[str, Tensor]) -> Tensor:
        """Where the front view shows hair: [channel, pixel]."""
        nothing = next(iter(maps.values()))[:, :1, :1] * 0
        return sample_textures([maps.get(name, nothing) for name in self._opaque], self._places)[:, 0]

    def dyed(self, person: Person, colour: Tensor, uptake: Extrapolation | None = None) -> Person:
        """With this mean colour from the front. `uptake` adds to the tone at each place."""
        real = [np.interp(float(luminance(colour)), _REAL_HAIR[:, 0], column) for column in _REAL_HAIR.T[1:]]
        spreads, quantiles = torch.tensor(real[: len(BANDS_MM)]).float(), np.array(real[len(BANDS_MM) :])
        restyled = float(smoothstep((tone_of(colour) - tone_of(self.colour)).abs(), *_RESTYLED))
        regrowth = 0.15 + 0.5 * (tone_of(colour) - tone_of(self.colour)).clamp(0, 1.3)
        tones = {}
        for name, own in self._tresses.items():
            sheet = self._sheets[name]
            detail = torch.tensordot(spreads[:2], own.bands, 1)[None]
            tones[name] = detail - 2.5 * (-detail).relu().square() + own.light
            if uptake:
                tones[name] += enlarged(uptake(sheet.points.flatten(0, 1)).view(1, *sheet.coarse), sheet.fine)
        seen = self._in_front(tones)
        middle = self._in_front({name: own.tone for name, own in self._tresses.items()}).mean()
        for name, own in self._tresses.items():
            new = _matched(tones[name], seen, quantiles) - own.roots * regrowth * (1 - 0.15 * own.bands[:1])
            tones[name] = (own.tone - middle).lerp(new, restyled)
        seen = self._in_front(tones)
        ramp, parts = Ramp(colour, seen[seen >= seen.quantile(0.25 * regrowth)]), own_parts(person)
        dyed = {
            name: painted(parts[name], ramp(tones[name]), own.opacity, own.under) for name, own in self._tresses.items()
        }
        return with_parts(person, dyed)


def dye_for(own: Tensor, edit: Edit) -> Tensor:
    """The mean colour that an edit gives to hair of this one."""
    if edit.colour is not None:
        return at_strength(own, torch.tensor(edit.colour), edit.strength)
    if edit.kind == "darker":
        return own * _DARKER**edit.strength
    # Bleach uncovers the warm pigment of dark hair.
    lifted = 1 - (1 - own) * _BLEACHED**edit.strength
    return own + (lifted - own) * torch.ones(3).lerp(_UNDERTONE, smoothstep(luminance(own), 0.5, 0.2))


def _matched(tones: Tensor, seen: Tensor, quantiles: np.ndarray) -> Tensor:
    """Bend tones by the parabola that best gives those that are seen these quantiles. No gain is above 1.5."""
    own = np.quantile(seen.numpy(), QUANTILES)
    middle, spread = own[len(own) // 2], max(own[-2] - own[1], 1e-3)
    gains = [min(abs((quantiles[end] - quantiles[3]) / (own[end] - middle + 1e-6)), 1.5) for end in (1, -2)]
    apart = tones - middle
    return apart * (gains[0] + (gains[1] - gains[0]) * smoothstep(apart, -spread / 2, spread / 2))
