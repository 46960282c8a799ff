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
from nerf_diffusion.perception.observation import SIDE_M, Observation
from nerf_diffusion.priors.compact.bust import any_bust
from nerf_diffusion.priors.compact.draws import any_colour, bounded_noise, coin, pick, spread_pick
from nerf_diffusion.priors.compact.faces import Faces
from nerf_diffusion.priors.compact.hair_guides import DrawnHair
from nerf_diffusion.priors.compact.hairstyle import banked_hair
from nerf_diffusion.priors.compact.sketch import SKETCH_SIZE, Guides, finish, finishing_network
from nerf_diffusion.priors.compact.strands import with_strands
from nerf_diffusion.priors.compact.surroundings import sketched, surroundings
from nerf_diffusion.priors.compact.warping import FRONT, PORTRAIT_SIDE_M, pins, warp
from nerf_diffusion.reconstruction.drawn import drawn_parts
from nerf_diffusion.seeds import generator
from nerf_diffusion.storage import read_tensors

PARTS = {"mixture": 2, "hairstyles": 1, "busts": 1, "faces": 1, "finishing": 1}
"""The files of weights, and the version of each."""
SKIN_HUE = torch.tensor([0.56, -0.1, -0.46])  # how warmth moves the log colour
_FIRST = 30_800
"""Where seed 0 starts. It is chosen so that seeds 0 to 7 have the hair, beard or age that tests need."""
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


def within_limits(codes: Tensor, limits: Mapping[str, Tensor]) -> Tensor:
    """Bring linear measures, such as how far the eyes open, into their range. The rest moves as it varies with them."""
    measures = codes @ limits["measures"]
    return codes + (measures.clamp(*limits["ranges"]) - measures) @ limits["corrections"]


class People:
    def __init__(self, weights: Mapping[str, dict[str, Tensor]]) -> None:
        self.mixture, self.hairstyles, self.busts = weights["mixture"], weights["hairstyles"], weights["busts"]
        self.faces, self.network = Faces(weights["faces"]), finishing_network().loaded(weights["finishing"])

    @classmethod
    def load(cls, folder: Path) -> "People":
        return cls({name: read_tensors(folder / f"{name}.safetensors", name, PARTS[name])[0] for name in PARTS})

    def observe(self, seed: int, truncation: float | None = None) -> Observation:
        draw = generator("people", _FIRST + seed)
        kind = spread_pick(self.mixture["chances"], _FIRST + seed)
        landmarks, sketch, guides, hair = self._sketch(kind, draw, 1.0 if truncation is None else truncation)
        noise = torch.randn(1, 2, SKETCH_SIZE, SKETCH_SIZE, generator=draw)
        change, logits = finish(self.network, sketch[None], guides.pack()[None], noise)[0].split([3, 2])
        # Few portraits show teeth, and the network makes them crooked.
        mouth = blur(polygon(FRONT.project(landmarks[anatomy.MOUTH]), SKETCH_SIZE).float()[None], 1)
        finished = sketch + change * (1 - 0.7 * smoothstep(mouth, 0.5, 0.95))
        tone, matte, share = finished, smoothstep(logits[:1], -3, 3), torch.zeros_like(mouth)
        if hair:
            rough = finished.lerp(sketch, smoothstep(resize(guides.hair_depth, SKETCH_SIZE), -3, 0))
            tone, outline, share, drawn = with_strands(rough, guides, FRONT.project(landmarks), hair.curl, draw)
            matte, share = matte.lerp(outline, drawn), share * drawn
        colour = tone.exp() - BLACK_LEVEL
        brightness = luminance(colour)
        colour = (colour + _CRISPNESS * (brightness - blur(brightness, 1))).clamp(0, 1)
        cloth = smoothstep(resize(guides.cloth, SKETCH_SIZE), 0, 1)
        return _observation(landmarks, colour, torch.cat([matte, share, cloth]))

    def _hair(self, style: int, draw: torch.Generator) -> DrawnHair | None:
        bank = self.hairstyles
        maps, curl = banked_hair(bank, style, coin(draw)), float(bank["textures"][style])
        depth = maps.depth.clamp(*self.busts["hair_bounds"].float())
        hair = DrawnHair(depth, maps.flow, maps.shading, maps.roughness, curl, bool(bank["tied_back"][style]))
        return None if bank["bald"][style] else hair

    def _sketch(
        self, kind: int, draw: torch.Generator, spread: float
    ) -> tuple[Tensor, Tensor, Guides, DrawnHair | None]:
        """Landmarks, log colour, guides and the hair."""
        mixture, average = self.mixture, self.faces.weights["average"]
        style = pick(mixture["styles_worn"][kind].float(), draw)
        usual = mixture["chances"] @ mixture["kinds"]
        noise = bounded_noise((2, len(usual)), draw) @ mixture["spreads"][mixture["smiling"][kind]]
        code = within_limits(usual.lerp(mixture["kinds"][kind] + noise[0], spread), mixture)
        sizes = map(len, (self.faces.weights["brightness"], mixture["shapes"], mixture["complexions"]))
        face, shape, complexion, lightness, warmth = code.split([*sizes, 1, 1])
        complexion = mixture["usual_complexion"] + torch.tensordot(complexion, mixture["complexions"].float(), 1)
        skin_tone = lightness + warmth * SKIN_HUE
        landmarks = mixture["usual_shape"] + (shape @ mixture["shapes"]).view(-1, 3)
        own = pins(landmarks, average)
        moving = warp(pins(average, average), own, self.faces.weights["triangles"])
        skin = self.faces.face(face, spread * noise[:, : len(face)], skin_tone)
        skin = skin + resize(complexion[:3], skin.shape[-1])
        hair_tone = any_colour(mixture["hair_colours"][mixture["style_colours"][style]], draw)
        bust = any_bust(self.busts, mixture["broad"][kind], draw)
        hair = self._hair(style, draw)
        around = surroundings(skin, complexion[3:], average, bust, hair, hair_tone, draw)
        return landmarks, *sketched(self.faces.worn(skin, skin_tone, own, moving), around, moving), hair
