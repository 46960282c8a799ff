"""Guess the skin and the clothes that long hair hid."""

import torch
from torch import Tensor

from nerf_diffusion.editing.growing.uncovering import skin_grain, uncovered, under_hair
from nerf_diffusion.editing.makeup.sheet import Sheet
from nerf_diffusion.editing.transfer import CLOTH, HAIR, SKIN
from nerf_diffusion.geometry.extrapolation import Extrapolation
from nerf_diffusion.head.parts import Part, Person
from nerf_diffusion.imaging.inpainting import inpaint
from nerf_diffusion.imaging.maps import blur, enlarged, masked_blur, resize, smoothstep
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.priors.compact.warping import FRONT
from nerf_diffusion.rendering.projection import Visibility

_NECKLINES_M = torch.cartesian_prod(
    torch.tensor([0.06, 0.07, 0.08, 0.095, 0.11, 0.14, 0.3]), torch.tensor([0.04, 0.06, 0.08, 0.1, 0.13, 0.17, 0.3])
)
"""Half the width, and the depth, from a crew neck to bare shoulders."""
_TEXELS_PER_M2 = 2000  # of evidence, for each unit of a neckline's size: the smallest that fits is taken
_BESIDE_NECK_M, _NECKLINE_EDGE = (0.07, 0.09), (0.85, 1.15)
_SHALLOWER_BEHIND, _NEAR_TEXELS, _WEAVE_TEXELS = 3, 3, 6
_SURE = (0.4, 0.6)


def _neckline(sheet: Sheet, seen: Tensor) -> Tensor:
    """Where there is cloth: outside the ellipse that best fits what is `seen`."""
    x, y, z = sheet.points.unbind(-1)
    beside = (x.abs() > _BESIDE_NECK_M[0]) & (x.abs() < _BESIDE_NECK_M[1]) & (sheet.shown[0] > 0)
    top = y.where(beside, -1).argmax()
    drop = (y.flatten()[top] - y).relu() * torch.where(z < z.flatten()[top], _SHALLOWER_BEHIND, 1)
    places, evidence = torch.stack([x, drop], dim=-1), seen[0] > 0.5
    guesses = (places[evidence] / _NECKLINES_M[:, None]).norm(dim=-1) > 1
    wrong = (guesses != (sheet.shares[CLOTH, evidence] > 0.5)).sum(1)
    best = _NECKLINES_M[(wrong + _TEXELS_PER_M2 * _NECKLINES_M.prod(1)).argmin()]
    return smoothstep((places / best).norm(dim=-1), *_NECKLINE_EDGE)[None]


def _cloth(sheet: Sheet, person: Person) -> Tensor:
    """As the front view shows it, and by the neckline away from that. It is fine."""
    in_view = Visibility([sheet.part.mesh] + ([person.hair.mesh] if person.hair else []), FRONT).at(sheet.points)[0]
    seen = in_view * sheet.shown * smoothstep(blur(sheet.shares[HAIR, None], 1), 0.1, 0)
    nearby = masked_blur(sheet.shares[CLOTH, None], seen + 1e-6, 1)
    share = _neckline(sheet, seen).lerp(nearby, smoothstep(blur(seen, _NEAR_TEXELS), *_SURE))
    return smoothstep(enlarged(share, sheet.fine), *_SURE)


def _continued(*sources: tuple[Sheet, Tensor]) -> Extrapolation:
    """The log colour of each sheet, where it has weight."""
    rows = [
        torch.cat([own.points.movedim(-1, 0), weight, log_colour(own.coarse_colour)])[:, weight[0] > 0.05]
        for own, weight in sources
    ]
    points, weights, tones = torch.cat(rows, dim=1).T.tensor_split([3, 4], dim=1)
    return Extrapolation(points, tones, weights[:, 0])


def _weave(sheet: Sheet, known: Tensor, wanted: Tensor) -> Tensor:
    """The cloth's pattern, in fine log colour, from patches of what is `known`."""
    size = (2 * sheet.coarse[0], 2 * sheet.coarse[1])
    broad = masked_blur(log_colour(sheet.coarse_colour), known + 1e-6, _WEAVE_TEXELS)
    detail = (log_colour(resize(sheet.colour, size)) - enlarged(broad, size)).permute(1, 2, 0).contiguous()
    source, hole = (enlarged(torch.cat([known, wanted]), size) > torch.tensor([0.5, 0])[:, None, None]).numpy()
    filled = inpaint(detail.numpy() * source[..., None] / 2, hole & ~source, source)
    return enlarged(2 * torch.from_numpy(filled).permute(2, 0, 1), sheet.fine)


def bare_shoulders(clothes: Part, person: Person, skin: Part) -> Part:
    """`skin` is the person's bald head."""
    sheet, neck = Sheet(clothes), Sheet(skin)
    hidden, cloth = under_hair(sheet, person), _cloth(sheet, person)
    flesh, _, fabric = ((1 - hidden) * sheet.shares).pow(4).mul(sheet.shown).split(1)
    own, worn = _continued((sheet, flesh), (neck, neck.shown * neck.shares[SKIN] ** 4)), _continued((sheet, fabric))
    bare, clothed = (enlarged(sheet.at_texels(each), sheet.fine) for each in (own, worn))
    weave = _weave(sheet, fabric, hidden * sheet.coarsened(cloth) * sheet.shown)
    return uncovered(sheet, hidden, torch.lerp(bare + skin_grain(sheet), clothed + weave, cloth), cloth)
