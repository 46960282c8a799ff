import json
import os

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from nerf_diffusion import UserError, storage


def test_tensors_and_content_come_back(tmp_path):
    shared = torch.arange(12.0).view(3, 4)
    tensors = {"whole": shared, "turned": shared.T, "half": shared.bfloat16(), "scalar": torch.tensor(3)}
    storage.write_tensors(tmp_path / "a", "thing", 1, tensors, {"name": "é"})
    read, content = storage.read_tensors(tmp_path / "a", "thing", 2)
    torch.testing.assert_close(read, tensors, rtol=0, atol=0)
    assert content == {"format": "nerf-diffusion thing", "version": 1, "name": "é"}
    assert os.listdir(tmp_path) == ["a"]  # noqa: PTH208


@settings(derandomize=True, max_examples=150, deadline=None)
@given(where=st.floats(0, 1, exclude_max=True), flip=st.integers(1, 255), cut=st.booleans())
def test_a_damaged_file_is_refused_or_reads_the_same(tmp_path_factory, where, flip, cut):
    path = tmp_path_factory.getbasetemp() / "damaged"
    storage.write_tensors(path, "thing", 1, {"a": torch.arange(64.0)}, {"seed": 7})
    data = bytearray(path.read_bytes())
    data[int(where * len(data))] ^= flip
    path.write_bytes(data[: int(where * len(data))] if cut else data)
    try:
        tensors, content = storage.read_tensors(path, "thing", 1)
    except UserError as error:
        assert str(path) in str(error) and "\n" not in str(error)
    else:  # only the header's padding can change unnoticed
        assert content["seed"] == 7 and tensors["a"].equal(torch.arange(64.0))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "damaged"),
        ("[1]", "is not a nerf-diffusion thing file"),
        (json.dumps({"format": "nerf-diffusion other", "version": 1}), "is not a nerf-diffusion thing file"),
        (json.dumps({"format": "nerf-diffusion thing", "version": 2}), "upgrade"),
    ],
)
def test_other_json_is_refused(tmp_path, text, message):
    (tmp_path / "a").write_text(text)
    with pytest.raises(UserError, match=message):
        storage.read_json(tmp_path / "a", "thing", 1)


def test_a_failed_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "a"
    path.write_text("old")
    with pytest.raises(UserError, match="No space left"), storage.atomic_file(path) as partial:
        partial.write_text("half")
        raise OSError(28, "No space left on device")
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_a_folder_appears_whole_or_not_at_all(tmp_path):
    with pytest.raises(KeyboardInterrupt), storage.atomic_folder(tmp_path / "a") as partial:
        (partial / "file").touch()
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())
    with storage.atomic_folder(tmp_path / "a") as partial:
        (partial / "file").touch()
    assert (tmp_path / "a/file").exists()


def test_a_failed_download_gets_one_line_and_a_bug_does_not():
    with pytest.raises(UserError, match=r"^Cannot download or open a/b: .*\(no route\.\)$"), storage.downloading("a/b"):
        raise OSError("no route.\nA page of advice")
    with pytest.raises(KeyError), storage.downloading("a/b"):
        raise KeyError
