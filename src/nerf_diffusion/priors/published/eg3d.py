"""EG3D (Chan et al. 2022): three feature planes from StyleGAN2, a small decoder, and super-resolution."""

import itertools

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry.volume import composite, contributions, midpoints, quantiles
from nerf_diffusion.priors.published.checkpoint import Options, Weights
from nerf_diffusion.priors.published.generator import Aggregated, by_rows, in_depth_order
from nerf_diffusion.priors.published.layers import Dense, Mapping, Modulated, blur, doubled, unit_power
from nerf_diffusion.priors.published.rig import Rig

_FOCAL = 4.2647
_LABEL_SIZE = 25
_CLAMP = 256
_USUAL_PLANES = torch.eye(3)[torch.tensor([[0, 1, 2], [0, 2, 1], [2, 0, 1]])]  # each plane's axes, as rows
_SUPER_RESOLUTIONS = [f"training.superresolution.SuperresolutionHybrid{name}" for name in ("8XDC", "8X")]

# Estimates: a checkpoint does not say how large its heads are, or where.
_METRES = 0.4
_EYES = (0.0, 0.05, 0.21)


class _Block:
    """StyleGAN2's: double the size, convolve again, and add to the doubled picture. The first block only convolves."""

    def __init__(
        self, weights: Weights, inputs: int, style_size: int, colours: int | None, clamp: float, noise_size: int = 0
    ) -> None:
        self.layers, self.noises = [], []
        for name in ["conv1"] if "const" in weights else ["conv0", "conv1"]:
            layer = weights / name
            self.layers.append(Modulated(layer, inputs, style_size, kernel=3, clamp=clamp))
            self.noises.append(
                layer.take("noise_const", noise_size, noise_size) * layer.take("noise_strength") if noise_size else None
            )
            inputs = self.layers[-1].outputs
        self.outputs = inputs
        self.to_rgb = Modulated(weights / "torgb", inputs, style_size, colours, head=True, clamp=clamp)

    def __call__(self, maps: Tensor, picture: Tensor | None, styles: Tensor) -> tuple[Tensor, Tensor]:
        for layer, noise, w in zip(self.layers, self.noises, styles, strict=False):
            if layer is self.layers[-1]:
                maps = F.conv2d(maps, layer.kernel(w), padding=1)
            else:
                maps = blur(F.conv_transpose2d(maps, 4 * layer.kernel(w).transpose(0, 1), stride=2), before=1)
            maps = layer.finish(maps if noise is None else maps + noise)
        colours = self.to_rgb(maps, styles[len(self.layers)])
        return maps, colours if picture is None else doubled(picture) + colours


class EG3D:
    name = "EG3D"
    licence = "NVIDIA Source Code License for EG3D (non-commercial)"
    background_size = 0

    def __init__(self, options: Options, weights: Weights) -> None:
        rendering = options.group("rendering_kwargs")
        _refuse_variants(options, rendering)
        self.noise_size, self.picture_size = options.count("z_dim"), options.count("img_resolution", low=4)
        self.rays_across = options.count("neural_rendering_resolution", 64, high=512)
        self.near, self.far = rendering.number("ray_start"), rendering.number("ray_end")
        self.coarse = rendering.count("depth_resolution", low=4, high=512)
        self.fine = rendering.count("depth_resolution_importance", low=0, high=512)
        self.box = rendering.number("box_warp")
        self.onto_planes = _projections(options).to(weights.device)
        self.smooths = rendering.flag("sr_antialias", default=True)
        pivot = tuple(rendering.numbers("avg_camera_pivot", [0, 0, 0.2]))
        self.rig = Rig((0, 1, 2), _METRES, _EYES, rendering.number("avg_camera_radius", 2.7), pivot, _FOCAL)

        self.label = self._frontal_label(rendering, weights / "backbone.mapping.embed")
        self.mapping = Mapping(weights / "backbone.mapping", self.noise_size + len(self.label))
        self.style_size = self.mapping.outputs
        self.constant = weights.take("backbone.synthesis.b4.const", None, 4, 4)
        self.blocks = self._backbone(weights / "backbone.synthesis", options.number("conv_clamp", 0, low=0))
        self.style_rows = 2 * len(self.blocks)

        rate = rendering.number("decoder_lr_mul", 1.0)
        self.hidden = Dense(weights / "decoder.net.0", self.blocks[0].to_rgb.outputs // 3, rate=rate)
        self.decoded = Dense(weights / "decoder.net.2", self.hidden.outputs, rate=rate)
        self.feature_channels = self.decoded.outputs - 1
        clamp = _CLAMP if options.count("sr_num_fp16_res", 0, low=0) else 0
        first = _Block(weights / "superresolution.block0", self.feature_channels, self.style_size, 3, clamp)
        self.enlargers = [first, _Block(weights / "superresolution.block1", first.outputs, self.style_size, 3, clamp)]

    def _frontal_label(self, rendering: Options, weights: Weights) -> Tensor:
        """The mapping is told a camera. It is always the frontal one, or the person would change with the view."""
        embed = Dense(weights, _LABEL_SIZE)
        pose = torch.diag(torch.tensor([1.0, -1, -1, 1]))
        pose[2, 3] = self.rig.radius
        label = torch.cat([pose.flatten(), torch.tensor([_FOCAL, 0, 0.5, 0, _FOCAL, 0.5, 0, 0, 1])])
        scale = 0 if rendering.flag("c_gen_conditioning_zero") else rendering.number("c_scale", 0, low=0)
        return unit_power(embed(label.to(weights.device) * scale))

    def _backbone(self, weights: Weights, clamp: float) -> list[_Block]:
        blocks: list[_Block] = []
        width, channels = len(self.constant), len(weights.take("b4.torgb.bias", None)) // 3 * 3
        for size in itertools.takewhile(lambda size: f"b{size}.conv1.weight" in weights, (4 << n for n in range(9))):
            blocks.append(_Block(weights / f"b{size}", width, self.style_size, channels, clamp, noise_size=size))
            width = blocks[-1].outputs
        return blocks

    def map(self, z: Tensor, truncation: float) -> Tensor:
        return self.mapping(torch.cat([unit_power(z), self.label.expand(*z.shape[:-1], -1)], -1), truncation)

    def scene(self, styles: Tensor, background: Tensor) -> Tensor:
        """The planes [3, channel, size, size]."""
        maps, planes = self.blocks[0](self.constant, None, styles)
        for index, block in enumerate(self.blocks[1:]):
            maps, planes = block(maps, planes, styles[2 * index + 1 :])
        return planes.unflatten(0, (3, -1))

    def aggregate(self, scene: Tensor, origin: Tensor, directions: Tensor) -> Aggregated:
        return by_rows(lambda rows: self._cast(scene, origin, rows), directions, self.coarse)

    def upsample(self, aggregated: Aggregated, styles: Tensor) -> Tensor:
        maps, size = aggregated.features, self.picture_size // 4
        if maps.shape[-1] != size:
            shrinks = self.smooths and maps.shape[-1] > size
            maps = F.interpolate(maps[None], size, mode="bilinear", antialias=shrinks)[0]
        picture = maps[:3]
        for block in self.enlargers:
            maps, picture = block(maps, picture, styles[-1].expand(3, -1))
        return picture

    def _field(self, planes: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
        where = (points.reshape(1, -1, 3) * (2 / self.box) @ self.onto_planes)[:, None]
        features = F.grid_sample(planes, where, align_corners=False).mean(0)[:, 0].T
        decoded = self.decoded(F.softplus(self.hidden(features))).unflatten(0, points.shape[:-1])
        return decoded[..., 0], decoded[..., 1:].sigmoid()

    def _cast(self, planes: Tensor, origin: Tensor, directions: Tensor) -> tuple[Tensor, ...]:
        length = directions.norm(dim=-1, keepdim=True)
        directions = (directions / length)[..., None, :]
        # Upstream jitters each depth within its step at random. The middle of the step is repeatable.
        depths = torch.linspace(self.near, self.far, self.coarse) + (self.far - self.near) / (self.coarse - 1) / 2
        depths = depths.to(origin).expand(*directions.shape[:2], -1)
        density, values = self._field(planes, origin + directions * depths[..., None])
        if self.fine:
            coarse = _interval_shares(depths, density).detach()
            mass = midpoints(torch.maximum(coarse[..., 1:], coarse[..., :-1])) + 0.01
            fine = quantiles(midpoints(depths)[..., :-1], mass, self.fine, right=True)
            fine_density, fine_values = self._field(planes, origin + directions * fine[..., None])
            depths, density = torch.cat([depths, fine], -1), torch.cat([density, fine_density], -1)
            values = torch.cat([values, fine_values], -2)
        # An interval shows the mean of its two ends, so each sample gets half of the share on either side.
        shares = in_depth_order(lambda *ray: midpoints(F.pad(_interval_shares(*ray), (1, 1))), depths, density)
        opacity = shares.sum(-1, keepdim=True)
        features = 2 * (1.002 * composite(shares, values) - 0.001 * opacity) - 1
        depth = (shares * depths).sum(-1, keepdim=True) / opacity.clamp_min(1e-30)
        return features, features[..., :3], depth / length, opacity


def _projections(options: Options) -> Tensor:
    """From a point to its column and row on each plane: [3, 3, 2]."""
    axes = torch.tensor(options.numbers("plane_axes", _USUAL_PLANES.flatten().tolist())).float().view(3, 3, 3)
    inverse, singular = torch.linalg.inv_ex(axes)
    if singular.any():
        raise options.unsupported("plane_axes", "three sets of independent axes")
    return inverse[..., :2]


def _interval_shares(depths: Tensor, density: Tensor) -> Tensor:
    return contributions(F.softplus(midpoints(density) - 1) * depths.diff())


def _refuse_variants(options: Options, rendering: Options) -> None:
    options.choice("c_dim", _LABEL_SIZE)
    options.choice("img_channels", 3)
    rendering.choice("superresolution_module", *_SUPER_RESOLUTIONS)
    rendering.choice("superresolution_noise_mode", "none")
    rendering.choice("clamp_mode", "softplus")
    rendering.choice("disparity_space_sampling", False)
    rendering.choice("white_back", False)
    rendering.choice("density_noise", 0)
    rendering.choice("triplane_depth", 1)
