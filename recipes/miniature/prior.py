"""Fit the StyleNeRF to renders whose w, camera and shape are known. No GAN is needed."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry import capsule
from nerf_diffusion.geometry.volume import contributions
from nerf_diffusion.imaging.maps import sample_grid
from nerf_diffusion.priors.published.checkpoint import write_checkpoint
from nerf_diffusion.priors.published.generator import Aggregated
from nerf_diffusion.priors.published.stylenerf import StyleNeRF
from nerf_diffusion.seeds import generator
from recipes.fitting import fit
from recipes.miniature.colours import BACKGROUND_SIZE, background, recoloured
from recipes.miniature.generator import DENSITY, TrainableNeRF, options
from recipes.miniature.plan import DOWNSCALE, Plan
from recipes.miniature.styles import COLOUR_SIZE, SHAPE_SIZE, Styles, describe
from recipes.miniature.views import CLOSE_VIEWS, RIG, Views, load_views

PRIOR_FILE = "prior.safetensors"
_BATCH, _RATE = 4, 0.05
_WINDOW = 5  # samples about the true surface
_WHOLE_RAYS_FROM = 0.93  # of the steps
_SKIN_M, _UNDER_SKIN_M = 0.007, 0.003  # over which density rises, and how far outside the surface it starts


@dataclass(frozen=True)
class _Example:
    style: Tensor
    background: Tensor
    angles_deg: Tensor
    picture: Tensor
    importance: Tensor
    alpha: Tensor  # at the rays' resolution, as is the depth
    depth_m: Tensor
    radius: Tensor


@dataclass(frozen=True)
class _Rays:
    origin: Tensor
    points: Tensor  # [rows, columns, sample, 3]
    lengths: Tensor  # of the ray that each sample stands for
    inside_m: Tensor  # how far under the true surface it lies


def _example(views: list[Views], styles: Styles, random: torch.Generator, device: str) -> _Example:
    person, view, mirrored = (int(torch.randint(n, (), generator=random)) for n in (len(views), CLOSE_VIEWS, 2))
    own = views[person]
    jitter, colours, behind = torch.randn(SHAPE_SIZE + COLOUR_SIZE + BACKGROUND_SIZE, generator=random).split(
        [SHAPE_SIZE, COLOUR_SIZE, BACKGROUND_SIZE]
    )
    rgba, regions = own["rgba"][view] / 255, own["regions"][view] / 255
    colour = recoloured(rgba[:3], regions, styles.tones[person], styles.colouring(colours))
    face = rgba[3:] * (1 - regions[:1] - regions[2:]).clamp_min(0)
    maps = (
        background(behind).lerp(colour, rgba[3:]),
        0.5 + 1.5 * face,
        F.avg_pool2d(rgba[3:], DOWNSCALE)[0],
        own["ray_depth"][view, 0],
        own["radius"],
    )
    tensors = (
        torch.cat([styles.shapes[person, mirrored] + 0.1 * jitter, colours]),
        behind,
        own["angles"][view] * torch.tensor([1 - 2 * mirrored, 1]),
        *(each.flip(-1) if mirrored else each for each in maps),
    )
    return _Example(*(tensor.to(device).contiguous() for tensor in tensors))


def _chosen_samples(nerf: StyleNeRF, depth: Tensor, random: torch.Generator) -> tuple[Tensor, Tensor]:
    """A window of the renderer's samples about the surface, and one each side. Also how many each stands for."""
    place = (depth - nerf.near) / (nerf.far - nerf.near) * (nerf.samples - 1)
    first = (place.round() - _WINDOW // 2).clamp(0, nerf.samples - 1 - _WINDOW)[..., None]
    after = nerf.samples - 1 - _WINDOW - first
    shares = torch.rand(2, *first.shape, generator=random).to(first)
    window = first + torch.arange(_WINDOW).to(first)
    indices = torch.cat([(shares[0] * first).floor(), window, first + _WINDOW + (shares[1] * after).floor()], -1)
    return indices, torch.cat([first, torch.ones_like(window), after], -1)


def _rays(plan: Plan, nerf: StyleNeRF, example: _Example, whole: bool, random: torch.Generator) -> _Rays:
    rays = RIG.rays(RIG.camera(example.angles_deg.cpu(), nerf.rays_across), nerf.rays_across)
    origin, directions = (each.to(plan.device) for each in rays)
    if whole:
        indices = torch.arange(nerf.samples - 1).to(origin).expand(*directions.shape[:2], -1)
        counts = torch.ones_like(indices)
    else:
        indices, counts = _chosen_samples(nerf, example.depth_m / RIG.metres, random)
    gap = (nerf.far - nerf.near) / (nerf.samples - 1)
    points = origin + directions[..., None, :] * (nerf.near + gap * indices)[..., None]
    where, distance = capsule.locate(RIG.to_head(points).flatten(0, 1))
    inside = (sample_grid(example.radius[None], where)[0] - distance).view_as(indices)
    return _Rays(origin, points, gap * counts * directions.norm(dim=-1, keepdim=True), inside)


def _losses(plan: Plan, nerf: StyleNeRF, example: _Example, rays: _Rays) -> dict[str, Tensor]:
    styles = example.style.expand(nerf.style_rows, -1)
    scene = nerf.scene(styles, example.background)
    *hidden, (weight, bias), features = scene.kernels
    with plan.autocast():
        hidden_values = nerf.foreground.hidden(rays.points, hidden)
        values = nerf.foreground.values(F.linear(hidden_values, *features))
        signed = F.linear(hidden_values, weight / DENSITY, bias / DENSITY)[..., 0].float()
    shares = contributions(DENSITY * signed.relu() * rays.lengths)
    opacity = shares.sum(-1, keepdim=True)
    behind = nerf.behind(scene, rays.origin, -rays.origin[None, None])  # the same along every ray
    seen = ((shares[..., None].to(values) * values).sum(-2) + (1 - opacity) * behind).permute(2, 0, 1)
    with plan.autocast():
        picture = nerf.upsample(Aggregated(seen[3:], seen[:3], opacity, opacity), styles).float() / 2 + 0.5

    error = picture - example.picture
    down, across = (
        (error.diff(dim=axis).abs() * example.importance.narrow(axis, 1, plan.size - 1)).mean() for axis in (1, 2)
    )
    wanted = ((rays.inside_m + _UNDER_SKIN_M) / _SKIN_M).clamp(-2, 2)
    off = signed - wanted
    return {
        "colour": 10 * (error.abs() * example.importance).mean(),
        "edges": 12 * (down + across),
        "shape": 0.3 * F.smooth_l1_loss(off * ((wanted.abs() < 2) | (off * wanted < 0)), torch.zeros_like(off)),
        "outline": (opacity[..., 0] - example.alpha).square().mean(),
        "rough colour": 0.3 * (seen[:3] / 2 + 0.5 - F.avg_pool2d(example.picture, DOWNSCALE)).square().mean(),
    }


def train(plan: Plan) -> None:
    views = load_views(plan)
    styles = describe(plan, views)
    torch.manual_seed(0)
    network = TrainableNeRF(plan).to(plan.device)

    def losses(step: int) -> dict[str, Tensor]:
        nerf, random, whole = network(), generator("prior", step), step > _WHOLE_RAYS_FROM * plan.prior_steps
        examples = [_example(views, styles, random, plan.device) for _ in range(_BATCH)]
        each = [_losses(plan, nerf, example, _rays(plan, nerf, example, whole, random)) for example in examples]
        return {name: torch.stack([terms[name] for terms in each]).mean() for name in each[0]}

    fit(network, losses, plan.prior_steps, _RATE, plan.build / "prior.pt", plan.dtype, decay=0.002)
    write_checkpoint(plan.out / PRIOR_FILE, options(plan), network.tensors())
