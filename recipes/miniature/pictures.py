"""The backbone's training pictures: renders with the compact model's painters laid on, and their captions."""

import random

import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from torch import Tensor

from nerf_diffusion.diffusion.stable import CAPTION
from nerf_diffusion.geometry.records import BACKDROP
from nerf_diffusion.imaging.maps import resize
from nerf_diffusion.imaging.retouch import Retouch, develop, overlay
from nerf_diffusion.priors.compact.features import Traits
from nerf_diffusion.storage import atomic_file
from recipes.edits.painters import paint
from recipes.miniature.colours import BACKGROUND_SIZE, background
from recipes.miniature.plan import Plan
from recipes.miniature.views import CLOSE_VIEWS, HATTED, Views, load_views

FACES = ("monkey", "skull", "metal mask", "tanned")
EDITS = (*FACES, "pink hair", "glasses", "hat", "long hair")
"""The paper's six, and two that change the outline."""

_TAKES, _STRENGTH = 2, 1.4
_WIDTHS_MM = (255, 320)  # of a close and a wide view, at the face
_FELTS = ((0.25, 0.24, 0.25), (0.45, 0.3, 0.18), (0.2, 0.25, 0.42), (0.62, 0.52, 0.36))


def _edits(traits: Traits, hatted: bool, draws: random.Random) -> list[str]:
    hair = traits.hair * traits.alpha
    hanging = float((hair * (traits.place[1] < -70)).mean())
    if draws.random() < 0.25:
        return []
    chances = {
        draws.choice(FACES): 0.62,
        "pink hair": 0.26 * (float(hair.mean()) > 0.04),
        "glasses": 0.24,
        "hat": 0.5 * hatted,
        "long hair": 0.35 * (hanging > 0.03),
    }
    edits = [name for name, chance in chances.items() if draws.random() < chance]
    return draws.sample(edits, len(edits))


def _captioned_picture(views: Views, view: int, draws: random.Random) -> tuple[Tensor, list[str]]:
    """One view [3, size, size] with some edits, and their names."""
    rgba, traits, wide = views["rgba"][view] / 255, Traits.unpack(views["traits"][view].float()), view >= CLOSE_VIEWS
    edits, size = _edits(traits, view in HATTED, draws), rgba.shape[-1]
    code = torch.tensor([draws.gauss(0, 1) for _ in range(BACKGROUND_SIZE)])
    behind = torch.full((3, 1, 1), BACKDROP) if wide else background(code)
    picture = behind.lerp(rgba[:3], rgba[3:])
    if set(edits) - {"hat", "long hair"}:
        fields = F.interpolate(paint(traits, edits, _STRENGTH, draws.gauss(0, 1))[None], size, mode="bicubic")[0]
        retouch, pixel_mm = Retouch.unpack(fields), _WIDTHS_MM[wide] / size
        retouch.strands = retouch.strands * 0.35  # a pixel here averages many strands
        picture = behind.lerp(develop(picture.lerp(rgba[:3], (rgba[3:] > 0).float()), retouch, pixel_mm), rgba[3:])
        front = overlay(retouch, pixel_mm)
        picture = picture.lerp(front[:3], front[3:] * resize(traits.on_visor, size))
    if "hat" in edits:
        hat = views["hats"][HATTED.index(view)] / 255
        picture = picture.lerp(hat[:3] * torch.tensor(draws.choice(_FELTS))[:, None, None], hat[3:])
    return picture, edits


@torch.no_grad()
def paint_pictures(plan: Plan) -> None:
    """Several of each view, kept as bytes. An edit's place in the caption counts from 1, and 0 is no edit."""
    for index, views in enumerate(load_views(plan)):
        path, draws = plan.build / "pictures" / f"{index:05}.safetensors", random.Random(f"pictures {index}")
        if path.exists():
            continue
        chosen = [*range(len(views["rgba"]))] * _TAKES + [*HATTED]
        pictures, captions = zip(*(_captioned_picture(views, view, draws) for view in chosen), strict=True)
        places = [[edits.index(name) + 1 if name in edits else 0 for name in EDITS] for edits in captions]
        tensors = {"view": torch.tensor(chosen), "places": torch.tensor(places)}
        with atomic_file(path) as partial:
            save_file(tensors | {"pictures": (torch.stack(pictures).clamp(0, 1) * 255).round().byte()}, partial)


def load_pictures(plan: Plan) -> dict[str, Tensor]:
    """`pictures` and their `places`, with the `person` and the `view` that each shows."""
    people = [load_file(plan.build / "pictures" / f"{index:05}.safetensors") for index in range(plan.people)]
    joined = {name: torch.cat([person[name] for person in people]) for name in people[0]}
    return joined | {"person": torch.arange(plan.people).repeat_interleave(len(people[0]["view"]))}


def caption(places: Tensor) -> str:
    """As `StableDiffusion.text` words it."""
    return ", ".join([CAPTION, *(EDITS[index] for index in places.argsort().tolist() if places[index])])
