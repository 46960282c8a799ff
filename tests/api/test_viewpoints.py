"""Views all round, and one lens for each subject."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nerf_diffusion import DatasetSettings, Output, Settings, Subject, UserError, write_dataset
from tests.people import ball_person


@pytest.fixture(scope="module")
def tall(compact):
    return compact.edit(Subject("compact", ball_person(hat_m=0.12).code()))


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.floats(-180, 180), st.floats(-30, 30))
def test_no_view_cuts_a_tall_hat(tall, yaw, pitch):
    alpha = np.asarray(tall.picture(yaw, pitch, 128, "transparent"))[..., 3]
    assert not (alpha[0].any() or alpha[:, [0, -1]].any()) and alpha[:24].any()


def test_the_lens_is_widened_only_when_needed_and_whatever_the_views(compact, tall, tmp_path):
    usual = compact.model.prior.camera(0, 0).focal
    assert compact.edit(Subject("compact", ball_person().code())).cameras(Output())[0].focal == usual
    (focal,) = {camera.focal for output in (Output(yaw=0), Output(orbit=True)) for camera in tall.cameras(output)}
    tall.save(tmp_path, Output(yaw=170, size=32))
    assert focal < 0.8 * usual and json.loads((tmp_path / "transforms.json").read_text())["fl_x"] == 32 * focal


def test_an_orbit_is_one_even_turn_and_the_usual_loop_is_as_it_was(tall):
    assert Output(orbit=True, frames=4, pitch=10).angles(180, 30) == [(0, 10), (90, 10), (180, 10), (-90, 10)]
    assert np.abs([camera.angles_deg for camera in tall.cameras(Output())]).max(0) == pytest.approx([30, 4], abs=0.01)


def test_paper_mode_stays_where_its_networks_learned(compact, tall):
    head = compact.edit(tall.subject, settings=Settings(consistency="paper"))
    assert len(head.cameras(Output(yaw=45, pitch=-15))) == 1
    for output in (Output(yaw=46), Output(pitch=16), Output(orbit=True)):
        with pytest.raises(UserError, match="within 45 degrees of yaw and 15 of pitch"):
            head.cameras(output)


def test_a_dataset_stays_in_front_unless_it_is_asked_not_to(compact, tall, tmp_path, monkeypatch):
    monkeypatch.setattr(compact.model.prior, "sample", lambda *_: tall.subject.code)
    write_dataset(compact, tmp_path, DatasetSettings(identities=1, views=1, size=16, yaw_range=(170, 170)))
    assert json.loads((tmp_path / "manifest.json").read_text())["settings"]["pitch_range"] == [-15, 15]
    cameras = json.loads((tmp_path / "000000/transforms.json").read_text())
    assert (cameras["frames"][0]["yaw_deg"], cameras["fl_x"]) == (170, 16 * tall.cameras(Output())[0].focal)
