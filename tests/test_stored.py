"""Files saved by earlier releases. They are never regenerated: a new format version adds a new file."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from nerf_diffusion import DatasetSettings, UserError, write_dataset
from tests.stand_ins import contents

SUBJECTS = sorted(Path(__file__).parent.glob("stored/subject-*.safetensors"))


@pytest.mark.parametrize("path", SUBJECTS, ids=lambda path: path.stem)
def test_a_stored_subject_looks_as_it_did_and_takes_an_edit(compact, path):
    subject, saved = compact.from_file(path), np.asarray(Image.open(path.with_suffix(".png")), float)
    plain, pink = (np.asarray(compact.edit(subject, prompt).picture(20, size=96)) for prompt in ("", "pink hair"))
    assert np.abs(plain - saved).mean() < 1 < np.abs(pink - saved).mean()


@pytest.mark.parametrize("path", SUBJECTS, ids=lambda path: path.stem)
def test_a_stored_subject_blends_with_a_new_one(compact, path):
    stored, new = compact.from_file(path), compact.from_seed(3)
    for share in (0.3, 0.7):
        blend = compact.blend(stored, new, share)
        assert blend.code["landmarks"].allclose(stored.code["landmarks"].lerp(new.code["landmarks"], share))
        compact.model.prior.check(blend.code)


def test_a_stored_dataset_grows_with_the_weights_that_made_it_and_no_others(compact, tmp_path, monkeypatch):
    """It has no hash of the control. Its subject file was left out, to keep the repository small."""
    folder = shutil.copytree(Path(__file__).parent / "stored/dataset-1", tmp_path / "faces")
    before, dataset = (
        contents(folder),
        DatasetSettings(identities=2, first_seed=2, views=2, size=64, prompts="pink hair"),
    )
    with monkeypatch.context() as patch, pytest.raises(UserError, match="other weights"):
        patch.setattr(compact.model.control, "scale", 0.8)
        write_dataset(compact, folder, dataset)
    assert contents(folder) == before

    assert write_dataset(compact, folder, dataset) == 2
    after = contents(folder)
    assert [name for name in before if after[name] != before[name]] == ["manifest.json"]
    assert {"000002/subject.safetensors", "000003/run.json"} < after.keys()
