"""The built-in prior: a radiance field whose density rises at one closed surface."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import torch
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera, CameraRange
from nerf_diffusion.geometry.pose import DISTANCE_M
from nerf_diffusion.geometry.records import Render
from nerf_diffusion.geometry.surface import Surface
from nerf_diffusion.head.parts import Person
from nerf_diffusion.imaging.cells import CELL, cell_colour, to_cells
from nerf_diffusion.priors.base import Code
from nerf_diffusion.priors.compact import completion
from nerf_diffusion.priors.compact.blending import blended
from nerf_diffusion.priors.compact.features import FEATURE_CHANNELS, TraitField, features
from nerf_diffusion.priors.compact.head import Head
from nerf_diffusion.priors.compact.people import PARTS, People
from nerf_diffusion.priors.compact.plate import Plate, Template
from nerf_diffusion.priors.compact.style import outline
from nerf_diffusion.rendering.raster import pictures
from nerf_diffusion.storage import hash_files, hash_tensors, read_tensors

BUILT_IN = Path(__file__).parents[2] / "weights" / "prior"
FOCAL = 2.85
_DENSITY_PER_M, _SOFTNESS_M = 2e4, 1e-4


class CompactPrior:
    """It works on the CPU, where a rasteriser finds each ray's one opaque sample, and hands results to the device."""

    name = "compact"
    licence = "Apache-2.0"
    family = "compact"
    feature_channels = FEATURE_CHANNELS
    camera_range = CameraRange(yaw_deg=180, pitch_deg=30, frontal=CameraRange(yaw_deg=45, pitch_deg=15))

    def __init__(
        self, folder: Path = BUILT_IN, device: str | torch.device = "cpu", geometry_only: bool = False
    ) -> None:
        self.folder, self.device, self.geometry_only = folder, torch.device(device), geometry_only
        tensors = read_tensors(folder / "field.safetensors", "field", 1)[0]
        # A control sees the features and w, so the weights that draw new people can change without it.
        self.fingerprint = hash_tensors(tensors) + ("-geometry" if geometry_only else "")
        self.template = Template(tensors["radius"], tensors["landmarks"], tensors["mirror"])
        self._style_mean, self._style_basis = tensors["style_mean"], tensors["style_basis"].float()
        self.style_size = len(self._style_basis)
        self._latest: tuple[Code, Person] | None = None

    @cached_property
    def _people_folder(self) -> Path:
        # A copy from before people were finished by a network takes today's, which its control reads as well.
        return self.folder if (self.folder / "finishing.safetensors").exists() else BUILT_IN

    @cached_property
    def _people(self) -> People:
        return People.load(self._people_folder)

    @cached_property
    def people_hash(self) -> str:
        """Of the weights that decide whom a seed gives."""
        return hash_files(self._people_folder / f"{name}.safetensors" for name in PARTS)

    @cached_property
    def completion_hash(self) -> str:
        """Of the network that paints the sides of every new head."""
        return hash_files([completion.WEIGHTS])

    def camera(self, yaw_deg: float, pitch_deg: float) -> Camera:
        return Camera.orbit(yaw_deg, pitch_deg, DISTANCE_M, FOCAL)

    def lift(self, plate: Plate) -> Code:
        """The person whom a plate shows."""
        return Head.from_plate(plate, self.template).code()

    def sample(self, seed: int, truncation: float | None = None) -> Code:
        return self.lift(self._people.plate(seed, truncation))

    def blend(self, first: Code, second: Code, share: float) -> Code:
        return blended(Head.from_code(first), Head.from_code(second), share).code()

    def check(self, code: Code) -> None:
        Person.check(code)

    def person(self, code: Code) -> Person:
        """The last one is kept, since an edit asks for their style, features, pictures and surface in turn."""
        latest = self._latest
        if not (latest and latest[0].keys() == code.keys() and all(code[name] is latest[0][name] for name in code)):
            latest = self._latest = dict(code), Person.from_code(code)
        return latest[1]

    def style(self, code: Code) -> Tensor:
        return (self._style_basis @ (outline(self.person(code)) - self._style_mean)).to(self.device)

    def render(self, code: Code, cameras: Sequence[Camera], size: int) -> Render:
        person = self.person(code)
        field = TraitField(person, self.template.landmarks)
        cells = to_cells(pictures(person.surface(), cameras, CELL * size))
        views = [field.seen_from(camera, size) for camera in cameras]
        stacked = torch.stack(
            [features(own, traits, self.geometry_only) for own, (traits, _) in zip(cells, views, strict=True)]
        )
        depth = torch.stack([depth for _, depth in views])
        return Render(*(maps.to(self.device) for maps in (stacked, cell_colour(cells), depth, (depth > 0).float())))

    def image(self, code: Code, cameras: Sequence[Camera], size: int) -> Tensor:
        return pictures(self.surface(code), cameras, size).to(self.device)

    def surface(self, code: Code) -> Surface:
        return self.person(code).surface()

    def landmarks(self, code: Code) -> Tensor:
        return code["landmarks"]
