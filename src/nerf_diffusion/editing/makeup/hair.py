"""Dye hair. Light hair is not dark hair brightened: it is given the tones that real hair of its lightness has."""

from collections.abc import Callable, Mapping

import numpy as np
import torch
from torch import Tensor

from nerf_diffusion.accessories.skull import Skull
from nerf_diffusion.editing.front import FrontView
from nerf_diffusion.editing.makeup.sheet import Sheet, own_parts, painted, purest, with_parts
from nerf_diffusion.editing.makeup.strength import at_strength
from nerf_diffusion.editing.makeup.tresses import Scalp, Tresses
from nerf_diffusion.geometry.extrapolation import Extrapolation
from nerf_diffusion.head.parts import Materials, Person
from nerf_diffusion.imaging.maps import blur, enlarged, luminance, smoothstep
from nerf_diffusion.imaging.retouch import BLACK_LEVEL, log_colour
from nerf_diffusion.imaging.shading import Ramp
from nerf_diffusion.prompts.look import Edit

QUANTILES = torch.tensor([0.02, 0.15, 0.5, 0.85, 0.98])
_REAL_HAIR = np.array(
    [
        [0.08, 0.111, 0.128, -0.43, -0.27, 0, 0.49, 1.01],
        [0.19, 0.130, 0.148, -0.97, -0.48, 0, 0.61, 1.04],
        [0.34, 0.074, 0.085, -0.89, -0.51, 0, 0.37, 0.58],
        [0.47, 0.083, 0.088, -0.92, -0.44, 0, 0.30, 0.47],
        [0.60, 0.058, 0.058, -0.85, -0.28, 0, 0.15, 0.26],
    ]
)
"""Medians over sharp training portraits, from `recipes.edits.hair_tones`. By mean luminance: the deviation of tone in
strands and in locks, and its `QUANTILES` about the median. Dark hair has glints, and light hair has gaps."""

_RESTYLED = (0.1, 0.8)  # changes of log colour, over which the hair's own contrast gives way to that of real hair
_MOST_GAIN = 2.5
_ROOTS, _SHADE = 0.15, 0.9  # tones
_REGROWTH, _UNDERLAYER = 0.7, 0.35  # shares of their own colour that bleach leaves in the roots, and in deep shade
_BRASS = torch.tensor([0.16, -0.07, -0.06])[:, None, None]  # half-bleached hair is redder than gold
_SHEEN = 0.25  # the share of its chroma that the crown loses
_WHITE = (0.86, 0.76)  # the luminances over which hair stops being white to the root
_WHITEST, _FAIREST = 0.78, 0.66  # mean luminances that leave room for highlights
_UNLIT = 0.2  # the share of light hair that lies in shadow, which a colour's name does not describe
_DARKER, _BLEACHED = 0.55, 0.85  # what is left of the light that it reflects, and of the light that it absorbs
_UNDERTONE = torch.tensor([1.4, 0.85, 0.45])
_TEXEL_MM, _FRINGE_MM = 0.7, 1.6  # stray hairs are drawn by the fringe's alpha


def dye_for(own: Tensor, edit: Edit) -> Tensor:
    """The colour that an edit gives to hair of this one."""
    if edit.colour is not None:
        return at_strength(own, torch.tensor(edit.colour), edit.strength)
    if "darker" in (edit.kind, edit.variant):
        return own * _DARKER**edit.strength
    # Bleach uncovers the warm pigment of dark hair.
    lift = (1 - own) * (1 - _BLEACHED**edit.strength)
    return own + lift * torch.ones(3).lerp(_UNDERTONE, 1 - luminance(own))


class Hair:
    """A person's hair, ready for any dye."""

    def __init__(self, person: Person) -> None:
        shares = {name: Materials.unpack(part.materials).hair for name, part in own_parts(person).items()}
        if "clothes" in shares:  # a few texels of hair there would be specks of dye
            shares["clothes"] = shares["clothes"] * smoothstep(blur(shares["clothes"], 2), 0.5, 1)
        self._sheets = sheets = {
            name: Sheet(part, _FRINGE_MM if name == "fringe" else _TEXEL_MM)
            for name, part in own_parts(person).items()
            if name == "skin" or shares[name].any()
        }
        self._front = FrontView(person)
        scalp = Scalp(sheets["skin"], list(sheets.values()), self._front, Skull.of(person))
        self._tresses = {name: Tresses.of(sheet, shares[name], scalp) for name, sheet in sheets.items()}
        opacity = self._front.of({name: own.opacity for name, own in self._tresses.items()})[0]
        self._hairiest = purest(opacity)
        # Short hair is all close to its roots, and is dyed none the less.
        ends = self._seen({name: own.roots for name, own in self._tresses.items()}).quantile(_UNLIT) / 2
        self._regrowth = {
            name: _REGROWTH * (own.roots - ends).relu() ** (own.detail[1:] / 4).exp()
            for name, own in self._tresses.items()
        }
        self.colour = self._seen({name: sheet.colour for name, sheet in sheets.items()}).mean(1)

    def _seen(self, maps: Mapping[str, Tensor]) -> Tensor:
        """Where the front view shows hair: [channel, pixel]."""
        return self._front.of(maps)[:, self._hairiest]

    def _restyled(self, colour: Tensor, uptake: Extrapolation, bleached: Tensor) -> dict[str, Tensor]:
        """The tones that hair of this colour would have in its place."""
        mean = float(luminance(colour) * (1 - _UNLIT * bleached))
        strands, locks, *levels = (np.interp(mean, _REAL_HAIR[:, 0], each) for each in _REAL_HAIR.T[1:])
        broad, fine = {}, {}
        for name, own in self._tresses.items():
            sheet, darker = self._sheets[name], (_ROOTS * own.roots + _SHADE * own.shade) * (1 + bleached) / 2
            fine[name] = strands * own.detail[:1] + locks * own.detail[1:]
            broad[name] = own.light - darker + enlarged(sheet.at_texels(uptake), sheet.fine)
        # Harsh light is softened before the strands go on, so that they are not flattened with it.
        softened = _matching(self._seen(broad), torch.tensor(levels).float(), 0, 1)
        tones = {name: softened(broad[name]) + fine[name] for name in broad}
        deepened = _matching(self._seen(tones), torch.tensor(levels).float(), 1, _MOST_GAIN)
        return {name: deepened(tone) for name, tone in tones.items()}

    def dyed(self, person: Person, colour: Tensor, uptake: Extrapolation) -> Person:
        """`person` has the same meshes. `uptake` adds to the tone at each place."""
        tinted = smoothstep(luminance(colour), *_WHITE)
        colour = colour / (luminance(colour) / (_WHITEST + (_FAIREST - _WHITEST) * tinted)).clamp_min(1)
        change = log_colour(colour) - log_colour(self.colour)
        restyled, bleached = smoothstep(change.abs().max(), *_RESTYLED), change.max().clamp(0, 1)
        middle = self._seen({name: own.tone for name, own in self._tresses.items()}).mean()
        tones = self._restyled(colour, uptake, bleached)
        tones = {name: (own.tone - middle).lerp(tones[name], restyled) for name, own in self._tresses.items()}
        kept = {
            name: bleached * tinted * self._regrowth[name].maximum(_UNDERLAYER * (-tone).clamp(0, 1))
            for name, tone in tones.items()
        }
        seen, parts, dyed = self._seen(tones), own_parts(person), {}
        lit = seen >= seen.quantile(_UNLIT * bleached)
        # Short hair is bleached further, since all of it keeps some of its own colour.
        ramp, lift = Ramp(colour, seen[lit]), self._seen(kept)[lit].median() * luminance(change).relu()
        brass = _BRASS * (log_colour(colour[0]) - log_colour(colour[2])).clamp(0, 0.5)
        for name, own in self._tresses.items():
            undyed, new = kept[name], log_colour(ramp(tones[name] + lift))
            new.lerp_(luminance(new), _SHEEN * (own.sheen - 0.5)).lerp_(log_colour(self._sheets[name].colour), undyed)
            new = new.addcmul_(brass, undyed + bleached / 4).exp_().sub_(BLACK_LEVEL).clamp_(0, 1)
            taken = 1 - bleached * own.thinning
            dyed[name] = painted(parts[name], new, own.opacity * taken, own.under * taken * (1 - bleached / 2))
        return with_parts(person, dyed)


def _matching(seen: Tensor, levels: Tensor, least_gain: float, most_gain: float) -> Callable[[Tensor], Tensor]:
    """A broken line that takes the median of these tones to 0, and their `QUANTILES` towards the levels."""
    own = seen.quantile(QUANTILES)
    slopes = (levels.diff() / own.diff().clamp_min(1e-4)).clamp(least_gain, most_gain)

    def bent(tones: Tensor) -> Tensor:
        result = slopes[0] * tones
        for knee, turn in zip(own[1:-1], slopes.diff().tolist(), strict=True):
            result.add_((tones - knee).relu_(), alpha=turn)
        return result

    return lambda tones: bent(tones) - bent(seen.median())
