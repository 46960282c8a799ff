"""A Gaussian mixture over faces, shapes, colours and skin, with the hairstyles that go with each of its parts."""

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.imaging.maps import masked_blur, resize, smoothstep
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.priors.compact.measures import roughness
from nerf_diffusion.priors.compact.sketch import SKETCH_SIZE
from nerf_diffusion.priors.compact.warping import grid_mm, on_portrait
from nerf_diffusion.storage import write_tensors
from recipes.labels.face_mesh import mirror_order
from recipes.people import aligned
from recipes.people.clusters import clusters
from recipes.people.faces import tones
from recipes.people.hairstyles import hairstyles
from recipes.people.likeness import Likeness
from recipes.workshop import Workshop

_SHAPES, _COMPLEXIONS, _KINDS, _FEWEST = 36, 48, 170, 5
_OPEN_M = 0.0028
_COMPLEXION_SIZE = 64
_LINES = {"young": -3.08, "old": -2.55}  # the usual log roughness in plain light


def _leading(values: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Unit-variance codes, and the principal components that they weigh."""
    left, strengths, right = torch.linalg.svd(values - values.mean(0), full_matrices=False)
    return left[:, :count] * len(values) ** 0.5, (strengths[:, None] * right)[:count] / len(values) ** 0.5


def _standard(values: Tensor) -> Tensor:
    return ((values - values.mean(0)) / values.std(0))[:, None]


def _root(covariance: Tensor) -> Tensor:
    strengths, directions = torch.linalg.eigh(covariance)
    return directions * strengths.clamp_min(0).sqrt() @ directions.T


def _described(face: Tensor, tone: Tensor, likeness: Likeness) -> tuple[Tensor, Tensor]:
    """A face's code, and its complexion: the broad colour that the code misses, and how lined each part is."""
    code, drawn = likeness(face, tone)
    regions, (x, y) = likeness.regions, grid_mm(SKETCH_SIZE)
    whole = on_portrait(torch.cat([face / 255, 1 - regions.features, regions.face]))
    colour, shown, plain, inside = resize(whole, SKETCH_SIZE).split([3, 1, 1, 1])
    broad = masked_blur(log_colour(colour) - resize(drawn, SKETCH_SIZE), shown * inside + 1e-6, 15)
    lines = roughness(log_colour(colour), shown * plain * (x.abs() < 90) * (y.abs() < 125))[1:]
    complexion = torch.cat([resize(each, _COMPLEXION_SIZE) for each in (broad, lines)])
    return code, (complexion + complexion.flip(-1)) / 2


def _calmed(complexions: Tensor, plain: Tensor, old: Tensor) -> Tensor:
    """Take out what harsh light adds: it colours a face, and lines it as age does."""
    x, y = grid_mm(_COMPLEXION_SIZE)
    face = smoothstep(torch.hypot(x / 66, (y + 8) / 92), 1.15, 0.85)
    broad, lines = complexions.split([3, 1], dim=1)
    level = (lines * face).sum((2, 3), keepdim=True) / face.sum()
    wanted = torch.where(old, _LINES["old"], _LINES["young"])[:, None, None, None]
    for age in (old, ~old):
        wanted[age] += 0.35 * (level[age] - level[age].mean())
    frown = smoothstep(torch.hypot(x / 24, (y - 42) / 26), 1.3, 0.4)  # most of the portraits scowl
    brow = smoothstep(y, 45, 75) * (0.6 - 0.3 * old.float()[:, None, None, None])  # stray hair would count as lines
    lines = wanted + torch.lerp(torch.tensor(-0.25), 0.8 * (lines - level), face) - 0.5 * frown - brow
    return torch.cat([broad * (0.6 + 0.3 * plain)[:, None, None, None], lines], dim=1)


def _kinds(data: dict[str, Tensor], tone: Tensor, shapes: Tensor, is_open: Tensor, long_hair: Tensor) -> Tensor:
    """Groups of people who look alike."""
    looks = _leading(data["looks"], 24)[0] * torch.linspace(1.0, 0.5, 24)
    cues = [looks, _standard(tone.mean(1)), 2 * _standard(long_hair), 0.5 * shapes[:, :6], 2.5 * data["marks"]]
    return clusters(torch.cat([*cues, 30 * is_open[:, None]], dim=1), _KINDS, _FEWEST)


def publish(shop: Workshop) -> None:
    data, mirror, likeness = aligned.load(shop), mirror_order(shop), Likeness(shop)
    # The hair label sometimes takes in the whole face.
    uncovered = data["wide"][:, 3, 56:72, 52:76].mean((1, 2)) < 0.15
    data = {name: value[uncovered] for name, value in data.items()}
    hair, worn = hairstyles(data["wide"])
    tone, plain = tones(data["face"], likeness.regions)
    described = [_described(face, own, likeness) for face, own in zip(data["face"], tone, strict=True)]
    faces, complexions = map(torch.stack, zip(*described, strict=True))
    complexions = _calmed(complexions, plain, data["marks"][:, 0])

    landmarks = (data["landmarks"] + data["landmarks"][:, mirror] * torch.tensor([-1, 1, 1])) / 2
    shapes, shape_basis = _leading(landmarks.flatten(1), _SHAPES)
    x, y = grid_mm(_COMPLEXION_SIZE)
    emphasis = (0.1 + ((x.abs() < 70) & (y.abs() < 100))) * torch.tensor([1, 1, 1, 0.7])[:, None, None]
    skins, skin_basis = _leading((complexions * emphasis).flatten(1), _COMPLEXIONS)
    colours = torch.stack([tone.mean(1), tone[:, 0] - tone[:, 2]], dim=1)

    is_open = landmarks[:, 13, 1] - landmarks[:, 14, 1] > _OPEN_M
    long_hair = data["wide"][:, 3, 70:].mean((1, 2)).clamp_max(0.1)
    kind = _kinds(data, tone, shapes, is_open, long_hair)
    members = F.one_hot(kind).float().T
    # A dim portrait does not show dark skin, so the brighter of those who look alike tell their colour.
    telling = (0.2 + plain) * (2.5 * tone.mean(1)).exp()
    shares, true_colour = (F.normalize(members * weight, p=1, dim=1) for weight in (1, telling))
    means = torch.cat([shares @ torch.cat([faces, shapes, skins], dim=1), true_colour @ colours], dim=1)
    apart = (torch.cat([faces, shapes, skins, colours], dim=1) - means[kind]) * (1 - len(means) / len(kind)) ** -0.5
    # Faces are not Gaussian, and noise at its full strength makes odd ones.
    tempering = torch.cat(
        [torch.full((n,), share) for n, share in ((faces.shape[1], 0.75), (_SHAPES, 1), (_COMPLEXIONS, 0.75), (2, 0.5))]
    )
    means[:, : faces.shape[1] + _SHAPES] *= 1.25  # the mean of several people is plainer than any of them
    hairy = hair["hairstyles"][:, 0].flatten(1).amax(1) > 12
    styles_worn = shares @ F.one_hot(worn, len(hairy)).float() * (0.3 + 0.7 * hairy)
    old, bearded = (shares @ data["marks"].float()).T
    dark, smiling = (
        (true_colour @ _standard(-tone.mean(1))[:, 0]).clamp(0, 1.5),
        (shares @ is_open.float() > 0.5).long(),
    )
    mixture = {
        **hair,
        "usual_shape": landmarks.mean(0),
        "shapes": shape_basis,
        "usual_complexion": complexions.mean(0),
        "complexions": (skin_basis.view(-1, *complexions.shape[1:]) / emphasis).half(),
        "kinds": means,
        # Dark skin, smiles and plain light are rare in the portraits, so they are drawn more often than they occur.
        "chances": members.sum(1) ** 0.55
        * styles_worn.sum(1)
        * (0.7 + shares @ plain.float())
        * (1 - 0.2 * old + 0.2 * bearded)
        * (1 + 0.6 * dark)
        * (1 + 0.25 * smiling),
        "greying": old,
        "broad": (1.3 * torch.maximum(shares @ (long_hair < 0.004).float(), bearded) - 0.3).clamp(0, 1),
        "smiling": smiling,
        "spreads": torch.stack([_root(apart[is_open == mouth].T.cov()) * tempering for mouth in (False, True)]),
        "styles_worn": styles_worn,
    }
    write_tensors(shop.weights / "prior" / "mixture.safetensors", "mixture", 1, mixture)
    print(f"mixture: {len(kind)} faces in {len(means)} kinds, {len(hair['hairstyles'])} hairstyles")
