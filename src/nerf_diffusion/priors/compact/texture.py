"""Colour the whole head from a plate: as seen, then mirrored, then continued, then completed."""

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry import capsule
from nerf_diffusion.geometry.surface import Layer
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import (
    blur,
    masked_blur,
    polygon,
    resize,
    resize_grid,
    sample_image,
    signed_distance,
    smoothstep,
)
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.priors.compact.completion import LAST_LEARNED_RAD, Bearings, Draft, complete, ear_map
from nerf_diffusion.priors.compact.continuation import continued, unlike_skin
from nerf_diffusion.priors.compact.evening import evened
from nerf_diffusion.priors.compact.mirroring import with_mirror
from nerf_diffusion.priors.compact.plate import PLATE_SIDE_M, Plate, Template
from nerf_diffusion.priors.compact.quilting import borrowed_detail
from nerf_diffusion.priors.compact.shape import face_region
from nerf_diffusion.rendering.projection import Visibility, facing

TEXTURE_SIZE = 768
MASK_SIZE = 384
_EAR_RAD = 1.41
_EDGE_ON_DEG = 16  # from within this of the front, ears are seen edge on


def _borrowed(plate: Plate, landmarks: Tensor) -> Tensor:
    """Fine detail of the plate's skin, cloth and hair, laid over the whole texture: [3, size, size]."""
    hair, person = resize(torch.cat([plate.hair, plate.matte * plate.framed]), 256).split(1)
    flat = plate.camera.project(landmarks)
    cheeks = polygon(flat[anatomy.RIGHT_CHEEK], 256) | polygon(flat[anatomy.LEFT_CHEEK], 256)
    regions = torch.cat([(1 - hair) * cheeks, (1 - hair) * resize(plate.attire.cloth, 256), hair]) * person
    pores, weave, strands = borrowed_detail(plate.colour, regions, TEXTURE_SIZE)
    return torch.stack([0.5 * pores.clamp(-0.12, 0.12), 0.7 * weave, strands])


def _on_person(plate: Plate) -> Tensor:
    """Near the outline, a gap among locks of hair shows the background."""
    framed, matte, hair, beyond_m = (
        resize(each, 256) for each in (plate.framed, plate.matte, plate.hair, plate.beyond_m)
    )
    gap = (1 - hair) * smoothstep(masked_blur(hair, matte, 7), 0.6, 0.7) * smoothstep(beyond_m, -0.022, -0.016)
    return blur(framed, 2) * smoothstep(matte, 0.3, 0.8) * smoothstep(blur(gap, 1.5), 0.4, 0.05)


def observe(plate: Plate, solid: Layer, landmarks: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Per texel: the plate's colour, hair and cloth; how surely it shows them; and how squarely."""
    places, height = plate.camera.project(solid.per_texel(solid.points)), solid.points[..., 1]
    outside = face_region(landmarks, len(height))[None]
    square = blur(facing(solid, plate.camera)[None], 1.3)
    # Among the features even a glancing look beats a guess. On bare cheeks and necks it is only a streak.
    to_outline = signed_distance(polygon(plate.camera.project(landmarks[anatomy.OVAL]), 256))[None] * PLATE_SIDE_M / 256
    covered, to_outline = sample_image(
        torch.cat([resize(plate.hair, 256), to_outline]), plate.camera.project(solid.points)
    )
    # Hair that only borders a cheek hangs behind it.
    draped = F.max_pool1d(covered * smoothstep(to_outline, -0.006, -0.011), 21, 1, 10)
    on_cheek = smoothstep(outside, 0.012, 0.004) * smoothstep(height, 0.035, 0.02)
    bare = 1 - blur(torch.lerp(covered, torch.minimum(covered, draped), on_cheek), 1)
    least = 0.03 + smoothstep(outside, -0.03, -0.015) * (0.11 + 0.11 * bare * smoothstep(height, -0.13, -0.11))
    visible = Visibility([solid.mesh], plate.camera).at(solid.points)[0] * smoothstep(
        square, least, 0.13 + 1.35 * least
    )
    cheek_edge = (
        smoothstep(to_outline, -0.006, -0.003)
        * smoothstep(outside, 0.008, 0)
        * smoothstep(height, -0.075, -0.055)
        * smoothstep(height, 0.04, 0.025)
    )
    visible = visible * (1 - cheek_edge * bare * smoothstep(square, 0.7, 0.55))
    visible, square = resize_grid(torch.cat([visible, square]), TEXTURE_SIZE).split(1)
    inside = sample_image(_on_person(plate), places, "zeros")
    masks = [sample_image(mask, places) for mask in (plate.hair, plate.attire.cloth)]
    return (
        torch.cat([sample_image(plate.colour, places, mode="bicubic").clamp(0, 1), *masks]),
        visible * smoothstep(inside, 0.6, 0.98),
        square,
    )


def bare_surface(radius: Tensor) -> Layer:
    return Layer(capsule.points(radius), torch.empty(4, TEXTURE_SIZE, TEXTURE_SIZE))


def drafted(plate: Plate, radius: Tensor, landmarks: Tensor, template: Template) -> tuple[Draft, Bearings]:
    solid = bare_surface(radius)
    points = solid.points.permute(2, 0, 1)
    seen, known, square = with_mirror(plate, points, landmarks, template.mirror, observe(plate, solid, landmarks))

    # What was seen at a glancing angle is often rim light or background, so it is not continued.
    small = resize(torch.cat([seen, known, known * smoothstep(square, 0.15, 0.5)]), MASK_SIZE)
    colour, hair, worn, shown, sure = small.split([3, 1, 1, 1, 1])
    points = resize_grid(points, MASK_SIZE)
    skin = sample_image(plate.colour, plate.camera.project(landmarks)[None]).median(-1, keepdim=True).values
    face_depth = resize(-1000 * face_region(landmarks, len(radius))[None], MASK_SIZE).clamp(-50, 30)
    # Beside the face, whatever is neither hair nor the skin's colour is worn too: a scarf or a hood.
    beside = smoothstep(face_depth, -4, -12) * smoothstep(points[1:2], -0.075, -0.06) * (1 - hair)
    unlike, below_ears = unlike_skin(blur(colour, 1), skin), beside * sure * (points[1:2] < -0.035)
    wrapped = smoothstep(
        (unlike * below_ears).sum() / below_ears.sum().clamp_min(20), 0.4, 0.6
    )  # not just a backlit ear
    worn = torch.maximum(worn, beside * unlike * wrapped)
    colours, grows, cloth = continued(colour, hair, worn, sure, points, skin)
    colours = colours * (1 - 0.25 * resize(smoothstep(solid.normals[None, ..., 1], -0.3, -0.9), MASK_SIZE))

    # An ear seen edge on would be a smear, so it is forgotten, and a new one is asked for in its place.
    around, height = torch.atan2(points[:1], points[2:]).abs(), 1000 * points[1:2]
    ear = ear_map(around, height, _EAR_RAD, 1000 * float(landmarks[anatomy.BEFORE_EARS, 1].mean()))
    bare = (1 - torch.lerp(grows, hair, shown)) * (1 - torch.lerp(cloth, worn, shown))
    weights = torch.stack(ear[0].square().chunk(2, dim=-1))
    exposed = (torch.stack(bare[0].chunk(2, dim=-1)) * weights).sum((1, 2)) / weights.sum((1, 2))
    exposed = (exposed > 0.3).repeat_interleave(MASK_SIZE // 2) * (abs(plate.camera.angles_deg[0]) < _EDGE_ON_DEG)
    forgotten = exposed * bare * smoothstep(ear[:1], 0.1, 0.25)

    smooth = resize(torch.cat([*colours, grows, cloth, forgotten]), TEXTURE_SIZE)
    known = known * (1 - smooth[-1:])
    colours = smooth[:9].unflatten(0, (3, 3)) * _borrowed(plate, landmarks).exp()[:, None]
    free = 1 - known * smoothstep(square, 0.3, 0.55)
    tone = log_colour(colour).mean(0, keepdim=True)
    chin = sure * (1 - hair) * (1 - worn) * (around > 0.35) * (around < 0.9) * (height < -55) * (height > -90)
    stubble = (((tone - blur(tone, 1.5)).abs() * chin).sum() / chin.sum().clamp_min(1) + 0.02).log()
    return (
        Draft(seen[:3].clamp(0, 1), seen[3:4], seen[4:], known, free, *colours.clamp(0, 1), *smooth[9:11].split(1)),
        Bearings(around.clamp_max(LAST_LEARNED_RAD), height, face_depth, stubble.expand_as(height), ear * exposed),
    )


def paint(plate: Plate, radius: Tensor, landmarks: Tensor, template: Template) -> tuple[Tensor, Tensor, Tensor]:
    """The texture [3, 768, 768], where it is hair [1, 384, 384], and where it is cloth."""
    draft, bearings = drafted(plate, radius, landmarks, template)
    colour, hair, cloth = complete(draft, bearings)
    colour = evened(colour, (1 - hair) * (1 - cloth), draft.free, bearings)
    return colour, resize(hair, MASK_SIZE), resize(cloth, MASK_SIZE)
