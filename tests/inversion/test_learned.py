"""A picture of a known person from a known camera, set askew in a larger photo, gives both back."""

import math

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from nerf_diffusion.errors import UserError
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.inversion.learned import invert, needs_projector, train_projector
from nerf_diffusion.inversion.learned.framing import Framing
from nerf_diffusion.inversion.learned.projector import FILE, Projector
from nerf_diffusion.perception.face import Face
from nerf_diffusion.priors.published.prior import PublishedPrior
from nerf_diffusion.priors.published.rig import EYES_M
from nerf_diffusion.rendering.raster import draw
from tests.published import BUNDLED, tiny_eg3d

ANGLES = (17.0, -6.0)
ROLL_DEG, PASTED, CORNER, PHOTO = 20, 256, (150, 60), (500, 400)

LANDMARKS = torch.randn(468, 3, generator=torch.Generator().manual_seed(0)) * torch.tensor([0.04, 0.04, 0.01])
LANDMARKS += torch.tensor(EYES_M) - LANDMARKS[[33, 133, 362, 263]].mean(0)


@pytest.fixture(scope="module")
def prior(tmp_path_factory):
    return PublishedPrior(tiny_eg3d(tmp_path_factory.mktemp("prior") / "tiny.pkl"))


@pytest.fixture(scope="module")
def folder(prior, tmp_path_factory):
    out = tmp_path_factory.mktemp("projector")
    train_projector(prior, out, steps=100)
    return out


def photo_of(picture):
    """Pillow turns the picture anticlockwise about its middle."""
    square = Image.fromarray((picture * 255).round().byte().permute(1, 2, 0).numpy()).convert("RGBA")
    photo = Image.new("RGBA", PHOTO)
    photo.paste(square, CORNER)
    return photo.rotate(ROLL_DEG, Image.Resampling.BICUBIC, center=tuple(edge + PASTED / 2 for edge in CORNER))


def photo_camera(camera, slip_px=0):
    cos, sin = math.cos(math.radians(ROLL_DEG)), math.sin(math.radians(ROLL_DEG))
    rolled = torch.tensor([[cos, sin, 0, 0], [-sin, cos, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
    across, down = ((edge + PASTED / 2 + slip_px) / PHOTO[0] for edge in CORNER)
    return Camera(camera.to_head @ rolled, camera.focal * PASTED / PHOTO[0], (across, down))


@pytest.fixture(scope="module")
def known(prior, folder):
    """The picture, and the subject made from it with landmarks that are 8 degrees and 6 pixels out."""
    picture = prior.image(prior.sample(5), [prior.camera(*ANGLES)], PASTED)[0]
    misread = Face(photo_camera(prior.camera(ANGLES[0] - 7, ANGLES[1] + 4), slip_px=6), LANDMARKS)
    with torch.inference_mode():
        return picture, invert(prior, folder, photo_of(picture), misread, steps=120)


def test_the_projector_reads_the_camera_and_style_of_unseen_people(prior, folder):
    projector = Projector.load(folder, prior)
    yaws = torch.linspace(-30, 30, 24)
    codes = [prior.sample(seed, 1) for seed in range(len(yaws))]
    pictures = [
        prior.image(code, [prior.camera(yaw, 0)], 64)[0] for code, yaw in zip(codes, yaws.tolist(), strict=True)
    ]
    estimates = [projector.estimate(torch.cat([picture, torch.ones(1, 64, 64)])) for picture in pictures]
    w, angles, _ = map(torch.stack, zip(*estimates, strict=True))
    true_w = torch.stack([prior.style(code) for code in codes])
    assert (angles[:, 0] - yaws).abs().mean() < 0.75 * yaws.abs().mean()
    assert (w - true_w).square().mean() < 0.95 * true_w.var(0).mean()


def test_a_known_camera_is_recovered(prior, known):
    subject = known[1]
    true = photo_camera(prior.camera(*ANGLES))
    offsets = (subject.photo_camera.project(LANDMARKS) - true.project(LANDMARKS))[:, :2] * PHOTO[0]
    assert subject.photo_camera.angles_deg == pytest.approx(ANGLES, abs=2)
    assert offsets.norm(dim=-1).mean() < 4
    assert subject.photo_size == PHOTO


def test_a_known_picture_is_recovered(prior, known):
    picture, subject = known
    prior.check(subject.code)
    found, average = (
        (prior.image(code, [prior.camera(*ANGLES)], PASTED)[0] - picture).abs().mean()
        for code in (subject.code, prior.sample(0, truncation=0))
    )
    assert found < average / 5


def test_the_surface_keeps_the_photos_own_detail(prior, folder):
    stripes = (torch.arange(PASTED) // 8 % 2).float().expand(3, PASTED, PASTED)
    photo = photo_of(stripes)
    subject = invert(prior, folder, photo, Face(photo_camera(prior.camera(0, 0)), LANDMARKS), steps=0)
    frame = draw(prior.surface(subject.code), subject.photo_camera, *PHOTO)
    both = (frame.rgba[..., 3] == 255) & (np.asarray(photo)[..., 3] == 255)
    assert both.sum() > 5000
    assert np.corrcoef(frame.rgba[both][:, 0], np.asarray(photo)[both][:, 0])[0, 1] > 0.7


def test_a_missing_projector_or_another_priors_is_refused(prior, folder, tmp_path):
    photo, face = Image.new("RGBA", PHOTO), Face(prior.camera(0, 0), LANDMARKS)
    for nowhere in (None, tmp_path):
        with pytest.raises(UserError, match=r"needs a projector.*nerf-diffusion train"):
            invert(prior, nowhere, photo, face)
    other = PublishedPrior(BUNDLED / "stylenerf_narrow_headcfg.pkl")
    assert needs_projector(other)
    with pytest.raises(UserError, match="another prior"):
        invert(other, folder, photo, face)


def test_stylenerf_trains_repeatably_and_inverts(tmp_path):
    prior = PublishedPrior(BUNDLED / "stylenerf_narrow_headcfg.pkl")
    for name in "ab":
        train_projector(prior, tmp_path / name, steps=1, seed=3)
    assert (tmp_path / "a" / FILE).read_bytes() == (tmp_path / "b" / FILE).read_bytes()
    camera = prior.camera(*ANGLES)
    picture = prior.image(prior.sample(1), [camera], PASTED)[0]
    errors = []
    for steps in (0, 4):
        subject = invert(prior, tmp_path / "a", photo_of(picture), Face(photo_camera(camera), LANDMARKS), steps)
        seen = prior.image(subject.code, [prior.camera(*subject.photo_camera.angles_deg)], 512)[0]
        crop = subject.code["photo"] / 255
        errors.append((seen * crop[3:] - crop[:3]).abs().mean())
    assert errors[1] < errors[0]


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.floats(-9, 9), min_size=4, max_size=4), st.floats(-40, 40))
def test_a_framing_is_found_again_from_the_camera_that_it_makes(amounts, yaw):
    camera = Camera(Camera.orbit(yaw, 5, 1.0, 4.0).to_head, 4.0, (0.52, 0.47))
    framing = Framing.nudge(torch.tensor(amounts))
    found = Framing.of_face(Face(framing.camera(camera), LANDMARKS), camera)
    assert complex(found.scale) == pytest.approx(complex(framing.scale), abs=1e-3)
    assert complex(found.shift) == pytest.approx(complex(framing.shift), abs=1e-3)
