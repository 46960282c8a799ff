"""From observations of one person to their head."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry.atlas import with_atlas
from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.geometry.voxels import sample_volume
from nerf_diffusion.head.parts import Person
from nerf_diffusion.head.rig import body_share
from nerf_diffusion.head.template import WEIGHTS, load_template
from nerf_diffusion.perception.observation import SIDE_M, Observation
from nerf_diffusion.reconstruction.fit import Fit, fit
from nerf_diffusion.reconstruction.fringe import grow_fringe
from nerf_diffusion.reconstruction.glasses import lift_glasses, without_frames
from nerf_diffusion.reconstruction.quilting import Quilter
from nerf_diffusion.reconstruction.shells import shells
from nerf_diffusion.reconstruction.texels import COARSE, Canvas, Sight
from nerf_diffusion.reconstruction.texture import Draft, paint
from nerf_diffusion.reconstruction.view import View
from nerf_diffusion.reconstruction.volume_network import MATERIALS, REACH_M
from nerf_diffusion.reconstruction.volumes import VolumeModel, Volumes
from nerf_diffusion.storage import hash_files

_SKIN_SIZES = (864, 2048)
_SKIN_SIDE_M = 0.4  # the width that the skin's texture would have at the density that it has on the face
_HAIR_TEXEL_M, _BUST_TEXEL_M = 0.0006, 0.0007
_LOOSE = ("beard", "hair", "headwear")
_DARKEST, _OVERHEAD = 0.25, 0.25  # the least light in a fold, and how much more of it comes from above


def _log_shade(openness: Tensor, normals: Tensor) -> Tensor:
    return (_DARKEST + (1 - _DARKEST) * openness).log() + _OVERHEAD * normals[:, 1].clamp_max(0)


def _openness(mesh: Mesh, volumes: Volumes) -> Tensor:
    """From 0 where something stands just off the surface to 1 where nothing does."""
    solid = volumes.hair_m.minimum(volumes.bust_m).minimum(volumes.skull_m)
    return (0.6 + sample_volume(solid, mesh.vertices + REACH_M * mesh.normals)[0] / REACH_M / 2).clamp(0, 1)


class Reconstructor:
    def __init__(self, folder: Path = WEIGHTS) -> None:
        self.folder, self.template, self.volume_model = folder, load_template(folder), VolumeModel(folder)
        self._shares = body_share(self.template.neutral)

    @cached_property
    def fingerprint(self) -> str:
        return hash_files(sorted(self.folder.glob("*.safetensors")))

    def fit(self, observations: Sequence[Observation]) -> Fit:
        return fit(observations, self.template, self.volume_model.body_turns)

    def build(self, *observations: Observation) -> Person:
        return self.person(self.fit(observations))

    def _skin(self, fitted: Fit, view: View) -> Mesh:
        return self.template.mesh(self.template.vertices(fitted.shape, view.expression))

    def _skin_canvas(self, skin: Mesh, view: View, volumes: Volumes) -> Canvas:
        template, texels = self.template, view.observation.colour.shape[-1] * _SKIN_SIDE_M / SIDE_M
        size = min(max(round(texels / 32) * 32, _SKIN_SIZES[0]), _SKIN_SIZES[1])
        shade = _log_shade(template.shade * _openness(skin, volumes), skin.normals)
        traits = torch.stack([shade, template.ears, template.inner], dim=1)
        return Canvas.of(skin, (size, size), traits, COARSE * size // _SKIN_SIZES[0])

    def _landmarks(self, skin: Mesh, view: View) -> Tensor:
        """On the skin, and exactly where the first view has them, since that is where its texture does."""
        fitted, seen = self.template.landmarks(skin.vertices), view.observation
        places = torch.cat([seen.camera.project(seen.landmarks)[:, :2], view.camera.project(fitted)[:, 2:]], dim=1)
        facing = view.facing(skin)[self.template.landmark_vertices].mean(1)
        return fitted.lerp(view.camera.unproject(places), (2 * facing).clamp(0, 1))

    @torch.no_grad()
    def person(self, fitted: Fit) -> Person:
        views = [replace(view, observation=without_frames(view.observation)) for view in fitted.views]
        first = views[0]
        skin, volumes = self._skin(fitted, first), self.volume_model.volumes(views)
        canvases = {"skin": self._skin_canvas(skin, first, volumes)}
        for name, texel_m, shell in zip(
            ("hair", "clothes"), (_HAIR_TEXEL_M, _BUST_TEXEL_M), shells(volumes, first, skin, self._shares), strict=True
        ):
            if shell:
                mesh, size = with_atlas(*shell, texel_m, COARSE)
                canvases[name] = Canvas.of(
                    mesh, size, F.pad(_log_shade(_openness(mesh, volumes), mesh.normals)[:, None], (0, 2))
                )
        posed = [
            {name: view.pose(canvas.mesh) for name, canvas in canvases.items() if name != "skin"}
            | {"skin": view.pose(self._skin(fitted, view), self._shares)}
            for view in views
        ]
        sights = [Sight(view, list(meshes.values())) for view, meshes in zip(views, posed, strict=True)]
        drafts = [
            Draft(
                canvas,
                [sight.glimpse(canvas, meshes[name]) for sight, meshes in zip(sights, posed, strict=True)],
                _LOOSE if name == "hair" else MATERIALS,
                name == "skin",
            )
            for name, canvas in canvases.items()
        ]
        crown_m = max(float(canvas.mesh.vertices[:, 1].max()) for canvas in canvases.values())
        parts = dict(zip(canvases, paint(drafts, volumes.logits, Quilter(sights[0], crown_m)), strict=True))
        landmarks = self._landmarks(skin, first)
        glasses = lift_glasses(fitted.views[0], landmarks, skin.vertices)
        return Person(
            parts["skin"],
            parts.get("hair"),
            parts.get("clothes"),
            grow_fringe(sights[0]),
            glasses,
            landmarks,
            fitted.shape,
            first.expression,
        )
