"""Each person's renders, with all that the prior's and the backbone's pictures are later made from."""

import random
from dataclasses import replace

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.head.parts import Person
from nerf_diffusion.head.unwrapping import unwrap
from nerf_diffusion.imaging.maps import fill, resize, smoothstep
from nerf_diffusion.priors.compact.features import TraitField, Traits
from nerf_diffusion.priors.compact.prior import CompactPrior
from nerf_diffusion.priors.published.stylenerf import ffhq_rig
from nerf_diffusion.rendering.raster import draw
from nerf_diffusion.storage import atomic_file
from recipes.miniature.hat import hat_alone
from recipes.miniature.people import person
from recipes.miniature.plan import DOWNSCALE, Plan

FOV_DEG = 12.0
RIG = ffhq_rig(FOV_DEG)
CLOSE_VIEWS, WIDE_VIEWS = 8, 2
"""Framed as StyleNeRF frames people, and then as the compact prior does."""
HATTED = (0, CLOSE_VIEWS)
_YAW_DEG, _PITCH_DEG = 34, 17  # a little past the prior's range

Views = dict[str, Tensor]


def _regions(traits: Traits) -> Tensor:
    """Hair, skin and clothes. Eyes and teeth are none of them."""
    opening = smoothstep(traits.gap_width - traits.gap_offset.abs(), -1, 1)
    clothes = (1 - traits.hair - traits.skin).clamp_min(0) * smoothstep(traits.face_depth, 0, -5)
    return torch.cat([traits.hair, traits.skin * (1 - opening), clothes])


def _rgba(rgba: object) -> Tensor:
    return torch.as_tensor(rgba).permute(2, 0, 1)


def _views(plan: Plan, prior: CompactPrior, head: Person, index: int) -> Views:
    draws = random.Random(f"views {index}")
    # One yaw in each stretch of the range, in any order.
    order = draws.sample(range(CLOSE_VIEWS), CLOSE_VIEWS)
    shares = [(stretch + draws.random()) / CLOSE_VIEWS * 2 - 1 for stretch in order]
    angles = torch.tensor([[share * _YAW_DEG, draws.triangular(-1, 1) * _PITCH_DEG] for share in shares])
    cameras: list[Camera] = [RIG.camera(pair, plan.size // DOWNSCALE) for pair in angles]
    cameras += [prior.camera(draws.uniform(-40, 40), draws.triangular(-10, 10)) for _ in range(WIDE_VIEWS)]

    surface, field = replace(head.surface(), visor=None), TraitField(head, prior.average_face)
    traits, depths = zip(*(field.seen_from(camera, plan.size) for camera in cameras), strict=True)
    hat = hat_alone(surface)
    return {
        "angles": angles,
        "rgba": torch.stack([_rgba(draw(surface, camera, plan.size).rgba) for camera in cameras]),
        "hats": torch.stack([_rgba(draw(hat, cameras[view], plan.size).rgba) for view in HATTED]),
        "regions": (torch.stack(list(map(_regions, traits))).clamp(0, 1) * 255).round().byte(),
        "traits": torch.stack([resize(each.pack(), plan.size // 2) for each in traits]).half(),
        "depth": torch.stack(depths).half(),
        "ray_depth": torch.stack([resize(fill(each, (each > 0).float()), plan.size // DOWNSCALE) for each in depths]),
        "distance": torch.stack([camera.position.norm() for camera in cameras]),
        "radius": unwrap(head).radius,
    }


@torch.no_grad()
def render(plan: Plan) -> None:
    prior = CompactPrior()
    for index in range(plan.people):
        path = plan.build / "views" / f"{index:05}.safetensors"
        if not path.exists():
            views = _views(plan, prior, person(plan.build, prior, index), index)
            with atomic_file(path) as partial:
                save_file({name: value.contiguous() for name, value in views.items()}, partial)


def load_views(plan: Plan) -> list[Views]:
    return [load_file(plan.build / "views" / f"{index:05}.safetensors") for index in range(plan.people)]
