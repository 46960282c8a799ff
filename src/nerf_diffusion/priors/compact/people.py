"""New people. Noise picks a point of a Gaussian mixture over faces, which is decoded to a front view."""

import math
from collections.abc import Mapping

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry import anatomy
from nerf_diffusion.geometry.maps import blur, look_up, ramp, resize
from nerf_diffusion.geometry.retouch import BLACK_LEVEL
from nerf_diffusion.priors.compact.bust import bust
from nerf_diffusion.priors.compact.hairstyle import grow_hair
from nerf_diffusion.priors.compact.mouth import with_teeth
from nerf_diffusion.priors.compact.plate import Plate
from nerf_diffusion.priors.compact.warping import FACE_COLUMNS, FACE_ROWS, FRONT, SIZE, pins, warp
from nerf_diffusion.seeds import generator

EYE_TONE = -0.5  # log colour
_LOPSIDED = 0.16
_NARROWEST_EYE_M = 0.0078
_SHARPENING = {0.9: 0.65, 2.2: 0.3}  # a linear model loses this much of each band of detail


class People:
    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        self.weights = weights

    def plate(self, seed: int, truncation: float | None = None) -> Plate:
        weights, draw, spread = self.weights, generator("person", seed), 1.0 if truncation is None else truncation
        kind = int(torch.multinomial(weights["chances"], 1, generator=draw))
        style = int(torch.multinomial(weights["styles_worn"][kind], 1, generator=draw))
        average = F.normalize(weights["chances"], p=1, dim=0) @ weights["kinds"]
        noise = (
            torch.randn(2, len(average), generator=draw).clamp(-2.2, 2.2) @ weights["spreads"][weights["smiling"][kind]]
        )
        code = torch.lerp(average, weights["kinds"][kind] + noise[0], spread)
        face, shape, colours = code.split([len(weights["brightness"]), len(weights["shapes"]), 4])
        skin_tone, hair_tone = _tones(colours, weights["greying"][kind])

        skin = self.face(face, spread * noise[:, : len(face)], skin_tone)
        colour, matte = bust(skin.exp() - BLACK_LEVEL, weights["average"], draw)
        strands, hair = grow_hair(
            weights["hairstyles"][style].float(), float(weights["straightness"][style]), hair_tone, matte, draw
        )
        shadow = 1 - 0.42 * resize(blur(resize(hair.roll(5, 1), SIZE // 4), 2.5), SIZE)
        both = hair + matte * (1 - hair)
        colour = torch.lerp(colour * shadow, strands, (hair + 1e-4 * (1 - matte)) / (both + 1e-4))

        landmarks = _at_ease(weights["usual_shape"] + (shape.clamp(-2.1, 2.1) @ weights["shapes"]).view(-1, 3))
        usual, own = (pins(points, weights["average"]) for points in (weights["average"], landmarks))
        moved = look_up(torch.cat([colour, both, hair]), warp(usual, own, weights["triangles"]), mode="bicubic")
        colour, matte, hair = moved.clamp(0, 1).split([3, 1, 1])
        colour = with_teeth(colour, own, weights["teeth"].float(), (0.3 * (skin_tone.mean() + 0.35)).exp())
        return Plate(FRONT, landmarks, colour, matte, hair, torch.ones_like(matte))

    def halves(self, codes: Tensor) -> Tensor:
        """What codes [code, component] add to half a face's log colour."""
        weights = self.weights
        brightness, hue = (
            torch.tensordot(codes * weights[f"{name}_steps"], weights[name].float(), 1)
            for name in ("brightness", "hue")
        )
        hue = F.interpolate(hue, brightness.shape[2:], mode="bicubic")
        return brightness + torch.cat([hue, -hue.sum(1, keepdim=True)], dim=1)

    def face(self, code: Tensor, noise: Tensor, tone: Tensor) -> Tensor:
        """Log colour over the whole plate. `noise` holds the code's own noise, and more that makes it lopsided."""
        even, own, uneven = self.halves(torch.cat([code[None], noise]))
        # Beards and flushes are not Gaussian: a kind's mean has them, but as noise they are blotches.
        even = self.weights["usual_half"] + even - 0.6 * (1 - self.weights["features"]) * blur(own, 6)
        difference = _LOPSIDED * uneven * ramp(torch.arange(even.shape[-1]), 0, 24)
        face = torch.cat([(even - difference).flip(-1), even + difference], dim=-1)
        brightness = face.mean(0, keepdim=True)
        face = face + sum(gain * (brightness - blur(brightness, sigma)) for sigma, gain in _SHARPENING.items())
        # Dark skin shows its form by its shine.
        face = face + 0.6 * ramp(tone.mean(), -0.6, -1.2) * (brightness - blur(brightness, 14)).clamp(-0.2, 0.4)
        face = face + torch.lerp(torch.tensor(EYE_TONE), tone[:, None, None], self.weights["toned"].float())
        margins = (FACE_COLUMNS.start, SIZE - FACE_COLUMNS.stop, FACE_ROWS.start, SIZE - FACE_ROWS.stop)
        return F.pad(face, margins, "replicate")


def _at_ease(landmarks: Tensor) -> Tensor:
    """Undo a scowl or a grimace, and open eyes that the noise has nearly shut."""
    corners, middle = landmarks[anatomy.MOUTH[::10]], landmarks[anatomy.MOUTH[5]]
    lift, width = corners[:, 1].mean() - middle[1], corners[1, 0] - corners[0, 0]
    near = (-(torch.cdist(landmarks, corners).amin(1) / 0.018).square()).exp()
    landmarks[:, 1] += near * (lift.clamp(-0.0005, 0.004) - lift)
    landmarks[:, 0] += near * landmarks[:, 0].sign() * (width.clamp(0.044, 0.06) - width) / 2
    for eye in (anatomy.RIGHT_EYE, anatomy.LEFT_EYE):
        lids = landmarks[eye]
        lacking = (_NARROWEST_EYE_M - (lids[4, 1] - lids[12, 1])).clamp_min(0)
        landmarks[eye, 1] += lacking / 2 * (torch.arange(len(eye)) * math.tau / len(eye)).sin()
    return landmarks


def _tones(colours: Tensor, greying: Tensor) -> tuple[Tensor, Tensor]:
    """Log colours of skin and hair from their lightness and warmth, kept to those that occur in even light."""
    skin_light, skin_warmth, hair_light, hair_warmth = colours
    skin_light = (skin_light * 1.08 + 0.14).clamp(-1.25, -0.24)
    usual_warmth = 0.3 + 0.3 * ramp(skin_light, -0.2, -0.8)
    skin = skin_light + torch.lerp(usual_warmth, skin_warmth.clamp(0.2, 0.8), 0.3) * torch.tensor([0.56, -0.1, -0.46])
    hair_light = (hair_light - (0.8 - 0.6 * greying) * ramp(skin_light, -0.55, -0.9)).clamp(-2.25, -0.55)
    warmest = 0.15 + 0.5 * ramp(hair_light, -2.3, -1.4)
    hair_warmth = hair_warmth.maximum(0.03 + 0.6 * warmest * ramp(greying, 0.5, 0.2)).minimum(warmest)
    return skin, hair_light + hair_warmth * torch.tensor([0.5, -0.02, -0.48])
