"""What the lips open on: teeth, a tongue and a cavity, lit like the face."""

from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.animation.closeup import Closeup
from nerf_diffusion.animation.expression import NAMES, shape_numbers
from nerf_diffusion.animation.joints import rotation
from nerf_diffusion.animation.piece import MM, Piece, shadow, stacked
from nerf_diffusion.animation.pose import Angles
from nerf_diffusion.animation.shown_teeth import TEETH_BELOW_LIP_M, ShownTeeth
from nerf_diffusion.animation.teeth import LOWER, UPPER, dimmed, lined_up, teeth
from nerf_diffusion.imaging.maps import blur, luminance, smoothstep

TONGUE_OPENS_JAW = 0.3
# As the template's jaw moves.
_HINGE_M, _WIDE_OPEN = torch.tensor([0, -12, 10]) * MM, Angles(0, -25.3)
_SLIDES_M = {"jawForward": (0, 0, 9 * MM), "jawLeft": (7.4 * MM, 0, 0), "jawRight": (-7.4 * MM, 0, 0)}
_UPPER_EDGE_M, _OVERBITE_M = torch.tensor([0, -TEETH_BELOW_LIP_M, -5.5 * MM]), torch.tensor([0, 2.5, -2.8]) * MM
_FARTHEST_EDGE_M, _USUAL_WIDTH_M, _SCALES = 6 * MM, 46 * MM, (0.9, 1.08)
_IVORY, _FLESH = torch.tensor([1.07, 0.98, 0.92]), torch.tensor([0.92, 0.46, 0.46])
_ENAMEL_OVER_SKIN, _ENAMEL_OVER_SCLERA, _WHITEST, _FACE_TINT, _LIP_TINT = 1.35, 1.5, 0.86, 0.2, 0.25
_TONGUE_M, _TONGUE_CENTRE_M = torch.tensor([21, 7.5, 30]) * MM, torch.tensor([0, -7, -35]) * MM
_TONGUE_OUT_M, _TONGUE_NARROWS_M, _TONGUE_DROOP_M = torch.tensor([[0, 9, 34], [-7, -3.5, 0], [0, -11, 0]]) * MM
_TONGUE_LIGHT, _GROOVE_M, _GRAIN = 0.9, 2.5 * MM, 0.12
_VESTIBULE_M, _CAVITY_M, _THROAT_M = (torch.tensor(each) * MM for each in ([5, 6, 9], [31, 16, 50], [0, 0, -65]))
_CAVITY_LIGHT = torch.tensor([0.5, 0.24, 0.18, 0.14, 0.11, 0.1, 0.08])
# Each lip's shadow: where it starts and ends from the lip's edge, and its opacity there.
_LIP_SHADOWS = (((0, 1, -1.5), (0, -3, -2), 0.8), ((0, -1, -1.5), (0, 1.6, -2), 0.6))
_UNDER_SKIN_M, _MOST_TUCKED_M = 8 * MM, 20 * MM
_SHADOW_LIGHT = 0.12


def jaw_offsets(points: Tensor) -> Tensor:
    """How the shapes move points [..., 3] that are fixed to the jaw: [52, ..., 3]."""
    offsets = torch.zeros(len(NAMES), *points.shape)
    swing = (points - _HINGE_M) @ rotation(_WIDE_OPEN).T + _HINGE_M - points
    offsets[NAMES.index("jawOpen")], offsets[NAMES.index("tongueOut")] = swing, TONGUE_OPENS_JAW * swing
    for name, slide in _SLIDES_M.items():
        offsets[NAMES.index(name)] = torch.tensor(slide)
    return offsets


def tucked_in(piece: Piece, closeup: Closeup, own: Tensor, lips: Tensor | None, sewn: int = 0) -> Piece:
    """Behind the skin outside `lips`, whatever shape an edit has given it, or far back for a mouth that never opens.

    The first `sewn` vertices stay.
    """
    points = (piece.mesh.vertices + torch.tensordot(own, piece.offsets, 1))[None]
    back_m = torch.full(points.shape[:2], _MOST_TUCKED_M)
    if lips is not None:
        outside = smoothstep(closeup.inside_m(lips, points), _UNDER_SKIN_M / 2, -_UNDER_SKIN_M / 2)
        back_m = (points[..., 2] + _UNDER_SKIN_M - closeup.z(points)).clamp(0, _MOST_TUCKED_M) * outside
    back_m[:, :sewn] = 0
    return piece.moved(piece.mesh.vertices - F.pad(back_m.T, (2, 0)))


class Mouth:
    def __init__(self, lips: Tensor, lip_offsets: Tensor, shown: ShownTeeth, skin: Tensor, sclera: Tensor) -> None:
        """`lips` [20, 3] is their inner loop when they are relaxed. The colours tell how the face is lit."""
        self._lips, self._lip_offsets, self._shown = lips, lip_offsets, shown
        self._centre = lips[[5, 15]].mean(0)
        light = torch.maximum(_ENAMEL_OVER_SKIN * luminance(skin), _ENAMEL_OVER_SCLERA * luminance(sclera))
        tint = torch.lerp(_IVORY, skin / luminance(skin).clamp_min(1e-3), _FACE_TINT)
        self._enamel = (light.clamp_max(_WHITEST) * tint).lerp(shown.colour, shown.sure)
        self.flesh = (_FLESH * luminance(self._enamel)).lerp(shown.lip_colour, _LIP_TINT)

        usual = float(((lips[10, 0] - lips[0, 0]) / _USUAL_WIDTH_M).clamp(*_SCALES))
        x, scale = lined_up(shown)
        self._axes, self._front = torch.eye(3) * (usual + shown.sure * (scale - usual)), self._centre + _UPPER_EDGE_M
        self._axes[0, 1] = shown.sure * shown.slope
        shift = torch.tensor([x, shown.edge_m]) - self._front[:2]
        self._front[:2] += shown.sure * shift.clamp(-_FARTHEST_EDGE_M, _FARTHEST_EDGE_M)

        # Teeth give way to a lip that is pulled back, so that no mixture of shapes pushes them through it.
        back = lip_offsets[:, [5, 15], 2].clamp_max(0)
        back[shape_numbers("jawOpen", "tongueOut", "mouthClose")] = 0
        self._upper_gives, self._lower_gives = (
            F.pad(each[:, None, None], (2, 0)) for each in (back[:, 0], back.amin(1))
        )

    def teeth(self) -> Piece:
        upper = teeth(UPPER, self._front, self._axes, self._enamel, self.flesh, self._shown)
        lower = teeth(LOWER, self._front + _OVERBITE_M, self._axes, self._enamel, self.flesh, None)
        return stacked(
            [
                replace(upper, offsets=self._upper_gives.expand(-1, len(upper.mesh.uv), -1)),
                replace(lower, offsets=self._lower_gives + jaw_offsets(lower.mesh.vertices)),
            ]
        )

    def tongue(self) -> Piece:
        """An ellipsoid whose rows run from its root to its tip."""

        def surface(rows: int, columns: int) -> Tensor:
            along, around = torch.linspace(0, torch.pi, rows)[:, None], torch.linspace(-torch.pi, torch.pi, columns)
            girth = along.sin().clamp_min(0).sqrt()
            return torch.stack(torch.broadcast_tensors(girth * around.sin(), girth * around.cos(), -along.cos()), -1)

        unit = surface(13, 17)
        points = self._front + _OVERBITE_M + (_TONGUE_CENTRE_M + _TONGUE_M * unit) @ self._axes
        offsets = jaw_offsets(points) + self._lower_gives[:, None]
        out = _TONGUE_OUT_M + _TONGUE_NARROWS_M * unit + _TONGUE_DROOP_M * unit[..., 2:].clamp_min(0) ** 4
        offsets[NAMES.index("tongueOut")] += out * smoothstep(unit[..., 2:], -2, 0.5)
        x, y, z = surface(96, 96).unbind(-1)
        groove = 1 - _GRAIN * (-((x * _TONGUE_M[0] / _GROOVE_M) ** 2)).exp()
        grain = 1 + _GRAIN * blur(torch.randn(1, *x.shape, generator=torch.Generator().manual_seed(0)), 1)
        lit = dimmed((0.5 - z) * _TONGUE_M[2]) * (1 - x**2 / 3) * (3 + y.clamp_max(0)) / 3
        return Piece.grid(points, offsets, _TONGUE_LIGHT * self.flesh[:, None, None] * lit * groove * grain)

    def cavity(self, rim: Tensor, rim_offsets: Tensor) -> Piece:
        """A bag that faces inward, sewn to the inside of the lips [vertex, 3], which go round clockwise."""
        rim, rim_offsets = torch.cat([rim, rim[:1]]), torch.cat([rim_offsets, rim_offsets[:, :1]], dim=1)
        out = rim[:, :2] - rim[:, :2].mean(0)
        out = F.normalize(out / out.abs().amax(0), dim=1)
        middle = F.pad(_CAVITY_M[:2] * out, (0, 1), value=-float(_CAVITY_M[2]))
        behind_lips = rim + _VESTIBULE_M * F.pad(out, (0, 1), value=-1)
        points = torch.stack([rim, behind_lips, self._centre + middle, (self._centre + _THROAT_M).expand_as(rim)])
        offsets = jaw_offsets(points) * smoothstep(out[:, 1:], 1, -1)
        offsets[:, :2], offsets[:, -1] = rim_offsets[:, None], 0
        return Piece.grid(points, offsets, (self.flesh[:, None] * _CAVITY_LIGHT)[..., None].expand(-1, -1, 2))

    def shadows(self) -> list[Piece]:
        """A ribbon along each lip, which shades the teeth under it and keeps a narrow gap dark.

        A photo's own teeth have some of that shade already.
        """
        pieces = []
        for lip, (start, end, opacity) in zip((range(11), [0, *range(19, 9, -1)]), _LIP_SHADOWS, strict=True):
            points = self._lips[list(lip)] + torch.tensor([start, end])[:, None] * MM
            alpha = opacity * (1 - self._shown.sure / 2) * torch.linspace(1, 0, 16)[:, None].expand(-1, 2) ** 2
            pieces.append(
                Piece.grid(points, self._lip_offsets[:, None, list(lip)], shadow(_SHADOW_LIGHT * self.flesh, alpha))
            )
        return pieces
