"""From a face in a photo to a subject."""

from PIL import Image

from nerf_diffusion.inversion.face import FaceBox
from nerf_diffusion.inversion.plates import cut_plate, plate_crop
from nerf_diffusion.inversion.projector import load_projector
from nerf_diffusion.inversion.reader import read_face
from nerf_diffusion.model import Model
from nerf_diffusion.priors.base import Subject
from nerf_diffusion.priors.compact.prior import CompactPrior
from nerf_diffusion.progress import Progress, silent


def subject_from(model: Model, photo: Image.Image, box: FaceBox, progress: Progress = silent) -> Subject:
    """Section 4.2. `photo` is upright RGBA, at its full size."""
    face, prior = read_face(photo, box), model.prior
    if not isinstance(prior, CompactPrior):
        from nerf_diffusion.inversion.learned import invert

        return invert(prior, model.projector_folder, photo, face, progress=progress)
    code = prior.lift(cut_plate(photo, face, *load_projector().regions(photo, plate_crop(photo, face))))
    return Subject(prior.family, code, photo_camera=face.camera, photo_size=photo.size)
