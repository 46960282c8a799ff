"""Lay on every edit of colour, from the hair and the skin up to the liner."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from torch import Tensor

from nerf_diffusion.diffusion.compact.tokens import nearest_dye
from nerf_diffusion.editing.makeup import cosmetics, eyes
from nerf_diffusion.editing.makeup.beard import beard_share, dyed_beard
from nerf_diffusion.editing.makeup.brows import restyle_brows
from nerf_diffusion.editing.makeup.clothes import dyed_clothes
from nerf_diffusion.editing.makeup.face import Painting, face_of
from nerf_diffusion.editing.makeup.hair import Hair, dye_for
from nerf_diffusion.editing.makeup.mouth import whiten
from nerf_diffusion.editing.makeup.sheet import PURE
from nerf_diffusion.editing.makeup.skin import washed_skin
from nerf_diffusion.editing.memory import remembered
from nerf_diffusion.editing.transfer import HAIR, SKIN, material_shares
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.extrapolation import Extrapolation
from nerf_diffusion.head.parts import Person
from nerf_diffusion.imaging.maps import luminance
from nerf_diffusion.imaging.retouch import Retouch
from nerf_diffusion.prompts.look import Edit
from nerf_diffusion.rendering.interpolation import sample_view

_ON_THE_FACE = frozenset({"freckles", "blush", "brows", "eyeshadow", "eyes", "liner", "teeth", "lips"})


@dataclass(frozen=True)
class Sample:
    """What the compact backbone made of one token, in one view."""

    fields: Retouch
    camera: Camera

    def spread(self, values: Tensor, person: Person, material: int) -> Extrapolation:
        """Values [channel, size, size] on one material, continued smoothly all round the head."""
        parts = person.opaque
        shares, depth = sample_view(
            [part.mesh for part in parts], list(map(material_shares, parts)), self.camera, values.shape[-1]
        )
        pure = shares[material] > PURE
        return Extrapolation(self.camera.points(depth)[pure], values[:, pure].T, shares[material][pure], reverts=True)


_hair = remembered(Hair)


def made_up(person: Person, edits: Mapping[str, Edit], sample: Callable[[str], Sample], seed: int) -> Person:
    """`edits` are by slot. `sample` runs the backbone for one of its tokens."""
    bare = under_makeup = person
    if edit := edits.get("hair colour"):
        colour = dye_for((hair := _hair(bare)).colour, edit)
        dye = sample(nearest_dye(colour.tolist()))
        person = hair.dyed(person, colour, dye.spread(luminance(dye.fields.wash), bare, HAIR))
    if edit := edits.get("skin"):
        wash = sample(_stain(edit) if edit.colour else edit.kind)
        person = under_makeup = washed_skin(person, face_of(bare), edit, wash.spread(wash.fields.wash, bare, SKIN))
    if edit := edits.get("facial hair"):
        person = replace(person, skin=dyed_beard(person.skin, beard_share(bare), edit))
    if edit := edits.get("clothes"):
        person = dyed_clothes(person, edit)
    if _ON_THE_FACE & edits.keys():
        painting = Painting(face_of(under_makeup))
        _paint(painting, edits, sample, seed)
        person = replace(person, skin=painting.finished(person.skin))
    return person


def _stain(edit: Edit) -> str:
    assert edit.colour is not None
    _, green, blue = edit.colour
    return "blue skin" if blue > green else "green skin"


def _paint(painting: Painting, edits: Mapping[str, Edit], sample: Callable[[str], Sample], seed: int) -> None:
    def field(token: str, pick: Callable[[Retouch], Tensor]) -> Tensor:
        sampled = sample(token)
        return painting.face.seen_in(pick(sampled.fields), sampled.camera)

    if edit := edits.get("brows"):
        restyle_brows(painting, edit)
    if edit := edits.get("freckles"):
        cosmetics.freckles(painting, edit, field("freckles", lambda fields: fields.speckle), seed)
    if edit := edits.get("blush"):
        cosmetics.blush(painting, edit, field("blush", lambda fields: -luminance(fields.wash)))
    if edit := edits.get("eyeshadow"):
        cosmetics.eyeshadow(painting, edit, field("eyeshadow", lambda fields: -luminance(fields.wash)))
    if edit := edits.get("eyes"):
        eyes.colour_irises(painting, edit)
    if edit := edits.get("liner"):
        eyes.eyeliner(painting, edit)
    if edit := edits.get("teeth"):
        whiten(painting, edit)
    if edit := edits.get("lips"):
        cosmetics.lipstick(painting, edit, field("lipstick", lambda fields: fields.coat_depth))
