"""From a face in a photo to a subject."""

from collections.abc import Sequence

from PIL import Image

from nerf_diffusion.inversion.plates import cut_plate, plate_crop
from nerf_diffusion.model import Model
from nerf_diffusion.perception.download import ENCODER, fetch_encoder
from nerf_diffusion.perception.face import FaceBox
from nerf_diffusion.perception.finder import find_faces
from nerf_diffusion.perception.neighbours import own_area
from nerf_diffusion.perception.projector import WEIGHTS, load_projector
from nerf_diffusion.perception.reader import read_face
from nerf_diffusion.priors.base import Subject
from nerf_diffusion.priors.compact.prior import CompactPrior
from nerf_diffusion.progress import Progress, silent
from nerf_diffusion.storage import hash_files


def subject_from(
    model: Model, sightings: Sequence[tuple[Image.Image, FaceBox]], progress: Progress = silent
) -> tuple[Subject, list[str]]:
    """Section 4.2. Each photo is upright RGBA, at its full size. The strings are notes for the user."""
    photo, box = sightings[0]
    return _from_one(model, photo, box, [each for each in find_faces(photo) if not box.is_same(each)], progress), []


def _from_one(model: Model, photo: Image.Image, box: FaceBox, others: Sequence[FaceBox], progress: Progress) -> Subject:
    if (own := own_area(photo.size, box, others)) is not None:
        photo = _masked(photo, own)
    face, prior = read_face(photo, box), model.prior
    crop = plate_crop(photo, face)
    plate = cut_plate(photo, face, *load_projector().regions(photo, crop), own=own)
    if isinstance(prior, CompactPrior):
        return Subject(prior.family, prior.lift(plate), photo_camera=face.camera, photo_size=photo.size)
    from nerf_diffusion.inversion.learned import invert

    # The subject keeps this crop, so it must not hold the surroundings.
    alone = _masked(photo, crop.spread(plate.matte * plate.framed, photo.size))
    background = crop.spread((1 - plate.matte) * plate.framed, photo.size)
    return invert(prior, model.projector_folder, alone, face, progress=progress, background=background)


def _masked(photo: Image.Image, mask: Image.Image) -> Image.Image:
    return Image.composite(photo, Image.new("RGBA", photo.size), mask.point(lambda value: 255 * (value > 127)))


def projector_hashes(model: Model) -> dict[str, str]:
    """Of the networks that read a photo."""
    hashes = {"fingerprint": hash_files([WEIGHTS]), "encoder": ENCODER, "revision": fetch_encoder().name}
    if model.projector_folder is not None and not isinstance(model.prior, CompactPrior):
        hashes["learned_hash"] = hash_files(sorted(model.projector_folder.glob("*.safetensors")))
    return hashes
