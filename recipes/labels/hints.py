"""Which classes each pixel of a portrait may have, by MediaPipe, SAM, the portrait's attributes and its place.

Nobody drew masks of these portraits. Each source only rules out what it is sure of, and `probe` learns the rest.
"""

import torch
from torch import Tensor

from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import polygon, resize, sample_image, signed_distance
from recipes.labels import viewed
from recipes.labels.classes import Class
from recipes.labels.frames import Frame
from recipes.labels.segmenter import MASK_SIZE, SIZE, Segmenter

_EARS_M = torch.tensor([[-0.082, 0.006, 0.0], [0.082, 0.006, 0.0]])
_EAR_REACH_M = torch.tensor([0.02, 0.035])
_THICK_BEARDS = ("full beard", "long white beard", "fashionable beard")
_PLACES = torch.stack(torch.meshgrid(*[(torch.arange(MASK_SIZE) + 0.5) * SIZE / MASK_SIZE] * 2, indexing="xy"), -1)


class Hints:
    """`allowed` [class, MASK_SIZE, MASK_SIZE] is the result. Lengths are in metres."""

    def __init__(self, frame: Frame, segmenter: Segmenter) -> None:
        self.frame, self.segmenter, self.portrait = frame, segmenter, frame.portrait
        self.allowed = torch.ones(len(Class), MASK_SIZE, MASK_SIZE, dtype=torch.bool)
        self.points, self.query = frame.points()[:, :2], frame.portrait.attributes["query"]
        self.matte, self.hair = resize(torch.stack([frame.mask("matte"), frame.mask("hair")]), MASK_SIZE)
        down = self.points[anatomy.CHIN] - self.points[anatomy.FOREHEAD]
        self.down = down / down.norm()
        across = torch.stack([self.down[1], -self.down[0]])
        self.aside = ((_PLACES - self.points[anatomy.CHIN]) @ across).abs() / frame.pixels_per_m
        self.off_face = self._off(anatomy.OVAL)
        self.unlike_skin = self._unlike_skin()
        self.covered = self.portrait.has("hat") or self.query in ("headphones", "scarf")
        self.jaw = (self._below(anatomy.NOSE_TIP) > -0.01) & (self.off_face < 0.07) & self.portrait.has("beard")
        for add in (self._person, self._hands, self._ears, self._hair, self._face, self._beard, self._headwear):
            add()
        self._body()

    def _only(self, where: Tensor, *classes: Class) -> None:
        self._never(where, *(each for each in Class if each not in classes))

    def _never(self, where: Tensor, *classes: Class) -> None:
        """The earlier hint wins where two contradict each other."""
        narrowed = self.allowed.clone()
        narrowed[list(classes)] &= ~where
        self.allowed = torch.where(narrowed.any(0), narrowed, self.allowed)

    def _below(self, point: int) -> Tensor:
        return (_PLACES - self.points[point]) @ self.down / self.frame.pixels_per_m

    def _beyond(self, mask: Tensor) -> Tensor:
        return signed_distance(mask) * SIZE / MASK_SIZE / self.frame.pixels_per_m

    def _off(self, loop: list[int]) -> Tensor:
        return self._beyond(polygon(self.points[loop] / SIZE, MASK_SIZE))

    def _unlike_skin(self) -> Tensor:
        """How far each pixel's hue is from the face's. Skin in shade is richer in colour, but hardly ever greyer."""
        tones = (resize(self.frame.colour, MASK_SIZE) + 0.04).log()
        hues = tones - tones.mean(0)
        skin = sample_image(hues, self.points[None] / SIZE).median(-1, keepdim=True).values
        richness = ((hues * skin).sum(0) / (skin.square().sum() + 1e-4)).clamp(0.8, 2.2)
        return (hues - richness * skin).norm(dim=0)

    def _person(self) -> None:
        rough = (self.matte > 0.5) | (self.hair > 0.5) | (self.off_face < 0)
        places = _PLACES[rough]
        box = torch.stack([places.amin(0), places.amax(0)])
        whole = self.segmenter.masks(self.frame.embedding, self.points[[anatomy.NOSE_TIP]], box)[0][0] > 0
        self.person = whole & rough
        # Both labellers tend to leave hats out.
        brim = (self._beyond(rough) < 0.05) & (self._below(anatomy.NOSE_TIP) < 0) & self.portrait.has("hat")
        self._only(~whole & ~rough & ~brim, Class.BACKGROUND)
        self._only((self._beyond(whole).abs() < 0.006) & (self._beyond(rough).abs() < 0.01) & ~whole, Class.BACKGROUND)
        self._never(whole & ((self._beyond(rough) < 0.006) | self.covered), Class.BACKGROUND)

    def _hands(self) -> None:
        possible = torch.full_like(self.person, self.portrait.has("occluded"))
        for joints in self.frame.points("hands")[..., :2] if self.portrait.path.stem in viewed.HANDS else ():
            box = torch.stack([joints.amin(0) - 8, joints.amax(0) + 8])
            masks, scores = self.segmenter.masks(self.frame.embedding, joints[[2, 6, 9, 14]], box)
            hand = masks[scores.argmax()] > 0
            self._only(hand & (self.unlike_skin < 0.3), Class.HAND)
            possible |= self._beyond(hand) < 0.03
        self._never(~possible, Class.HAND)

    def _ears(self) -> None:
        possible, yaw_deg = torch.zeros_like(self.person), self.frame.camera.angles_deg[0]
        reach = _EAR_REACH_M * self.frame.pixels_per_m
        for side, centre in zip((-1, 1), self.frame.project(_EARS_M), strict=True):
            zone = (((_PLACES - centre) / reach).norm(dim=-1) < 1.7) & (self.off_face > -0.006)
            bare = (self.hair < 0.6) & (self.unlike_skin < 0.35) & self.person & zone
            rough = bare & (self.off_face > 0.002) & (((_PLACES - centre) @ self.down).abs() < reach[1])
            if side * yaw_deg > -12 and rough.sum() > 12:
                places = _PLACES[rough]
                box = torch.stack([places.amin(0) - 3, places.amax(0) + 3])
                if side * yaw_deg > 15:  # some cheek lies between the face's outline and the ear
                    box = torch.stack([centre - reach, centre + reach])
                masks, scores = self.segmenter.masks(self.frame.embedding, places.mean(0, keepdim=True), box)
                ear = masks[1] > 0
                area_m2 = ear.sum() * (SIZE / MASK_SIZE / self.frame.pixels_per_m) ** 2
                if scores[1] > 0.7 and 2.5e-4 < area_m2 < 24e-4 and bare[ear].float().mean() > 0.7:
                    self._only(ear, Class.EARS)
                    continue
            possible |= zone
        self._never(~possible, Class.EARS)

    def _hair(self) -> None:
        # The hair model takes beards, hats and dark clothes for hair, and misses short grey hair.
        sure, high = (self.hair > 0.85) & ~(self.jaw & (self.aside < 0.06)), self._below(anatomy.NOSE_BRIDGE) < 0
        self._only(sure & ~(high & self.covered) & (self._below(anatomy.CHIN) < 0), Class.HAIR)
        self._only(sure & (self.hair > 0.97) & (not self.covered), Class.HAIR)
        self._never(sure, Class.SKIN)
        self._never((self.hair < 0.02) & ~(high & (self.off_face > 0) & (not self.covered)), Class.HAIR)
        self._never((self.hair < 0.3) & (self.off_face < 0), Class.HAIR)
        self._never((self.hair < 0.1) & (self.unlike_skin < 0.1) & (self.off_face < 0.02), Class.HAIR)

    def _face(self) -> None:
        off_eyes = torch.minimum(self._off(anatomy.LEFT_EYE), self._off(anatomy.RIGHT_EYE))
        if shaded := self.portrait.attributes["glasses"] == "sun":
            self._only(off_eyes < 0.006, Class.SUNGLASSES)
        self._never(~((off_eyes < 0.04) & shaded), Class.SUNGLASSES)
        self._never(self.off_face < -0.004, Class.BACKGROUND)
        self._never(self.off_face <= 0.002, Class.CLOTHES)
        self._never((self.off_face < 0) & (self._below(anatomy.NOSE_BRIDGE) > -0.01), Class.HEADWEAR)

    def _beard(self) -> None:
        lips = self._off(anatomy.LIPS)
        self._never(~self.jaw | (lips < 0) | (self.query in ("stubble", "shaved face")), Class.BEARD)
        chin = (self.aside < 0.03) & (lips > 0.012) & (self._below(anatomy.CHIN) > -0.022)
        length_m = 0.04 if self.query == "long white beard" else 0.012
        self._only(chin & (self._below(anatomy.CHIN) < length_m) & (self.query in _THICK_BEARDS), Class.BEARD)
        light = resize(self.frame.colour, MASK_SIZE).mean(0, keepdim=True)
        light = light[0] / sample_image(light, self.points[None] / SIZE).median()
        inner = self.jaw & (self.off_face < -0.002) & (self._below(anatomy.NOSE_BASE) > 0.004)
        self._only(
            inner & (lips > 0.004) & (self.aside < 0.04) & ((light < 0.5) | (self.unlike_skin > 0.15)), Class.BEARD
        )
        self._never(inner & (light > 0.9) & (self.unlike_skin < 0.04) & (self.query not in _THICK_BEARDS), Class.BEARD)

    def _headwear(self) -> None:
        self._never((self._below(anatomy.CHIN) > 0.03) | (not self.covered), Class.HEADWEAR)
        self._never(self._below(anatomy.NOSE_BRIDGE) < 0, Class.CLOTHES)
        if self.portrait.has("hat"):
            self._never(self._below(anatomy.FOREHEAD) < -0.025, Class.SKIN)
            self._only((self._below(anatomy.FOREHEAD) < -0.035) & self.person & (self.hair < 0.5), Class.HEADWEAR)

    def _body(self) -> None:
        below, name = self._below(anatomy.CHIN), self.portrait.path.stem
        body, bare, clad = (self.off_face > 0) & (below > -0.04), name in viewed.BARE, name in viewed.CLAD
        shoulder = (self.aside > 0.085) & (below > 0.015)
        self._never(body & ((self.unlike_skin > 0.22) & (not bare) | shoulder & clad), Class.SKIN)
        neck = (self.unlike_skin < 0.1) & (self.aside < 0.05) & (below < (0.02 if clad else 0.07))
        self._never(body & (neck | (self.unlike_skin < 0.16) & bare), Class.CLOTHES)
