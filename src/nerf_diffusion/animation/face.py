"""From a person's skin to a face that can move: relaxed, with lids, eyeballs and a mouth."""

from dataclasses import dataclass

import torch
from torch import Tensor

from nerf_diffusion.animation.closeup import Closeup
from nerf_diffusion.animation.creases import smile_fold
from nerf_diffusion.animation.expression import shape_numbers
from nerf_diffusion.animation.eyeballs import Eyeball, look_weights
from nerf_diffusion.animation.irises import Irises, Opening
from nerf_diffusion.animation.lids import Lids
from nerf_diffusion.animation.lips import repaint_lips
from nerf_diffusion.animation.mouth import Mouth, tucked_in
from nerf_diffusion.animation.piece import Piece, at_vertices, stacked
from nerf_diffusion.animation.relaxing import own_weights
from nerf_diffusion.animation.shapes import shapes, under_mask
from nerf_diffusion.animation.shown_teeth import ShownTeeth
from nerf_diffusion.geometry.mesh import Mesh, joined
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Materials, Part
from nerf_diffusion.head.rig import body_share
from nerf_diffusion.head.template import Template
from nerf_diffusion.imaging.maps import smoothstep

_EYE_LOOPS = (anatomy.RIGHT_EYE, anatomy.LEFT_EYE)
# The lids' textures take the place of the template's eyeballs', below its skin.
_CHARTS_TOP, _CHART_LEFTS, _CHART_WIDTH = 0.905, (0.15, 0.65), 0.2
_COVERED = (0.2, 0.6)
_FAN = 16  # faces at a vertex: only the funnels that close the template's sockets and mouth have more


@dataclass(frozen=True)
class RiggedFace:
    skin: Part
    offsets: Tensor  # [52, vertex, 3] of the skin
    body: Tensor  # [vertex, 1]: the body's share of the skin
    pieces: dict[str, Piece]
    eye_centres: Tensor
    own: Tensor  # the weights that give the photo's expression and gaze
    landmark_offsets: Tensor
    lips: Tensor  # their inner loop [20, 3], as the photo shows it


def _cavity(template: Template) -> tuple[Tensor, Tensor]:
    """The vertex at the back of the template's mouth, and those round the inside of its lips."""
    funnels = (template.faces.flatten().bincount() > _FAN).nonzero()[:, 0]
    back = funnels[template.neutral[funnels, 1].argmin()]
    rim = template.faces[(template.faces == back).any(1)].unique().long()
    rim = rim[rim != back]
    across, down = (template.uv[rim] - template.uv[back]).T
    return back, rim[down.atan2(across).argsort()]


def _with_lids(skin: Part, own: Tensor, bases: Tensor, gone: Tensor, lids: list[Lids]) -> tuple[Part, Tensor, Tensor]:
    """The relaxed skin without the `gone` vertices, its offsets, and which of the old vertices it starts with."""
    mesh, texture, materials = skin.mesh, skin.texture.clone(), skin.materials.clone()
    relaxed = Mesh(mesh.vertices - torch.tensordot(own, bases, 1), mesh.faces[~gone[mesh.faces].any(1)], mesh.uv)
    stays = ~(lids[0].replaced | lids[1].replaced)
    kept, faces = relaxed.faces[stays[relaxed.faces].all(1)].unique(return_inverse=True)
    meshes, offsets = [Mesh(relaxed.vertices[kept], faces, mesh.uv[kept])], [bases[:, kept]]
    size = torch.tensor(texture.shape[:0:-1])
    for side, pair in enumerate(lids):
        low = (torch.tensor([_CHART_LEFTS[side], _CHARTS_TOP]) * size).ceil()
        high = (torch.tensor([_CHART_LEFTS[side] + _CHART_WIDTH, 1]) * size).floor()
        (left, top), (right, bottom) = low.int().tolist(), high.int().tolist()
        patch = pair.patch(relaxed, (bottom - top, right - left))
        texture[:, top:bottom, left:right] = patch.texture
        meshes.append(Mesh(patch.mesh.vertices, patch.mesh.faces, low.lerp(high, patch.mesh.uv) / size))
        offsets.append(patch.offsets)
    materials[:, round(_CHARTS_TOP * materials.shape[1]) :] = 0
    return Part(joined(meshes), texture, materials), torch.cat(offsets, dim=1), kept


def _with_shut_eyes(offsets: Tensor, relaxed: Tensor) -> Tensor:
    """The landmarks' offsets, with blinks that bring each upper lid to the lower one."""
    offsets = offsets.clone()
    for blink, loop in zip(shape_numbers("eyeBlink"), _EYE_LOOPS, strict=True):
        upper, lower = loop[1:8], loop[:8:-1]
        offsets[blink, upper] = relaxed[lower] + offsets[blink, lower] - relaxed[upper]
    return offsets


def build_face(skin: Part, fitted: Tensor, template: Template) -> RiggedFace:
    """`skin` is the template's mesh, with the `fitted` expression."""
    cover = smoothstep(at_vertices(Materials.unpack(skin.materials).cover, skin.mesh), *_COVERED)
    lining = (template.inner > 0) & (template.neutral[:, 1] < 0)
    masked = bool(cover[template.landmark_vertices[anatomy.LIPS]].mean() > 0.5)
    bases = under_mask(shapes(), cover.maximum(lining)) if masked else shapes()
    landmarks, landmark_offsets = template.landmarks(skin.mesh.vertices), template.at_landmarks(bases)
    closeup = Closeup(skin, bases, template.inner > 0, landmarks[anatomy.NOSE_TIP])
    shown = ShownTeeth(closeup, landmarks)
    openings = [Opening.of(landmarks[loop], side) for side, loop in enumerate(_EYE_LOOPS)]
    irises = Irises.find(closeup, openings)
    own = own_weights(fitted, landmarks, landmark_offsets, template.landmarks(template.neutral), shown)
    for shape, weight in (look_weights(irises.gaze, 0) | look_weights(irises.gaze, 1)).items():
        own[shape] = weight
    relaxed = landmarks - torch.tensordot(own, landmark_offsets, 1)

    lids = [Lids(closeup, opening, own, irises, side) for side, opening in enumerate(openings)]
    eyeballs = [Eyeball(closeup, openings[side], irises, side, pair.skin_colour) for side, pair in enumerate(lids)]
    back, rim = _cavity(template)
    gone = (template.inner > 0).index_fill(0, back, True) & ~(lining & masked)
    part, offsets, kept = _with_lids(skin, own, bases, gone, lids)
    body = torch.zeros(len(part.mesh.vertices), 1)
    body[: len(kept)] = body_share(template.neutral[kept])

    cheeks = closeup.skin_colour(landmarks[None, anatomy.RIGHT_CHEEK + anatomy.LEFT_CHEEK])
    sclera = (eyeballs[0].sclera + eyeballs[1].sclera) / 2
    mouth = Mouth(relaxed[anatomy.MOUTH], landmark_offsets[:, anatomy.MOUTH], shown, cheeks, sclera)
    shadows = [eyeball.shadow(*pair.sheet()) for eyeball, pair in zip(eyeballs, lids, strict=True)]
    if not masked:
        repaint_lips(part.texture, template.at_landmarks(skin.mesh.uv)[anatomy.MOUTH], shown, mouth.flesh)
        shadows += [
            *mouth.shadows(),
            *(ribbon for side in (0, 1) for ribbon in smile_fold(closeup, landmarks, own, side)),
        ]
    cavity = mouth.cavity(skin.mesh.vertices[rim] - torch.tensordot(own, bases[:, rim], 1), bases[:, rim])
    lips = None if masked else landmarks[anatomy.LIPS]
    pieces = {
        "eyes": stacked([eyeball.piece(pair.centre) for eyeball, pair in zip(eyeballs, lids, strict=True)]),
        "teeth": tucked_in(mouth.teeth(), closeup, own, lips),
        "tongue": tucked_in(mouth.tongue(), closeup, own, lips),
        "mouth": tucked_in(cavity, closeup, own, lips, len(rim) + 1),
        "shadows": stacked(shadows),
    }
    centres = torch.stack([pair.centre for pair in lids])
    return RiggedFace(
        part, offsets, body, pieces, centres, own, _with_shut_eyes(landmark_offsets, relaxed), shown.mouth
    )
