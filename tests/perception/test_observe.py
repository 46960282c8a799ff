"""The shipped networks, on pictures of seeds whose true outlines are known."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw

from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import resize, sample_image
from nerf_diffusion.perception import reader
from nerf_diffusion.perception.finder import find_faces
from nerf_diffusion.perception.identity import embedding, seem_different
from nerf_diffusion.perception.observe import observe, with_arms
from nerf_diffusion.perception.reader import read_face

WALL, SIZE = (70, 160, 90), 256


@pytest.fixture(scope="module")
def cutouts(compact):
    """Two people, as RGBA."""

    def cutout(seed):
        head = compact.edit(compact.from_seed(seed))
        dark, light = (
            np.asarray(head.picture(size=512, background=each).convert("RGB"), float) for each in ("#000000", "#ffffff")
        )
        alpha = 1 - (light - dark).mean(-1, keepdims=True) / 255
        return Image.fromarray(np.dstack([dark / alpha.clip(0.01), alpha * 255]).clip(0, 255).astype(np.uint8))

    return cutout(13), cutout(2)


def staged(*placed):
    """People before a wall, each with their distance from the left. The last is in front."""
    photo = Image.new("RGBA", (1024, 512), WALL)
    for person, left in placed:
        photo.alpha_composite(person, (left, 0))
    return photo


@pytest.fixture(scope="module")
def alone(cutouts):
    photo = staged((cutouts[0], 256))
    (box,) = find_faces(photo)
    return photo, box, *observe(photo, box)


def outline(crop, person, left):
    layer = Image.new("RGBA", (1024, 512))
    layer.paste(person, (left, 0))
    return crop.cut(layer, SIZE)[3] > 0.5


def shown(seen):
    return (resize(seen.matte, SIZE) * resize(seen.known, SIZE))[0] > 0.5


def in_photo(seen, crop):
    return crop.to_photo(seen.camera.project(seen.landmarks))[:, :2]


def at(maps, seen, landmarks):
    return sample_image(maps, seen.camera.project(seen.landmarks[landmarks])[None]).mean()


def test_the_matte_is_the_person_and_none_of_the_wall_stays_in_their_colour(cutouts, alone):
    _, _, seen, crop = alone
    truth = outline(crop, cutouts[0], 256)
    assert (shown(seen) & truth).sum() / (shown(seen) | truth).sum() > 0.93
    like_wall = (resize(seen.colour, SIZE) - torch.tensor(WALL)[:, None, None] / 255).norm(dim=0) < 0.15
    assert like_wall.float().mean() < 0.005


def test_a_bare_face_is_skin_under_hair_and_nothing_is_known_past_the_photo(alone):
    seen = alone[2]
    assert torch.allclose(seen.parts.pack().sum(0), torch.tensor(1.0), atol=1e-3)
    assert at(seen.parts.skin, seen, anatomy.NOSE) > 0.9
    assert (seen.parts.hair[0] * resize(seen.matte, seen.parts.hair.shape[-1])[0]).mean() > 0.02
    assert (seen.glasses > 0.5).float().mean() < 1e-4
    assert seen.known[:, -1].max() == 0


@pytest.mark.parametrize("in_front", [False, True])
def test_a_neighbour_moves_no_landmark_and_stays_out_of_the_matte(cutouts, alone, in_front):
    _, box, single, single_crop = alone
    left = 256 + round(1.3 * box.width)
    people = [(cutouts[1], left), (cutouts[0], 256)]
    seen, crop = observe(staged(*(people[::-1] if in_front else people)), box)
    assert (in_photo(seen, crop) - in_photo(single, single_crop)).norm(dim=1).mean() < 0.02 * box.width
    theirs = outline(crop, cutouts[1], left) & ~outline(crop, cutouts[0], 256)
    assert shown(seen)[theirs].float().mean() < 0.1


def test_wire_frames_are_found_and_their_lenses_are_not(alone):
    photo, box, bare, bare_crop = alone
    photo, wire = photo.copy(), Image.new("RGBA", photo.size)
    eyes = [in_photo(bare, bare_crop)[eye].mean(0).tolist() for eye in (anatomy.RIGHT_EYE, anatomy.LEFT_EYE)]
    pen, radius, width = ImageDraw.Draw(wire), 0.17 * box.width, round(0.012 * box.width)
    for eye in eyes:
        pen.circle(eye, radius, outline="#302820", width=width)
    pen.line([eyes[0][0] + radius, eyes[0][1], eyes[1][0] - radius, eyes[1][1]], "#302820", width)
    photo.alpha_composite(wire)
    seen, crop = observe(photo, box)
    assert seen.glasses[0, crop.cut(wire, seen.glasses.shape[-1])[3] > 0.9].mean() > 0.6
    assert at(seen.glasses, seen, anatomy.LEFT_EYE) < 0.1


def test_a_face_mask_is_not_skin(alone):
    photo, box, bare, bare_crop = alone
    photo, corners = photo.copy(), in_photo(bare, bare_crop)[[*anatomy.OVAL[9:28], 195]]
    ImageDraw.Draw(photo).polygon(corners.flatten().tolist(), "#9cc4e0")
    seen, _ = observe(photo, box)
    assert at(seen.parts.mask, seen, anatomy.LIPS) > 0.8
    assert at(seen.parts.skin, seen, anatomy.LEFT_EYE) > 0.8


def test_a_photo_on_its_side_is_read_upright(alone):
    photo, box, seen, _ = alone
    turned = read_face(photo.transpose(Image.Transpose.ROTATE_90), type(box)(box.y, photo.width - box.x, box.width))
    assert (turned.landmarks - seen.landmarks).norm(dim=1).mean() < 0.002


def test_a_wall_leaves_more_doubt_than_a_face(alone):
    _, box, seen, _ = alone
    assert read_face(staged(), box).doubt > 0.85 > 0.7 > seen.doubt


def test_a_person_in_dim_light_passes_for_themself_and_a_stranger_does_not(cutouts, alone):
    photo, box, seen, _ = alone
    dim, _ = observe(photo.convert("RGB").point(lambda value: value // 2).convert("RGBA"), box)
    stranger, _ = observe(staged((cutouts[1], 256)), box)
    seen, dim, stranger = map(embedding, (seen, dim, stranger))
    assert seem_different(seen, stranger) and not seem_different(seen, dim)


def test_a_face_that_is_read_squashed_keeps_its_place_in_the_photo(alone, monkeypatch):
    photo, box, *_ = alone
    wanted = read_face(photo, box)
    monkeypatch.setattr(reader, "_GAPING_M", -1)
    longer = read_face(photo.resize((1024, 640)), replace(box, y=box.y * 1.25))
    found, there = (face.camera.project(face.landmarks[anatomy.KEYPOINTS])[:, :2] for face in (longer, wanted))
    assert (found - there * torch.tensor([1, 1.25])).norm(dim=1).mean() * 1024 < 0.02 * box.width


def test_skin_that_goes_on_from_a_hand_is_hidden_too():
    face, hand, arm, shoulder = torch.zeros(4, 1, 100, 100)
    face[:, 10:60, 30:60], hand[:, 50:70, 60:70], arm[:, 70:, 65:75], shoulder[:, 75:, :20] = 1, 1, 1, 1
    hidden = with_arms(hand, face + arm + shoulder, chin_row=45)
    assert hidden[(hand + arm) > 0].all() and not hidden[(face + shoulder) > 0].any()
