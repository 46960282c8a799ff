import itertools
import os
import shutil
import time
from pathlib import Path
from unittest.mock import Mock

import pytest

from nerf_diffusion import UserError
from nerf_diffusion.media.folder import check_destination, file_hashes, result_folder
from nerf_diffusion.storage import write_json
from tests.stand_ins import contents

OLD = ["images/0000.png", "images/0001.png", "depth/0000.png", "head.glb"]
NEW = ["images/0000.png", "masks/0000.png", "sheet.jpg"]


def put(folder, names, text):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def write(folder, names, text, overwrite=True):
    with result_folder(folder, overwrite) as staged:
        put(staged, names, text)
        write_json(staged / "run.json", "run", 2, {"files": [*names, "run.json"], "sha256": file_hashes(staged, names)})


def test_overwrite_replaces_only_our_own_files(tmp_path):
    write(tmp_path, OLD, "old")
    put(tmp_path, ["notes.txt", "images/mine.png"], "mine")
    with pytest.raises(UserError, match="overwrite=True"):
        write(tmp_path, NEW, "new", overwrite=False)
    write(tmp_path, NEW, "new")
    left = contents(tmp_path)
    del left["run.json"]
    mine = {"notes.txt": b"mine", "images/mine.png": b"mine", "images": None, "masks": None}
    assert left == dict.fromkeys(NEW, b"new") | mine


@pytest.mark.parametrize("name", ["sheet.jpg", "images/0007.png", "run.json"])
def test_somebody_elses_file_with_one_of_our_names_is_kept(tmp_path, name):
    put(tmp_path, [name], "{}")
    before = contents(tmp_path)
    with pytest.raises(UserError, match=name):
        write(tmp_path, NEW, "new")
    assert contents(tmp_path) == before


def test_a_run_file_cannot_have_other_files_removed(tmp_path):
    put(tmp_path, ["keep", "out/keep"], "mine")
    write_json(tmp_path / "out/run.json", "run", 1, {"files": ["run.json", "../keep", "keep"]})
    write(tmp_path / "out", NEW, "new")
    assert (tmp_path / "keep").exists() and (tmp_path / "out/keep").exists()


def test_failure_leaves_no_folder(tmp_path):
    with pytest.raises(UserError, match="No space left"), result_folder(tmp_path / "a/b", False) as staged:
        put(staged, NEW, "new")
        raise OSError(28, "No space left on device")
    assert not contents(tmp_path)


@pytest.mark.parametrize("stop_at", range(len(OLD) + len(NEW) + 2))
def test_stopping_at_any_move_leaves_the_earlier_result(tmp_path, monkeypatch, stop_at):
    out, killed = tmp_path / "out", tmp_path / "killed"
    write(out, OLD, "old")
    before, rename, calls = contents(out), Path.rename, itertools.count()

    def stopping(source, target):
        rename(source, target)
        if next(calls) == stop_at:
            shutil.copytree(out, killed)  # what a process that was killed now would leave
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "rename", stopping)
    with pytest.raises(KeyboardInterrupt):
        write(out, NEW, "new")
    assert contents(out) == before
    with pytest.raises(UserError, match="already holds a result"):
        check_destination(killed, overwrite=False)
    assert contents(killed) == before


def test_two_runs_cannot_share_a_folder(tmp_path):
    with result_folder(tmp_path, False) as staged:
        put(staged, ["sheet.jpg"], "first")
        with pytest.raises(UserError, match="Another run"):
            write(tmp_path, NEW, "second")
    assert contents(tmp_path) == {"sheet.jpg": b"first"}


def test_a_file_is_not_a_folder(tmp_path):
    (tmp_path / "a").touch()
    with pytest.raises(UserError, match="is a file"):
        check_destination(tmp_path / "a/b", False)


def test_a_file_that_the_user_has_changed_is_never_replaced(tmp_path):
    write(tmp_path, OLD, "old")
    put(tmp_path, ["head.glb"], "new")
    before = contents(tmp_path)
    with pytest.raises(UserError, match=r"head\.glb has been changed"):
        write(tmp_path, NEW, "new")
    assert contents(tmp_path) == before


@pytest.mark.parametrize(("text", "later_s"), [("exported by another program", 0), ("nerf-diffusion, sculpted", 60)])
def test_a_version_1_result_has_no_hashes_and_is_guarded_too(tmp_path, text, later_s):
    put(tmp_path, ["head.glb"], "by nerf-diffusion")
    write_json(tmp_path / "run.json", "run", 1, {"files": ["head.glb", "run.json"]})
    assert check_destination(tmp_path, overwrite=True) == ["head.glb", "run.json"]
    put(tmp_path, ["head.glb"], text)
    os.utime(tmp_path / "head.glb", (time.time() + later_s,) * 2)
    with pytest.raises(UserError, match="has been changed"):
        check_destination(tmp_path, overwrite=True)


def test_a_folder_that_denies_writing_is_tried_once(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "write_bytes", denied := Mock(side_effect=PermissionError(13, "Permission denied")))
    with pytest.raises(UserError, match="Permission denied"):
        check_destination(tmp_path, False)
    assert denied.call_count == 1
