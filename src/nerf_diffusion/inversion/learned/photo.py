"""From a photo and its landmarks to a subject of a published prior."""

from pathlib import Path

import torch
from PIL import Image

from nerf_diffusion.imaging.maps import resize
from nerf_diffusion.inversion.learned.framing import Framing
from nerf_diffusion.inversion.learned.projector import SIZE, Projector
from nerf_diffusion.inversion.learned.refinement import Estimate, refine
from nerf_diffusion.perception.face import Face
from nerf_diffusion.priors.base import Prior, Subject
from nerf_diffusion.priors.published.prior import PHOTO_SIZE, PublishedPrior, photo_detail
from nerf_diffusion.progress import Progress, silent

REFINEMENT_STEPS = 30
_LANDMARK_DOUBT_DEG = 10


def needs_projector(prior: Prior) -> bool:
    """Whether this prior takes photos through a projector that must be trained for it."""
    return isinstance(prior, PublishedPrior)


@torch.inference_mode(False)
def invert(
    prior: Prior,
    projector_folder: Path | None,
    photo: Image.Image,
    face: Face,
    steps: int = REFINEMENT_STEPS,
    progress: Progress = silent,
    background: Image.Image | None = None,
) -> Subject:
    """The person in an upright RGBA photo, with a mask of what is surely `background`.

    With no steps, this is the projector's estimate alone.
    """
    assert isinstance(prior, PublishedPrior), "see needs_projector"
    projector = Projector.load(projector_folder, prior)
    read_angles = torch.tensor(face.camera.angles_deg)
    aligned = Framing.of_face(face, prior.camera_at(read_angles))
    crop = aligned.crop(photo.width).cut(photo, PHOTO_SIZE)

    w, angles, nudge = projector.estimate(resize(crop, SIZE))
    styles, backdrop = w.repeat(prior.generator.style_rows, 1), torch.zeros(prior.generator.background_size)
    # The projector knows the prior's own framing, and the landmarks know real photos: either may be the nearer.
    angles = angles.clamp(read_angles - _LANDMARK_DOUBT_DEG, read_angles + _LANDMARK_DOUBT_DEG)
    poses = [(angles, nudge), (read_angles, nudge), (read_angles, torch.zeros_like(nudge))]
    starts = [Estimate(styles, backdrop, *pose) for pose in poses]
    clear = aligned.crop(photo.width).cut(background, PHOTO_SIZE)[:1] if background else torch.zeros_like(crop[:1])
    found = refine(prior, starts, torch.cat([crop, clear]), read_angles, projector.style_deviation, steps, progress)

    framing, camera = aligned.after(Framing.nudge(found.nudge)), prior.camera_at(found.angles_deg)
    code = {**found.code, **photo_detail(framing.crop(photo.width).cut(photo, PHOTO_SIZE), camera)}
    return Subject(prior.family, code, photo_camera=framing.camera(camera), photo_size=photo.size)
