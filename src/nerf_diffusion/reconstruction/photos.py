"""From photos of one person to their head, with a word on whatever went badly."""

from collections.abc import Sequence

import torch
from PIL import Image

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.head.parts import Person
from nerf_diffusion.head.rig import rotated
from nerf_diffusion.perception.crop import Crop
from nerf_diffusion.perception.face import FaceBox
from nerf_diffusion.perception.observe import observe
from nerf_diffusion.reconstruction.build import Reconstructor


def _whole_photo(camera: Camera, crop: Crop, width: int) -> Camera:
    """The camera of the photo from which a crop's was cut."""
    to_head = camera.to_head.clone()
    to_head[:3, :3] = to_head[:3, :3] @ rotated(torch.eye(3), torch.tensor([0, 0, crop.angle_rad])).T
    across, down, _ = (crop.to_photo(torch.tensor([*camera.centre, 0])) / width).tolist()
    return Camera(to_head, camera.focal * crop.side / width, (across, down))


def from_photos(
    reconstructor: Reconstructor, sightings: Sequence[tuple[Image.Image, FaceBox]]
) -> tuple[Person, Camera, list[str]]:
    """The person, the first photo's camera, and notes for the user."""
    observations, crops = zip(*(observe(photo, box) for photo, box in sightings), strict=True)
    fitted = reconstructor.fit(observations)
    return reconstructor.person(fitted), _whole_photo(fitted.views[0].camera, crops[0], sightings[0][0].width), []
