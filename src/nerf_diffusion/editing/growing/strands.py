"""Strands for the sides and back of new hair, which its front view does not show."""

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.editing.growing.finishing import PIXEL_MM
from nerf_diffusion.editing.growing.front_hair import Hairstyle
from nerf_diffusion.editing.makeup.sheet import Sheet, painted
from nerf_diffusion.editing.transfer import HAIR
from nerf_diffusion.geometry.extrapolation import Extrapolation
from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.head.parts import Part
from nerf_diffusion.imaging.maps import blur, enlarged, smoothstep
from nerf_diffusion.imaging.retouch import BLACK_LEVEL, log_colour
from nerf_diffusion.priors.compact.sketch import SKETCH_SIZE, Guides
from nerf_diffusion.priors.compact.warping import FRONT, LAYOUT_SIZE, lumps
from nerf_diffusion.reconstruction.canvas import spread_over
from nerf_diffusion.rendering.projection import Visibility
from nerf_diffusion.seeds import generator

_SLANT = (0.55, 0.3)  # cosines to the front view, over which its strands become streaks
_AROUND_RAD = 5.4  # what the swatch's width spans: all but the middle of the face
_USUAL_PLACE_MM, _OFF_THE_FACE_MM, _DEEP_MM = (100.0, 0.0), -45, 22
_SWATCH_M, _PLANES = SKETCH_SIZE * PIXEL_MM / 1000, torch.tensor([[2, 1], [0, 2], [0, 1]])
_LOCKS, _BROAD_PX = 0.05, 20


def _swatch(style: Hairstyle) -> Tensor:
    """The detail of a square of hanging hair, in log colour [3, size, size]."""
    random, roughness = generator("swatch", style.noise_seed), style.drawn(style.maps).mean_roughness

    def even(*values: float) -> Tensor:
        return torch.tensor(values, dtype=torch.float32)[:, None, None].expand(-1, LAYOUT_SIZE, LAYOUT_SIZE)

    flow, deep = even(-style.lock.agreement, 0), even(_DEEP_MM)
    guides = Guides(
        deep, deep, even(_OFF_THE_FACE_MM), even(0), flow, even(*roughness.tolist()), even(*_USUAL_PLACE_MM)
    )
    drawn = style.decoded(
        log_colour(style.colour)[:, None, None] + _LOCKS * lumps((5, 30), random, SKETCH_SIZE), guides
    )[0]
    return drawn - blur(drawn, _BROAD_PX)


def _sampled(swatch: Tensor, grid: Tensor) -> Tensor:
    return F.grid_sample(swatch[None], grid[None], "bicubic", "reflection", False)[0]


def _hanging(swatch: Tensor, mesh: Mesh, size: tuple[int, int]) -> Tensor:
    """Once round the head, from the crown."""
    x, y, z = spread_over(mesh, mesh.vertices, size)[0]
    down_m = (x * x + z * z + (mesh.vertices[:, 1].max() - y).square()).sqrt()
    return _sampled(swatch, 2 * torch.stack([torch.atan2(x, -z) / _AROUND_RAD, down_m / _SWATCH_M - 0.5], dim=-1))


def _all_over(swatch: Tensor, mesh: Mesh, size: tuple[int, int]) -> Tensor:
    """Curls run no one way and would show any stretch, so each place takes them along its nearest axis."""
    points, normals = spread_over(mesh, torch.cat([mesh.vertices, mesh.normals], dim=1), size)[0].split(3)
    plane = _PLANES[normals.abs().max(0).indices]
    return _sampled(swatch, 2 * points.movedim(0, -1).gather(-1, plane) / _SWATCH_M)


def with_strands_behind(hair: Part, style: Hairstyle) -> Part:
    """A swatch is laid over the hair's own broad light and shade."""
    sheet, mesh = Sheet(hair), hair.mesh
    seen, cosine, _ = Visibility([mesh], FRONT).at(sheet.points)
    unseen = blur((1 - seen * smoothstep(cosine, *_SLANT[::-1])) * sheet.shares[HAIR, None], 0.7)
    used = sheet.shown[0] * sheet.shares[HAIR] > 0.5
    tones = log_colour(sheet.coarsened(sheet.colour))[:, used].T
    broad = sheet.at_texels(Extrapolation(sheet.points[used], tones, torch.ones(len(tones))))

    detail = (_all_over if style.lock.coiled else _hanging)(_swatch(style), mesh, sheet.fine)
    broad, unseen = enlarged(torch.cat([broad, unseen]), sheet.fine).split([3, 1])
    return painted(hair, (broad + detail).exp() - BLACK_LEVEL, unseen)
