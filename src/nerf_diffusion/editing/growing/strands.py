"""Strands for the sides and back of new hair, which its front view does not show."""

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.editing.growing.finishing import PIXEL_MM
from nerf_diffusion.editing.growing.front_hair import Hairstyle
from nerf_diffusion.editing.makeup.sheet import Sheet, painted
from nerf_diffusion.editing.transfer import HAIR
from nerf_diffusion.geometry.extrapolation import Extrapolation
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


def with_strands_behind(hair: Part, style: Hairstyle) -> Part:
    """A swatch goes once round the head and hangs from the crown, over the hair's own broad light and shade."""
    sheet, mesh = Sheet(hair), hair.mesh
    seen, cosine, _ = Visibility([mesh], FRONT).at(sheet.points)
    unseen = blur((1 - seen * smoothstep(cosine, *_SLANT[::-1])) * sheet.shares[HAIR, None], 0.7)
    used = sheet.shown[0] * sheet.shares[HAIR] > 0.5
    tones = log_colour(sheet.coarsened(sheet.colour))[:, used].T
    broad = sheet.at_texels(Extrapolation(sheet.points[used], tones, torch.ones(len(tones))))

    x, y, z = spread_over(mesh, mesh.vertices, sheet.fine)[0]
    down_mm = 1000 * (x * x + z * z + (mesh.vertices[:, 1].max() - y).square()).sqrt()
    grid = torch.stack([torch.atan2(x, -z) / _AROUND_RAD * 2, down_mm / PIXEL_MM / SKETCH_SIZE * 2 - 1], dim=-1)
    swatch = _swatch(style)
    detail = F.grid_sample(swatch[None], grid[None], "bicubic", "reflection", False)[0]
    broad, unseen = enlarged(torch.cat([broad, unseen]), sheet.fine).split([3, 1])
    return painted(hair, (broad + detail).exp() - BLACK_LEVEL, unseen)
