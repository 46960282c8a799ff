"""A StyleNeRF or EG3D checkpoint as a prior."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from nerf_diffusion import seeds
from nerf_diffusion.errors import UserError
from nerf_diffusion.geometry.camera import Camera, CameraRange
from nerf_diffusion.geometry.records import Render
from nerf_diffusion.geometry.surface import Surface
from nerf_diffusion.imaging.maps import resize, smoothstep
from nerf_diffusion.priors.base import Code
from nerf_diffusion.priors.published.checkpoint import read_checkpoint
from nerf_diffusion.priors.published.eg3d import EG3D
from nerf_diffusion.priors.published.generator import Aggregated, Generator
from nerf_diffusion.priors.published.stylenerf import StyleNeRF
from nerf_diffusion.priors.published.surface import carve, paint, with_photo
from nerf_diffusion.storage import hash_json, hash_tensors

TRUNCATION = 0.7
PHOTO_SIZE = 512
"""Of the crop that a code made from a photo keeps."""

_MOST_RAYS = 128
"""No latent is wider than this. Larger maps are enlarged, because every ray costs the same."""
_DRAFT_RAYS = 64
_VIEWS_KEPT = 20
_BACKDROP_M = (0.025, 0.035)  # from the end of the field. StyleNeRF's ends in the middle of the skull.
_SURFACE_VIEWS = [(0, 0), (-0.9, 0), (0.9, 0), (0, -0.9), (0, 0.9)]  # as shares of the range
_PHOTO_SHAPES = {"photo": (4, PHOTO_SIZE, PHOTO_SIZE), "photo_pose": (4, 4), "photo_lens": (3,)}


class PublishedPrior:
    """A code holds `styles` (a row of w for each layer), `background` and, from a photo, its crop and camera."""

    @torch.inference_mode(False)  # refining a photo's code needs gradients through the weights
    def __init__(self, path: str | Path, device: str | torch.device = "cpu") -> None:
        options, weights = read_checkpoint(Path(path), device)
        self.generator: Generator
        if "synthesis.fg_nerf.fc_in.weight" in weights:
            self.generator, self.camera_range = StyleNeRF(options, weights), CameraRange(30, 15)
        elif "decoder.net.0.weight" in weights:
            self.generator, self.camera_range = EG3D(options, weights), CameraRange(35, 15)
        else:
            raise UserError(f"{path} holds a generator that is neither StyleNeRF nor EG3D.")
        self.device = weights.device
        self.name, self.licence = self.generator.name, str(options.values.get("licence", self.generator.licence))
        self.truncation = options.number("truncation", TRUNCATION, low=0, high=1)
        self.options_hash = hash_json(options.values)
        self.fingerprint = self.family = hash_tensors(weights.tensors)
        self.style_size, self.feature_channels = self.generator.style_size, self.generator.feature_channels
        self._latest: tuple[Tensor, Any] | None = None
        self._latest_surface: tuple[Code, Surface] | None = None
        self._latest_views: dict[tuple[float, ...], Aggregated] = {}

    def camera(self, yaw_deg: float, pitch_deg: float) -> Camera:
        return self.camera_at(torch.tensor([yaw_deg, pitch_deg], dtype=torch.float64))

    def camera_at(self, angles_deg: Tensor) -> Camera:
        """As `camera`, with gradients."""
        return self.generator.rig.camera(angles_deg, self.generator.rays_across)

    def sample(self, seed: int, truncation: float | None = None) -> Code:
        random = seeds.generator("person", seed)
        z = torch.randn(self.generator.noise_size, generator=random)
        w = self.generator.map(z.to(self.device), self.truncation if truncation is None else truncation).cpu()
        background = torch.randn(self.generator.background_size, generator=random)
        return {"styles": w.repeat(self.generator.style_rows, 1), "background": background}

    def blend(self, first: Code, second: Code, share: float) -> Code:
        """The person `share` of the way from the first to the second. A photo's own detail is left behind."""
        return {name: torch.lerp(first[name], second[name], share) for name in ("styles", "background")}

    def check(self, code: Code) -> None:
        shapes = {
            "styles": (self.generator.style_rows, self.style_size),
            "background": (self.generator.background_size,),
            **(_PHOTO_SHAPES if "photo" in code else {}),
        }
        for name, shape in shapes.items():
            tensor, dtype = code.get(name), torch.uint8 if name == "photo" else torch.float32
            if tensor is None or tensor.shape != shape or tensor.dtype != dtype or not tensor.isfinite().all():
                raise UserError(f"The subject's {name} tensor does not fit this {self.name} prior: make it again.")

    def style(self, code: Code) -> Tensor:
        return code["styles"].mean(0).to(self.device)

    def render(self, code: Code, cameras: Sequence[Camera], size: int) -> Render:
        scene, views = self._scene(code), []
        for camera in cameras:
            views.append(self._maps(self._aggregate(scene, camera, min(size, _MOST_RAYS)), camera, size))
        return Render(*(torch.stack(maps) for maps in zip(*views, strict=True)))

    def image(self, code: Code, cameras: Sequence[Camera], size: int) -> Tensor:
        scene, rays = self._scene(code), self.generator.rays_across
        pictures = (self._picture(code, self._aggregate(scene, camera, rays)) for camera in cameras)
        return torch.stack([resize(picture.clamp(0, 1), size) for picture in pictures])

    def draft(self, code: Code, camera: Camera) -> tuple[Tensor, Tensor]:
        """A picture from fewer rays, not clipped, and its alpha. Gradients reach the code and the camera's pose."""
        aggregated = self._aggregate(self._scene(code), camera, rays := min(self.generator.rays_across, _DRAFT_RAYS))
        return self._picture(code, aggregated), self._maps(aggregated, camera, rays)[3]

    def surface(self, code: Code) -> Surface:
        """The last person's is kept, since every edit of them starts from it."""
        latest = self._latest_surface
        if not (latest and latest[0].keys() == code.keys() and all(torch.equal(code[k], latest[0][k]) for k in code)):
            latest = self._latest_surface = {name: value.clone() for name, value in code.items()}, self._fused(code)
        return latest[1]

    def _fused(self, code: Code) -> Surface:
        reach, rays = self.camera_range, self.generator.rays_across
        cameras = [self.camera(yaw * reach.yaw_deg, pitch * reach.pitch_deg) for yaw, pitch in _SURFACE_VIEWS]
        scene, depths, pictures = self._scene(code), [], []
        for camera in cameras:
            native = self._aggregate(scene, camera, rays)
            fine = native if rays >= _DRAFT_RAYS else self._aggregate(scene, camera, _DRAFT_RAYS)
            depths.append(self._maps(fine, camera, 2 * _MOST_RAYS)[2].cpu())
            pictures.append(self._picture(code, native).clamp(0, 1).cpu())
        solid = paint(carve(cameras, torch.stack(depths)), cameras, torch.stack(pictures))
        if "photo" in code:
            focal, across, down = code["photo_lens"].tolist()
            solid = with_photo(solid, Camera(code["photo_pose"], focal, (across, down)), code["photo"] / 255)
        return Surface(solid)

    def landmarks(self, code: Code) -> None:
        return None

    def _scene(self, code: Code) -> Any:
        """The last person's is kept: EG3D's planes cost as much as a view, and callers ask for a view at a time."""
        styles, background = code["styles"].to(self.device), code["background"].to(self.device)
        key, latest = torch.cat([styles.flatten(), background]), self._latest
        if key.requires_grad:
            return self.generator.scene(styles, background)
        if latest is None or not torch.equal(key, latest[0]):
            # Usable whatever mode the next caller is in.
            with torch.inference_mode(False), torch.autocast(self.device.type, enabled=False):
                latest = self._latest = key, self.generator.scene(styles.clone(), background.clone())
            self._latest_views = {}
        return latest[1]

    def _aggregate(self, scene: Any, camera: Camera, rays_across: int) -> Aggregated:
        """That person's last views are kept too: callers ask for a picture, then its features, then another edit."""
        view = (*camera.to_head.flatten().tolist(), camera.focal, *camera.centre, rays_across)
        keep = self._latest is not None and scene is self._latest[1] and not torch.is_grad_enabled()
        if keep and view in self._latest_views:
            return self._latest_views[view]
        origin, directions = self.generator.rig.rays(camera, rays_across)
        with torch.autocast(self.device.type, enabled=False):
            aggregated = self.generator.aggregate(scene, origin.to(self.device), directions.to(self.device))
        if keep:
            self._latest_views = dict([*self._latest_views.items(), (view, aggregated)][-_VIEWS_KEPT:])
        return aggregated

    def _picture(self, code: Code, aggregated: Aggregated) -> Tensor:
        with torch.autocast(self.device.type, enabled=False):
            return self.generator.upsample(aggregated, code["styles"].to(self.device)) / 2 + 0.5

    def _maps(self, aggregated: Aggregated, camera: Camera, size: int) -> tuple[Tensor, ...]:
        """The fields of a `Render`."""
        depth = aggregated.depth * self.generator.rig.metres
        # Both generators also put backdrops in the head's own field, behind it and beside it.
        x, _, z = camera.points(depth[0]).unbind(-1)
        to_end = (self.generator.far - aggregated.depth) * self.generator.rig.metres
        within = smoothstep(z, -0.1, -0.07) * smoothstep(x.abs(), 0.19, 0.16) * smoothstep(to_end, *_BACKDROP_M)
        alpha = aggregated.opacity.clamp(0, 1) * within
        maps = [aggregated.features, (aggregated.rgb / 2 + 0.5).clamp(0, 1), depth * alpha, alpha]
        features, colour, depth, alpha = maps if size == depth.shape[-1] else (resize(each, size) for each in maps)
        return features, colour, torch.where(alpha > 0.5, depth / alpha.clamp_min(0.5), 0), alpha


def photo_detail(crop: Tensor, camera: Camera) -> Code:
    """What a code keeps of a photo: its premultiplied crop [4, PHOTO_SIZE, PHOTO_SIZE] and that camera."""
    lens = torch.tensor([camera.focal, *camera.centre])
    return {"photo": (crop.clamp(0, 1) * 255).round().byte(), "photo_pose": camera.to_head, "photo_lens": lens}
