"""Sketches of the portraits, made as a seed's is, so that a network can learn to finish them."""

from dataclasses import replace

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import blur, fill, masked_blur, polygon, resize, sample_image, smoothstep
from nerf_diffusion.imaging.retouch import BLACK_LEVEL, log_colour
from nerf_diffusion.priors.compact.measures import flow, roughness
from nerf_diffusion.priors.compact.sketch import GUIDE_SIZE, SKETCH_SIZE, Guides
from nerf_diffusion.priors.compact.warping import FACE_COLUMNS, FACE_ROWS, depth_mm, on_portrait, pins, place_mm, warp
from nerf_diffusion.storage import atomic_file
from recipes.observations import Cutout, cutout
from recipes.people.faces import tones
from recipes.people.likeness import Likeness
from recipes.workshop import Portrait, Workshop

_DARKEST_SKIN = -1.05  # log colour. Dim portraits are brightened to it.


class Sketcher:
    def __init__(self, likeness: Likeness) -> None:
        self.likeness, self.faces, self.regions = likeness, likeness.faces, likeness.regions

    def _aligned(self, seen: Cutout, places: Tensor) -> Tensor:
        maps = torch.cat([seen.colour, seen.matte * seen.known * (1 - seen.hair)])
        return 255 * sample_image(maps, places[FACE_ROWS, FACE_COLUMNS])

    def pair(self, seen: Cutout) -> dict[str, Tensor]:
        average, triangles = self.faces.weights["average"], self.faces.weights["triangles"]
        own, usual = pins(seen.landmarks, average, seen.camera), pins(average, average)
        aligning, moving = warp(own, usual, triangles), warp(usual, own, triangles)
        tone = tones(self._aligned(seen, aligning)[None], self.regions)[0][0]
        seen = replace(seen, colour=(seen.colour * (_DARKEST_SKIN - tone.mean()).clamp(0, 0.9).exp()).clamp_max(1))
        face = self._aligned(seen, aligning)
        (tone,), (plain,) = tones(face[None], self.regions)
        drawn = self.faces.worn(self.likeness(face, tone)[1], tone, own, moving)

        real = resize(torch.cat([seen.colour, seen.matte, seen.hair, seen.known]), SKETCH_SIZE)
        colour, matte, hair, known = real.split([3, 1, 1, 1])
        known, actual, drawn = (known > 0.99).float(), log_colour(colour), log_colour(resize(drawn, SKETCH_SIZE))
        outlines = blur(fill(resize(torch.cat([matte, matte * hair]), 256), resize(known, 256).floor()), 1.6)
        oval = polygon(own[anatomy.OVAL], 256)
        depths = torch.stack([depth_mm(each) for each in (*(outlines > 0.5), oval)])
        on_face, on_hair = (
            smoothstep(resize(depths[2:], SKETCH_SIZE), -3, 3),
            smoothstep(resize(depths[1:2], SKETCH_SIZE), -3, 3),
        )
        solid = smoothstep(matte, 0.8, 1) * known
        bare = solid * smoothstep(hair, 0.5, 0.1)
        cloth = resize(seen.cloth, SKETCH_SIZE) * (1 - on_face)
        is_face, is_hair = bare * on_face, solid * smoothstep(hair, 0.5, 0.9)

        neck = masked_blur(actual, bare * (1 - cloth) * (1 - 0.7 * on_face) + 1e-5, 30)
        body = torch.lerp(neck, masked_blur(actual, bare * cloth + 1e-5, 4), cloth)
        sketch = torch.lerp(body, drawn + masked_blur(actual - drawn, is_face + 1e-5, 15), on_face)
        sketch = torch.lerp(sketch, masked_blur(actual, is_hair + 1e-5, 32), on_hair)
        features = on_portrait(self.regions.features)
        plain_skin = bare * (1 - cloth) * (1 - resize(sample_image(features, moving), SKETCH_SIZE))
        rough = torch.lerp(roughness(actual, plain_skin), roughness(actual, bare * cloth), resize(cloth, GUIDE_SIZE))
        rough = torch.lerp(rough, roughness(actual, is_hair), resize(on_hair, GUIDE_SIZE))
        depths = resize(depths, GUIDE_SIZE)
        guides = Guides(
            depths[:1].clamp(-14, 25),
            depths[1:2].clamp(-14, 25),
            depths[2:].clamp(-45, 25),
            resize(cloth * (1 - on_hair), GUIDE_SIZE),
            flow(actual, is_hair) * smoothstep(depths[1:2], -10, -4),
            rough,
            place_mm(resize(moving.permute(2, 0, 1), GUIDE_SIZE)),
        )
        pictures = torch.cat([sketch.exp() - BLACK_LEVEL, colour, matte, hair * matte, known])
        return {"pictures": (255 * pictures.clamp(0, 1)).round().byte(), "guides": guides.pack().half(), "plain": plain}


def _suits(portrait: Portrait, seen: Cutout) -> bool:
    bare = not any(portrait.has(name) for name in ("glasses", "occluded", "hat"))
    odd = any(word in portrait.attributes["query"] for word in ("tounge", "closed", "headphones", "traditional"))
    return bare and not odd and not portrait.held_out and max(map(abs, seen.camera.angles_deg)) < 21


@torch.no_grad()
def sketch(shop: Workshop) -> None:
    sketcher = Sketcher(Likeness(shop))
    for portrait in shop.portraits:
        path = shop.build / "sketches" / f"{portrait.path.stem}.safetensors"
        if not path.exists() and _suits(portrait, seen := cutout(shop, portrait)):
            with atomic_file(path) as partial:
                save_file({name: each.contiguous() for name, each in sketcher.pair(seen).items()}, partial)


def load(shop: Workshop) -> list[dict[str, Tensor]]:
    return [load_file(path) for path in sorted(shop.build.glob("sketches/*.safetensors"))]
