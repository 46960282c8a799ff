"""A tiny prior, backbone and model that offer the real interfaces in milliseconds."""

import torch
import torch.nn.functional as F

from nerf_diffusion import seeds
from nerf_diffusion.errors import UserError
from nerf_diffusion.geometry import capsule
from nerf_diffusion.geometry.camera import Camera, CameraRange
from nerf_diffusion.geometry.records import BACKDROP, Picture, Render
from nerf_diffusion.geometry.surface import Layer, Surface
from nerf_diffusion.priors.base import Subject
from nerf_diffusion.storage import hash_tensors

RADIUS_M = 0.1


class FakePrior:
    """A ball at the origin, painted by its style. `render` intersects it in closed form."""

    name, licence = "fake", "Apache-2.0"
    style_size, feature_channels = 6, 7
    camera_range = CameraRange(45, 15)

    def __init__(self, fingerprint="fake prior"):
        self.fingerprint = self.family = fingerprint

    def camera(self, yaw_deg, pitch_deg):
        return Camera.orbit(yaw_deg, pitch_deg, distance_m=1.0, focal=3.6)

    def sample(self, seed, truncation=None):
        style = torch.randn(self.style_size, generator=seeds.generator("fake", seed))
        return {"style": style * (1 if truncation is None else truncation)}

    def check(self, code):
        if "style" not in code or code["style"].shape != (self.style_size,):
            raise UserError("This subject is damaged.")

    def style(self, code):
        return code["style"]

    def paint(self, code, points):
        """The colour [..., 3] at points [..., 3]."""
        tone, phase = code["style"].chunk(2)
        return 0.5 + 0.2 * tone.tanh() + 0.2 * (points * 30 + phase).sin()

    def render(self, code, cameras, size):
        views = []
        for camera in cameras:
            rays, origin = camera.rays(size), camera.position
            a, b = rays.square().sum(-1, keepdim=True), (rays @ origin)[..., None]
            discriminant = b**2 - a * (origin @ origin - RADIUS_M**2)
            alpha = (discriminant > 0).float()
            depth = alpha * (-b - discriminant.clamp_min(0).sqrt()) / a
            points = alpha * (origin + rays * depth)
            colour = alpha * self.paint(code, points) + (1 - alpha) * BACKDROP
            views.append(torch.cat([colour, points / RADIUS_M, alpha, depth], -1).permute(2, 0, 1))
        maps = torch.stack(views)
        return Render(features=maps[:, :7], colour=maps[:, :3], depth=maps[:, 7:], alpha=maps[:, 6:7])

    def image(self, code, cameras, size):
        return self.render(code, cameras, size).colour

    def surface(self, code):
        rows, columns = torch.linspace(0, torch.pi, 49), capsule.azimuth(torch.linspace(-1, 1, 65))
        down, around = torch.meshgrid(rows, columns, indexing="ij")
        points = RADIUS_M * torch.stack([down.sin() * around.sin(), down.cos(), down.sin() * around.cos()], -1)
        colour = self.paint(code, points).permute(2, 0, 1)
        return Surface(Layer(points, torch.cat([colour, torch.ones_like(colour[:1])])))

    def landmarks(self, code):
        return None


def fake_subject(seed=0, prior=None):
    prior = prior or FakePrior()
    return Subject(prior.family, prior.sample(seed), seed)


def tiny_unet(**changes):
    from diffusers import UNet2DConditionModel

    config = {
        "sample_size": 16,
        "in_channels": 4,
        "out_channels": 4,
        "block_out_channels": (8, 16),
        "layers_per_block": 1,
        "down_block_types": ("DownBlock2D", "CrossAttnDownBlock2D"),
        "up_block_types": ("CrossAttnUpBlock2D", "UpBlock2D"),
        "norm_num_groups": 4,
        "cross_attention_dim": 16,
        "attention_head_dim": 2,
    }
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return UNet2DConditionModel(**config | changes).requires_grad_(False).eval()


class FakeBackbone:
    """A random UNet over colour at half size. It takes any words but "unknown"."""

    name, licence = "fake", "Apache-2.0"
    latent_shape, picture_size, overlay_channels = (3, 16, 16), 32, 0
    steps, guidance, unguided_channels, edit_control_scale = 3, 2.0, 0, 1.0
    tokens = 6

    def __init__(self, prediction_type="sample", **unet_changes):
        from diffusers import DDIMScheduler

        self.unet = tiny_unet(in_channels=3, out_channels=3, **unet_changes)
        self.scheduler = DDIMScheduler(prediction_type=prediction_type, clip_sample=False, timestep_spacing="trailing")
        self.fingerprint = hash_tensors(self.unet.state_dict())

    def encode(self, picture):
        return F.avg_pool2d(picture.colour, 2) * 2 - 1

    def decode(self, latents):
        return Picture((F.interpolate(latents, scale_factor=2, mode="bilinear") / 2 + 0.5).clamp(0, 1))

    def text(self, edit, weight=1.0, free_slots=0):
        if edit and "unknown" in edit:
            raise UserError("The fake backbone does not know 'unknown'.")
        context = torch.randn(self.tokens, 16, generator=seeds.generator("fake text", str(edit is None)))
        if edit:
            context[1] = weight * torch.randn(16, generator=seeds.generator("fake edit", edit))
        return context

    def screen(self, pictures):
        pass


def fake_control(backbone, prior=None, **design):
    """An untrained control that already has an effect."""
    from nerf_diffusion.diffusion.control import ControlDesign, IdentityControl

    prior = prior or FakePrior()
    with torch.random.fork_rng():
        torch.manual_seed(0)
        design = ControlDesign(prior.feature_channels, prior.style_size, **{"encoder_widths": (8,)} | design)
        return IdentityControl.from_unet(backbone.unet, design, silent=False).eval()


def fake_model(prior=None, backbone=None, **design):
    """A `Model` of fakes. As with a real one, diffusers is imported only when there is something to denoise."""
    from nerf_diffusion.model import Model

    prior = prior or FakePrior()
    return Model("fake", prior, lambda: backbone or FakeBackbone(), lambda made: fake_control(made, prior, **design))
