"""A Gaussian mixture over faces, shapes, colours and skin, with the hair that goes with each of its parts, or kinds."""

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.hair_decoder.layout import HAIR_TEXTURES
from nerf_diffusion.head.template import load_template
from nerf_diffusion.priors.compact.people import PARTS
from nerf_diffusion.priors.compact.warping import grid_mm
from nerf_diffusion.storage import write_tensors
from recipes.labels.face_mesh import mirror_order
from recipes.people import aligned, complexions, shapes
from recipes.people.captions import captions, is_broad
from recipes.people.clusters import clusters, leading, root
from recipes.people.faces import tones
from recipes.people.hair_colours import hair_colours
from recipes.people.likeness import Likeness
from recipes.people.limits import limits
from recipes.workshop import Workshop

_COMPLEXIONS, _KINDS, _FEWEST = 32, 200, 5
_OPEN_M = 0.0028
_NEIGHBOURS, _BORROWED = 40, 0.1
_LIKE_YEARS, _LIKE_SKIN = 9, 0.15
# Of the portraits' own spread about their kind. Pictures of faces are not Gaussian, and at full strength get blotches.
_NOISE = {"face": 0.9, "shape": 1.0, "complexion": 0.7, "colour": 0.45}
_CARICATURE = {"face": 1.3, "shape": 1.3, "complexion": 1.0, "colour": 1.1}  # a mean is plainer than its members
_OLD_YEARS, _OLD_SHARE = 70, 0.1

Captions = list[dict[str, str]]


def _standard(values: Tensor) -> Tensor:
    return ((values - values.mean(0)) / values.std(0))[:, None]


def _ages(said: Captions) -> Tensor:
    return torch.tensor([float(each["age"]) for each in said])


def _builds(said: Captions) -> Tensor:
    return torch.tensor([float(is_broad(each)) for each in said])


def _shares(kind: Tensor, weights: Tensor | int = 1) -> Tensor:
    """[kind, portrait], which averages over each kind's members."""
    return F.normalize(F.one_hot(kind).T.float() * weights, p=1, dim=1)


def _cues(looks: Tensor, lightness: Tensor, landmarks: Tensor, said: Captions) -> Tensor:
    """Those who are near each other in these look alike."""
    marks = [
        [7 * is_broad(each), 4 * (each["facial hair"] in ("beard", "goatee")), 3 * (each["hair texture"] == "afro")]
        for each in said
    ]
    seen, shape = leading(looks, 32)[0] * torch.linspace(0.8, 0.5, 32), 0.6 * leading(landmarks.flatten(1), 8)[0]
    return torch.cat([seen, shape, 1.5 * _standard(lightness), 2 * _standard(_ages(said)), torch.tensor(marks)], dim=1)


def _kinds(cues: Tensor, is_open: Tensor, said: Captions) -> Tensor:
    """Each portrait's. They are numbered by build and age, so that `spread_pick` varies both from seed to seed."""
    kind = clusters(torch.cat([cues, 30 * is_open[:, None]], dim=1), _KINDS, _FEWEST)
    shares = _shares(kind)
    return (100 * (shares @ _builds(said)).round() + shares @ _ages(said)).argsort().argsort()[kind]


def _hair(data: dict[str, Tensor], skin: Tensor, said: Captions, cues: Tensor, kind: Tensor) -> dict[str, Tensor]:
    """A style is one portrait's caption, with a colour. A kind wears those of its members and neighbours."""
    shares, apart = _shares(kind), torch.cdist(cues, cues)
    gaussians, colour = hair_colours(data["wide"], (shares @ skin)[kind], _ages(said))
    # Dyed hair takes the colour of the likest person whose hair is not, and of their own kind if there is one.
    colour = colour[(apart + apart.max() * (kind != kind[:, None])).masked_fill(colour < 0, torch.inf).argmin(1)]
    traits = torch.stack([_ages(said) / _LIKE_YEARS, skin / _LIKE_SKIN, 2 * _builds(said)], 1)
    near = torch.cdist(shares @ cues, cues).argsort(1).argsort(1) < _NEIGHBOURS
    odds = ((shares > 0) + _BORROWED * near) * (-torch.cdist(shares @ traits, traits).square() / 2).exp()
    drawable = [
        each["haircut"] not in ("covered", "other") and each["hair texture"] in (*HAIR_TEXTURES, "") for each in said
    ]
    styles = torch.tensor(drawable).nonzero()[:, 0]
    styles = styles[torch.randperm(len(styles), generator=torch.Generator().manual_seed(0))]
    return {
        "hair_colours": gaussians,
        "style_colours": colour[styles],
        "style_captions": data["number"][styles],
        "styles_worn": F.normalize(odds[:, styles], p=1, dim=1).half(),
    }


def _chances(kind: Tensor, plain: Tensor, said: Captions) -> Tensor:
    """Plainly lit kinds count for more. Half of all seeds are broad, and fewer are old than among the portraits."""
    shares = _shares(kind)
    odds = kind.bincount().sqrt() * (0.5 + shares @ plain.float())
    broad, old = shares @ _builds(said) > 0.5, shares @ _ages(said) > _OLD_YEARS
    for group, share in ((broad, 0.5), (old, _OLD_SHARE)):
        odds = odds * torch.where(group, share / odds[group].sum(), (1 - share) / odds[~group].sum())
    return odds


def publish(shop: Workshop) -> None:
    data, mirror, likeness, table = aligned.load(shop), mirror_order(shop), Likeness(shop), captions()
    # The hair label sometimes takes in the whole face.
    kept = (data["wide"][:, 3, 56:72, 52:76].mean((1, 2)) < 0.15) & torch.isin(data["number"], torch.tensor([*table]))
    data = {name: value[kept] for name, value in data.items()}
    said, even = [table[number] for number in data["number"].tolist()], aligned.evenly_lit(shop, data["number"])
    tone, plain = tones(data["face"], likeness.regions)
    described = [complexions.described(face, own, likeness) for face, own in zip(data["face"], tone, strict=True)]
    faces, skins = map(torch.stack, zip(*described, strict=True))
    skins, landmarks = complexions.calmed(skins, plain, _ages(said)), shapes.symmetric(data["landmarks"], mirror)
    scanned = shapes.scanned_variations(load_template(), landmarks.mean(0), mirror)
    shape_basis, (x, y) = shapes.shape_basis(landmarks, scanned), grid_mm(complexions.SIZE)
    emphasis = (0.1 + ((x.abs() < 70) & (y.abs() < 100))) * torch.tensor([1, 1, 1, 0.7])[:, None, None]
    lightness = tone.mean(1)
    lightness = lightness + ~even * (lightness[even].median() - lightness[~even].median())
    codes = {"face": faces, "shape": (landmarks - landmarks.mean(0)).flatten(1) @ shape_basis.pinverse()}
    codes["complexion"], skin_basis = leading((skins * emphasis).flatten(1), _COMPLEXIONS)
    codes["colour"] = torch.stack([lightness, tone[:, 0] - tone[:, 2]], dim=1)

    is_open, cues = (
        landmarks[:, 13, 1] - landmarks[:, 14, 1] > _OPEN_M,
        _cues(data["looks"], lightness, landmarks, said),
    )
    kind, joint = _kinds(cues, is_open, said), torch.cat([*codes.values()], dim=1)
    shares = _shares(kind)
    means = shares @ joint
    apart = (joint - means[kind]) * (1 - len(means) / len(kind)) ** -0.5
    # A dim portrait does not show dark skin, so the brighter of those who look alike tell their colour.
    means[:, -2:] = _shares(kind, (0.2 + plain) * (2.5 * tone.mean(1)).exp()) @ codes["colour"]
    noise, caricature = (
        torch.cat([torch.full(each.shape[1:], gains[name]) for name, each in codes.items()])
        for gains in (_NOISE, _CARICATURE)
    )
    scanned = F.pad(scanned @ shape_basis.pinverse(), (faces.shape[1], _COMPLEXIONS + 2))
    spreads = [root((apart[is_open == mouth] * noise).T.cov() + scanned.T @ scanned) for mouth in (False, True)]
    mixture = {
        **_hair(data, lightness, said, cues, kind),
        **limits(joint, even, likeness.faces, shape_basis),
        "usual_shape": landmarks.mean(0),
        "shapes": shape_basis,
        "usual_complexion": skins.mean(0),
        "complexions": (skin_basis.view(-1, *skins.shape[1:]) / emphasis).half(),
        "kinds": joint.mean(0).lerp(means, caricature),
        "chances": _chances(kind, plain, said),
        "broad": (shares @ _builds(said)).clamp(0, 1),
        "smiling": (shares @ is_open.float() > 0.5).long(),
        "spreads": torch.stack(spreads),
    }
    tensors = {name: each.contiguous() for name, each in mixture.items()}
    write_tensors(shop.weights / "prior" / "mixture.safetensors", "mixture", PARTS["mixture"], tensors)
    print(f"mixture: {len(kind)} faces in {len(means)} kinds")
