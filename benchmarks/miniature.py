"""Measure the miniature's edits, its projector and `--model sd15`, which `evaluate` does not. Draw its figure."""

import argparse
import logging
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont
from skimage.color import deltaE_cie76, rgb2lab

from benchmarks.edit_signs import SIGNS, Shot
from nerf_diffusion import Head, Output, Photo, Settings, Studio, Subject
from nerf_diffusion.editing.paper import sample_views
from nerf_diffusion.editing.room import Room, clauses
from nerf_diffusion.editing.sampling import SubjectSampler
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import polygon, resize, sample_image
from nerf_diffusion.media.pictures import over, save_picture
from nerf_diffusion.metrics.temporal import flow_from_depth, temporal_loss
from nerf_diffusion.perception.observe import observe
from nerf_diffusion.rendering.raster import pictures

MINIATURE = Path(__file__).parents[1] / "miniature"
YAWS_DEG = (-20, 0, 20)
_SIZE, _TILE, _CAPTION = 128, 160, 24


def sd15() -> Studio:
    """The compact prior's heads, under the miniature's backbone and depth ControlNet."""
    return Studio("sd15", backbone=MINIATURE / "backbone", controlnet=MINIATURE / "depth", ip_adapter="none")


def views(
    studio: Studio, subject: Subject, settings: Settings, new_noise: bool = False, size: int = _SIZE
) -> list[Shot]:
    cameras = [studio.model.prior.camera(yaw, 0) for yaw in YAWS_DEG]
    if settings.consistency == "baked":
        frames = studio.edit(subject, settings=settings).render(cameras, size)
    else:
        seeds = [len(cameras) * settings.noise_seed + view for view in range(len(cameras))] if new_noise else []
        frames = sample_views(studio.model, subject, cameras, size, settings, noise_seeds=seeds, batch=len(cameras))
    return [Shot(over(frame.rgba, (204,) * 3), camera) for frame, camera in zip(frames, cameras, strict=True)]


def edits_shown(
    studio: Studio, seeds: range, consistency: str, steps: int | None = None
) -> dict[str, tuple[float, float]]:
    """For each edit, the share of views that show its sign: when it is asked for, and in another unedited take."""
    seen: dict[str, list[tuple[bool, bool]]] = {edit: [] for edit in SIGNS}
    for seed in seeds:
        subject = studio.from_seed(seed)
        plain, again = (
            views(studio, subject, Settings("", consistency, noise, steps=steps)) for noise in (seed, seed + 1)
        )
        for edit, sign in SIGNS.items():
            edited = views(studio, subject, Settings(edit, consistency, seed, steps=steps))
            seen[edit] += zip(map(sign, edited, plain), map(sign, again, plain), strict=True)
    return {edit: tuple(np.mean(pairs, axis=0).round(3).tolist()) for edit, pairs in seen.items()}


def hat_scores(bare: Head, hatted: Head) -> dict[str, float]:
    """Areas in cm² that the hat adds to the outline, or brings 1 cm nearer; and TL1 with it and without.

    The colour gap is between what it adds to the outline from the front and from the side.
    """
    cameras = [bare.model.prior.camera(yaw, 0) for yaw in (0, 26, 30)]
    before, after = (list(head.render(cameras, 2 * _SIZE)) for head in (bare, hatted))
    picture_cm2 = (100 * float(cameras[0].position.norm()) / cameras[0].focal) ** 2
    masks = {
        "outline, front": after[0].rgba[..., 3] // 128 > before[0].rgba[..., 3] // 128,
        "outline, side": after[2].rgba[..., 3] // 128 > before[2].rgba[..., 3] // 128,
        "nearer": (after[0].depth > 0) & (after[0].depth < before[0].depth - 0.01),
    }
    scores = {name: float(mask.mean()) * picture_cm2 for name, mask in masks.items()}
    front, side = (after[view].rgba[masks[name], :3] for view, name in ((0, "outline, front"), (2, "outline, side")))
    scores["colour gap"] = np.abs(front.mean(0) - side.mean(0)).max() / 255 if len(front) and len(side) else np.nan
    for name, (_, first, second) in (("flicker", after), ("flicker, bare", before)):
        flow = flow_from_depth(first.depth, cameras[1], second.depth, cameras[2])
        scores[name] = temporal_loss(*(over(frame.rgba, (204,) * 3) for frame in (first, second)), flow)
    return scores


def growing(studio: Studio, subject: Subject, prompt: str) -> str:
    """The clauses that would be given room for a new shape."""
    prior, front = studio.model.prior, studio.model.prior.camera(0, 0)
    sampler = SubjectSampler(
        studio.model, subject.code, Settings(prompt), partial(pictures, prior.surface(subject.code))
    )
    return Room(sampler, front, sampler.hint([front]), sampler.unedited([front])).growing(prompt)


def hats(studio: Studio, seeds: range) -> dict[str, object]:
    """For how many people each edit is given room, how many get a hat and a brim, and its median scores."""
    edits, brims, scores = Counter(dict.fromkeys(("hat", "long hair", *SIGNS), 0)), 0, []
    for seed in seeds:
        subject = studio.from_seed(seed)
        edits.update(clauses(growing(studio, subject, ", ".join(edits))))
        head = studio.edit(subject, settings=Settings("hat", noise_seed=seed))
        brims += "hat" in head.surface.extras
        scores.append(hat_scores(studio.edit(subject), head))
    medians = {name: round(float(np.nanmedian([each[name] for each in scores])), 4) for name in scores[0]}
    return {
        "given room": dict(edits),
        "hats": sum(each["outline, front"] > 0 for each in scores),
        "brims": brims,
        **medians,
    }


def shape_figure(seed: int) -> np.ndarray:
    """A row for each model: the person, a hat from three cameras, and its depth."""
    rows = []
    for studio in (sd15(), Studio(MINIATURE / "identity")):
        subject = studio.from_seed(seed)
        bare, hat = (studio.edit(subject, edit) for edit in ("", "hat"))
        shots = ((bare, 0), (hat, -30), (hat, 0), (hat, 30))
        frames = [next(iter(head.frames(Output(yaw=yaw, size=256)))) for head, yaw in shots]
        tiles, depth = [over(frame.rgba, (204,) * 3) for frame in frames], frames[3].depth
        nearness = np.interp(depth, (depth[depth > 0].min(), depth.max()), (255, 40)) * (depth > 0)
        rows.append(np.hstack([*tiles, np.dstack([nearness.astype(np.uint8)] * 3)]))
    return np.vstack(rows)


def photo_errors(studio: Studio, photo: Photo) -> dict[str, float]:
    """From the built-in landmarks' pose in degrees, and from the photo's mean colours in CIELAB.

    `average` is what the prior's average person, seen from the front, would score.
    """
    prior, subject = studio.model.prior, studio.from_photo(photo, face=0)
    seen, crop = observe(photo.image, photo.faces[0])
    colour, hair, matte, known = (resize(m, _SIZE * 2) for m in (seen.colour, seen.parts.hair, seen.matte, seen.known))
    own = prior.camera(*subject.photo_camera.angles_deg)
    # Where each of the prior's pixels lies in the observation.
    places = crop.camera(subject.photo_camera, photo.image.width).project(
        own.points(torch.full((_SIZE,) * 2, own.position.norm()))
    )
    flat = seen.camera.project(seen.landmarks)
    cheeks = sum(polygon(flat[loop], _SIZE * 2) for loop in (anatomy.LEFT_CHEEK, anatomy.RIGHT_CHEEK))[None] * (
        1 - hair
    )
    maps = sample_image(torch.cat([colour, cheeks, hair * matte * known]), places, "zeros")

    errors = {}
    for label, code, angles in (("", subject.code, own.angles_deg), (", average", prior.sample(0, 0), (0, 0))):
        errors["pose" + label] = float(np.hypot(*np.subtract(angles, seen.camera.angles_deg)))
        picture = prior.image(code, [own], _SIZE)[0]
        for name, mask in zip(("skin", "hair"), maps[3:] > 0.9, strict=True):
            if mask.sum() > 50:
                means = (rgb2lab(each[:, mask].mean(1).numpy()) for each in (picture, maps[:3]))
                errors[name + label] = float(deltaE_cie76(*means))
    return errors


def figure(seed: int) -> np.ndarray:
    """As the paper's Figure 1: the rows of its Table 1 with new noise for each view, and then its six edits."""
    identity, baseline = Studio(MINIATURE / "identity"), Studio(MINIATURE / "baseline")
    subject, prior = identity.from_seed(seed), identity.model.prior
    own = prior.image(subject.code, [prior.camera(yaw, 0) for yaw in YAWS_DEG], _TILE)
    strips = {"The NeRF alone": np.hstack(list((own * 255).round().byte().permute(0, 2, 3, 1).numpy()))}
    rows = {
        "ControlNet, new noise for each view": (baseline, ""),
        "With the identity token, new noise for each view": (identity, ""),
        **{f'"{edit}"': (identity, edit) for edit in SIGNS},
    }
    for label, (studio, edit) in rows.items():
        made = views(studio, subject, Settings(edit, "paper", keep_background=True), not edit, _TILE)
        strips[label] = np.hstack([view.rgb for view in made])

    across, down = len(YAWS_DEG) * _TILE + 8, _TILE + _CAPTION
    page = Image.new("RGB", (3 * across - 8, 3 * down), "white")
    for index, (label, strip) in enumerate(strips.items()):
        left, top = index % 3 * across, index // 3 * down
        ImageDraw.Draw(page).text((left + 3, top + 3), label, "black", ImageFont.load_default(16))
        page.paste(Image.fromarray(strip), (left, top + _CAPTION))
    return np.asarray(page)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="+", choices=["paper", "baked", "sd15", "shape", "photos", "figure", "shape-figure"]
    )
    parser.add_argument("--people", type=int, default=50)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--portraits", type=Path, help="a folder of photos, for `photos`")
    parser.add_argument(
        "--out", type=Path, default=Path("docs/miniature.jpg"), help="for `figure`; `shape-figure` goes beside it"
    )
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    studio, seeds = Studio(MINIATURE / "identity"), range(options.first_seed, options.first_seed + options.people)
    for part in options.parts:
        if part == "figure":
            save_picture(options.out, figure(7))
        elif part == "shape-figure":
            save_picture(options.out.with_stem(f"{options.out.stem}-shape"), shape_figure(7))
        elif part == "shape":
            print("sd15:", hats(sd15(), seeds), "\nidentity:", hats(studio, seeds), flush=True)
        elif part == "photos":
            errors = [photo_errors(studio, Photo(path)) for path in sorted(options.portraits.glob("*.jpg"))]
            for name in dict.fromkeys(name for each in errors for name in each):
                values = [each[name] for each in errors if name in each]
                print(f"{name}: median {np.median(values):.1f}, worst {max(values):.1f}, of {len(values)}")
        else:
            shares = edits_shown(sd15() if part == "sd15" else studio, seeds, "paper" if part == "paper" else "baked")
            print(part, "(edited, unedited):", shares, flush=True)


if __name__ == "__main__":
    main()
