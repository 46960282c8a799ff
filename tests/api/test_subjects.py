import json

import numpy as np
import pytest
import torch
from PIL import ExifTags, Image

from nerf_diffusion import Output, Photo, Studio, UserError
from nerf_diffusion.storage import write_tensors
from tests.fakes import FakePrior, fake_model
from tests.published import tiny_eg3d
from tests.stand_ins import contents, discs

pytestmark = pytest.mark.usefixtures("red_faces")

TWO = discs((600, 400), (120, 250, 110), (400, 150, 200))


def test_the_largest_face_is_taken_and_the_user_told(studio, caplog):
    subject = studio.from_photo(TWO)
    assert subject.photo_camera.centre == pytest.approx((400 / 600, 150 / 600))
    assert subject.notes == ("Found 2 faces and took the largest. `face` chooses: 0 at (400, 150), 1 at (120, 250).",)
    assert caplog.messages == list(subject.notes)


def test_a_face_is_chosen_by_number_or_by_crop():
    for choice in ({"face": 1}, {"crop": (-50, 170, 200, 330)}):
        box, notes = Photo(TWO).choose(**choice)
        assert (box.x, box.y, notes) == (120, 250, [])


def test_a_crop_is_trusted_where_no_face_is_found():
    box, notes = Photo(discs((600, 400))).choose(crop=(300, 100, 500, 340))
    assert box.x == 400 and 200 < box.y < 250 and 100 < box.width < 150 and "No face was found in the crop" in notes[0]


@pytest.mark.parametrize(
    ("photo", "choice", "message"),
    [
        (discs((99, 99)), {}, "No face was found .* `crop`"),
        (TWO, {"face": 2}, "no face 2"),
        (TWO, {"face": -1}, "no face -1"),
        (TWO, {"face": 0, "crop": (0, 0, 99, 99)}, "not both"),
        (TWO, {"crop": (0, 0, 99)}, "four numbers"),
        (TWO, {"crop": (700, 0, 900, 200)}, "600 x 400"),
        (TWO, {"crop": (200, 200, 100, 100)}, "must cover"),
        (TWO, {"crop": (float("nan"), 0, 100, 100)}, "finite"),
        (discs((1, 1)), {}, "at least 32"),
        (discs((4000, 40)), {}, "20 times"),
    ],
)
def test_refusals(studio, photo, choice, message):
    with pytest.raises(UserError, match=message):
        studio.from_photo(photo, **choice)


ONE = discs((300, 300), (150, 150, 160))


def widths(studio, subject):
    """The sum of the widths of the faces that a ball was made from."""
    return next(seed for seed in range(700) if torch.equal(studio.from_seed(seed).code["style"], subject.code["style"]))


def test_several_photos_all_count_and_the_first_gives_the_view(studio):
    subject = studio.from_photo([ONE, TWO])
    assert widths(studio, subject) == 161 + 201 and subject.photo_size == ONE.size
    assert subject.notes[0].startswith("In photo 2: Found 2 faces") and subject.notes[1:] == ("Several balls.",)
    assert subject.origin["other_photos"] == [{"face": None, "crop": None}]


def test_a_choice_is_for_the_first_photo_or_there_is_one_for_each(studio):
    small, large = (40, 170, 200, 330), (290, 40, 510, 260)
    for choice, total in (
        ({"face": 1}, 312),
        ({"face": [1, 1]}, 222),
        ({"crop": small}, 312),
        ({"crop": large + small}, 312),
    ):
        assert widths(studio, studio.from_photo([TWO, TWO], **choice)) == total


@pytest.mark.parametrize(
    ("photos", "choice", "message"),
    [
        ([], {}, "from 1 to 6 photos"),
        ([ONE] * 7, {}, "not 7"),
        ([ONE, discs((99, 99))], {}, "No face was found in photo 2"),
        ([ONE, 3], {}, "`photo` must be"),
        ([ONE] * 3, {"face": [0, 0]}, "one for each photo"),
        ([ONE] * 2, {"crop": [0, 0, 99, 99, 0]}, "four numbers"),
    ],
)
def test_refusals_of_several_photos(studio, photos, choice, message):
    with pytest.raises(UserError, match=message):
        studio.from_photo(photos, **choice)


def test_a_prior_says_when_it_takes_no_photos_or_only_one(tmp_path):
    with pytest.raises(UserError, match="fake cannot read photos"):
        Studio(fake_model()).from_photo(ONE)
    with pytest.raises(UserError, match="reads one photo, not 2"):
        Studio(prior=tiny_eg3d(tmp_path / "tiny.pkl")).from_photo([ONE, ONE])


def test_a_hidden_face_does_not_count():
    alpha = Image.new("L", TWO.size, 255)
    alpha.paste(0, (280, 0, 600, 400))
    assert [box.x for box in Photo(Image.merge("RGBA", [*TWO.split(), alpha])).faces] == [120]


def test_small_and_turned_faces_get_a_warning(studio, monkeypatch):
    assert studio.from_photo(discs((300, 300), (150, 150, 160))).notes == ()
    monkeypatch.setattr(studio.model.prior, "photo_yaw_deg", -55)
    small, turned = studio.from_photo(discs((300, 300), (150, 150, 40))).notes
    assert "41 pixels" in small and "55 degrees" in turned


def test_a_result_lies_over_the_photo_and_holds_nothing_else_of_it(studio, tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Artist] = 6, "secret name"
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = "secret place"
    upright = discs((1536, 1200), (400, 800, 300))
    upright.rotate(90, expand=True).save(path := tmp_path / "secret file.jpg", exif=exif, comment="secret words")
    studio.from_photo(path).save(tmp_path / "subject")
    head = studio.edit(studio.from_file(tmp_path / "subject"))
    head.save(out := tmp_path / "out", Output(frames=1, size=32, background="transparent", mesh=True, gif=True))

    view = Image.open(out / "photo_view.png")
    covered, disc = np.asarray(view)[..., 3] > 127, np.asarray(upright.resize(view.size))[..., 1] < 127
    assert view.size == (1024, 800) and (covered & disc).sum() / (covered | disc).sum() > 0.97
    entry = json.loads((out / "transforms.json").read_text())["photo_view"]
    assert (entry["cx"], entry["cy"], entry["yaw_deg"]) == pytest.approx((400 / 1.5, 800 / 1.5, 10), abs=0.5)
    for name, data in contents(out).items():
        assert b"secret" not in (data or b"") and b"Exif" not in (data or b""), name
    assert b"compositeWithTrainedAlgorithmicMedia" in (out / "images/0000.png").read_bytes()


def test_a_blend_lies_between_and_remembers_a_real_face(studio):
    first, second = studio.from_seed(1), studio.from_seed(2)
    between = studio.blend(first, second, 0.25)
    torch.testing.assert_close(between.code["style"], 0.75 * first.code["style"] + 0.25 * second.code["style"])
    assert not between.real and studio.blend(first, studio.from_photo(TWO, face=0)).real


def test_a_subject_refuses_another_prior(studio, tmp_path):
    Studio(fake_model(FakePrior("other weights"))).from_seed(0).save(tmp_path / "other")
    with pytest.raises(UserError, match=r"other was made with another prior.*`prior`"):
        studio.from_file(tmp_path / "other")


def test_the_first_subject_format_opens(studio, tmp_path):
    content = {"family": "fake prior", "seed": 4, "origin": {"seed": 4}, "real": False}
    write_tensors(tmp_path / "old", "subject", 1, {"code.style": torch.ones(6)}, content)
    assert studio.from_file(tmp_path / "old").code["style"].tolist() == [1] * 6
    for tensors, header in ((torch.ones(5), content), (torch.ones(6) / 0, content), (torch.ones(6), {})):
        write_tensors(tmp_path / "bad", "subject", 1, {"code.style": tensors}, header)
        with pytest.raises(UserError, match="damaged"):
            studio.from_file(tmp_path / "bad")
