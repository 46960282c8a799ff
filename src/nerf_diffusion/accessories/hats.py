"""Put a hat on a person, and take it off."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F

from nerf_diffusion.accessories import brimmed_hats, soft_hats
from nerf_diffusion.accessories.fabrics import lumps
from nerf_diffusion.accessories.lighting import CLOTH, Lighting
from nerf_diffusion.accessories.panels import Panel
from nerf_diffusion.accessories.patches import FABRIC, joined
from nerf_diffusion.accessories.pressing import pressed_under
from nerf_diffusion.accessories.seat import Seat
from nerf_diffusion.accessories.skull import Skull
from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.head.parts import Part, Person
from nerf_diffusion.imaging.maps import enlarged, resize_grid
from nerf_diffusion.prompts.look import Colour


@dataclass(frozen=True)
class HatStyle:
    panels: Callable[[Seat], list[Panel]]
    above_brows_m: float
    tilt_deg: float
    colour: Colour


HATS = {
    "cap": HatStyle(soft_hats.cap, 0.032, 15, (0.13, 0.18, 0.32)),
    "beanie": HatStyle(soft_hats.beanie, 0.024, 21, (0.33, 0.34, 0.36)),
    "fedora": HatStyle(brimmed_hats.FEDORA, 0.025, 9, (0.38, 0.33, 0.29)),
    "sun hat": HatStyle(brimmed_hats.SUN_HAT, 0.03, 13, (0.84, 0.73, 0.54)),
    "cowboy hat": HatStyle(brimmed_hats.COWBOY_HAT, 0.026, 9, (0.5, 0.35, 0.22)),
    "bucket hat": HatStyle(brimmed_hats.BUCKET_HAT, 0.042, 10, (0.68, 0.63, 0.5)),
    "top hat": HatStyle(brimmed_hats.TOP_HAT, 0.026, 8, (0.1, 0.1, 0.11)),
}
_DYES = (0.07, 0.92)  # no cloth is darker or lighter
_COARSE = 4  # light is worked out for one texel in this many, each way
_CREASES_M = (0.03, 0.012)
_SHADOW_BLUR_M = 0.009


def _sewn(panels: list[Panel], seat: Seat, skull: Mesh, colour: Colour, lighting: Lighting) -> Part:
    grids = [seat.placed(panel.points) for panel in panels]
    mesh = joined(grids, [len(panel.pattern) for panel in panels], panels[0].pattern.shape[1])
    reached = lighting.reaching(mesh.vertices, mesh.normals, [mesh, skull], _SHADOW_BLUR_M)
    values = torch.cat([mesh.vertices, mesh.normals, reached[:, None]], dim=1)
    dye, textures = torch.tensor(colour).clamp(*_DYES)[:, None, None], []
    for panel, own in zip(panels, values.split([grid[..., 0].numel() for grid in grids]), strict=True):
        size = tuple(max(side // _COARSE, 2) for side in panel.pattern.shape)
        maps = resize_grid(own.T.unflatten(1, panel.points.shape[:2]), size).permute(1, 2, 0)
        points, normals, light = maps.split([3, 3, 1], dim=-1)
        normals = F.normalize(normals + panel.rumpled * sum(lumps(points, each) for each in _CREASES_M), dim=-1)
        lit = lighting.painted(dye, points, normals, CLOTH, light[..., 0])
        textures.append(enlarged(lit, panel.pattern.shape))
        textures[-1][:3].mul_(panel.pattern).clamp_(0, 1)
    return Part(mesh, torch.cat(textures, dim=1), FABRIC)


def under_hat(person: Person, hat: Part) -> Person:
    """With their hair pressed under it, and as yet no shadow."""
    return replace(pressed_under(person, hat.mesh), worn={**person.worn, "hat": hat})


def in_hats_shadow(person: Person, lighting: Lighting, strength: float = 1) -> Person:
    """A strength of -1 takes the shadow away."""

    def shadowed(part: Part) -> Part:
        return lighting.shadowed(part, [person.worn["hat"].mesh], _SHADOW_BLUR_M, strength)

    worn = {name: shadowed(part) if name == "updo" else part for name, part in person.worn.items()}
    return replace(person, skin=shadowed(person.skin), hair=person.hair and shadowed(person.hair), worn=worn)


def fitted_hat(person: Person, lighting: Lighting, kind: str, colour: Colour | None = None) -> Part:
    style = HATS[kind]
    seat = Seat(person, style.above_brows_m, style.tilt_deg)
    return _sewn(style.panels(seat), seat, Skull.of(person).mesh, colour or style.colour, lighting)


def without_built_hat(person: Person, lighting: Lighting) -> Person:
    """The hair stays flat."""
    worn = {name: part for name, part in person.worn.items() if name != "hat"}
    return replace(in_hats_shadow(person, lighting, -1), worn=worn)
