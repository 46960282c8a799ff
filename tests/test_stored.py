"""Files saved by earlier releases. They are never regenerated: a new format version adds a new file."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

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
