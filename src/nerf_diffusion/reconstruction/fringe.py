"""Stray hair, on see-through fins that stand out from the shell all round, so that its outline is soft from any side.

The two fins that the first view sees side on take the edge that it shows. All have wisps, as long as those are.
"""

import math
from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry import capsule
from nerf_diffusion.geometry.mesh import Mesh, grid_mesh
from nerf_diffusion.head.parts import Materials, Part
from nerf_diffusion.head.rig import posed
from nerf_diffusion.imaging.maps import blur, enlarged, fill, sample_image, smoothstep
from nerf_diffusion.reconstruction.sight import Sight
from nerf_diffusion.rendering.interpolation import spread
from nerf_diffusion.seeds import generator

_FINS, _ROWS, _ROW_TEXELS, _WIDTH = 24, 80, 7, 36
_SIZE = (_ROWS * _ROW_TEXELS, _WIDTH)
_STRAYS = 0.7  # the opacity of a single hair
_REACH_M = (-0.004, 0.003, 0.01, 0.017, 0.024)  # from the shell, in steps so that empty ones are not drawn
_STEP_M = 0.012  # between rows, past which the shell has ended
_WISP_TEXELS = (2, 7)  # the least and the most that wisps reach, on average
_ROOT_TEXELS = _WIDTH * -_REACH_M[0] / (_REACH_M[-1] - _REACH_M[0])  # where a fin leaves the shell
_TUFT_TEXELS, _STRAND_TEXELS = 14, 7


def _profiles(hair: Part, azimuths: Tensor) -> tuple[Tensor, Tensor]:
    """The shell's outermost radius [row, fin], 0 where there is none, and its texture coordinates there."""
    where, distance = capsule.locate(hair.mesh.vertices)
    columns = 6 * _FINS
    across = where[hair.mesh.faces, 0]
    screen = torch.cat([(where + 1) / 2 * torch.tensor([columns - 1, _ROWS - 1]), distance[:, None]], dim=1)
    radius, uv = torch.zeros(_ROWS, columns), torch.zeros(_ROWS, columns, 2)
    spread(screen, hair.mesh.faces[across.amax(1) - across.amin(1) < 1], hair.mesh.uv, radius, uv)
    chosen = ((capsule.column_at(azimuths) + 1) / 2 * (columns - 1)).round().long().clamp(2, columns - 3)
    # All meridians meet at the crown, where a row has no area.
    rows = torch.arange(_ROWS).clamp_min(2)
    return radius[rows][:, chosen], uv[rows][:, chosen]


def _along(maps: Tensor) -> Tensor:
    """From [channel, row, fin] to [fin, channel, texel, 1]."""
    return F.interpolate(maps.permute(2, 0, 1), _ROWS * _ROW_TEXELS, mode="linear", align_corners=True)[..., None]


@cache
def _tufts() -> tuple[Tensor, Tensor, Tensor]:
    """Over the fins [fin, texel, width]: how far out each texel is for its tuft, strands, and single stray hairs."""
    random = generator("fins")
    strands, strays, tufts = (
        torch.randn(_FINS, _SIZE[0] // step, count, generator=random)
        for step, count in ((_STRAND_TEXELS, _WIDTH), (_TUFT_TEXELS, _WIDTH // 6), (_TUFT_TEXELS, 1))
    )
    strays = enlarged(blur(enlarged(strays, [side // 2 for side in _SIZE]), 1), _SIZE)
    # The lines along which smooth noise is 0 curve as single hairs do.
    lines = 1 - strays.abs() / (torch.hypot(*torch.gradient(strays, dim=(1, 2))) + 1e-6)
    out = (torch.arange(_WIDTH) - _ROOT_TEXELS) * enlarged((tufts / 4).exp(), _SIZE)
    return out, enlarged(strands / 3, _SIZE), _STRAYS * lines


def _wisps(reach_texels: Tensor | float) -> Tensor:
    """Opacity [fin, texel, width]: tufts of strands that lie along the shell, and thin out away from it."""
    out, strands, strays = _tufts()
    # The fins meet at the crown, where together they would make a spike.
    out = out / reach_texels + smoothstep(torch.arange(_SIZE[0])[:, None], _SIZE[0] / 10, 0)
    return smoothstep(out + strands, 1, -0.5).maximum(strays * (3 - out).clamp_(0, 4) / 4)


def grow_fringe(hair: Part, sight: Sight) -> Part | None:
    view, masks = sight.view, sight.view.masks
    yaw = math.radians(view.camera.angles_deg[0])
    azimuths = (yaw + torch.arange(_FINS) * math.tau / _FINS + math.pi) % math.tau - math.pi
    rims = [3 * _FINS // 4, _FINS // 4]
    radius, uv = _profiles(hair, azimuths)
    whole = (radius > 0) & (F.pad(radius.diff(dim=0).abs(), (0, 0, 1, 1)).unfold(0, 2, 1).amax(-1) < _STEP_M)
    radius = fill(radius[None], (radius > 0).float()[None])[0]
    columns, rows = torch.meshgrid(capsule.column_at(azimuths), torch.linspace(-1, 1, _ROWS), indexing="ij")
    origins, directions = (each[:, :, None] for each in capsule.rays(torch.stack([columns, rows], dim=-1)))
    points = origins + directions * (radius.T[..., None] + torch.tensor(_REACH_M))[..., None]

    projected = view.camera.project(posed(points, view.body_turn)).permute(0, 3, 1, 2)
    places = F.interpolate(projected, _SIZE, mode="bilinear", align_corners=True).permute(0, 2, 3, 1).flatten(0, 1)
    loose = masks.parts.hair + masks.parts.beard
    nearest = sight.depth.where(sight.depth > 0, sight.depth.max())
    known, loose, depth = sample_image(torch.cat([masks.known, blur(loose, 1), nearest]), places).unflatten(
        1, (_FINS, -1)
    )
    matte = sample_image(view.observation.matte, places).view_as(known)
    present, own = _along(whole.float()[None])[:, 0], smoothstep(matte, 0.1, 0.9) * loose
    # Only what grows from the shell counts.
    edges, counted = own[rims].minimum(2 * own[rims].cummin(-1).values), (present * known * loose)[rims].amin(-1)
    softness = (4 * edges * (1 - edges)).sum(-1)
    wisps = _wisps(((softness * counted).sum() / counted.sum().clamp_min(1)).clamp(*_WISP_TEXELS))
    # Where the first view shows a fin, it has no more hair than the picture, or than the shortest wisps.
    shows = known * smoothstep(places[..., 2].view_as(depth) - depth, _STEP_M, 0)
    alpha = wisps.lerp(wisps.minimum(own.maximum(_wisps(_WISP_TEXELS[0]))), shows)
    alpha[rims] = alpha[rims].maximum(edges * shows[rims].cummin(-1).values)
    alpha *= smoothstep(present, 0.5, 1) * smoothstep(torch.arange(_WIDTH), _WIDTH - 2, _WIDTH / 2)
    roots = _along(
        torch.cat(
            [
                sample_image(each, uv * torch.tensor([1, each.shape[1] / each.shape[2]]))
                for each in (hair.texture[:3], hair.materials)
            ]
        )
    )
    alpha = alpha * (1 - Materials.unpack(roots[:, 3:]).cloth[:, 0])
    if not alpha.any():
        return None
    colours = roots[:, :3].repeat(1, 1, 1, _WIDTH)
    for rim in rims:
        seen = sample_image(view.observation.colour, places.unflatten(0, (_FINS, -1))[rim])
        colours[rim].lerp_(seen, shows[rim] * own[rim])
    texture, materials = (
        each.permute(1, 2, 0, 3).flatten(2)
        for each in (torch.cat([colours, alpha[:, None]], dim=1), roots[:, 3:].expand(-1, -1, -1, 4))
    )
    return Part(_side_by_side(points), texture, materials[:, ::_ROW_TEXELS])


def _side_by_side(points: Tensor) -> Mesh:
    """Grids [fin, rows, columns, 3] as one mesh, each with a strip of the texture."""
    one, numbers = grid_mesh(points[0], _SIZE), torch.arange(len(points))[:, None, None]
    uv = (one.uv + numbers * torch.tensor([1, 0])) / torch.tensor([len(points), 1])
    return Mesh(points.reshape(-1, 3), (one.faces + numbers * len(one.uv)).view(-1, 3).int(), uv.view(-1, 2))
