"""Each portrait with its layout, and how good an example it is of each thing that the decoder draws."""

from dataclasses import replace
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.editing.growing.measuring import Cropped, in_portrait
from nerf_diffusion.hair_decoder.layout import HAIR_TEXTURES, SOURCES, features_mask, hull_mask, layout_of
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import blur, fill, resize, smoothstep
from nerf_diffusion.imaging.shading import weighted_mean
from nerf_diffusion.perception.observation import Observation
from nerf_diffusion.priors.compact.measures import flow, roughness
from nerf_diffusion.priors.compact.sketch import GUIDE_SIZE, SKETCH_SIZE
from nerf_diffusion.priors.compact.warping import LAYOUT_SIZE, PORTRAIT_SIDE_M

SIZE, FOCUS_SIZE = 640, 32
_CURLS = {name: place for place, name in enumerate(HAIR_TEXTURES)}
_BEARDS = {"none": 0.0, "stubble": 0.5}  # the parser takes any shadow on a jaw for a full beard
_FOR_BEARDS = {"none": 0.15, "stubble": 0.4}
_FOR_HAIR = {"wavy": 1.5, "curly": 2.0, "braided": 0.2}
_DARKEST_SKIN, _MOST_GAIN = -1.05, 0.5  # log colour
_TURNED_DEG = 30


def _appeal(own: Cropped, caption: dict[str, Any], turned: bool) -> Tensor:
    """As an example of hair, and of a beard or a chin. It must be sharp, and hair light enough to show detail."""
    hair = own.hair * own.known + 1e-6
    sharp = smoothstep(torch.tensor(caption["sharpness"]), 0.5, 1.1) + 0.03
    lit = smoothstep(weighted_mean(own.tone, hair).mean(), -2.6, -1.4) + 0.1
    shown = (
        lit * hair.mean() ** 0.7 * _FOR_HAIR.get(caption["hair texture"], 1),
        torch.tensor(_FOR_BEARDS.get(caption["facial hair"], 1.0)),
    )
    return torch.stack(shown) * sharp * (1 + (caption["source"] == "faker")) * (1 + 2 * turned)


def example(seen: Observation, caption: dict[str, Any]) -> dict[str, Tensor]:
    """`pictures` has the colour, the matte, the hair, what is in the frame, the features and the nose."""
    own, size = Cropped(seen), LAYOUT_SIZE
    beard, ears = own.beard * _BEARDS.get(caption["facial hair"], 1), in_portrait(seen.parts.ears, SKETCH_SIZE)
    masks = torch.cat([own.matte, own.hair, own.cloth + own.headwear, ears * own.matte, beard])
    masks = fill(resize(masks, size), (resize(own.known, size) > 0.99).float())
    glasses = smoothstep(blur(in_portrait(seen.glasses, SIZE), 2), 0.05, 0.3)
    features = features_mask(own.landmarks, SIZE).maximum(glasses) * (1 - resize(own.hair, SIZE))
    pixel_mm = 1000 * PORTRAIT_SIDE_M / size
    layout = layout_of(masks, hull_mask(own.landmarks, size), features, pixel_mm, _CURLS.get(caption["hair texture"]))

    solid = smoothstep(own.hair, 0.5, 0.9) * own.known
    rough = roughness(own.tone, own.plain).lerp(
        roughness(own.tone, own.cloth * own.known), resize(own.cloth, GUIDE_SIZE)
    )
    layout = replace(
        layout,
        flow=resize(flow(own.tone, solid + beard * own.known), size),
        roughness=resize(rough.lerp(roughness(own.tone, solid), resize(own.hair, GUIDE_SIZE)), size),
        source=layout.source.roll(SOURCES.index(caption["source"]), 0),
        sharpness=layout.sharpness * caption["sharpness"],
    )
    gain = (_DARKEST_SKIN - weighted_mean(own.tone, own.plain + 1e-6).mean()).clamp(0, _MOST_GAIN).exp()
    pictures = [in_portrait(seen.colour, SIZE) * gain, in_portrait(seen.matte, SIZE), resize(own.hair, SIZE)]
    pictures += [
        resize(own.known, SIZE) > 0.99,
        blur(features, 1.5),
        blur(hull_mask(own.landmarks[anatomy.NOSE], SIZE), 2),
    ]
    chin = hull_mask(own.landmarks[[*anatomy.LIPS, anatomy.CHIN]], SKETCH_SIZE)
    focus = torch.cat([own.hair + 4 * own.hair * (1 - own.hair), beard + chin]) * own.known
    return {
        "pictures": (255 * torch.cat(pictures).clamp(0, 1)).round().byte(),
        "layout": resize(layout.pack(), GUIDE_SIZE).half(),
        "focus": F.adaptive_avg_pool2d(focus, FOCUS_SIZE).flatten(1).clamp_min(1e-6),
        "appeal": _appeal(own, caption, abs(seen.camera.angles_deg[0]) > _TURNED_DEG),
    }
