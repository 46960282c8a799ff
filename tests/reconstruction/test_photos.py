"""What the user is told about photos that read badly. Renders stand in for perception."""

from dataclasses import replace

import pytest
import torch
from PIL import Image

from nerf_diffusion import UserError
from nerf_diffusion.head.parts import Person
from nerf_diffusion.perception.crop import Crop
from nerf_diffusion.reconstruction import photos
from nerf_diffusion.reconstruction.rendered import observe_person

CROP = Crop(300, 200, 400, 0.4)


@pytest.fixture(scope="module")
def front(seed_3):
    return observe_person(Person.from_code(seed_3.code))


@pytest.fixture
def read(compact, monkeypatch):
    monkeypatch.setattr(photos, "observe", lambda _, observation: (observation, CROP))
    photo = Image.new("RGBA", (800, 600))
    return lambda *each: photos.from_photos(compact.model.prior.reconstructor, [(photo, one) for one in each])


def test_a_good_photo_gets_no_note_and_its_own_camera(read, front):
    person, camera, _, notes = read(front)
    wanted = CROP.to_photo(front.camera.project(front.landmarks) * torch.tensor([1, 1, 0]))
    assert not notes
    assert (camera.project(person.landmarks) * 800 - wanted)[:, :2].norm(dim=1).median() < 0.5


def test_landmarks_that_are_no_face_get_a_note(read, front):
    noise = 0.004 * torch.randn(front.landmarks.shape, generator=torch.Generator().manual_seed(0))
    (note,) = read(replace(front, landmarks=front.landmarks + noise))[-1]
    assert "could not be read well" in note


def test_a_profile_is_refused(read, seed_3):
    with pytest.raises(UserError, match="profile"):
        read(replace(observe_person(Person.from_code(seed_3.code), 60), doubt=0.8))


def test_later_photos_that_are_unsure_or_of_somebody_else_are_named(read, front, monkeypatch):
    monkeypatch.setattr(photos, "seem_different", lambda *_: True)
    unsure, other = read(front, replace(front, doubt=0.9), front)[-1]
    assert "photo 2" in unsure and "left out" in unsure
    assert "Photo 3" in other and "another person" in other
