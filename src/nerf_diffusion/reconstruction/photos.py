"""From photos of one person to their head, with a word on whatever went badly."""

from collections.abc import Sequence

import torch
from PIL import Image

from nerf_diffusion.errors import UserError
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.head.parts import Person
from nerf_diffusion.head.rig import rotated
from nerf_diffusion.perception.crop import Crop
from nerf_diffusion.perception.face import FaceBox
from nerf_diffusion.perception.identity import embedding, seem_different
from nerf_diffusion.perception.observe import observe
from nerf_diffusion.perception.placement import Placement
from nerf_diffusion.reconstruction.build import Reconstructor

# From the training portraits, whose profiles are read as turned by 50 to 60 degrees.
_PROFILE_DEG, _DOUBTFUL, _POOR_FIT_M = 50, 0.74, 0.001


def _whole_photo(camera: Camera, crop: Crop, width: int) -> Camera:
    """The camera of the photo from which a crop's was cut."""
    to_head = camera.to_head.clone()
    to_head[:3, :3] = to_head[:3, :3] @ rotated(torch.eye(3), torch.tensor([0, 0, crop.angle_rad])).T
    across, down, _ = (crop.to_photo(torch.tensor([*camera.centre, 0])) / width).tolist()
    return Camera(to_head, camera.focal * crop.side / width, (across, down))


def from_photos(
    reconstructor: Reconstructor, sightings: Sequence[tuple[Image.Image, FaceBox]]
) -> tuple[Person, Camera, Placement, list[str]]:
    """The person, the first photo's camera and their place in it, and notes for the user."""
    observations, crops = zip(*(observe(photo, box) for photo, box in sightings), strict=True)
    first, *later = observations
    if abs(first.camera.angles_deg[0]) > _PROFILE_DEG and first.doubt > _DOUBTFUL:
        raise UserError(
            "The face is in profile, which shows too little of it: start with a photo that shows both eyes."
        )
    notes, kept = [], [first]
    for number, other in enumerate(later, 2):
        if other.doubt > _DOUBTFUL:
            notes.append(f"The face in photo {number} could not be read well, so that photo was left out.")
            continue
        kept.append(other)
        if seem_different(embedding(first), embedding(other)):
            notes.append(f"Photo {number} seems to show another person than the first, and the head mixes them.")
    fitted = reconstructor.fit(kept)
    if first.doubt > _DOUBTFUL or fitted.misfit_m[0] > _POOR_FIT_M:
        notes.append("The face could not be read well, so the head may be misshapen: try a clearer photo.")
    camera = _whole_photo(fitted.views[0].camera, crops[0], sightings[0][0].width)
    placement = Placement(crops[0], first.matte, first.known, first.parts, fitted.views[0].body_turn)
    return reconstructor.person(fitted), camera, placement, notes
