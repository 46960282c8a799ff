"""The built-in model on one face, saved and framed as people really do."""

import shutil

import numpy as np
import pytest
from PIL import ExifTags, Image

from nerf_diffusion import Output, Photo, UserError
from nerf_diffusion.api.provenance import reader_hashes
from nerf_diffusion.metrics.identity import Embedder
from nerf_diffusion.perception import projector

WALL = "#8a9bb0"


@pytest.fixture(scope="module")
def clean(compact, portrait):
    return compact.from_photo(portrait)


@pytest.fixture(scope="module")
def distance(compact, clean):
    """dlib's, between the front view made from a photo and the one made from the clean portrait."""
    embedder = Embedder()

    def embedding(subject):
        sighting = embedder.sight(np.asarray(compact.edit(subject).picture()))
        assert sighting.found
        return sighting.embedding

    wanted = embedding(clean)
    return lambda photo: np.linalg.norm(embedding(compact.from_photo(photo)) - wanted)


def sideways_heic(portrait, path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    portrait.rotate(90).save(path, "HEIF", exif=exif.tobytes())
    return path


def far_away(portrait, _):
    photo = Image.new("RGB", (2800, 2100), WALL)
    photo.paste(portrait, (1900, 500))
    return photo


FORMS = {
    "sideways HEIC": sideways_heic,
    "far away": far_away,
    "tilted": lambda portrait, _: portrait.rotate(30, Image.Resampling.BICUBIC, fillcolor=WALL),
    "on its side with no EXIF": lambda portrait, _: portrait.rotate(90),
    "hair cut off": lambda portrait, _: portrait.crop((130, 170, 510, 560)),
}


@pytest.mark.parametrize("form", FORMS)
def test_it_is_the_same_person(distance, portrait, tmp_path, form):
    assert distance(FORMS[form](portrait, tmp_path / "photo.JPG")) < 0.25


def test_several_faces_hidden_faces_and_none(compact, group):
    assert [box.x > 480 for box in Photo(group).faces] == [True, False]
    hidden = group.convert("RGBA")
    hidden.putalpha(0)
    with pytest.raises(UserError, match="No face"):
        compact.from_photo(hidden)


def test_the_photo_view_matches_the_photo(compact, group, tmp_path):
    compact.edit(compact.from_photo(group, face=1)).save(
        tmp_path, Output(frames=1, size=1120, background="transparent")
    )
    view = np.asarray(Image.open(tmp_path / "photo_view.png")).astype(int)
    covered = view[..., 3] == 255
    assert covered[:, :480].sum() > 30_000 and not covered[:, 520:].any()
    assert np.abs(view[..., :3] - group)[covered].mean() < 5


@pytest.fixture(scope="module")
def couple(compact, seeded):
    """The person of seed 3 alone, and with a green-skinned neighbour so many pixels to their left."""
    picked, other = (
        compact.edit(seeded(seed), prompt).picture(size=640, background="transparent")
        for seed, prompt in ((3, ""), (0, "green skin, green hair"))
    )

    def photo(apart=None):
        picture = Image.new("RGB", (1200, 640), WALL)
        picture.paste(picked, (0, 0), picked)
        if apart:
            picture.paste(other, (apart, 10), other)
        return picture

    return photo


@pytest.fixture(scope="module")
def alone(compact, couple):
    return compact.from_photo(couple())


@pytest.mark.parametrize(("by", "apart"), [("face", 350), ("crop", 250)])
def test_nothing_of_a_close_neighbour_is_built_into_the_head(compact, couple, alone, by, apart):
    photo = Photo(couple(apart))
    number = min(range(2), key=lambda face: photo.faces[face].x)
    subject = compact.from_photo(photo, **{"face": number} if by == "face" else {"crop": (130, 40, 510, 520)})
    sides = Output(yaw=[-90, 0, 90, 180], size=128)
    ours, wanted = (
        np.stack([frame.rgba for frame in compact.edit(each).frames(sides)]).astype(int) for each in (subject, alone)
    )
    red, green, blue, alpha = np.moveaxis(ours, -1, 0)
    assert (green > np.maximum(red, blue) + 25)[alpha > 127].sum() == 0
    assert (subject.code["landmarks"] - alone.code["landmarks"]).norm(dim=-1).mean() < 0.002
    assert np.abs(ours - wanted)[:, :90, :, 3].mean() < 0.04 * 255  # the outline, down to the chin


def test_a_head_that_the_frame_cuts_off_gets_a_note(compact, portrait, clean):
    assert not clean.notes
    (note,) = compact.from_photo(portrait.crop((100, 190, 540, 600))).notes
    assert "cuts off the top of the head" in note


@pytest.mark.parametrize("network", ["projector", "parser", "identity"])
def test_a_result_records_every_network_that_read_its_photo(compact, tmp_path, monkeypatch, network):
    shipped = reader_hashes(compact.model)
    for path in projector.WEIGHTS.parent.glob("*.safetensors"):
        shutil.copy(path, tmp_path)
    monkeypatch.setattr(projector, "WEIGHTS", tmp_path / projector.WEIGHTS.name)
    assert reader_hashes(compact.model) == shipped
    with (tmp_path / f"{network}.safetensors").open("r+b") as weights:
        weights.write(b"retrained")
    assert reader_hashes(compact.model) != shipped
