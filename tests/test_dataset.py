import json
import subprocess
import sys
import time
from itertools import permutations
from unittest.mock import Mock

import numpy as np
import pytest
from PIL import Image

from nerf_diffusion import DatasetSettings, Settings, UserError, write_dataset
from nerf_diffusion.errors import RejectedError
from tests.fakes import RADIUS_M
from tests.stand_ins import contents

SMALL = {"identities": 3, "views": 2, "size": 32}


def read_views(folder):
    """Each view's depth in metres and its camera, from the files alone."""
    transforms = json.loads((folder / "transforms.json").read_text())
    for frame in transforms["frames"]:
        own = transforms | frame
        lens = np.array([[own["fl_x"], 0, -own["cx"]], [0, -own["fl_y"], -own["cy"]], [0, 0, -1]])
        depth, mask = (Image.open(folder / frame[key]) for key in ("depth_file_path", "mask_path"))
        assert (depth.mode, mask.mode) == ("I;16", "L")
        assert (np.asarray(mask) == 255 * (np.asarray(depth) > 0)).all()
        yield np.asarray(depth) / 1000, lens, np.array(frame["transform_matrix"])


def world_points(depth, lens, to_world):
    rows, columns = depth.nonzero()
    scaled = np.stack([columns + 0.5, rows + 0.5, np.ones(len(rows))]) * depth[rows, columns]
    return (to_world[:3, :3] @ np.linalg.solve(lens, scaled)).T + to_world[:3, 3]


def reprojection_errors(folder):
    """For each pair of views, how many metres one's points lie behind the other's depth, where that has any."""
    for source, (depth, lens, to_world) in permutations(read_views(folder), 2):
        scaled = lens @ ((world_points(*source) - to_world[:3, 3]) @ to_world[:3, :3]).T
        columns, rows = (scaled[:2] / scaled[2]).astype(int).clip(0, len(depth) - 1)
        yield (scaled[2] - depth[rows, columns])[depth[rows, columns] > 0]


def test_depth_and_cameras_give_back_the_ball(studio, tmp_path):
    write_dataset(studio, tmp_path, DatasetSettings(identities=1, views=3, size=200, yaw_range=(5, 25)))
    for view in read_views(tmp_path / "000000"):
        assert np.abs(np.linalg.norm(world_points(*view), axis=1) - RADIUS_M).max() < 0.002
    frames = json.loads((tmp_path / "000000/transforms.json").read_text())["frames"]
    assert all(5 <= frame["yaw_deg"] <= 25 and 0 < abs(frame["pitch_deg"]) <= 15 for frame in frames)


def test_built_in_depth_reprojects_within_three_millimetres(compact, tmp_path):
    write_dataset(compact, tmp_path, DatasetSettings(identities=1, views=3, yaw_range=(-20, 20)))
    for errors in reprojection_errors(tmp_path / "000000"):
        seen = errors[errors < 0.01]  # the rest is hidden in the other view
        assert len(seen) > 0.75 * len(errors)
        # Where a surface is seen edge on, one pixel alone spans more than 3 mm of depth.
        assert np.mean(np.abs(seen) < 0.003) > 0.9 and np.median(np.abs(seen)) < 0.001
    landmarks = json.loads((tmp_path / "000000/landmarks.json").read_text())
    for (depth, _, to_world), pixels in zip(read_views(tmp_path / "000000"), landmarks["pixels"], strict=True):
        columns, rows = np.array(pixels, int).T
        expected = (to_world[:3, 3] - landmarks["world"]) @ to_world[:3, 2]
        assert len(pixels) == 468 and np.median(np.abs(depth[rows, columns] - expected)) < 0.003


def test_shards_and_growth_equal_the_whole(studio, tmp_path, monkeypatch):
    def write(name, **changes):
        return write_dataset(studio, tmp_path / name, DatasetSettings(**SMALL | {"prompts": ("", "pink")} | changes))

    assert write("whole") == 3
    assert write("grown", first_seed=2, identities=1) + write("grown", identities=2) == 3
    assert write("shards", shard="1/2") == 1
    monkeypatch.setenv("RANK", "0")
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert write("stray") == 3
    monkeypatch.setenv("TORCHELASTIC_RUN_ID", "none")
    assert (write("shards"), write("shards")) == (2, 0)
    assert contents(tmp_path / "whole") == contents(tmp_path / "shards") == contents(tmp_path / "grown")

    manifest = json.loads((tmp_path / "whole/manifest.json").read_text())
    assert manifest["identities"][1] == {"seed": 1, "folder": "000001", "prompt": "pink"}
    assert manifest["licence"] == "Apache-2.0" and manifest["model"]["model"] == "fake"
    assert json.loads((tmp_path / "whole/000001/run.json").read_text())["settings"]["prompt"] == "pink"


def test_it_resumes_after_a_kill(ball_command, tmp_path, pytestconfig):
    arguments = ["dataset", "--identities=5", "--views=4", "--size=32", "--out"]
    start = [sys.executable, "-m", "tests.stand_ins", *arguments, tmp_path / "killed"]
    with subprocess.Popen(start, cwd=pytestconfig.rootpath) as process:
        while process.poll() is None and not (tmp_path / "killed/.000001.partial/new/images/0000.png").exists():
            time.sleep(0.002)
        process.kill()
    assert (tmp_path / "killed/000000").exists() and not (tmp_path / "killed/000004").exists()
    assert "already there" in ball_command(*arguments, "killed").out
    assert ball_command(*arguments, "whole").out == "Wrote 5 people to whole\n"
    assert contents(tmp_path / "killed") == contents(tmp_path / "whole")


def test_a_folder_never_mixes_two_recipes(studio, tmp_path):
    studio.model.prior.people_hash = studio.model.prior.head_hash = "first"
    write_dataset(studio, tmp_path, DatasetSettings(**SMALL, shard="0/3"))
    (tmp_path / "000007").mkdir()
    before = contents(tmp_path)
    for changes, message in (({"size": 48}, "`size` 32, not 48"), ({"identities": 9}, "000007 is not part")):
        with pytest.raises(UserError, match=message):
            write_dataset(studio, tmp_path, DatasetSettings(**SMALL | changes))
    for retrained in ("people_hash", "head_hash", "fingerprint"):
        with pytest.MonkeyPatch.context() as patch, pytest.raises(UserError, match="other weights"):
            patch.setattr(studio.model.prior, retrained, "retrained")
            write_dataset(studio, tmp_path, DatasetSettings(**SMALL))
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "changes",
    [
        {"shard": "2/2"},
        {"shard": "0/0"},
        {"shard": "1"},
        {"identities": 0},
        {"yaw_range": (10, -10)},
        {"pitch_range": (-40, 0)},
        {"prompts": ("pink", "unknown")},
        {"fov_range": (0, 20)},
        {"expression_range": (0, 2)},
        {"background": "photo"},
        {"background": "no such folder"},
        {"size": "32x64"},
        {"triangles": 10_000},
    ],
)
def test_bad_settings_write_nothing(studio, tmp_path, changes):
    with pytest.raises(UserError):
        write_dataset(studio, tmp_path / "out", DatasetSettings(**SMALL | changes))
    assert not contents(tmp_path)


def people(folder):
    return json.loads((folder / "manifest.json").read_text())["identities"]


def test_another_control_is_another_recipe(studio, tmp_path):
    studio.model.control.fingerprint = "first"
    write_dataset(studio, tmp_path, DatasetSettings(**SMALL, prompts="pink", shard="0/3"))
    studio.model.control.fingerprint = "trained further"
    with pytest.raises(UserError, match="other weights"):
        write_dataset(studio, tmp_path, DatasetSettings(**SMALL, prompts="pink"))


@pytest.mark.parametrize("settings", [Settings(negative_prompt="blurry"), Settings(steps=5000)])
def test_a_refusal_that_comes_only_with_sampling_leaves_nothing(studio, tmp_path, settings):
    with pytest.raises(UserError):
        write_dataset(studio, tmp_path / "out", DatasetSettings(**SMALL, prompts="pink"), settings)
    assert not contents(tmp_path)


def test_a_manifest_with_no_people_does_not_lock_its_folder(studio, tmp_path):
    assert write_dataset(studio, tmp_path, DatasetSettings(**SMALL, shard="3/4")) == 0
    assert write_dataset(studio, tmp_path, DatasetSettings(**SMALL | {"identities": 1, "size": 48})) == 1
    assert len(people(tmp_path)) == 1


def test_lost_files_are_made_again_and_the_users_are_kept(studio, tmp_path):
    write_dataset(studio, tmp_path, DatasetSettings(**SMALL))
    (tmp_path / "000001/sheet.jpg").write_text("annotated")
    whole = contents(tmp_path)
    (tmp_path / "000001/depth/0001.png").unlink()
    (tmp_path / "000001/masks/0000.png").write_bytes(b"")
    (tmp_path / "000002/run.json").unlink()
    assert write_dataset(studio, tmp_path, DatasetSettings(**SMALL)) == 2
    assert contents(tmp_path) == whole


def test_a_person_whom_the_safety_checker_rejects_is_recorded_and_skipped(studio, tmp_path, monkeypatch):
    monkeypatch.setattr(
        studio.model.backbone, "screen", screen := Mock(side_effect=[None, None, RejectedError(), None, None])
    )
    dataset = DatasetSettings(**SMALL, prompts="pink")
    assert (write_dataset(studio, tmp_path, dataset), write_dataset(studio, tmp_path, dataset)) == (2, 0)
    assert [person["folder"] for person in people(tmp_path)] == ["000000", None, "000002"]
    assert "safety checker" in people(tmp_path)[1]["skipped"] and screen.call_count == 5
    assert not (tmp_path / "000001").exists()


def test_a_bald_person_is_not_labelled_with_a_hair_colour(compact, tmp_path, caplog):
    write_dataset(compact, tmp_path, DatasetSettings(identities=2, views=1, size=32, prompts="pink hair, glasses"))
    haired, bald = people(tmp_path)
    assert (haired["prompt"], bald["prompt"], bald["asked"]) == ("pink hair, glasses", "glasses", "pink hair, glasses")
    assert "on 1 of these people" in caplog.text
