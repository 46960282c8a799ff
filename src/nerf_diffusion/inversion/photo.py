"""From a face in a photo to a subject of a published prior."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from PIL import Image

from nerf_diffusion.imaging.maps import resize
from nerf_diffusion.inversion.learned import invert
from nerf_diffusion.model import Model
from nerf_diffusion.perception.face import FaceBox
from nerf_diffusion.perception.observe import observe
from nerf_diffusion.perception.placement import Placement
from nerf_diffusion.perception.reader import read_face
from nerf_diffusion.priors.base import Subject
from nerf_diffusion.progress import Progress, silent


def subject_from(
    model: Model, sightings: Sequence[tuple[Image.Image, FaceBox]], progress: Progress = silent
) -> tuple[Subject, list[str]]:
    """Section 4.2, as `PhotoReader.from_photos` would do it, with the projector that `train` made for the model."""
    ((photo, box),) = sightings
    seen, crop = observe(photo, box)
    person, background = (
        crop.spread(share * resize(seen.known, share.shape[-1]), photo.size) for share in (seen.matte, 1 - seen.matte)
    )
    # The subject keeps a crop of the photo, which must not hold the surroundings.
    alone = Image.composite(photo, Image.new("RGBA", photo.size), person.point(lambda value: 255 * (value > 127)))
    face = read_face(photo, box)
    subject = invert(model.prior, model.projector_folder, alone, face, progress=progress, background=background)
    return replace(subject, placement=Placement(crop, seen.matte, seen.known, seen.parts, torch.zeros(3))), []
