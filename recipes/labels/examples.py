"""The finished labels: the probe says what is where, SAM draws the edges, and closed-form matting finds the hair."""

from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np
import torch
from PIL import Image
from scipy.ndimage import distance_transform_edt
from torch import Tensor

from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import blur, resize, signed_distance
from nerf_diffusion.storage import atomic_file
from recipes.labels import viewed
from recipes.labels.classes import UNSURE, Class
from recipes.labels.face_mesh import average_face, mirror_order
from recipes.labels.frames import Frame, frames
from recipes.labels.probe import Probe, hints, trained_probe
from recipes.labels.segmenter import SIZE, Segmenter
from recipes.workshop import Workshop

_ALPHA_STEP = 17


def _pieces(chances: Tensor) -> Iterator[tuple[Class, Tensor]]:
    """The things that SAM can outline better than the probe."""
    best = chances.argmax(0)
    for each in (Class.HAIR, Class.HEADWEAR, Class.CLOTHES, Class.SUNGLASSES):
        if (best == each).sum() > 40:
            yield each, best == each
    for each in (Class.EARS, Class.HAND):
        _, pieces, measures, _ = cv2.connectedComponentsWithStats((best == each).byte().numpy())
        for index in np.argsort(-measures[1:, cv2.CC_STAT_AREA])[:2] + 1:
            if measures[index, cv2.CC_STAT_AREA] > 12:
                yield each, torch.from_numpy(pieces == index)


def _logits(frame: Frame, guessed: Tensor, allowed: Tensor, segmenter: Segmenter) -> tuple[Tensor, Tensor]:
    """Of each part, and of the person by SAM and by the probe."""
    chances = (guessed - 1.0 * ~allowed).softmax(0)
    # The hair model's mistakes are many, but the attributes' are few.
    chances = (chances * allowed.flatten(1).any(1)[:, None, None]).clamp_min(1e-3)
    probed = chances[: Class.BACKGROUND].sum(0).log() - chances[Class.BACKGROUND].log()
    parts, embedding = (chances[: Class.BACKGROUND] / chances[: Class.BACKGROUND].sum(0)).log(), frame.embedding
    for each, rough in _pieces(chances):
        outlined, overlap = segmenter.nearest(embedding, rough)
        if overlap > 0.6:
            near = signed_distance(rough) < 4
            parts[each] += 3 * (outlined / 3).tanh() * near
    return parts, torch.stack([segmenter.nearest(embedding, probed > 0)[0], probed])


def _matte(colour: Tensor, person: Tensor, hairy: Tensor, pixels_per_m: float) -> Tensor:
    """Levin et al. 2008, within a band along the outline that is wider in hair."""
    from pymatting import estimate_alpha_cf, ichol

    beyond_m = signed_distance(person) / pixels_per_m
    reach_m = max(0.0015, 1.6 / pixels_per_m) + 0.007 * hairy
    trimap = torch.where(beyond_m.abs() < reach_m, 0.5, person.double())
    if trimap.min() > 0:
        return person.float()
    pixels = colour.clamp(0, 1).permute(1, 2, 0).double().contiguous().numpy()
    alpha = estimate_alpha_cf(
        pixels,
        trimap.numpy(),
        partial(ichol, discard_threshold=2e-3, shifts=[1e-3, 0.01, 0.1, 1], max_nnz=10**7),
        {"epsilon": 1e-5},
        {"rtol": 1e-3},
    )
    return (torch.from_numpy(alpha).float() * 1.2 - 0.1).clamp(0, 1)


@torch.no_grad()
def _maps(shop: Workshop, frame: Frame, size: int, probe: Probe, segmenter: Segmenter) -> np.ndarray:
    """Bytes [size, size, 3]: the matte, the class, and where the matte is in doubt."""
    with shop.autocast():
        guessed = probe([frame])[0].cpu()
    parts, opinions = (resize(each, size) for each in _logits(frame, guessed, hints(shop, frame), segmenter))
    person = blur((opinions[0].clamp(-8, 8) + 0.7 * opinions[1])[None], size / SIZE)[0] > 0
    chance, classes = parts.softmax(0).max(0)
    nearest = distance_transform_edt(~person.numpy(), return_distances=False, return_indices=True)
    classes = torch.where(chance > 0.6, classes, UNSURE).byte().numpy()[tuple(nearest)]
    pixels_per_m = frame.pixels_per_m * size / SIZE
    hairy = blur(torch.from_numpy(classes == Class.HAIR).float()[None], 0.004 * pixels_per_m)[0]
    matte = _matte(resize(frame.colour, size), person, hairy, pixels_per_m)
    disputed = ((opinions[0] > 0) != (opinions[1] > 0)).byte().numpy()
    disputed = cv2.dilate(cv2.erode(disputed, np.ones((size // 64,) * 2)), np.ones((size // 40,) * 2))
    return np.dstack([(matte * 255 / _ALPHA_STEP).round().byte().numpy() * _ALPHA_STEP, classes, disputed])


def _points(frame: Frame, mirror: Tensor) -> tuple[Tensor, bool]:
    """The mean of a direct and a mirrored reading, in the frame's widths, and whether to trust it."""
    labels = np.load(frame.portrait.labels)
    mirrored = torch.from_numpy(labels["mirrored"])[mirror]
    mirrored[:, 0] = frame.portrait.photo().width - mirrored[:, 0]
    both = frame.crop.from_photo(torch.stack([torch.from_numpy(labels["tracked"]), mirrored]))
    if both.isnan().any():
        return frame.points() / SIZE, False
    apart = (both[0] - both[1])[:, :2].norm(dim=1).mean() / frame.camera.focal / anatomy.FACE_WIDTH_M
    misread = frame.portrait.path.stem in viewed.MISREAD or frame.portrait.attributes["query"] == "tounge out"
    return both.mean(0), bool(apart < 0.03) and not misread


def write_examples(shop: Workshop) -> None:
    """To `build/examples`, which is all that the perception network is trained from."""
    probe, segmenter, folder = trained_probe(shop), Segmenter(shop.device, shop.dtype), shop.build / "examples"
    mirror, rows = mirror_order(shop), []
    for frame in frames(shop):
        name, size = frame.portrait.path.stem, min(round(frame.crop.side), SIZE)
        rows.append((name, *_points(frame, mirror), frame.portrait.attributes["glasses"]))
        if not (folder / f"{name}-labels.webp").exists():
            with atomic_file(folder / f"{name}.webp") as file:
                frame.picture(frame.portrait.photo().convert("RGB"), size).save(file, "WEBP", quality=85)
            with atomic_file(folder / f"{name}-labels.webp") as file:
                Image.fromarray(_maps(shop, frame, size, probe, segmenter)).save(
                    file, "WEBP", lossless=True, method=1, quality=20
                )
    names, points, trusted, glasses = zip(*rows, strict=True)
    np.savez_compressed(
        folder / "faces.npz",
        names=names,
        points=(torch.stack(points) - 0.5).half(),
        trusted=trusted,
        glasses=glasses,
        average=average_face(shop),
        mirror=mirror,
    )
