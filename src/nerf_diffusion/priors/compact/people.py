"""New people. Noise picks a point of a Gaussian mixture, which is drawn as a sketch and finished by a network."""

from collections.abc import Mapping
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import blur, luminance, polygon, resize, smoothstep
from nerf_diffusion.imaging.retouch import BLACK_LEVEL
from nerf_diffusion.imaging.unet import UNet
from nerf_diffusion.perception.observation import SIDE_M, Observation
from nerf_diffusion.priors.compact.faces import Faces
from nerf_diffusion.priors.compact.hairstyle import MeanHairstyle, hair_colour
from nerf_diffusion.priors.compact.sketch import SKETCH_SIZE, Guides, finish, finishing_network
from nerf_diffusion.priors.compact.surroundings import sketched, surroundings
from nerf_diffusion.priors.compact.taming import at_ease, natural_skin_tone, with_calm_eyes
from nerf_diffusion.priors.compact.warping import FRONT, PORTRAIT_SIDE_M, pins, warp
from nerf_diffusion.reconstruction.drawn import drawn_parts
from nerf_diffusion.seeds import generator
from nerf_diffusion.storage import read_tensors

PARTS = ("mixture", "faces", "finishing")
_COLOUR_SIZE, _MASK_SIZE = 900, 504
_CRISPNESS = 0.45  # makes up for being resampled twice, into the texture and then into the picture


def _observation(landmarks: Tensor, colour: Tensor, masks: Tensor) -> Observation:
    """A portrait, with its matte, hair and cloth, in an observation's wider frame."""

    def widened(maps: Tensor, size: int, padding: str) -> Tensor:
        margin = round(size * (SIDE_M / PORTRAIT_SIDE_M - 1) / 2)
        return F.pad(F.interpolate(maps[None], size, mode="bicubic").clamp(0, 1), (margin,) * 4, padding)[0]

    camera = Camera(FRONT.to_head, FRONT.focal * PORTRAIT_SIDE_M / SIDE_M)
    matte, hair, cloth = widened(masks, _MASK_SIZE, "replicate").split(1)
    known, parts = (
        widened(torch.ones_like(masks[:1]), _MASK_SIZE, "constant"),
        drawn_parts(camera, landmarks, hair, cloth),
    )
    return Observation(
        camera, landmarks, widened(colour, _COLOUR_SIZE, "replicate"), matte, known, parts, torch.zeros_like(known)
    )


class People:
    def __init__(self, mixture: Mapping[str, Tensor], faces: Faces, network: UNet) -> None:
        self.mixture, self.faces, self.network = mixture, faces, network

    @classmethod
    def load(cls, folder: Path) -> "People":
        mixture, faces, network = (read_tensors(folder / f"{name}.safetensors", name, 1)[0] for name in PARTS)
        return cls(mixture, Faces(faces), finishing_network().loaded(network))

    def observe(self, seed: int, truncation: float | None = None) -> Observation:
        draw = generator("people", seed)
        landmarks, tone, guides = self._sketch(draw, 1.0 if truncation is None else truncation)
        noise = torch.randn(1, 2, SKETCH_SIZE, SKETCH_SIZE, generator=draw)
        change, logits = finish(self.network, tone[None], guides.pack()[None], noise)[0].split([3, 2])
        # Few portraits show teeth, and the network makes them crooked.
        mouth = blur(polygon(FRONT.project(landmarks[anatomy.MOUTH]), SKETCH_SIZE).float()[None], 1)
        colour = (tone + change * (1 - 0.7 * smoothstep(mouth, 0.5, 0.95))).exp() - BLACK_LEVEL
        brightness = luminance(colour)
        colour = (colour + _CRISPNESS * (brightness - blur(brightness, 1))).clamp(0, 1)
        matte, hair = smoothstep(logits.sigmoid(), 0.05, 0.95).split(1)
        hair, cloth = (hair / matte.clamp_min(0.01)).clamp_max(1), smoothstep(resize(guides.cloth, SKETCH_SIZE), 0, 1)
        return _observation(landmarks, colour, torch.cat([matte, hair, cloth]))

    def _sketch(self, draw: torch.Generator, spread: float) -> tuple[Tensor, Tensor, Guides]:
        """Landmarks, log colour and guides."""
        mixture, average = self.mixture, self.faces.weights["average"]
        kind = int(torch.multinomial(mixture["chances"], 1, generator=draw))
        usual = F.normalize(mixture["chances"], p=1, dim=0) @ mixture["kinds"]
        noise = (
            torch.randn(2, len(usual), generator=draw).clamp(-2.2, 2.2) @ mixture["spreads"][mixture["smiling"][kind]]
        )
        code = torch.lerp(usual, mixture["kinds"][kind] + noise[0], spread)
        sizes = map(len, (self.faces.weights["brightness"], mixture["shapes"], mixture["complexions"]))
        face, shape, complexion, colours = code.split([*sizes, 2])
        complexion = mixture["usual_complexion"] + torch.tensordot(complexion, mixture["complexions"].float(), 1)
        skin_tone = natural_skin_tone(*colours)
        landmarks = at_ease(mixture["usual_shape"] + (shape.clamp(-2.1, 2.1) @ mixture["shapes"]).view(-1, 3))
        own = pins(landmarks, average)
        moving = warp(pins(average, average), own, self.faces.weights["triangles"])
        skin = self.faces.face(face, spread * noise[:, : len(face)], skin_tone)
        skin = with_calm_eyes(skin + resize(complexion[:3], skin.shape[-1]), average, skin_tone)
        brow = skin[:, polygon(FRONT.project(average[anatomy.LEFT_BROW]), skin.shape[-1])]
        hair_tone = hair_colour(float(skin_tone.mean()), float(brow.mean()), float(mixture["greying"][kind]), draw)

        style = int(torch.multinomial(mixture["styles_worn"][kind], 1, generator=draw))
        hairstyle = MeanHairstyle(
            mixture["hairstyles"][style].float(), mixture["hair_shading"][style].float(), float(mixture["curl"][style])
        )
        around = surroundings(skin, complexion[3:], average, float(mixture["broad"][kind]), hairstyle, hair_tone, draw)
        return landmarks, *sketched(self.faces.worn(skin, skin_tone, own, moving), around, moving)
