"""From observations of one person to their head."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import torch
from torch import Tensor

from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.head.parts import Person
from nerf_diffusion.head.rig import body_share
from nerf_diffusion.head.template import WEIGHTS, Appearance, Template, load_template
from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.perception.observation import Observation
from nerf_diffusion.reconstruction.canvas import Texels, shell_texels, skin_texels
from nerf_diffusion.reconstruction.draft import Draft
from nerf_diffusion.reconstruction.fit import Fit, fit
from nerf_diffusion.reconstruction.fringe import grow_fringe
from nerf_diffusion.reconstruction.glasses import lift_glasses, without_frames
from nerf_diffusion.reconstruction.neck import seating
from nerf_diffusion.reconstruction.outlines import at
from nerf_diffusion.reconstruction.quilting import Quilter
from nerf_diffusion.reconstruction.shells import shells
from nerf_diffusion.reconstruction.sight import Glimpse, Sight
from nerf_diffusion.reconstruction.texture import paint
from nerf_diffusion.reconstruction.view import View
from nerf_diffusion.reconstruction.volume_network import MATERIALS
from nerf_diffusion.reconstruction.volumes import VolumeModel, departure
from nerf_diffusion.storage import hash_files, read_tensors

_LOOSE = ("beard", "hair", "headwear")


def _landmarks(template: Template, skin: Mesh, view: View) -> Tensor:
    """On the skin, and exactly where the view has them, since that is where its texture does."""
    fitted, seen = template.landmarks(skin.vertices), view.observation
    places = torch.cat([seen.camera.project(seen.landmarks)[:, :2], view.camera.project(fitted)[:, 2:]], dim=1)
    facing = view.facing(skin)[template.landmark_vertices].mean(1)
    shown = (2 * facing).clamp(0, 1) * at(view.masks.known, places).T
    return fitted.lerp(view.camera.unproject(places), shown)


def _hairiness(skin: Texels, glimpse: Glimpse) -> Tensor:
    """From 0 for a scalp that is seen to be bare to 1 for one that has hair, however short."""
    seen = glimpse.shown * smoothstep(skin.scalp, 0.5, 1)
    bare = (glimpse.materials[:1] * seen).sum() / seen.sum().clamp_min(1)
    return smoothstep(bare, 1, 0.5)


class Reconstructor:
    def __init__(self, folder: Path = WEIGHTS) -> None:
        self.folder, self.template, self.volume_model = folder, load_template(folder), VolumeModel(folder)
        self._usual, self._shares = Appearance.load(folder), body_share(self.template.neutral)
        self.usual_shape = read_tensors(folder / "population.safetensors", "population", 1)[0]["shape"]

    @cached_property
    def fingerprint(self) -> str:
        return hash_files(sorted(self.folder.glob("*.safetensors")))

    def build(self, *observations: Observation) -> Person:
        return self.person(self.fit(observations))

    def fit(self, observations: Sequence[Observation]) -> Fit:
        return fit(observations, self.template, self.volume_model.body_turns, self.usual_shape)

    @torch.no_grad()
    def person(self, fitted: Fit) -> Person:
        """The first view gives the expression, the outline and the light."""
        views = [replace(view, observation=without_frames(view.observation)) for view in fitted.views]
        shapes = [self.template.vertices(fitted.shape, view.expression) + fitted.neck for view in views]
        volumes = self.volume_model.volumes(views, departure(self.template, shapes[0]))
        seated = seating(self.template.neutral, shapes[0], volumes.bust_m)
        skins = [self.template.mesh(shape + seated) for shape in shapes]
        part_texels = {"skin": skin_texels(self.template, self._usual, skins[0], views[0], volumes)}
        for name, shell in shells(volumes, views[0], skins[0], self._shares).items():
            part_texels[name] = shell_texels(*shell, volumes)

        sights, glimpses = zip(
            *(self._look(*each, part_texels) for each in zip(views, skins, strict=True)), strict=True
        )
        hairy = _hairiness(part_texels["skin"], glimpses[0]["skin"])
        drafts = [
            Draft(
                texels,
                [each[name] for each in glimpses],
                _LOOSE if name == "hair" else MATERIALS,
                volumes.materials(texels.points, texels.scalp * hairy),
                name == "skin",
            )
            for name, texels in part_texels.items()
        ]
        crown_m = max(float(texels.mesh.vertices[:, 1].max()) for texels in part_texels.values())
        parts = dict(zip(part_texels, paint(drafts, Quilter(sights[0], crown_m)), strict=True))
        hair, landmarks = parts.get("hair"), _landmarks(self.template, skins[0], views[0])
        return Person(
            skin=parts["skin"],
            hair=hair,
            clothes=parts.get("clothes"),
            fringe=grow_fringe(hair, sights[0]) if hair else None,
            glasses=lift_glasses(fitted.views[0], landmarks, skins[0].vertices),
            landmarks=landmarks,
            identity=fitted.shape,
            expression=views[0].expression,
        )

    def _look(self, view: View, skin: Mesh, part_texels: Mapping[str, Texels]) -> tuple[Sight, dict[str, Glimpse]]:
        """What a view shows of each part, with the person posed as they were for it."""
        posed = {name: view.pose(texels.mesh) for name, texels in part_texels.items()}
        posed["skin"] = view.pose(skin, self._shares)
        sight = Sight(view, list(posed.values()))
        return sight, {name: sight.glimpse(texels, posed[name]) for name, texels in part_texels.items()}
