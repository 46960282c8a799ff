"""The near sides of turned portraits, each with the draft that a photo from the front would have given."""

import random

import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from torch import Tensor

from nerf_diffusion.geometry import capsule
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.mesh import grid_mesh
from nerf_diffusion.geometry.pose import DISTANCE_M, solve_pose
from nerf_diffusion.imaging.maps import masked_blur, sample_grid, smoothstep
from nerf_diffusion.imaging.retouch import log_colour, relit
from nerf_diffusion.imaging.unet import GUIDE_SHRINK
from nerf_diffusion.priors.compact.completion import SIDE_SIZE, Draft, sides
from nerf_diffusion.priors.compact.plate import Attire, Plate, Template
from nerf_diffusion.priors.compact.shape import fit_radius, mended_landmarks
from nerf_diffusion.priors.compact.texture import bare_surface, drafted, observe
from nerf_diffusion.priors.compact.warping import FRONT
from nerf_diffusion.rendering.interpolation import interpolate_view
from nerf_diffusion.storage import atomic_file
from recipes import template
from recipes.plates import labelled_plate
from recipes.workshop import Workshop

_YAWS_DEG = (20, 80)
_RETAKES = 2


def _retaken(radius: Tensor, landmarks: Tensor, maps: Tensor, camera: Camera) -> Plate:
    """The plate that another camera would have given of a head's colour, hair and cloth."""
    mesh, grid = grid_mesh(capsule.points(radius), (2, 2)), capsule.coordinates(*radius.shape).flatten(0, 1)
    where, depth = interpolate_view([mesh], [grid], camera, 768)
    colour, hair, cloth = sample_grid(maps, where).split([3, 1, 1])
    matte, cloth = (depth > 0).float()[None], F.avg_pool2d(cloth, 3)
    attire = Attire(cloth, *torch.zeros(3, *cloth.shape))
    return Plate(camera, landmarks, colour, matte, hair, torch.ones_like(matte), attire)


def _evenly_lit(truth: Tensor, draft: Draft) -> Tensor:
    """Take out the broad play of light on the side, which nothing in front foretells."""
    colour, hair, cloth, valid = truth.split([3, 1, 1, 1])
    apart = log_colour(draft.colour(hair, cloth)) - log_colour(colour)
    broad = torch.lerp(*(masked_blur(apart, valid * part + 1e-6, 18) for part in (1 - hair, hair)), hair)
    return torch.cat([relit(colour, 0.8 * broad * draft.free), truth[3:]])


def _example(plate: Plate, parts: Template, draw: random.Random) -> dict[str, Tensor]:
    landmarks = mended_landmarks(plate, parts)
    radius, yaw = fit_radius(plate, landmarks, parts), plate.camera.angles_deg[0]
    _, known, square = observe(plate, bare_surface(radius), landmarks)
    own, near = drafted(plate, radius, landmarks, parts)[0], int(yaw > 0)
    whole = torch.cat([own.colour(own.hair, own.cloth), torch.lerp(own.hair, own.seen_hair, own.known)])
    whole = torch.cat([whole, torch.lerp(own.cloth, own.seen_cloth, own.known)])
    truth = sides(torch.cat([whole, own.known * known * smoothstep(square, 0.2, 0.35)]))[near]
    truths, drafts = [], []
    for _ in range(_RETAKES):
        turn = draw.uniform(-8, max(4, abs(yaw) - 25)) * (1 if near else -1)
        camera = Camera.orbit(turn, draw.gauss(0, 5), DISTANCE_M, FRONT.focal)
        draft, bearings = drafted(_retaken(radius, landmarks, whole, camera), radius, landmarks, parts)
        drafts.append(sides(draft.pack())[near])
        truths.append(_evenly_lit(truth, Draft.unpack(drafts[-1])))
    pictures = {"drafts": torch.stack(drafts), "truths": torch.stack(truths)}
    return {name: (255 * maps.clamp(0, 1)).round().byte() for name, maps in pictures.items()} | {
        "bearings": sides(bearings.pack(), SIDE_SIZE // GUIDE_SHRINK)[near].contiguous()
    }


@torch.no_grad()
def prepare(shop: Workshop) -> None:
    parts = Template(**template.load(shop))
    for portrait in shop.portraits:
        path = shop.build / "sides" / f"{portrait.path.stem}.safetensors"
        yaw, pitch = map(abs, solve_pose(portrait.points() / 512, parts.landmarks)[0].angles_deg)
        suits = _YAWS_DEG[0] < yaw < _YAWS_DEG[1] and pitch < 25 and not (portrait.held_out or portrait.has("occluded"))
        if suits and not path.exists():
            with atomic_file(path) as partial:
                save_file(_example(labelled_plate(shop, portrait, parts), parts, random.Random(path.stem)), partial)


def load(shop: Workshop) -> list[dict[str, Tensor]]:
    return [load_file(path) for path in sorted(shop.build.glob("sides/*.safetensors"))]
