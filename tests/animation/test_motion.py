"""The idle loop, and takes as the app and spreadsheets save them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nerf_diffusion import UserError
from nerf_diffusion.animation.expression import Expression
from nerf_diffusion.animation.motion import load_motion

HEADER = ["Timecode", "BlendShapeCount", "JawOpen", "EyeBlinkLeft", "HeadYaw", "LeftEyeYaw", "LeftEyePitch"]


def table(rate=60, step=2):
    """The jaw opens evenly over two seconds, during which midnight passes."""
    rows = [HEADER]
    for frame in range(0, 2 * rate + 1, step):
        clock = ["23:59:59", "00:00:00", "00:00:01"][frame // rate]
        rows.append([f"{clock}:{frame % rate:02}.250", "61", str(frame / rate / 2), "0.25", "0.1", "0.2", "0.3"])
    return rows


def text(rows, delimiter=",", end="\n"):
    return "".join(delimiter.join(row) + end for row in rows)


def take(folder, content, encoding="utf-8"):
    (folder / "take.csv").write_bytes(content.encode(encoding))
    return load_motion(folder / "take.csv")


@pytest.mark.parametrize(("rate", "step"), [(60, 2), (60, 1), (30, 1), (25, 1), (24, 1)])
def test_a_take_plays_at_its_own_speed(tmp_path, rate, step):
    poses = list(take(tmp_path, text(table(rate, step))).poses(7))
    assert [pose.expression.values["jawOpen"] for pose in poses] == pytest.approx(np.linspace(0, 1, 15), abs=1e-5)


def test_the_apps_head_turns_left_where_its_eyes_turn_right_and_down(tmp_path):
    pose = take(tmp_path, text(table())).at(1, Expression({"eyeBlinkLeft": 1}))
    assert [pose.head.yaw, *pose.eyes[1]] == pytest.approx(np.degrees([0.1, -0.2, -0.3, 0]))
    assert pose.expression.values["eyeBlinkLeft"] == 1


@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    st.permutations(range(len(HEADER))),
    st.sampled_from([",", ";", "\t"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["{}", '"{}"', " {} "]),
)
def test_a_file_saved_again_gives_the_same_poses(tmp_path_factory, order, delimiter, end, encoding, cell):
    folder, point = tmp_path_factory.mktemp("take"), "," if delimiter == ";" else "."
    rows = [[cell.format(row[column].lower().replace(".", point)) for column in order] + [""] for row in table()]
    saved = text([["Prise répétée"], [], *rows, [""] * len(HEADER)], delimiter, end)
    assert list(take(folder, saved, encoding).poses(5)) == list(take(folder, text(table())).poses(5))


@pytest.mark.parametrize(
    ("damaged", "said"),
    [
        ("23:59:59:06.250,61,0.05", "3 cells"),
        ("23:59:59:06.250,61,0,05,0.25,0.1,0.2,0.3", "8 cells"),
        ("23:59:59:06.250,61,,0.25,0.1,0.2,0.3", "JawOpen is ''"),
        ("23:59:59:06.250,61,nan,0.25,0.1,0.2,0.3", "JawOpen is 'nan'"),
        ("23:59:59:06.250,61,5,0.25,0.1,0.2,0.3", "from 0 to 1"),
        ("23:59:59:06.250,61,0.05,0.25,20,0.2,0.3", "radians"),
        ("59:06.2,61,0.05,0.25,0.1,0.2,0.3", "Timecode is '59:06.2'"),
        ("23:59:58:06.250,61,0.05,0.25,0.1,0.2,0.3", "out of order"),
    ],
)
def test_a_damaged_row_is_named(tmp_path, damaged, said):
    rows = table()
    rows[4] = [damaged]
    with pytest.raises(UserError, match=f"Row 5 of .*{said}"):
        take(tmp_path, text(rows))


def test_rows_without_a_face_are_bridged_and_a_misspelt_column_is_reported(tmp_path, caplog):
    rows = [["JawOpn" if name == "HeadYaw" else name for name in HEADER], *table()[1:]]
    rows[31] = [rows[31][0], "0"]
    assert take(tmp_path, text(rows)).at(1).expression.values["jawOpen"] == pytest.approx(0.5)
    assert "JawOpn" in caplog.text


def test_what_is_too_long_or_is_no_take_is_refused(tmp_path):
    for content, said in (
        (text([*table(), ["00:10:00:00.000", *table()[1][1:]]]), "limit of a take at row 63"),
        (text([HEADER]), "no rows"),
        ("name,age\nAda,36\n", "not a Live Link Face take"),
        (text([[*row, row[2]] for row in table()]), "two columns named JawOpen"),
    ):
        with pytest.raises(UserError, match=said):
            take(tmp_path, content)
    with pytest.raises(UserError, match="There is no file"):
        load_motion(tmp_path)


@pytest.mark.parametrize("count", [None, 150])
def test_idle_blinks_glances_and_sways_and_its_end_meets_its_start(count):
    poses = load_motion("idle").poses(24, count=count)
    track = np.array([[*pose.head, pose.glance.yaw + pose.head.yaw, pose.blink] for pose in poses])
    steps = np.abs(np.diff(track, axis=0)).max(0)
    assert (np.ptp(track, axis=0) > [2, 1, 1, 5, 0.99]).all() and (steps[:3] < 0.5).all()
    assert (np.abs(track[0] - track[-1]) <= [*steps[:3] * 1.01, 1e-6, 0]).all()
