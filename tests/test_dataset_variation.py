import json
import math

import numpy as np
import pytest
from PIL import Image

from nerf_diffusion import DatasetSettings, Settings, UserError, write_dataset
from nerf_diffusion.dataset.face_parts import FacePart
from nerf_diffusion.dataset.variation import Variation
from nerf_diffusion.head import anatomy
from tests.fakes import RADIUS_M
from tests.stand_ins import contents
from tests.test_dataset import SMALL, read_views, world_points

VARIED = {"roll_range": (10, 40), "fov_range": (10, 50), "background": "random", "normals": True}


def read(folder, name):
    return json.loads((folder / f"{name}.json").read_text())


def pixels(path):
    return np.asarray(Image.open(path))


def test_varied_cameras_give_back_the_ball_and_its_normals(studio, tmp_path):
    write_dataset(studio, tmp_path, DatasetSettings(identities=1, views=3, size=128, **VARIED))
    folder = tmp_path / "000000"
    frames = read(folder, "transforms")["frames"]
    assert len({frame["fl_x"] for frame in frames}) == len({frame["background"] for frame in frames}) == 3
    for frame, (depth, lens, to_world) in zip(frames, read_views(folder), strict=True):
        points = world_points(depth, lens, to_world)
        assert np.quantile(np.abs(np.linalg.norm(points, axis=1) - RADIUS_M), 0.98) < 0.002
        assert 10 < math.degrees(2 * math.atan(64 / frame["fl_x"])) < 50
        assert math.sqrt((depth > 0).mean() / math.pi) == pytest.approx(3.6 * RADIUS_M, rel=0.07)
        normals = pixels(folder / frame["normals_file_path"])
        cosines = ((normals[depth > 0] / 127.5 - 1) @ to_world[:3, :3].T * points).sum(1) / RADIUS_M
        assert np.quantile(cosines, 0.02) > 0.97 and not normals[depth == 0].any()
        right, up = to_world[2, :2]  # where the world's up points in the picture
        assert math.degrees(math.atan2(right, up)) == pytest.approx(frame["roll_deg"], abs=0.01)
        assert 10 < frame["roll_deg"] < 40
        assert "#" + pixels(folder / frame["file_path"])[0, 0].tobytes().hex() == frame["background"]


def test_each_variation_depends_on_the_seed_and_the_view_alone(studio, tmp_path):
    def write(name, **changes):
        write_dataset(studio, tmp_path / name, DatasetSettings(**SMALL | VARIED | changes))
        return read(tmp_path / name / "000002", "transforms")["frames"]

    whole, plainer = write("whole"), write("plainer", fov_range=None, background="white")
    write("grown", first_seed=2, identities=1)
    (tmp_path / "grown/000002/normals/0001.png").unlink()
    write("grown")
    assert contents(tmp_path / "grown") == contents(tmp_path / "whole")
    assert all(a[key] == b[key] for a, b in zip(whole, plainer, strict=True) for key in ("yaw_deg", "roll_deg"))
    assert whole[0]["roll_deg"] != read(tmp_path / "whole/000001", "transforms")["frames"][0]["roll_deg"]


def test_the_video_and_the_subject_can_be_left_out(ball_command, tmp_path):
    line = ["dataset", "--identities=1", "--views=1", "--size=32", "--no-video", "--no-subject", "--out=faces"]
    assert ball_command(*line).status == 0 and "1 already there" in ball_command(*line).out
    names = {path.name for path in (tmp_path / "faces/000000").iterdir()}
    assert "images" in names and not names & {"turntable.mp4", "subject.safetensors"}


def test_backgrounds_are_drawn_from_a_folder(studio, tmp_path, caplog):
    (rooms := tmp_path / "rooms").mkdir()
    for colour in ("red", "blue"):
        Image.new("RGB", (50, 40), colour).save(rooms / f"{colour}.PNG")
    (rooms / "broken.jpg").write_text("no picture")
    (rooms / "notes.txt").write_text("no picture")

    def write(folder, identities):
        settings = DatasetSettings(identities=identities, views=8, size=32, background=str(folder))
        return write_dataset(studio, tmp_path / "faces", settings)

    write(rooms, 1)
    frames = read(person := tmp_path / "faces/000000", "transforms")["frames"]
    seen = {(frame["background"], *pixels(person / frame["file_path"])[0, 0].tolist()) for frame in frames}
    assert seen == {("red.PNG", 255, 0, 0), ("blue.PNG", 0, 0, 255)}
    assert "broken.jpg" in caplog.text and "notes" not in caplog.text
    moved = rooms.rename(tmp_path / "moved")
    assert write(moved, 2) == 1
    (moved / "red.PNG").unlink()
    with pytest.raises(UserError, match="made with `background`"):
        write(moved, 3)


def test_an_earlier_releases_dataset_grows_only_without_the_flags_that_it_lacked(studio, tmp_path):
    write_dataset(studio, tmp_path, DatasetSettings(**SMALL, shard="0/3"))
    manifest = read(tmp_path, "manifest") | {"version": 2}
    del manifest["settings"]["roll_range"]
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(UserError, match="`roll_range` None"):
        write_dataset(studio, tmp_path, DatasetSettings(**SMALL, roll_range=(0, 9)))
    assert write_dataset(studio, tmp_path, DatasetSettings(**SMALL)) == 2


def test_another_release_adds_to_a_varied_dataset_whose_pictures_it_makes_again(studio, tmp_path):
    write_dataset(studio, tmp_path, DatasetSettings(**SMALL, **VARIED, shard="0/3"))
    (tmp_path / "manifest.json").write_text(json.dumps(read(tmp_path, "manifest") | {"software": {"code_hash": "old"}}))
    assert write_dataset(studio, tmp_path, DatasetSettings(**SMALL, **VARIED)) == 2


@pytest.mark.parametrize(
    ("asked", "consistency", "message"),
    [
        ({"expression_range": (0, 1)}, "baked", "has no rig, so `expression_range`"),
        ({"gaze_yaw_range": (0, 0)}, "baked", "has no rig"),
        ({"parts": True}, "baked", "has no rig"),
        ({"normals": True}, "paper", "paper mode has no surface"),
    ],
)
def test_what_the_model_cannot_do_is_refused(studio, tmp_path, asked, consistency, message):
    with pytest.raises(UserError, match=message):
        write_dataset(studio, tmp_path, DatasetSettings(**SMALL, **asked), Settings(consistency=consistency))
    assert not contents(tmp_path)


@pytest.fixture(scope="module")
def faces(compact, tmp_path_factory):
    """One person's views, from the front to a profile: each one's frame, parts, landmarks and their visibility."""
    settings = DatasetSettings(
        identities=1,
        first_seed=13,
        views=12,
        size=384,
        yaw_range=(-25, 85),
        pitch_range=(0, 0),
        expression_range=(0.8, 1),
        gaze_yaw_range=(-20, 20),
        parts=True,
        no_video=True,
        no_subject=True,
    )
    write_dataset(compact, folder := tmp_path_factory.mktemp("faces"), settings)
    frames, landmarks = (read(folder / "000013", name) for name in ("transforms", "landmarks"))
    views = []
    for frame, places, visible in zip(frames["frames"], landmarks["pixels"], landmarks["visible"], strict=True):
        parts, mask = (pixels(folder / "000013" / frame[key]) for key in ("parts_file_path", "mask_path"))
        assert ((parts > 0) == (mask > 0)).all()
        views.append((frame, parts, np.array(places), np.array(visible)))
    return views


def test_parts_and_landmarks_follow_the_recorded_expression(faces):
    jaws, gaps, mouths, blinks, eyes = [], [], [], [], []
    for frame, parts, places, _ in (view for view in faces if view[0]["yaw_deg"] < 50):
        for point, part in ((anatomy.NOSE_TIP, FacePart.NOSE), (anatomy.RIGHT_CHEEK[2], FacePart.SKIN)):
            column, row = places[point].astype(int)
            assert parts[row, column] == part or frame["yaw_deg"] > 30
        upper, lower = (np.argwhere(parts == lip)[:, 0].mean() for lip in (FacePart.UPPER_LIP, FacePart.LOWER_LIP))
        assert places[0, 1] - 2 < upper < lower < places[17, 1] + 2
        assert FacePart.HAIR in parts[:100] and FacePart.CLOTHES in parts[-1] and FacePart.EARS in parts
        assert not np.isin(parts[: int(places[anatomy.NOSE_TIP, 1])], [FacePart.CLOTHES, FacePart.HEADWEAR]).any()
        assert abs(frame["gaze"]["left"]["yaw_deg"]) <= 20
        jaws.append(frame["expression"]["jawOpen"])
        gaps.append(places[14, 1] - places[13, 1])
        mouths.append(np.isin(parts, [FacePart.MOUTH, FacePart.TEETH, FacePart.TONGUE]).sum())
        blinks.append(frame["expression"]["eyeBlinkLeft"])
        eyes.append((parts == FacePart.LEFT_EYE).sum())
    assert np.corrcoef([jaws, gaps, mouths]).min() > 0.8 and np.corrcoef(blinks, eyes)[0, 1] < -0.5


def test_the_far_side_of_a_turned_face_is_not_visible(faces):
    (front, _, _, from_front), (side, _, _, from_side) = min(faces, key=lambda view: abs(view[0]["yaw_deg"])), faces[-1]
    assert abs(front["yaw_deg"]) < 15 and side["yaw_deg"] > 65
    assert from_front[anatomy.LEFT_CHEEK + anatomy.RIGHT_CHEEK].all() and from_front.mean() > 0.85
    assert from_side[anatomy.LEFT_CHEEK].all() and not from_side[anatomy.RIGHT_CHEEK].any()


def test_default_cameras_are_those_of_a_stored_dataset(pytestconfig):
    spans = {"yaw_range": (-45, 45), "pitch_range": (-15, 15)}
    settings = DatasetSettings(identities=1, first_seed=2, views=2, **spans)
    output = Variation(settings, None).output(2)
    frames = read(pytestconfig.rootpath / "tests/stored/dataset-1/000002", "transforms")["frames"]
    for key, angles in (("yaw_deg", output.yaw), ("pitch_deg", output.pitch)):
        assert [frame[key] for frame in frames] == pytest.approx(angles, abs=1e-3)
