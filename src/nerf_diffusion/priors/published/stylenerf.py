"""StyleNeRF (Gu et al. 2022): NeRF++ fields driven by w, aggregated in 2D, and an upsampler of 1x1 convolutions."""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.errors import UserError
from nerf_diffusion.geometry.volume import composite, contributions, midpoints, quantiles
from nerf_diffusion.priors.published.checkpoint import Options, Weights
from nerf_diffusion.priors.published.generator import Aggregated, by_rows, in_depth_order
from nerf_diffusion.priors.published.layers import Mapping, unit_power
from nerf_diffusion.priors.published.rig import Rig
from nerf_diffusion.priors.published.stylenerf_fields import Background, Foreground, Kernels
from nerf_diffusion.priors.published.stylenerf_upsampler import Upsampler

_FFHQ_WIDTH_M = 0.255
"""FFHQ's crop is about four eye spans wide, and is centred just below the eyes whatever the pose."""
_EYES_ABOVE_CENTRE_M = 0.007
_UNTRAINED_SAMPLES = 20


@dataclass(frozen=True)
class Scene:
    kernels: Kernels
    background: Tensor


def ffhq_rig(fov_deg: float, corner_aligned_size: int | None = None) -> Rig:
    focal = 0.5 / math.tan(math.radians(fov_deg) / 2)
    metres = _FFHQ_WIDTH_M * focal
    return Rig(
        axes=(1, 2, 0),
        metres=metres,
        eyes=(0, 0, _EYES_ABOVE_CENTRE_M / metres),
        radius=1,
        pivot=(0, 0, 0),
        focal=focal,
        corner_aligned_size=corner_aligned_size,
    )


class StyleNeRF:
    name = "StyleNeRF"
    licence = "CC BY-NC 4.0 (non-commercial)"

    def __init__(self, options: Options, weights: Weights) -> None:
        flat, synthesis = options.group("synthesis_kwargs"), weights / "synthesis"
        camera, renderer = (
            group if group.values else flat for group in map(flat.group, ("camera_kwargs", "renderer_kwargs"))
        )
        _refuse_variants(options, flat, camera, renderer)
        self.noise_size, self.background_size = options.count("z_dim"), flat.count("z_dim_bg", 32, low=0)
        self.picture_size, self.rays_across = options.count("img_resolution"), flat.count("resolution_vol", 32)
        flat.choice("resolution_start", self.rays_across, None)

        self.mapping = Mapping(weights / "mapping", self.noise_size)
        self.style_size = self.mapping.outputs
        self.foreground = Foreground(flat.group("foreground_kwargs"), synthesis / "fg_nerf", self.style_size)
        self.feature_channels = self.foreground.channels
        self.background = Background(
            flat.group("background_kwargs"), synthesis / "bg_nerf", self.background_size, self.feature_channels
        )
        doublings = math.log2(self.picture_size / self.rays_across)
        if doublings < 1 or not doublings.is_integer():
            raise options.unsupported("img_resolution", f"{self.rays_across} doubled one or more times")
        sizes = [self.rays_across << step for step in range(1, int(doublings) + 1)]
        self.upsampler = Upsampler(
            flat.group("upsampler_kwargs").over(flat), synthesis, sizes, self.feature_channels, self.style_size
        )
        self.style_rows = self.foreground.style_rows + self.upsampler.style_rows

        self.near, self.far = camera.numbers("depth_range", [0.88, 1.12])
        self.samples = _samples(renderer, synthesis)
        self.hierarchical = renderer.flag("hierarchical", default=True)
        self.inverse_radii = torch.linspace(
            camera.number("bg_start", 1.0), 0, renderer.count("n_bg_samples", 4, high=256)
        ).to(weights.device)
        aligned = self.picture_size if camera.flag("ray_align_corner", default=True) else None
        self.rig = ffhq_rig(camera.number("fov", 12, high=120), aligned)

    def map(self, z: Tensor, truncation: float) -> Tensor:
        return self.mapping(unit_power(z), truncation)

    def scene(self, styles: Tensor, background: Tensor) -> Scene:
        return Scene(self.foreground.kernels(styles), background)

    def aggregate(self, scene: Scene, origin: Tensor, directions: Tensor) -> Aggregated:
        return by_rows(lambda rows: self._cast(scene, origin, rows), directions, self.samples)

    def upsample(self, aggregated: Aggregated, styles: Tensor) -> Tensor:
        return self.upsampler(aggregated.features, aggregated.rgb, styles[self.foreground.style_rows :])

    def _cast(self, scene: Scene, origin: Tensor, directions: Tensor) -> tuple[Tensor, ...]:
        length = directions.norm(dim=-1, keepdim=True)

        def field(depths: Tensor) -> tuple[Tensor, Tensor]:
            return self.foreground(origin + directions[..., None, :] * depths[..., None], scene.kernels)

        def shares_of(depths: Tensor, density: Tensor) -> Tensor:
            return contributions(density * F.pad(depths.diff() * length, (0, 1)))

        depths = torch.linspace(self.near, self.far, self.samples).to(origin).expand(*directions.shape[:2], -1)
        density, values = field(depths)
        if self.hierarchical:
            fine = quantiles(midpoints(depths), shares_of(depths, density).detach()[..., 1:-1], self.samples)
            fine_density, fine_values = field(fine)
            depths, density = torch.cat([depths, fine], -1), torch.cat([density, fine_density], -1)
            values = torch.cat([values, fine_values], -2)
        shares = in_depth_order(shares_of, depths, density)
        opacity = shares.sum(-1, keepdim=True)
        seen = composite(shares, values) + (1 - opacity) * self.behind(scene, origin, directions / length)
        depth = (shares * depths).sum(-1, keepdim=True) / opacity.clamp_min(1e-10)
        return seen[..., 3:], seen[..., :3], depth, opacity

    def behind(self, scene: Scene, origin: Tensor, directions: Tensor) -> Tensor:
        """NeRF++'s background: each sample is where the ray leaves a sphere, scaled onto the unit one."""
        inverse, directions = self.inverse_radii[:, None], directions[..., None, :]
        nearest = (origin - (directions @ origin)[..., None] * directions) * inverse
        leaving = nearest + directions * (1 - nearest.square().sum(-1, keepdim=True)).clamp_min(0).sqrt()
        points = torch.cat([leaving, inverse.expand(*leaving.shape[:-1], 1)], -1)
        density, values = self.background(points, scene.background)
        thickness = F.pad(density[..., :-1] * -self.inverse_radii.diff(), (0, 1), value=math.inf)
        return composite(contributions(thickness), values)


def _refuse_variants(options: Options, flat: Options, camera: Options, renderer: Options) -> None:
    options.choice("c_dim", 0)
    options.choice("img_channels", 3)
    flat.choice("z_dim", 0)
    flat.choice("margin", 0)
    camera.choice("depth_transform", None, "None")
    camera.choice("dists_normalized", False)
    camera.choice("range_radius", [1, 1])
    renderer.choice("no_background", False)
    for group in (flat, renderer, flat.group("foreground_kwargs"), flat.group("background_kwargs")):
        group.choice("sigma_type", "relu")
        group.choice("white_background", False)


def _samples(renderer: Options, synthesis: Weights) -> int:
    """Per pass along a ray. The buffer `alpha` is how far progressive training got, or -1 if it never began."""
    progress = synthesis.take("alpha").item() if "alpha" in synthesis else -1
    if progress >= 1:
        return renderer.count("n_ray_samples", 14, low=3, high=512)
    if progress > -1:
        raise UserError(
            f"{synthesis.path} was saved before progressive training reached full size (synthesis.alpha is "
            f"{progress:.2f}), which is not supported: use a later snapshot."
        )
    renderer.choice("n_ray_samples", 14)
    return _UNTRAINED_SAMPLES
