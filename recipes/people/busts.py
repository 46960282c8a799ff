"""The busts that seeds take: one mean skull on each mean chest, with the colours and the light that they come in."""

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.imaging.maps import blur, fill, masked_blur, resize, smoothstep
from nerf_diffusion.imaging.shading import weighted_mean
from nerf_diffusion.priors.compact.bank import to_bank
from nerf_diffusion.priors.compact.bust import BustMaps
from nerf_diffusion.priors.compact.warping import LAYOUT_SIZE, depth_mm, grid_mm
from nerf_diffusion.storage import write_tensors
from recipes.observations import cutout
from recipes.people import aligned
from recipes.people.captions import captions, garments, is_broad
from recipes.people.clusters import colour_mixture, leading
from recipes.people.garments import CHEST_ROWS, FEWEST, Chest, completed, groups, mean_chest, measured
from recipes.workshop import Workshop

_QUALITY, _DYES, _LIGHTS, _LIGHT_SIZE = 100, 16, 3, 32
_JAW_MM = (-48, -72)  # the heights between which the skull's outline gives way to the chest's
_OWN_SIDE, _MOST, _FEW, _CLIPPED_MM, _THROAT_MM = 0.35, 0.6, 0.25, 4, 70
_PALEST = -0.35  # log colour, above which a photo clips the folds
_SMOOTHER = 0.2  # in log roughness, since a plain garment is smoother than the mean of plain and patterned ones
_HUNCHED = (176, 72)  # a pixel that is on the shoulder only in selfies that were taken from above
_NECK_SHADING = 0.6  # the finishing network adds the rest


def _skull(wide: Tensor) -> Tensor:
    """The mean matte of bald heads, over the layout."""
    matte, known = torch.cat([wide, wide.flip(-1)])[:, [4, 6]].split(1, dim=1)
    # A turned head hides one ear, so each side also takes the other's.
    matte = matte.maximum(matte.flip(-1)).lerp(matte, _OWN_SIDE)
    return resize((matte * known).sum(0) / known.sum(0).clamp_min(1), LAYOUT_SIZE)


def _hair_share(wide: Tensor) -> Tensor:
    """Of those who fill a place of the layout, how many have hair there."""
    hair, matte = (wide[:, 3:5] * wide[:, 6:]).sum(0).split(1)
    hair, matte = hair + hair.flip(-1), matte + matte.flip(-1)
    return resize(fill(hair / matte.clamp_min(1), smoothstep(matte / matte.max(), 0.1, 0.4)), LAYOUT_SIZE)[0]


def _hair_bounds(short: Tensor, long: Tensor, skull: Tensor) -> Tensor:
    """The least depth of hair, which covers the scalp as most short cuts do, and the most, which spares the throat."""
    least = depth_mm(_hair_share(short) > _MOST).minimum(depth_mm(skull[0] > 0.5) + _CLIPPED_MM)
    x, y = grid_mm(LAYOUT_SIZE)
    most = depth_mm((_hair_share(long) > _FEW) | (y > 0) | (x.abs() > _THROAT_MM))
    return blur(torch.stack([least, most]).clamp(-14, 25), 1)[:, None]


def _lights(wide: Tensor) -> Tensor:
    """The principal components of how much brighter one side of a face is than the other."""
    x, y = grid_mm(wide.shape[-1])
    face, sides = torch.hypot(x / 62, y / 85) < 1, []
    for colour, hair, matte in (each[:5].split([3, 1, 1]) for each in wide):
        light = resize(masked_blur(colour.mean(0, keepdim=True), face * (matte - hair) + 1e-6, 7), _LIGHT_SIZE)
        sides.append((light - light.flip(-1)).flatten() / 2)
    return leading(torch.stack(sides), _LIGHTS)[1].view(-1, 1, _LIGHT_SIZE, _LIGHT_SIZE)


def bust(chest: Chest, skull: Tensor) -> BustMaps:
    def depth(share: Tensor, sigma: float) -> Tensor:
        return blur(depth_mm(blur(share, sigma)[0] > 0.5)[None].clamp(-14, 25), 1)

    chest = Chest.unpack(F.pad(chest.pack(), (0, 0, CHEST_ROWS.start, 0), "replicate"))
    low = smoothstep(grid_mm(LAYOUT_SIZE)[1], *_JAW_MM)
    cloth, bare = chest.cloth * chest.matte * low, (1 - chest.cloth) * chest.matte * low
    neck = masked_blur(chest.neck, bare + 1e-6, 3)
    # Below a neckline all is cloth, and between a jacket's fronts all is the lower layer.
    lower = blur(chest.lower * cloth + chest.matte * (1 - chest.cloth) * (chest.lower * cloth).max(), 4) * low
    lower = lower.cummax(-1).values.minimum(lower.flip(-1).cummax(-1).values.flip(-1))
    return BustMaps(
        depth(skull, 1).lerp(depth(chest.matte, 2), low),
        depth((chest.cloth * (low > 0.5)).cummax(1).values, 1.5),
        depth(lower, 2),
        chest.folds * low,
        _NECK_SHADING * (neck - weighted_mean(neck, bare)) * low,
        weighted_mean(chest.roughness, cloth)[:, None, None].lerp(chest.roughness, cloth / 2) - _SMOOTHER,
    )


@torch.no_grad()
def publish(shop: Workshop) -> None:
    data, said, worn = aligned.load(shop), captions(), garments()
    haircuts = [said.get(number, {}).get("haircut") for number in data["number"].tolist()]
    bald, short, long = (data["wide"][[each == cut for each in haircuts]] for cut in ("bald", "short", "long"))
    wearers = [each for each in shop.portraits if int(each.path.stem) in worn.keys() & said and not each.held_out]
    names = [worn[int(each.path.stem)] for each in wearers]
    unfinished, tones = zip(
        *(measured(cutout(shop, each), "jacket" in name) for each, name in zip(wearers, names, strict=True)),
        strict=True,
    )
    chests, skull = torch.stack(completed(unfinished)), _skull(bald)
    colours = torch.stack(tones)
    colours = colours - (colours.mean(-1, keepdim=True) - _PALEST).relu()
    layered = torch.tensor(["jacket" in name for name in names])
    dyes = colour_mixture(torch.cat([colours[:, 0], colours[layered, 1]]), _DYES, FEWEST)[0]
    broad = torch.tensor([is_broad(said[int(each.path.stem)]) for each in wearers])
    dyed = F.one_hot(torch.cdist(colours, dyes[None, :, 0]).argmin(-1), len(dyes)).float()
    busts, builds, dyes_worn = [], [], []
    for garment in sorted(set(names)):
        theirs = torch.tensor([name == garment for name in names]).nonzero()[:, 0]
        group = groups(chests[theirs])
        for members in (theirs[group == each] for each in group.unique()):
            maps = bust(mean_chest(chests[members]), skull)
            if maps.depth[0, *_HUNCHED] > 0:
                continue
            busts.append(maps.pack())
            # Squared, so that a cut goes to the build that most of its wearers have.
            builds.append(F.one_hot(broad[members].long(), 2).sum(0) ** 2 / len(members))
            dyes_worn.append(dyed[theirs].sum(0))
    tensors = to_bank(busts, _QUALITY) | {
        "builds": F.normalize(torch.stack(builds, dim=1), p=1, dim=1),
        "hair_bounds": _hair_bounds(short, long, skull).half(),
        "dyes": dyes,
        "dyes_worn": torch.stack(dyes_worn),
        "lights": _lights(data["wide"][aligned.evenly_lit(shop, data["number"])]),
    }
    write_tensors(shop.weights / "prior" / "busts.safetensors", "busts", 1, tensors)
    print(f"busts: {len(wearers)} wearers in {len(busts)} groups")
