"""Find a person's own facial hair, which their materials count as skin, and dye it."""

import torch
from torch import Tensor

from nerf_diffusion.editing.front import FrontView
from nerf_diffusion.editing.makeup.hair import dye_for
from nerf_diffusion.editing.makeup.sheet import Sheet, painted
from nerf_diffusion.editing.transfer import SKIN
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Part, Person
from nerf_diffusion.head.regions import cheeks, face_depth_mm, texel_mm
from nerf_diffusion.imaging.maps import blur, enlarged, polygon, resize, sample_image, signed_distance, smoothstep
from nerf_diffusion.imaging.shading import Ramp, chroma_of, tone_of, weighted_mean
from nerf_diffusion.prompts.look import Edit
from nerf_diffusion.seeds import generator

_PLAN_M, _PLAN_SIZE = 0.24, 240
_EDGE_M = 0.005
_LEAST_BEARD_M2, _FAINT = 0.0006, 0.2
_FAIR = (2, 4)  # times as rough as the cheeks
_BRISTLES_MM, _OWN_LIGHT, _GRAIN, _OPACITY = 2.0, 0.5, 0.12, 0.9


def above_jaw_m(landmarks: Tensor, points: Tensor) -> Tensor:
    """Over a plane that rises from the chin toward the ears."""
    chin = landmarks[anatomy.CHIN]
    return points[..., 1] - chin[1] - 0.35 * (chin[2] - points[..., 2]).clamp_min(0)


def beard_zone(landmarks: Tensor, points: Tensor) -> Tensor:
    """Below a line from under the nose up to each ear, but for the lips, the ears and the neck."""
    x, y, z = points.unbind(-1)
    nose, ear = landmarks[anatomy.NOSE_BASE], landmarks[anatomy.BEFORE_EARS].mean(0)
    mouth, face = (landmarks[each, 0].max() - nose[0] for each in (anatomy.LIPS, anatomy.BEFORE_EARS))
    line = nose[1] + (ear[1] - nose[1]) * smoothstep((x - nose[0]).abs(), mouth, face)
    flat = torch.tensor([1, -1]) / _PLAN_M
    lips = signed_distance(polygon(landmarks[anatomy.LIPS, :2] * flat + 0.5, _PLAN_SIZE))[None]
    off_lips = smoothstep(sample_image(lips, points[..., :2] * flat + 0.5), 0, 2)
    before_ears = z - ear[2] + 0.3 * (ear[1] - y).clamp(0, 0.06)
    inside = torch.minimum(line - y, (before_ears + _EDGE_M) / 2)
    return off_lips * smoothstep(inside, 0, _EDGE_M) * smoothstep(above_jaw_m(landmarks, points), -0.045, -0.025)


def beard_share(person: Person) -> Tensor:
    """Over the skin's texture [1, height, width]: where a beard may grow, what is rough and unlike the cheeks."""
    sheet = Sheet(person.skin)
    skin = sheet.shares[SKIN, None] * sheet.shown
    zone, high = (
        beard_zone(person.landmarks, sheet.points),
        sheet.points[..., 1] > person.landmarks[anatomy.NOSE_TIP, 1],
    )
    bare = cheeks(sheet.points, face_depth_mm(person.landmarks, sheet.points)) * high * skin
    tone = tone_of(sheet.colour)
    roughness = blur(sheet.coarsened((tone - blur(tone, 0.7 / sheet.fine_mm)).abs()), 1)
    colour = sheet.coarse_colour
    red, _, blue = chroma_of(colour).split(1)
    maps = torch.cat([tone_of(colour), red - blue, roughness])
    cheek_tone, cheek_warmth, cheek_roughness = weighted_mean(maps, bare)
    darker, greyer = cheek_tone - maps[:1], (cheek_warmth - maps[1:2]) / cheek_warmth.clamp_min(0.1)
    # A shadow is as dark as a beard, but it is smooth, and warmer than the cheeks.
    rougher = roughness / cheek_roughness.clamp_min(0.005)
    rough = smoothstep(rougher, 0.7, 2)
    grey = smoothstep(greyer, 0.1, 0.55) * (0.5 + 0.5 * rough)
    dark = smoothstep(darker, 0, 1) * smoothstep(greyer, -0.3, 0.1) * rough
    # A fair or red beard is as warm as a shadow, and is told by its roughness over a wide area.
    fair = smoothstep(blur(rougher.clamp_max(2 * _FAIR[1]), 3), *_FAIR) * smoothstep(darker, 0, 0.5)
    share = blur(grey.maximum(dark).maximum(fair), 1) * zone * sheet.shares[SKIN]
    return enlarged(share, sheet.fine)


def shows_beard(person: Person, front: FrontView, faintly: bool = False) -> bool:
    """Stubble shows only `faintly`, as some shadows do."""
    share = _FAINT if faintly else 0.5
    return bool(front.pixel_m2[front.of({"skin": beard_share(person)})[0] > share].sum() > _LEAST_BEARD_M2)


def dyed_beard(skin: Part, share: Tensor, edit: Edit) -> Part:
    """Skin shows between the hairs, so the thinner the beard, the more of its own colour stays."""
    colour, thick = resize(skin.texture[:3], (share.shape[1], share.shape[2])), share >= share.max() / 2
    own, tone = colour[:, thick[0]].mean(1), tone_of(colour)
    wanted, pixel_mm = dye_for(own, edit), texel_mm(skin) * skin.texture.shape[2] / share.shape[2]
    smooth = blur(tone, _BRISTLES_MM / pixel_mm)
    tones = _OWN_LIGHT * (smooth - smooth[thick].mean()) + (tone - smooth).tanh()
    # Stubble is too fine for a photo to show, so bristles are drawn. Between them the skin keeps its colour.
    noise = torch.randn(
        1, round(share.shape[1] * pixel_mm / _BRISTLES_MM), share.shape[2], generator=generator("beard")
    )
    bristles = enlarged(noise, share.shape[1:])
    opacity = _OPACITY * smoothstep(share * (1 + bristles * (1 - share / 2) / 2), 0, 1)
    return painted(skin, Ramp(wanted, tones[thick])(tones + _GRAIN * bristles), opacity)
