"""A portrait beside what is left of it in the portrait model's maps, for the decoder to learn from."""

import torch
from torch import Tensor

from nerf_diffusion.editing.growing.alignment import MapWindow, Morph
from nerf_diffusion.editing.growing.finishing import SKIN_BLUR_PX
from nerf_diffusion.editing.growing.measuring import Cropped
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import blur, fill, masked_blur, polygon, resize, smoothstep
from nerf_diffusion.imaging.retouch import BLACK_LEVEL
from nerf_diffusion.priors.compact.sketch import GUIDE_SIZE, SKETCH_SIZE, Guides
from nerf_diffusion.priors.compact.warping import FRONT, LAYOUT_SIZE, PORTRAIT_SIDE_M, depth_mm, place_mm

_LOCKS_PX, _HUE_PX, _FLOW_CELLS = 8, 20, 1.5  # about what the codec keeps


def _guides(own: Cropped, average: Tensor) -> Guides:
    outline = blur(fill(resize(own.matte, LAYOUT_SIZE), (resize(own.known, LAYOUT_SIZE) > 0.99).float()), 1.5)[0] > 0.5
    masks = (outline, polygon(own.landmarks[anatomy.OVAL], LAYOUT_SIZE))
    body, face = resize(torch.stack(list(map(depth_mm, masks))), GUIDE_SIZE).split(1)
    hair, hairy = own.growth.hair, smoothstep(own.growth.hair.depth, -3, 3)
    places = Morph(own.landmarks, FRONT.project(average))(MapWindow(PORTRAIT_SIDE_M, 0, GUIDE_SIZE).places())
    return Guides(
        body.clamp(-14, 25),
        hair.depth,
        face.clamp(-45, 25),
        resize(own.cloth, GUIDE_SIZE) * (1 - hairy),
        blur(hair.flow, _FLOW_CELLS),
        resize(own.growth.face.roughness, GUIDE_SIZE).lerp(hair.roughness, hairy),
        place_mm(places.permute(2, 0, 1)),
    )


def pair(own: Cropped, average: Tensor) -> dict[str, Tensor]:
    guides, tone, solid = _guides(own, average), own.tone, smoothstep(own.hair, 0.5, 0.9) * own.known + 1e-5
    hue = masked_blur(tone - tone.mean(0), solid, _HUE_PX)
    hair = hue + masked_blur(tone.mean(0, keepdim=True), solid, _LOCKS_PX)
    # Stray hairs go with the skin's lines, so that only the features and the clothes stay sharp.
    blurred = (own.plain + smoothstep(blur(own.hair, SKIN_BLUR_PX), 0, 0.2)).clamp_max(1)
    beside = smoothstep(own.matte, 0.8, 1) * smoothstep(own.hair, 0.4, 0.1)
    rest = masked_blur(tone, (own.plain + own.cloth) * beside + 1e-5, SKIN_BLUR_PX).lerp(tone, beside * (1 - blurred))
    sketch = rest.lerp(hair, smoothstep(resize(guides.hair_depth, SKETCH_SIZE), -3, 3))
    pictures = torch.cat(
        [torch.cat([sketch, tone]).exp() - BLACK_LEVEL, own.matte, own.hair, (own.known > 0.99).float()]
    )
    return {"pictures": (255 * pictures.clamp(0, 1)).round().byte(), "guides": guides.pack().half()}
