"""From a person's skin to a face that can move: relaxed, with lids, eyeballs and a mouth."""

from dataclasses import dataclass

import torch
from torch import Tensor

from nerf_diffusion.animation.closeup import Closeup
from nerf_diffusion.animation.expression import NAMES, shape_numbers
from nerf_diffusion.animation.eyes import Eyeball, Irises, Opening, look_weights
from nerf_diffusion.animation.lids import Lids
from nerf_diffusion.animation.lips import repaint_lips
from nerf_diffusion.animation.mouth import TONGUE_OPENS_JAW, Mouth
from nerf_diffusion.animation.piece import Piece, stacked
from nerf_diffusion.animation.relaxing import own_weights
from nerf_diffusion.animation.teeth import ShownTeeth
from nerf_diffusion.geometry.mesh import Mesh, joined
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Part
from nerf_diffusion.head.rig import body_share
from nerf_diffusion.head.template import Template

EYE_LOOPS = (anatomy.RIGHT_EYE, anatomy.LEFT_EYE)
# The lids' textures take the place of the template's eyeballs and lining, below its skin.
_CHARTS_TOP, _CHART_WIDTH = 0.905, 0.2
_FAN = 16  # faces at a vertex: only the funnels that close the template's sockets and mouth have more


@dataclass(frozen=True)
class Face:
    skin: Part
    offsets: Tensor  # [52, vertex, 3] of the skin
    body: Tensor  # [vertex, 1]: the body's share of the skin
    pieces: dict[str, Piece]
    eye_centres: Tensor
    own: Tensor  # the weights that give the photo's expression and gaze
    landmark_offsets: Tensor


def _at_landmarks(template: Template, values: Tensor) -> Tensor:
    return (values[..., template.landmark_vertices, :] * template.landmark_weights[..., None]).sum(-2)


def _cavity(template: Template) -> tuple[Tensor, Tensor]:
    """The vertex at the back of the template's mouth, and those round the inside of its lips."""
    funnels = (template.faces.flatten().bincount() > _FAN).nonzero()[:, 0]
    back = funnels[template.neutral[funnels, 1].argmin()]
    rim = template.faces[(template.faces == back).any(1)].unique().long()
    rim = rim[rim != back]
    across, down = (template.uv[rim] - template.uv[back]).T
    return back, rim[down.atan2(across).argsort()]


def build_face(skin: Part, fitted: Tensor, template: Template) -> Face:
    """`skin` is the template's mesh, with the `fitted` expression."""
    bases = template.expressions.clone()
    bases[NAMES.index("tongueOut")] = TONGUE_OPENS_JAW * bases[NAMES.index("jawOpen")]
    mesh, outer = skin.mesh, template.inner[template.faces].amax(1) == 0
    bare = Mesh(mesh.vertices, mesh.faces[outer], mesh.uv)
    landmarks, landmark_offsets = template.landmarks(mesh.vertices), _at_landmarks(template, bases)
    closeup = Closeup(skin, landmarks[anatomy.NOSE_TIP])
    cheeks = closeup.skin_colour(landmarks[None, anatomy.RIGHT_CHEEK + anatomy.LEFT_CHEEK])
    lip_colour = closeup.skin_colour((landmarks[None, anatomy.LIPS] + landmarks[anatomy.MOUTH]) / 2)

    shown = ShownTeeth(closeup, landmarks[anatomy.MOUTH], lip_colour)
    own = own_weights(fitted, landmarks, landmark_offsets, template.landmarks(template.neutral), shown.jaw_open)
    openings = [Opening.of(landmarks[loop], side) for side, loop in enumerate(EYE_LOOPS)]
    irises = Irises.find(closeup, openings)
    for shape, weight in (look_weights(irises.gaze, 0) | look_weights(irises.gaze, 1)).items():
        own[shape] = weight
    relaxed = mesh.vertices - torch.tensordot(own, bases, 1)

    texture, (back, rim) = skin.texture.clone(), _cavity(template)
    gone = (template.inner > 0).index_fill(0, back, True)
    patches, patch_offsets, eyeballs, balls, shadows, centres = [], [], [], [], [], []
    for side, opening in enumerate(openings):
        lids = Lids(closeup, opening, bare, bases, side)
        lids.fit(own, irises.pivot(side))
        size = torch.tensor(texture.shape[:0:-1])
        low = (torch.tensor([0.5 + (side - 1) * _CHART_WIDTH, _CHARTS_TOP]) * size).ceil()
        high = (torch.tensor([0.5 + side * _CHART_WIDTH, 1]) * size).floor()
        (left, top), (right, bottom) = low.int().tolist(), high.int().tolist()
        patch, offsets, texture[:3, top:bottom, left:right] = lids.patch(
            bare, relaxed, bases, (bottom - top, right - left)
        )
        patches.append(Mesh(patch.vertices, patch.faces, low.lerp(high, patch.uv) / size))
        patch_offsets.append(offsets)
        gone |= lids.replaced
        eyeballs.append(Eyeball(closeup, opening, irises, side, lids.skin_colour))
        balls.append(eyeballs[-1].piece(lids.centre))
        shadows.append(eyeballs[-1].shadow(*lids.sheet()))
        centres.append(lids.centre)
        blink, loop = shape_numbers("eyeBlink")[side], EYE_LOOPS[side]
        shut = (
            landmarks[loop[:8:-1]]
            - torch.tensordot(own, landmark_offsets[:, loop[:8:-1]], 1)
            + landmark_offsets[blink, loop[:8:-1]]
        )
        landmark_offsets[blink, loop[1:8]] = (
            shut - landmarks[loop[1:8]] + torch.tensordot(own, landmark_offsets[:, loop[1:8]], 1)
        )

    sclera = (eyeballs[0].sclera + eyeballs[1].sclera) / 2
    lips = template.landmarks(relaxed)[anatomy.MOUTH]
    mouth = Mouth(lips, landmark_offsets[:, anatomy.MOUTH], shown, cheeks, sclera, lip_colour)
    repaint_lips(texture, bare, _at_landmarks(template, mesh.uv)[anatomy.MOUTH], shown, mouth.flesh)

    kept, faces = mesh.faces[~gone[mesh.faces].any(1)].unique(return_inverse=True)
    whole = joined([Mesh(relaxed[kept], faces.int(), mesh.uv[kept]), *patches])
    body = torch.zeros(len(whole.vertices), 1)
    body[: len(kept)] = body_share(template.neutral[kept])
    materials = skin.materials.clone()
    materials[:, round(_CHARTS_TOP * materials.shape[1]) :] = 0
    pieces = {
        "eyes": stacked(balls),
        "teeth": mouth.teeth(),
        "tongue": mouth.tongue(),
        "mouth": mouth.cavity(relaxed[rim], bases[:, rim]),
        "shadows": stacked(shadows + mouth.shadows()),
    }
    offsets = torch.cat([bases[:, kept], *patch_offsets], dim=1)
    return Face(Part(whole, texture, materials), offsets, body, pieces, torch.stack(centres), own, landmark_offsets)
