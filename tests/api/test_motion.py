"""Expressions and motions reach the frames, the landmarks and the mesh."""

import json
import struct

import av
import numpy as np
import pytest

from nerf_diffusion import Output
from nerf_diffusion.animation.expression import NAMES

LIPS = [13, 14]


@pytest.fixture(scope="module")
def head(compact, seed_3):
    return compact.edit(seed_3)


def test_a_prompts_expression_is_the_flags_and_the_flag_wins(compact, head):
    laughing = compact.edit(head.subject, "laugh")
    vars(laughing)["rig"] = head.rig
    picture = np.asarray(laughing.picture(size=64))
    assert np.array_equal(picture, head.picture(size=64, expression="laugh"))
    assert np.abs(picture.astype(int) - head.picture(size=64)).max() > 60
    assert laughing.pose({"jawOpen": 0}).expression.values == {**head.pose("laugh").expression.values, "jawOpen": 0}


def test_the_eyes_hold_the_camera(head):
    for shot in head.shots(Output(yaw=[-20, 15], eye_contact=True)):
        assert head.rig.gaze(shot.pose)[0].yaw == pytest.approx(shot.camera.angles_deg[0], abs=3)


def test_a_take_plays_at_its_own_speed_in_every_file(head, tmp_path):
    rows = [["Timecode", *NAMES]]
    rows += [[f"00:00:0{second}:00.000", *(str(second * (name == "jawOpen")) for name in NAMES)] for second in (0, 1)]
    (take := tmp_path / "private take.csv").write_text("\n".join(map(",".join, rows)))
    head.save(tmp_path, Output(motion=take, fps=2, yaw=10, size=64, depth=True, mesh=True))

    with av.open(tmp_path / "turntable.mp4") as video:
        assert (video.streams[0].frames, video.streams[0].average_rate) == (3, 2)
    assert [frame["yaw_deg"] for frame in json.loads((tmp_path / "transforms.json").read_text())["frames"]] == [10] * 3
    pixels = np.array(json.loads((tmp_path / "landmarks.json").read_text())["pixels"])
    assert (np.diff(np.diff(pixels[:, LIPS, 1]), axis=0) > 1).all(), "the lips part"
    glb = (tmp_path / "head.glb").read_bytes()
    tree = json.loads(glb[20 : 20 + struct.unpack_from("<I", glb, 12)[0]])
    assert tree["accessors"][tree["animations"][0]["samplers"][0]["input"]]["max"] == [1]
    assert "private" not in (tmp_path / "run.json").read_text()


def test_idle_stands_still_unless_the_camera_is_asked_to_move():
    assert Output(motion="Idle").angles(180, 30) == [(0, 0)] * 96
    assert np.array(Output(motion="idle", swing=10, frames=4).angles(180, 30))[:, 0] == pytest.approx([0, 10, 0, -10])


def test_a_new_hat_is_not_cut(compact, head):
    alpha = np.asarray(compact.edit(head.subject, "top hat").picture(size=64, background="transparent"))[..., 3]
    assert not alpha[0].any() and alpha[:8].any() and alpha[-1].any()
