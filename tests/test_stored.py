"""Files saved by earlier releases. They are never regenerated: a new format version adds a new file.

`subject-1-photo`, `features-1` and `trained-1` were written by 0.1.0. Its photo was a render of a seed, its maps were
shrunk before it was saved, and its backbone is a tiny random one.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file

from nerf_diffusion import DatasetSettings, Output, Settings, Studio, UserError, write_dataset
from tests.stand_ins import contents

STORED = Path(__file__).parent / "stored"
SUBJECTS = sorted(STORED.glob("subject-*.safetensors"))
FROM_PHOTO = STORED / "subject-1-photo.safetensors"


@pytest.mark.parametrize("path", SUBJECTS, ids=lambda path: path.stem)
def test_a_stored_subject_looks_as_it_did_and_takes_an_edit(compact, path):
    subject, saved = compact.from_file(path), np.asarray(Image.open(path.with_suffix(".png")), float)
    plain, pink = (np.asarray(compact.edit(subject, prompt).picture(20, size=96)) for prompt in ("", "pink hair"))
    assert np.abs(plain - saved).mean() < 0.3 and np.abs(pink - saved).mean() > 1


@pytest.mark.parametrize("path", SUBJECTS, ids=lambda path: path.stem)
def test_a_stored_subject_blends_with_a_new_one(compact, seed_3, path):
    stored = compact.from_file(path)
    blend, ends = compact.blend(stored, seed_3, 0.3), (stored.code["landmarks"], seed_3.code["landmarks"])
    compact.model.prior.check(blend.code)
    # The stored head is first fitted with the template, which moves its landmarks a little.
    off, from_new = ((blend.code["landmarks"] - each).norm(dim=1).mean() for each in (torch.lerp(*ends, 0.3), ends[1]))
    assert off < 0.003 and from_new > 0.001 and "hair.vertices" in blend.code


def test_a_stored_subject_is_saved_again_whole(compact, tmp_path):
    stored = compact.from_file(FROM_PHOTO)
    compact.edit(stored).save(tmp_path, Output(frames=1, size=32))
    again = compact.from_file(tmp_path / "subject.safetensors")
    torch.testing.assert_close(dict(again.code), dict(stored.code), rtol=0, atol=0)
    assert again.real and (tmp_path / "photo_view.png").exists()


def test_a_stored_subject_gives_trained_controls_what_they_learned_from(compact):
    prior, code, then = (
        compact.model.prior,
        compact.from_file(FROM_PHOTO).code,
        load_file(STORED / "features-1.safetensors"),
    )
    now = prior.render(code, [prior.camera(20, 5)], 24).features
    assert (now - then["features"]).abs().mean((0, 2, 3)).max() < 0.04
    assert (prior.style(code) - then["style"]).norm() < 0.05 * then["style"].norm()


def test_a_stored_trained_folder_samples_as_it_did_and_takes_new_people(compact, seed_3, tmp_path):
    """Its copy of the prior was left out, to keep the repository small. The control is bound to today's too."""
    folder = shutil.copytree(STORED / "trained-1", tmp_path / "trained")
    (folder / "prior").mkdir()
    shutil.copy(compact.model.prior.folder / "field.safetensors", folder / "prior")
    studio, saved = Studio(folder, device="cpu"), np.asarray(Image.open(STORED / "trained-1.png"), float)
    old, new = (
        np.asarray(studio.edit(subject, settings=Settings("pink hair", "paper", steps=2)).picture(20, size=64))
        for subject in (studio.from_file(FROM_PHOTO), seed_3)
    )
    assert np.abs(old - saved).mean() < 1 < np.abs(new - saved).mean()


def test_a_stored_dataset_is_never_mixed_with_todays_people(compact, tmp_path):
    folder = shutil.copytree(STORED / "dataset-1", tmp_path / "faces")
    before = contents(folder)
    with pytest.raises(UserError, match=r"other weights.*add to it with .* made it"):
        write_dataset(
            compact, folder, DatasetSettings(identities=2, first_seed=2, views=2, size=64, prompts="pink hair")
        )
    assert contents(folder) == before
