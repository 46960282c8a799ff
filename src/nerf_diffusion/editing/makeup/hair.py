"""Dye hair. Light hair is not dark hair brightened: it is given the tones that real hair of its lightness has."""

from collections.abc import Callable, Mapping

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from nerf_diffusion.editing.front import FrontView
from nerf_diffusion.editing.makeup.sheet import Sheet, own_parts, painted, with_parts
from nerf_diffusion.editing.makeup.strength import at_strength
from nerf_diffusion.editing.makeup.tresses import FLATTENED, Tresses
from nerf_diffusion.editing.transfer import HAIR, SKIN
from nerf_diffusion.geometry.extrapolation import Extrapolation
from nerf_diffusion.head.parts import Materials, Person
from nerf_diffusion.imaging.maps import enlarged, luminance, smoothstep
from nerf_diffusion.imaging.shading import Ramp, tone_of
from nerf_diffusion.prompts.look import Edit

TAILS = (0.05, 0.5, 0.95)
_REAL_HAIR = np.array(
    [
        [0.08, 0.092, 0.096, 0.40, 0.79],
        [0.18, 0.093, 0.106, 0.64, 0.85],
        [0.34, 0.062, 0.079, 0.74, 0.56],
        [0.54, 0.044, 0.062, 0.81, 0.38],
        [0.65, 0.035, 0.044, 0.51, 0.23],
    ]
)
"""Medians over training portraits, from `recipes.edits.hair_tones`. By mean luminance: the deviation of tone in strands
and in locks, and how far its `TAILS` lie below and above the median. Dark hair has glints, and light hair has gaps."""

_RESTYLED = (0.2, 1.1)  # changes of tone, over which the hair's own contrast gives way to that of real hair
_MOST_GAIN, _GAPS = 1.5, 2.5
_ROOTS, _REGROWTH, _SHADE = 0.15, 0.5, 1.3  # tones: roots are always darker, and more so on hair that was dark
_FULL_BLEACH = 1.3  # a change of tone
_UNDYED_ROOTS, _WHITEST = 0.6, 0.76
_UNLIT = 0.15  # the share of hair that lies in shadow, which a colour's name does not describe
_DARKER, _BLEACHED = 0.55, 0.85  # what is left of the light that it reflects, and of the light that it absorbs
_UNDERTONE = torch.tensor([1.4, 0.85, 0.45])
_FRINGE_MM = 1.2  # stray hairs are drawn by its alpha


def dye_for(own: Tensor, edit: Edit) -> Tensor:
    """The colour that an edit gives to hair of this one."""
    if edit.colour is not None:
        return at_strength(own, torch.tensor(edit.colour), edit.strength)
    if edit.kind == "darker":
        return own * _DARKER**edit.strength
    # Bleach uncovers the warm pigment of dark hair.
    lift = (1 - own) * (1 - _BLEACHED**edit.strength)
    return own + lift * torch.ones(3).lerp(_UNDERTONE, smoothstep(luminance(own), 0.6, 0.2))


class Hair:
    """A person's hair, ready for any dye."""

    def __init__(self, person: Person) -> None:
        shares = {name: Materials.unpack(part.materials).hair for name, part in own_parts(person).items()}
        self._sheets = sheets = {
            name: Sheet(part, _FRINGE_MM) if name == "fringe" else Sheet(part)
            for name, part in own_parts(person).items()
            if name == "skin" or shares[name].any()
        }
        pure = {name: sheet.shares[HAIR] * sheet.shown[0] > 0.7 for name, sheet in sheets.items()}
        points = torch.cat([sheet.points[pure[name]] for name, sheet in sheets.items()])
        tones = [tone_of(sheet.coarsened(sheet.colour))[0, pure[name], None] for name, sheet in sheets.items()]
        light = Extrapolation(points, torch.cat(tones), torch.ones(len(points)))
        bare = sheets["skin"].shares[SKIN] * sheets["skin"].shown[0] > 0.9
        skin = KDTree(sheets["skin"].points[::2, ::2][bare[::2, ::2]] * FLATTENED, compact_nodes=False)
        self._tresses = {name: Tresses.of(sheet, shares[name], light, skin) for name, sheet in sheets.items()}
        self._front = FrontView(person)
        opacity = self._front.of({name: own.opacity for name, own in self._tresses.items()})[0]
        self._hairiest = opacity >= 0.9 * opacity.max()
        self.colour = self._seen({name: sheet.colour for name, sheet in sheets.items()}).mean(1)

    def _seen(self, maps: Mapping[str, Tensor]) -> Tensor:
        """Where the front view shows hair: [channel, pixel]."""
        return self._front.of(maps)[:, self._hairiest]

    def _restyled(self, colour: Tensor, uptake: Extrapolation) -> dict[str, Tensor]:
        """The tones that hair of this colour would have in its place."""
        *spreads, below, above = (
            np.interp(float(luminance(colour)), _REAL_HAIR[:, 0], each) for each in _REAL_HAIR.T[1:]
        )
        tones = {}
        for name, own in self._tresses.items():
            sheet, detail = self._sheets[name], spreads[0] * own.detail[:1] + spreads[1] * own.detail[1:]
            tones[name] = detail - _GAPS * (-detail).relu().square() + own.light
            tones[name] += enlarged(sheet.at_texels(uptake), sheet.fine)
        bend = _matching(self._seen(tones), below, above)
        return {name: bend(tone) for name, tone in tones.items()}

    def dyed(self, person: Person, colour: Tensor, uptake: Extrapolation) -> Person:
        """`person` has the same meshes. `uptake` adds to the tone at each place."""
        colour = colour / (luminance(colour) / _WHITEST).clamp_min(1)
        change = tone_of(colour) - tone_of(self.colour)
        restyled, bleached = smoothstep(change.abs(), *_RESTYLED), (change / _FULL_BLEACH).clamp(0, 1)
        middle = self._seen({name: own.tone for name, own in self._tresses.items()}).mean()
        tones = self._restyled(colour, uptake)
        for name, own in self._tresses.items():
            darker = (own.roots + _SHADE * own.shade) * (_ROOTS + _REGROWTH * bleached)
            tones[name] = (own.tone - middle).lerp(tones[name] - darker, restyled)
        seen = self._seen(tones)
        ramp, parts, dyed = Ramp(colour, seen[seen >= seen.quantile(_UNLIT * bleached)]), own_parts(person), {}
        for name, own in self._tresses.items():
            taken = 1 - _UNDYED_ROOTS * bleached * own.roots.square()
            dyed[name] = painted(parts[name], ramp(tones[name]), own.opacity * taken, own.under * taken)
        return with_parts(person, dyed)


def _matching(seen: Tensor, below: float, above: float) -> Callable[[Tensor], Tensor]:
    """A smooth curve that takes the median of these tones to 0, and their `TAILS` towards these distances from it."""
    low, middle, high = seen.quantile(torch.tensor(TAILS))
    dark, light = (
        (wanted / own.clamp_min(1e-3)).clamp_max(_MOST_GAIN)
        for wanted, own in ((below, middle - low), (above, high - middle))
    )
    half = (high - low).clamp_min(1e-3) / 2
    return lambda tones: (tones - middle) * dark.lerp(light, smoothstep(tones - middle, -half, half))
