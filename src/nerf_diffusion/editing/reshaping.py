"""Give a head the hair or headwear that an edited front view shows."""

import logging
from dataclasses import replace

import torch
from PIL import Image
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.surface import Surface, TexturedMesh
from nerf_diffusion.head.parts import Part, Person
from nerf_diffusion.imaging.maps import resize, sample_image, smoothstep
from nerf_diffusion.perception.face import FaceBox
from nerf_diffusion.perception.finder import find_faces
from nerf_diffusion.perception.observation import Observation
from nerf_diffusion.perception.observe import observe
from nerf_diffusion.priors.base import Code, InParts, Prior
from nerf_diffusion.reconstruction.brim import brim
from nerf_diffusion.reconstruction.build import Reconstructor
from nerf_diffusion.reconstruction.fit import Fit
from nerf_diffusion.reconstruction.rendered import observe_person
from nerf_diffusion.reconstruction.view import Masks, View

_PHOTO_SIZE, _MASK_SIZE = 512, 512
_LEAST_OUTLINE_M2 = 0.002
_FAINTEST_BRIM = 0.2  # seen edge on, it fills only a part of its pixels
_ON_THE_HAIR = ("hat", "updo")  # the view shows them, so the new hair holds them
_SKULL_MIDDLE_M, _SKULL_RADIUS_M, _BROW_M = torch.tensor([0, 0.02, 0]), 0.085, (0.02, 0.05)

_log = logging.getLogger(__name__)


def reshaped(prior: Prior, code: Code, camera: Camera, edited: Tensor, plain: Tensor) -> Surface | None:
    """From two samples [3, size, size] through `camera`. None, with a warning, unless their outlines differ."""
    photos = [_photo(colour) for colour in (edited, plain)]
    faces = find_faces(photos[0])
    if not faces:
        _log.warning(
            "No face was found in the edited front view, so the head keeps its shape and only its colours change."
        )
        return None
    (seen, read_camera), (before, _) = (_observed(photo, faces[0], camera) for photo in photos)
    if _outline_difference_m2(seen, before, camera) < _LEAST_OUTLINE_M2:
        _log.warning("The edit left the outline as it was, so the head keeps its shape and only its colours change.")
        return None
    if isinstance(prior, InParts) and (person := prior.person(code)).identity is not None:
        surface = _on_own_skull(person, seen)
    else:
        surface = _on_one_piece(prior.surface(code), seen, read_camera)
    headwear, matte, known = (resize(each, _MASK_SIZE)[0] for each in (seen.parts.headwear, seen.matte, seen.known))
    disc = brim(seen.camera, (headwear * known > 0.5) & (matte > _FAINTEST_BRIM), seen.colour, surface.occluders)
    return surface.with_parts({"hat": disc}) if disc else surface


def _photo(colour: Tensor) -> Image.Image:
    pixels = (colour * 255).round().byte().permute(1, 2, 0).numpy()
    return Image.fromarray(pixels).resize((_PHOTO_SIZE,) * 2, Image.Resampling.BICUBIC).convert("RGBA")


def _observed(photo: Image.Image, face: FaceBox, camera: Camera) -> tuple[Observation, Camera]:
    """The observation through the true camera, and the camera that perception read from the face."""
    seen, crop = observe(photo, face)
    return replace(seen, camera=crop.camera(camera, photo.width)), seen.camera


def _outline_difference_m2(one: Observation, other: Observation, camera: Camera) -> float:
    distance_m = float(camera.position.norm())
    points = camera.points(torch.full((_MASK_SIZE, _MASK_SIZE), distance_m))
    first, second = (sample_image(each.matte, each.camera.project(points)) > 0.5 for each in (one, other))
    return float((first != second).float().mean()) * (distance_m / camera.focal) ** 2


def _on_own_skull(person: Person, seen: Observation) -> Surface:
    """Only the hair is built anew. Where there was hair already, it keeps its own strands."""
    assert person.identity is not None and person.expression is not None
    own, size = observe_person(replace(person, worn={}, glasses=None)), seen.colour.shape[-1]
    places = own.camera.project(seen.camera.points(torch.ones(size, size)))  # both cameras stand in one place
    colour, hair, matte = (sample_image(each, places) for each in (own.colour, own.parts.hair, own.matte))
    kept = hair * matte * resize(seen.parts.hair, size)
    seen = replace(seen, landmarks=person.landmarks, colour=seen.colour.lerp(colour, kept))
    view = View(seen, Masks(seen), seen.camera, torch.zeros(3), person.expression)
    built = Reconstructor().person(Fit(person.identity, [view], []))
    worn = {name: part for name, part in person.worn.items() if name not in _ON_THE_HAIR}
    return replace(person, hair=built.hair, fringe=built.fringe, worn=worn).surface()


def _on_one_piece(surface: Surface, seen: Observation, read_camera: Camera) -> Surface:
    """For a head with no skull of its own: a whole person is built from the view, and lends it their hair."""
    reconstructor = Reconstructor()
    fitted = reconstructor.fit([replace(seen, camera=read_camera)])
    person, fitted_camera = reconstructor.person(fitted), fitted.views[0].camera
    hair, fringe = (part and _reframed(part, fitted_camera, seen.camera) for part in (person.hair, person.fringe))
    return replace(surface, solid=_tucked_in(surface.solid, seen), hair=hair, fringe=fringe)


def _reframed(part: Part, source: Camera, target: Camera) -> Part:
    """The part, placed so that `target` sees it as `source` did."""
    source_m, target_m = (float(camera.project(torch.zeros(3))[2]) for camera in (source, target))
    projected = source.project(part.mesh.vertices)
    projected[:, 2] = target_m + (projected[:, 2] - source_m) * (source.focal / source_m) / (target.focal / target_m)
    return replace(part, mesh=replace(part.mesh, vertices=target.unproject(projected)))


def _tucked_in(solid: TexturedMesh, seen: Observation) -> TexturedMesh:
    """Old hair shrinks to the skull wherever the view has headwear or nothing, or it would show through."""
    vertices = solid.mesh.vertices
    places, outward = seen.camera.project(vertices)[None], vertices - _SKULL_MIDDLE_M
    matte, headwear = (sample_image(each, places)[0].T for each in (seen.matte, seen.parts.headwear))
    gone = (1 - matte * (1 - headwear)) * smoothstep(vertices[:, 1:2], *_BROW_M)
    excess = (1 - _SKULL_RADIUS_M / outward.norm(dim=1, keepdim=True)).relu()
    mesh = replace(solid.mesh, vertices=vertices - gone * excess * outward)
    return replace(solid, mesh=mesh) if isinstance(solid, Part) else TexturedMesh(mesh, solid.texture)
