"""The API takes what Python programs really pass, and speaks of arguments and not of flags."""

import json

import numpy as np
import pytest
import torch

from nerf_diffusion import DatasetSettings, Output, Settings, UserError, write_dataset
from tests.stand_ins import contents, discs


def test_numpy_numbers_give_what_pythons_own_do(studio, red_faces, tmp_path):
    for name, number in (("python", lambda value: value), ("numpy", lambda value: np.array([value])[0])):
        photo = studio.from_photo(
            discs((200, 200), (100, 100, 120)), crop=[number(side) for side in (20, 20, 180, 180)]
        )
        subject = studio.blend(photo, studio.from_seed(number(3), number(0.5)), number(0.25))
        settings = Settings(noise_seed=number(4), steps=number(2), guidance=number(3), saturated=number(True))
        output = Output(yaw=number(10), size=number(32), fps=number(5), mesh=number(True))
        studio.edit(subject, "pink", settings).save(tmp_path / name / "result", output)
        dataset = DatasetSettings(identities=number(1), views=number(1), size=number(32), camera_seed=number(2))
        write_dataset(studio, tmp_path / name / "dataset", dataset)
    assert contents(tmp_path / "numpy") == contents(tmp_path / "python")
    assert Output(yaw=torch.tensor([1, 2]), pitch=np.array(3.0)) == Output(yaw=[1, 2], pitch=3)
    assert json.dumps(DatasetSettings(identities=1, views=1, yaw_range=np.float32([-1, 1])).yaw_range)


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (Output, "yaw", "20"),
        (Output, "pitch", ["5"]),
        (Output, "size", None),
        (Output, "mesh", "no"),
        (Output, "background", (255, 0, 0)),
        (Settings, "prompt", ["pink hair"]),
        (Settings, "prompt_weight", -1),
        (Settings, "noise_seed", "1"),
        (Settings, "keep_background", True),
    ],
)
def test_a_bad_argument_is_named_as_python_writes_it(kind, name, value):
    with pytest.raises(UserError, match=f"`{name}`") as caught:
        kind(**{name: value})
    assert "--" not in str(caught.value)


def test_the_prompt_may_come_apart_from_the_settings(studio):
    studio.model.control.strength = 0.7
    assert studio.edit(studio.from_seed(1), "pink", Settings(strength=0.4)).settings.strength == 0.4
    with pytest.raises(UserError, match="give a `prompt` too"):
        studio.edit(studio.from_seed(1), settings=Settings(strength=0.4))


def test_paths_are_expanded_and_inputs_are_kept(studio, monkeypatch, tmp_path):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    small = Output(frames=1, size=32)
    studio.edit(studio.from_seed(1)).save("~/a", small)
    studio.from_file("~/a/subject.safetensors").save("~/copy.safetensors")
    assert (tmp_path / "copy.safetensors").exists()
    blend = studio.blend(studio.from_seed(2), studio.from_file("~/a/subject.safetensors"))
    for folder, cause in (("~/a", "is an input"), ("", "`folder` needs a path")):
        with pytest.raises(UserError, match=cause):
            studio.edit(blend).save(folder, small, overwrite=True)


def test_one_photo_may_have_a_face_chosen_and_another_a_crop(studio, red_faces):
    photo = discs((600, 400), (120, 250, 110), (400, 150, 200))
    subject = studio.from_photo([photo, photo], face=[0, None], crop=[None, np.array([40, 170, 200, 330])])
    assert subject.origin == {
        "photo": {"face": 0, "crop": None},
        "other_photos": [{"face": None, "crop": [40, 170, 200, 330]}],
    }
