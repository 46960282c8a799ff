"""Let the decoder draw the sides and the back of new hair, over a rough guess. Each view goes on from the last."""

from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.editing.growing.front_hair import Hairstyle
from nerf_diffusion.editing.makeup.sheet import Sheet, own_parts, painted, with_parts
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.pose import DISTANCE_M
from nerf_diffusion.geometry.surface import Surface
from nerf_diffusion.hair_decoder.decoding import decode
from nerf_diffusion.hair_decoder.layout import Layout, features_mask, layout_of
from nerf_diffusion.head.parts import Part, Person
from nerf_diffusion.head.regions import face_depth_mm
from nerf_diffusion.head.template import load_template
from nerf_diffusion.imaging.maps import blur, enlarged, fill, sample_image, smoothstep
from nerf_diffusion.imaging.retouch import BLACK_LEVEL, log_colour
from nerf_diffusion.perception.observation import Observation
from nerf_diffusion.priors.compact.warping import FRONT, LAYOUT_SIZE
from nerf_diffusion.reconstruction.canvas import spread_over
from nerf_diffusion.rendering.interpolation import interpolate_view, numbered_uv, sample_textures
from nerf_diffusion.rendering.projection import Visibility
from nerf_diffusion.rendering.raster import draw
from nerf_diffusion.seeds import generator

_VIEWS = ((-80, 12), (80, 12), (180, 18))  # yaws and pitches
_SIDE_M, _SIZE = 0.46, 640
_CHANGED, _EDGE_TEXELS = (0.004, 0.02), 2  # in sRGB; coarse ones
_SQUARER = 0.12  # the rise in a cosine over which a view takes over from those before it
_SETTLED = 0.3  # the share of a hole at which the picture is all taken, since the decoder blends its own edge
_BEYOND_MM, _GUESSED_PX = 8, 16.0
_STEP_M, _REACH_M, _AT_ODDS = 0.001, 0.006, (0.95, 0.7)


def _changed(sheet: Sheet, before: Part | None) -> Tensor:
    """A part that has another layout is all new."""
    if before is None or before.mesh.uv is not sheet.part.mesh.uv:
        return torch.ones(1, *sheet.coarse)
    apart = sheet.coarsened((sheet.part.texture[:3] - before.texture[:3]).abs().amax(0, keepdim=True))
    return smoothstep(blur(smoothstep(apart, *_CHANGED), _EDGE_TEXELS), 0, 1 / 2)


class Repainting:
    """Of wherever a `guess` differs from the person `before` it, but for the eyes, brows, lips and ears."""

    def __init__(self, before: Person, guess: Person, style: Hairstyle, axis: Tensor) -> None:
        """Hair runs along the meridians about the `axis`."""
        self._guess, self._style, self._axis = guess, style, axis
        self._parts = {name: part for name, part in own_parts(guess).items() if name != "fringe"}
        self._sheets = {name: Sheet(part) for name, part in self._parts.items()}
        skin, template = self._sheets["skin"], load_template()
        ears, inner = spread_over(guess.skin.mesh, torch.stack([template.ears, template.inner], 1), skin.coarse)[0]
        face = smoothstep(face_depth_mm(guess.landmarks, skin.points), -1, 1)
        features = sample_image(features_mask(FRONT.project(guess.landmarks), _SIZE), FRONT.project(skin.points))
        self._on_face = torch.cat([face, (features * face).maximum(inner)])
        self._wanted = {name: _changed(sheet, getattr(before, name)) for name, sheet in self._sheets.items()}
        self._wanted["skin"] *= 1 - self._on_face[1:].maximum(ears) * (1 - skin.shares[1])
        self._labels = {name: F.pad(sheet.shares[1:], (0, 0, 0, 0, 0, 2)) for name, sheet in self._sheets.items()}
        self._labels["skin"][2] = ears * skin.shares[0]
        self._squareness = {name: torch.zeros_like(wanted) for name, wanted in self._wanted.items()}

    def _claim(self, camera: Camera) -> dict[str, Tensor]:
        """What is wanted of each part that this camera sees more squarely than any before it."""
        visibility, claims = Visibility([part.mesh for part in self._parts.values()], camera, _REACH_M), {}
        for name, sheet in self._sheets.items():
            seen, cosine, _ = visibility.at(sheet.points)
            claims[name] = self._wanted[name] * smoothstep(seen * cosine - self._squareness[name], 0, _SQUARER)
            self._squareness[name] = self._squareness[name].maximum(seen * cosine)
        return claims

    def _lay(self, camera: Camera, colour: Tensor, claims: dict[str, Tensor]) -> None:
        for name, sheet in self._sheets.items():
            if claims[name].any():
                places = enlarged(camera.project(sheet.points)[..., :2].permute(2, 0, 1), sheet.fine)
                seen = sample_image(colour, places.permute(1, 2, 0), mode="bicubic").clamp_(0, 1)
                opacity = enlarged(smoothstep(claims[name], 0, _SETTLED), sheet.fine)
                self._parts[name] = painted(self._parts[name], seen, opacity)

    def _take(self, seen: Observation) -> None:
        """A view that is drawn already. Where its outline of the hair is not quite the shell's, it is left out."""
        claims = self._claim(seen.camera)
        for name, sheet in self._sheets.items():
            hair = sample_image(seen.parts.hair, seen.camera.project(sheet.points))
            claims[name] *= smoothstep((hair - sheet.shares[1]).abs(), *_AT_ODDS)
        self._lay(seen.camera, seen.colour, claims)

    def _flow(self, part: Part, camera: Camera) -> Tensor:
        """At its vertices, as a doubled angle."""
        points, axis = part.mesh.vertices, self._axis
        along = F.normalize(torch.linalg.cross(part.mesh.normals, torch.linalg.cross(points, axis[None])), dim=1)
        across, down, _ = (camera.project(points + _STEP_M * along) - camera.project(points)).T
        return F.normalize(torch.stack([across**2 - down**2, 2 * across * down], dim=1), dim=1, eps=1e-20)

    def _layout(self, camera: Camera, claims: dict[str, Tensor]) -> tuple[Layout, Tensor]:
        """And the hole."""
        meshes = [part.mesh for part in self._parts.values()]
        flows = (self._flow(part, camera) for part in self._parts.values())
        values = [torch.cat(each, dim=1) for each in zip(numbered_uv(meshes), flows, strict=True)]
        found, depth = interpolate_view(meshes, values, camera, LAYOUT_SIZE)
        maps = sample_textures([torch.cat([self._labels[name], claims[name]]) for name in self._parts], found)
        on_skin = interpolate_view(meshes[:1], values[:1], camera, LAYOUT_SIZE)[0]
        face, features = sample_textures([self._on_face], on_skin).split(1)
        person, hair = (depth[None] > 0).float(), maps[:1]
        masks, pixel_mm = torch.cat([person, maps[:4]]), 1000 * _SIDE_M / LAYOUT_SIZE
        layout = layout_of(masks, face, features * (1 - hair), pixel_mm, self._style.curl)
        flow = blur(found[..., 3:].permute(2, 0, 1), 4)
        return replace(layout, flow=flow), fill(maps[4:], person) * (layout.depth > -_BEYOND_MM)

    def round_from(self, front: Observation) -> Person:
        self._take(front)
        for yaw, pitch in _VIEWS:
            camera = Camera.orbit(yaw, pitch, DISTANCE_M, DISTANCE_M / _SIDE_M)
            claims, parts = self._claim(camera), self._parts
            layout, hole = self._layout(camera, claims)
            surface = Surface(parts["skin"], hair=parts.get("hair"), clothes=parts.get("clothes"))
            colour, matte = (torch.from_numpy(draw(surface, camera, _SIZE).rgba).permute(2, 0, 1) / 255).split([3, 1])
            random = generator("repainting", self._style.noise_seed, round(yaw))
            tone = decode(log_colour(fill(colour, (matte > 0).float())), hole, layout, random, _GUESSED_PX)[0]
            self._lay(camera, tone.exp() - BLACK_LEVEL, claims)
        return with_parts(self._guess, self._parts)
