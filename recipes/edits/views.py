"""Build heads from the portraits. They give the basis of w, and the views on which the backbone trains."""

import random
from dataclasses import replace

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from nerf_diffusion.diffusion.compact.backbone import LATENT_SIZE
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.pose import DISTANCE_M, solve_pose
from nerf_diffusion.head.parts import Person
from nerf_diffusion.imaging.cells import CELL, to_cells
from nerf_diffusion.priors.compact.features import TraitField
from nerf_diffusion.priors.compact.prior import FOCAL
from nerf_diffusion.priors.compact.style import outline
from nerf_diffusion.reconstruction.build import Reconstructor
from nerf_diffusion.rendering.raster import pictures
from nerf_diffusion.storage import atomic_file, write_tensors
from recipes.labels.face_mesh import average_face
from recipes.observations import observed
from recipes.workshop import Portrait, Workshop

PEOPLE, STYLE_SIZE = 600, 48
_SHARD = 50


def views_of(person: Person, average: Tensor, draw: random.Random) -> dict[str, Tensor]:
    """The three anchors, roughly, and one view from anywhere in front."""
    angles = [(yaw + draw.gauss(0, 3), draw.gauss(0, 2)) for yaw in (-35, 0, 35)]
    angles.append((draw.uniform(-45, 45), draw.uniform(-15, 15)))
    cameras, field = [Camera.orbit(*pair, DISTANCE_M, FOCAL) for pair in angles], TraitField(person, average)
    traits = torch.stack([field.seen_from(camera, LATENT_SIZE)[0].pack() for camera in cameras])
    cells = to_cells(pictures(person.surface(), cameras, CELL * LATENT_SIZE))
    return {"traits": traits.half(), "cells": cells.half(), "outline": outline(person)}


def _portrait_views(portrait: Portrait, reconstructor: Reconstructor, average: Tensor) -> dict[str, Tensor]:
    """At another exposure and saturation."""
    draw, seen = random.Random(portrait.path.name), observed(portrait)
    colour = seen.colour ** draw.uniform(0.65, 1.1)
    colour = torch.lerp(colour.mean(0), colour, 0.0 if draw.random() < 0.04 else draw.uniform(0.75, 1.1))
    return views_of(reconstructor.build(replace(seen, colour=colour.clamp(0, 1))), average, draw)


def render(shop: Workshop) -> None:
    reconstructor, average = Reconstructor(shop.weights / "head"), average_face(shop)
    usable = [each for each in shop.portraits if abs(solve_pose(each.points() / 512, average)[0].angles_deg[0]) < 30]
    # The moody, heavily lit source is far the largest, and the least like people's own photos.
    order = random.Random(0)
    usable.sort(key=lambda each: order.random() * (1 if each.attributes["source"] == "sfhq-t2i" else 0.4))
    for first in range(0, PEOPLE, _SHARD):
        path = shop.build / "views" / f"{first:04}.safetensors"
        if not path.exists():
            made = [_portrait_views(each, reconstructor, average) for each in usable[first : first + _SHARD]]
            with atomic_file(path) as partial:
                save_file({name: torch.stack([each[name] for each in made]) for name in made[0]}, partial)


def load_views(shop: Workshop) -> dict[str, Tensor]:
    shards = [load_file(path) for path in sorted(shop.build.glob("views/*.safetensors"))]
    return {name: torch.cat([shard[name] for shard in shards]) for name in shards[0]}


def style_basis(outlines: Tensor) -> tuple[Tensor, Tensor]:
    """The mean, and the whitened principal components."""
    mean = outlines.mean(0)
    _, strengths, directions = torch.linalg.svd(outlines - mean, full_matrices=False)
    return mean, (directions / strengths[:, None] * len(outlines) ** 0.5)[:STYLE_SIZE].half()


def publish_field(shop: Workshop) -> None:
    mean, basis = style_basis(load_views(shop)["outline"])
    tensors = {"landmarks": average_face(shop), "style_mean": mean, "style_basis": basis}
    write_tensors(shop.weights / "prior" / "field.safetensors", "field", 1, tensors)
