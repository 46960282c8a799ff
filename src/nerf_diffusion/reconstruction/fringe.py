"""Stray hair, on see-through fins that stand out from the shell all round, so that its outline is soft from any side.

The first view shows how this person's hair ends. Every fin takes that edge, and the colour that it grows from.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry import capsule
from nerf_diffusion.geometry.mesh import Mesh, grid_mesh
from nerf_diffusion.head.parts import Materials, Part
from nerf_diffusion.head.rig import posed
from nerf_diffusion.imaging.maps import blur, fill, sample_image, smoothstep
from nerf_diffusion.reconstruction.sight import Sight
from nerf_diffusion.rendering.interpolation import spread
from nerf_diffusion.seeds import generator

_FINS, _ROWS, _ROW_TEXELS, _WIDTH = 24, 80, 7, 36
_REACH_M = (-0.004, 0.003, 0.01, 0.017, 0.024)  # from the shell, in steps so that empty ones are not drawn
_STEP_M = 0.012  # between rows, past which the shell has ended
_SHORTEST_EDGE = 50  # texels. A shorter one would repeat as a row of teeth.
_SHIFT = 0.06  # of a fin's length: how far its edge is moved along it, so that no two are alike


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


def _edges(seen: Tensor, valid: Tensor, azimuths: Tensor) -> Tensor:
    """Each fin's opacity, from the two that the view sees side on: `seen` [2, texel, width], `valid` [2, texel]."""
    length = seen.shape[1]
    shifts = (torch.randn(len(azimuths), generator=generator("fins")) * _SHIFT * length).long()
    edges = []
    for side in (0, 1):
        rows = valid[side].nonzero()[:, 0] if valid[side].any() else None
        source = side if rows is not None else 1 - side
        rows = valid[source].nonzero()[:, 0]
        # Past the end of what is seen, the edge runs back on itself.
        places = (torch.arange(length) - rows[0] + shifts[:, None]) % (2 * len(rows))
        edges.append(seen[source, rows[places.minimum(2 * len(rows) - 1 - places)]])
    return edges[1].where(azimuths[:, None, None] > 0, edges[0])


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

    size = (_ROWS * _ROW_TEXELS, _WIDTH)
    projected = view.camera.project(posed(points, view.body_turn)).permute(0, 3, 1, 2)
    places = F.interpolate(projected, size, mode="bilinear", align_corners=True).permute(0, 2, 3, 1).flatten(0, 1)
    loose = masks.parts.hair + masks.parts.beard
    nearest = sight.depth.where(sight.depth > 0, sight.depth.max())
    known, loose, depth = sample_image(torch.cat([masks.known, blur(loose, 1), nearest]), places).unflatten(
        1, (_FINS, -1)
    )
    matte, *colour = (
        sample_image(each, places).unflatten(1, (_FINS, -1))
        for each in (view.observation.matte, view.observation.colour)
    )
    present, own = _along(whole.float()[None])[:, 0], smoothstep(matte[0], 0.1, 0.9) * loose
    valid = (present * known * loose)[rims].amin(-1) > 0.5
    # A view's own edge is one that starts in hair and ends clear of it.
    valid &= (own[rims, :, -1] < 0.5) & (own[rims, :, 0] > 0.5)
    valid &= valid.sum(1, keepdim=True) > _SHORTEST_EDGE
    if not valid.any():
        return None
    # Only what grows from the shell counts, and only the wisps near it are copied.
    edges = own[rims].minimum(2 * own[rims].cummin(-1).values)
    alpha = _edges(edges, valid, azimuths) * smoothstep(torch.arange(_WIDTH), _WIDTH * 2 / 3, _WIDTH / 4)
    # Where fins meet at the crown, one tuft would show on them all.
    alpha = alpha * smoothstep(torch.arange(size[0])[:, None], 0, size[0] / 10).lerp(
        torch.ones(()), smoothstep(torch.arange(_WIDTH), _WIDTH / 4, 0)
    )
    alpha[rims] = alpha[rims].lerp(edges, known[rims])
    # No fin may show in the first view where the picture has no hair.
    shows = known * smoothstep(places[..., 2].view_as(depth) - depth, _STEP_M, 0)
    alpha = (
        alpha.lerp(alpha.minimum(own), shows)
        * smoothstep(present, 0.5, 1)
        * smoothstep(torch.arange(_WIDTH), _WIDTH - 2, _WIDTH / 2)
    )
    roots = _along(
        torch.cat(
            [
                sample_image(each, uv * torch.tensor([1, each.shape[1] / each.shape[2]]))
                for each in (hair.texture[:3], hair.materials)
            ]
        )
    )
    alpha = alpha * (1 - Materials.unpack(roots[:, 3:]).cloth[:, 0])
    colours = roots[:, :3].lerp(colour[0].transpose(0, 1), (shows * own)[:, None])
    texture, materials = (
        each.permute(1, 2, 0, 3).flatten(2)
        for each in (torch.cat([colours, alpha[:, None]], dim=1), roots[:, 3:].expand(-1, -1, -1, 4))
    )
    return Part(_side_by_side(points, size), texture, materials[:, ::_ROW_TEXELS])


def _side_by_side(points: Tensor, size: tuple[int, int]) -> Mesh:
    """Grids [fin, rows, columns, 3] as one mesh, each with a strip of the texture."""
    one, numbers = grid_mesh(points[0], size), torch.arange(len(points))[:, None, None]
    uv = (one.uv + numbers * torch.tensor([1, 0])) / torch.tensor([len(points), 1])
    return Mesh(points.reshape(-1, 3), (one.faces + numbers * len(one.uv)).view(-1, 3).int(), uv.view(-1, 2))
