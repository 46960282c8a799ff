import json
import os

import numpy as np
import pytest
from PIL import Image

from tests.stand_ins import contents, discs

BATCH = ("batch", "in", "--out=out", "--frames=1", "--size=32")


@pytest.fixture
def photos(tmp_path, red_faces):
    (folder := tmp_path / "in").mkdir()

    def put(name, width=120):
        discs((240, 240), (120, 120, width)).save(folder / name, "PNG")

    return put


def test_each_photo_gets_what_generate_gives_and_a_bad_one_is_named(ball_command, photos, tmp_path):
    photos("a.png"), photos("small.png", 60), photos("z.JPG")
    (tmp_path / "in/broken.jpg").write_bytes(b"\xff\xd8\xff")
    for name in ("notes.txt", ".DS_Store"):
        (tmp_path / "in" / name).write_text("x")
    result = ball_command(*BATCH, "--prompt=tan")
    assert result.status == 1 and "Skipped broken.jpg: " in result.err and "1 of 4 photos failed" in result.err
    assert "not a photo: notes.txt." in result.err and "Doubtful fits:\n  small.png: The face is small" in result.out
    report = json.loads((tmp_path / "out/batch.json").read_text())
    assert (list(report["failed"]), list(report["doubtful"])) == (["broken.jpg"], ["small.png"])
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        "a",
        "small",
        "z",
        "batch.json",
        "contact_sheet.jpg",
    }

    ball_command("generate", "--photo=in/z.JPG", "--prompt=tan", "--out=alone", *BATCH[3:])
    assert contents(tmp_path / "out/z") | {"run.json": 0} == contents(tmp_path / "alone") | {"run.json": 0}
    sheet, frame = Image.open(tmp_path / "out/contact_sheet.jpg"), Image.open(tmp_path / "alone/images/0000.png")
    assert np.abs(np.asarray(sheet.crop((256, 274, 512, 530)).reduce(8), int) - frame).mean() < 4


def test_it_resumes_and_never_passes_off_another_result(ball_command, photos, tmp_path):
    photos("a.png"), photos("b.png", 60), photos("c.png")
    ball_command(*BATCH)
    first, made = contents(tmp_path / "out/c"), (tmp_path / "out/a/run.json").stat().st_mtime_ns
    (tmp_path / "out/c/turntable.mp4").unlink()
    photos("d.png")
    result = ball_command(*BATCH)
    assert result.status == 0 and "Wrote 2 results to out; 2 already there" in result.out and "b.png" in result.out
    assert contents(tmp_path / "out/c") == first and (tmp_path / "out/a/run.json").stat().st_mtime_ns == made

    photos("c.png", 130)
    assert "Skipped c.png" in ball_command(*BATCH).err and "4 of 4" in ball_command(*BATCH, "--zoom=2").err
    assert contents(tmp_path / "out/c") == first
    assert "Wrote 1 result to out; 3 already" in ball_command(*BATCH, "--overwrite").out


def test_awkward_names_get_folders_of_their_own(ball_command, photos, tmp_path):
    names = ["a.png", "a.jpg", "A.png", "batch.json.png", "-x: é%d\n.png", "no suffix", "n" * 251 + ".png"]
    for name in [*names, os.fsdecode(b"caf\xe9.png")]:
        photos(name, 60)
    result = ball_command(*BATCH)
    folders = json.loads((tmp_path / "out/batch.json").read_text())["folders"]
    assert result.status == 0 and result.out.count("\n") == 3 + 8
    assert len({name.casefold() for name in folders.values()}) == 8
    assert all((tmp_path / "out" / name / "turntable.mp4").exists() for name in folders.values())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nowhere --out=out", "Cannot read nowhere"),
        ("mine --out=out", "1 of 1 photos failed"),
        ("in --out=out --face=1", "1 of 1 photos failed"),
        (". --out=out", "no photos"),
        ("in --out=in", "cannot go among the photos"),
        ("in --out=mine", "contact_sheet.jpg"),
        ("in --out=out --yaw=80", "outside this model's range"),
    ],
)
def test_a_batch_that_cannot_work_is_refused(ball_command, photos, tmp_path, arguments, message):
    photos("a.png")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/contact_sheet.jpg").write_text("mine")
    result = ball_command("batch", *arguments.split())
    assert result.status == 1 and message in result.err.splitlines()[-1]
    assert (tmp_path / "mine/contact_sheet.jpg").read_text() == "mine" and not list(tmp_path.glob("*/a"))
