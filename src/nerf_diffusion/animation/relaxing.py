"""How much of each shape the photo shows, which is what must be taken away to leave a neutral face."""

import torch
import torch.nn.functional as F
from scipy.optimize import lsq_linear
from torch import Tensor

from nerf_diffusion.animation.expression import NAMES, shape_numbers
from nerf_diffusion.animation.piece import MM
from nerf_diffusion.animation.shown_teeth import TEETH_BELOW_LIP_M, ShownTeeth
from nerf_diffusion.head import anatomy

# Deviations: of the weights from those that were fitted, and of a relaxed mouth from the template's.
_SPREADS = {"mouthSmile": 0.22, "mouthUpperUp": 0.25, "mouthLowerDown": 0.4, "mouthFrown": 0.1, "jawOpen": 0.1}
_OTHER_LIPS, _HELD, _ONE_SIDED = 0.05, 1e-3, 0.1
_GAP_M, _CURVE_M, _WIDTH_M, _RISEN_M, _JAW_SPREAD = 0.3 * MM, 0.8 * MM, 4 * MM, 0.8 * MM, 0.03
_BUILD = 0.12  # a fitted weight up to this is more likely how the face is built
_PARTED_M = 1.3 * MM  # as the template's lips are at rest


def _measures(landmarks: Tensor) -> Tensor:
    """The gaps between the lips, the lift of each corner, and the mouth's width, each over its deviation."""
    mouth = landmarks[..., anatomy.MOUTH, :]
    upper, lower, corners = mouth[..., 3:8, 1], mouth[..., 13:18, 1].flip(-1), mouth[..., [0, 10], :]
    lifts = corners[..., 1] - mouth[..., [5, 15], 1].mean(-1, keepdim=True)
    return torch.cat([(upper - lower) / _GAP_M, lifts / _CURVE_M, corners[..., 0].diff() / _WIDTH_M], dim=-1)


def own_weights(fitted: Tensor, landmarks: Tensor, bases: Tensor, usual: Tensor, shown: ShownTeeth) -> Tensor:
    """The weights nearest to the `fitted` ones that leave the lips closed and level, as `usual` landmarks are.

    A fit puts a part of every smile down to the person's own shape, and opens the jaw to part the lips. The teeth
    tell how far it is really open, and how far the upper lip has risen.
    """
    spreads = torch.tensor([_OTHER_LIPS if name.startswith("mouth") else _HELD for name in NAMES])
    for name, spread in (_SPREADS | {"mouthClose": _HELD}).items():
        spreads[shape_numbers(name)] = spread
    closed, each = usual.clone(), torch.eye(len(NAMES))
    closed[anatomy.MOUTH[11:], 1] += _PARTED_M
    right, left = torch.tensor(shape_numbers(*list(_SPREADS)[:-1])).view(-1, 2).T
    prior = torch.cat([each / spreads, (each[right] - each[left]) / _ONE_SIDED])
    lip, trust = anatomy.MOUTH[5], shown.sure / _RISEN_M
    risen_m = landmarks[lip, 1] - shown.edge_m - TEETH_BELOW_LIP_M
    teeth = torch.stack([each[NAMES.index("jawOpen")] / _JAW_SPREAD, trust * bases[:, lip, 1]])
    rows = torch.cat([prior, _measures(bases).T, teeth])
    excess = F.softshrink(_measures(landmarks - closed), 1)  # mouths differ by so much at rest
    wanted = torch.cat(
        [
            prior @ F.softshrink(fitted, _BUILD) / (1 - _BUILD),
            excess,
            torch.tensor([shown.jaw_open / _JAW_SPREAD, trust * risen_m]),
        ]
    )
    return torch.from_numpy(lsq_linear(rows.double().numpy(), wanted.double().numpy(), (0, 1), "bvls").x).float()
