"""The built-in prior: a head in parts, whose features are read off its surface."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import torch
from PIL import Image
from torch import Tensor

from nerf_diffusion.accessories.wardrobe import in_outfit, outfit
from nerf_diffusion.geometry.camera import Camera, CameraRange
from nerf_diffusion.geometry.pose import DISTANCE_M
from nerf_diffusion.geometry.records import Render
from nerf_diffusion.geometry.surface import Surface
from nerf_diffusion.hair_decoder import decoding
from nerf_diffusion.head.parts import Person
from nerf_diffusion.imaging.cells import CELL, cell_colour, to_cells
from nerf_diffusion.perception.face import FaceBox
from nerf_diffusion.priors.base import Code, Subject
from nerf_diffusion.priors.compact.features import FEATURE_CHANNELS, TraitField, features
from nerf_diffusion.priors.compact.people import PARTS, People
from nerf_diffusion.priors.compact.refitting import refitted
from nerf_diffusion.priors.compact.style import outline
from nerf_diffusion.progress import Progress
from nerf_diffusion.reconstruction.blending import blended
from nerf_diffusion.reconstruction.build import Reconstructor
from nerf_diffusion.rendering.raster import pictures
from nerf_diffusion.storage import hash_files, hash_tensors, read_tensors

BUILT_IN = Path(__file__).parents[2] / "weights" / "prior"
FOCAL = 2.85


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
        self.average_face = tensors["landmarks"]
        self._style_mean, self._style_basis = tensors["style_mean"], tensors["style_basis"].float()
        self.style_size = len(self._style_basis)
        self._latest: tuple[Code, Person] | None = None
        self._latest_field: tuple[Person, TraitField] | None = None

    @cached_property
    def _people_folder(self) -> Path:
        # A copy that lacks a part takes today's people, whom its control reads as well.
        return self.folder if all((self.folder / f"{name}.safetensors").exists() for name in PARTS) else BUILT_IN

    @cached_property
    def _people(self) -> People:
        return People.load(self._people_folder)

    @cached_property
    def people_hash(self) -> str:
        """Of the weights that decide whom a seed gives."""
        return hash_files([*(self._people_folder / f"{name}.safetensors" for name in PARTS), decoding.WEIGHTS])

    @cached_property
    def reconstructor(self) -> Reconstructor:
        return Reconstructor()

    @property
    def head_hash(self) -> str:
        """Of the template and the network that every new head is built with."""
        return self.reconstructor.fingerprint

    def camera(self, yaw_deg: float, pitch_deg: float) -> Camera:
        return Camera.orbit(yaw_deg, pitch_deg, DISTANCE_M, FOCAL)

    def sample(self, seed: int, truncation: float | None = None) -> Code:
        return in_outfit(self.bare(seed, truncation), outfit(seed, 1 if truncation is None else truncation)).code()

    def bare(self, seed: int, truncation: float | None = None) -> Person:
        """A seed's person without the glasses or the hat that some wear."""
        return self.reconstructor.build(self._people.observe(seed, truncation))

    def from_photos(
        self, sightings: Sequence[tuple[Image.Image, FaceBox]], progress: Progress
    ) -> tuple[Subject, list[str]]:
        from nerf_diffusion.reconstruction.photos import from_photos

        person, camera, placement, notes = from_photos(self.reconstructor, sightings)
        return Subject(self.family, person.code(), None, camera, sightings[0][0].size, placement=placement), notes

    def blend(self, first: Code, second: Code, share: float) -> Code:
        if share in (0, 1):
            return second if share else first
        one, other = (self.on_template(Person.from_code(code)) for code in (first, second))
        return blended(one, other, share, self.reconstructor.template).code()

    def on_template(self, person: Person) -> Person:
        """A version 1 head is fitted to its own picture."""
        return refitted(person, self.reconstructor) if person.identity is None else person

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
        if not (latest := self._latest_field) or latest[0] is not person:
            latest = self._latest_field = person, TraitField(person, self.average_face)
        field = latest[1]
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
