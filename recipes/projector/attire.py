"""A linear probe that finds clothes, hats and beards among the encoder's patches.

Nobody drew masks of these. Patches are labelled only where their place, the portrait's attributes and the lists
in `shoulders` leave little doubt, and the encoder's features carry that to the rest.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nerf_diffusion.geometry.pose import solve_pose
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import blur, polygon, sample_image
from nerf_diffusion.inversion.plates import plate_crop
from nerf_diffusion.perception.face import Face
from nerf_diffusion.perception.network import CROP_SIZE, PATCH, Encoder, on_grey
from nerf_diffusion.priors.compact.continuation import unlike_skin
from nerf_diffusion.priors.compact.plate import PLATE_SIDE_M, Attire
from recipes.labels.masks import mask_picture
from recipes.projector import shoulders
from recipes.workshop import Portrait, Workshop

_CELLS = CROP_SIZE // PATCH
_PEAKLESS = ("sun hat", "fedora", "cowboy hat", "top hat", "beanie", "bandana", "crown", "scarf")
_LONG_BEARDS = ("full beard", "long white beard")


def _label(yes: Tensor, no: Tensor) -> Tensor:
    """1 or 0 for patches that lie wholly within one of the masks, and NaN for the rest."""
    yes, no = (F.adaptive_avg_pool2d(mask.float(), _CELLS) > 0.8 for mask in (yes, no))
    return torch.where(yes, 1.0, torch.where(no, 0.0, torch.nan))


def _example(portrait: Portrait, average: Tensor) -> tuple[Tensor, Tensor]:
    """The plate's crop of the photo, and its patches' labels."""
    photo = portrait.photo()
    face = Face(*solve_pose(portrait.points() / photo.width, average))
    crop = plate_crop(photo, face)
    rgba, (person, hair) = crop.cut(photo, CROP_SIZE), crop.cut(mask_picture(portrait), CROP_SIZE)[:2, None] > 0.5
    flat = crop.camera(face.camera, photo.width).project(face.landmarks)
    places = (torch.arange(CROP_SIZE) + 0.5) / CROP_SIZE
    (x, chin), brow = flat[anatomy.CHIN, :2], flat[anatomy.FOREHEAD, 1]
    aside, below = (places - x).abs() * PLATE_SIDE_M, (places[:, None] - chin) * PLATE_SIDE_M
    oval, high = polygon(flat[anatomy.OVAL], CROP_SIZE), places[:, None] < brow
    unlike = unlike_skin(blur(rgba[:3], 1), sample_image(rgba[:3], flat[None]).median(-1, keepdim=True).values)
    query, has_hat, has_beard = portrait.attributes["query"], portrait.has("hat"), portrait.has("beard")

    hat = person & ~hair & high & has_hat
    beard = oval & (below > -0.035) & ("beard" in query)
    beard = beard | (aside < 0.03) & (below > -0.02) & (below < 0.012 + 0.025 * (query == _LONG_BEARDS[1])) & (
        query in _LONG_BEARDS
    )
    maybe_beard = has_beard & (aside < 0.1) & (below > -0.1)
    body = person & ~hair & ~oval & (below > -0.03) & ~(maybe_beard & (aside < 0.06))
    ears = person & ~oval & (below < -0.04) & (not has_hat) & (query not in ("headphones", "scarf"))
    peakless = query in _PEAKLESS or portrait.attributes["source"] == "faker"
    bare, clad = (portrait.path.stem in names for names in (shoulders.BARE, shoulders.CLAD))
    on_shoulder = (aside > 0.085) & (below > 0.015)
    clothes = body & ((unlike > 0.8) & (not bare) | on_shoulder & clad)
    skin = body & ((unlike < 0.1) & (aside < 0.05) & ((below < 0.02) | (not clad)) | (unlike < 0.6) & bare)
    labels = Attire(
        cloth=_label(hat | clothes, hair & (not has_hat) | oval & ~high | ears | beard | skin),
        hat=_label(hat, (rgba[3:] > 0.5) & ((below > -0.1) & oval | (below > 0) | (not has_hat))),
        peaked=_label(hat & (query == "baseball cap"), hat & peakless),
        beard=_label(
            beard[None], person & ~maybe_beard | person & (below > 0.04) & (unlike > 0.8) & ("beard" not in query)
        ),
    )
    return on_grey(rgba), labels.pack()


def fit_probe(shop: Workshop, average: Tensor) -> dict[str, Tensor]:
    encoder, features, labels = Encoder().to(shop.device), [], []
    for portrait in shop.portraits:
        picture, label = _example(portrait, average)
        known = ~label.isnan().all(0)
        with torch.no_grad(), shop.autocast():
            features.append(encoder(picture[None].to(shop.device))[0].float().cpu()[:, known].T)
        labels.append(label[:, known].T)
        # Bare shoulders are too rare to be learned otherwise.
        if portrait.path.stem in shoulders.BARE:
            features += features[-1:] * 5
            labels += labels[-1:] * 5
    return _fitted(torch.cat(features), torch.cat(labels))


@torch.enable_grad()
def _fitted(features: Tensor, labels: Tensor) -> dict[str, Tensor]:
    torch.manual_seed(0)
    weights, biases = [], []
    for label in labels.T:
        groups = [(label == value).nonzero()[:, 0] for value in (0, 1)]
        # Rare classes are drawn more often than they occur, but not as often as the rest.
        share = (len(groups[1]) / len(groups[0])) ** 0.3
        counts = (512, round(512 * min(share, 1)))
        probe = nn.Linear(features.shape[1], 1)
        optimiser = torch.optim.AdamW(probe.parameters(), 2e-3, weight_decay=0.5)
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, 500)
        for _ in range(500):
            picks = torch.cat([each[torch.randint(len(each), (n,))] for each, n in zip(groups, counts, strict=True)])
            F.binary_cross_entropy_with_logits(probe(features[picks])[:, 0], 0.01 + 0.98 * label[picks]).backward()
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
        weights.append(probe.weight.detach())
        biases.append(probe.bias.detach())
    return {"attire": torch.cat([torch.cat(weights), torch.stack(biases)], dim=1)}
