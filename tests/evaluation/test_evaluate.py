"""The whole evaluation, on small models and on folders of frames."""

import itertools
import json
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from PIL import Image

from nerf_diffusion.errors import RejectedError, UserError
from nerf_diffusion.evaluation import methods, run
from nerf_diffusion.evaluation.comparisons import orderings
from nerf_diffusion.evaluation.folders import turns_in
from nerf_diffusion.evaluation.report import table
from nerf_diffusion.evaluation.run import evaluate
from nerf_diffusion.evaluation.settings import ROWS, EvaluationSettings
from nerf_diffusion.metrics import frechet
from nerf_diffusion.metrics.identity import Sighting
from tests.fakes import FakeBackbone, FakePrior, fake_model
from tests.metrics.test_metrics import texture


class MeanColour:
    """Stands in for dlib: a face is its picture's mean colour."""

    name = "mean colour"

    def sight(self, picture):
        points = np.array([[48.0, 24], [38, 24], [16, 24], [26, 24], [32, 40]])
        return Sighting(False, points, picture.mean((0, 1)) / 255)


@pytest.fixture
def small(monkeypatch, tmp_path):
    models = {
        "token": fake_model,
        "plain": lambda: fake_model(token_slots=0),
        "stranger": lambda: fake_model(FakePrior("another"), token_slots=0),
    }
    colours = frechet.Extractor("frechet_dinov2", "colours", 8, lambda pictures: pictures.float().mean((2, 3)))
    monkeypatch.setattr(methods, "load_model", lambda name, *_: models[name]())
    monkeypatch.setattr(run, "Embedder", MeanColour)
    monkeypatch.setattr(frechet, "dinov2", lambda device: colours)
    return EvaluationSettings(tmp_path / "out", "token", identities=2, views=5, size=64, steps=1)


def write_frames(folder, pictures):
    folder.mkdir(parents=True)
    for index, picture in enumerate(pictures):
        Image.fromarray(picture).save(folder / f"frame{index + 7}.PNG", "PNG")


def test_every_row_is_scored_and_written(small, tmp_path):
    write_frames(tmp_path / "real", [texture(80, seed)[:70] for seed in range(3)])
    result = evaluate(replace(small, baseline="plain", real=tmp_path / "real"))
    stored = json.loads((small.out / "metrics.json").read_text())
    rows = stored["rows"]
    assert tuple(rows) == ROWS
    for row in rows.values():
        for name in ("tl1", "tl2", "tl4", "fi", "flow_tl1"):
            assert row["intervals"][name][0] <= row[name] <= row["intervals"][name][1]
        assert row["coverage"] == pytest.approx(np.pi * 0.362**2, abs=0.04)  # the ball's disc
        assert row["frechet_dinov2"] > 0
    # The prior is consistent, baking keeps it so, and a random network's views are not.
    assert rows["prior"]["tl1"] < 0.005
    assert rows["baked"]["excess_tl1"] < rows["identity"]["excess_tl1"] / 2
    assert len({rows[name]["tl1"] for name in ROWS}) == len(ROWS)
    assert (stored["embedder"], stored["real"]["pictures"], len(stored["orderings"])) == ("mean colour", 3, 13)
    assert (small.out / "metrics.md").read_text(encoding="utf-8") == table(result) == table(stored)
    assert f"{rows['identity']['tl4']:.4f} ±" in table(result)
    for name, row in stored["new_noise"]["rows"].items():
        assert row["tl1"] > 2 * rows[name]["tl1"]
    assert "FID" not in table(result)
    assert Image.open(small.out / "figure.png").size == (1612, 930)


def test_a_model_without_a_token_is_the_baseline(small):
    assert list(methods.open_methods(replace(small, model="plain"))) == ["prior", "controlnet", "baked"]


def test_guidance_is_raised_where_the_two_equations_would_agree(small, monkeypatch):
    monkeypatch.setattr(FakeBackbone, "guidance", 1.0)
    assert methods.open_methods(small)["saturated"].settings.guidance == 2
    assert methods.open_methods(small)["baked"].settings.guidance == 1
    assert methods.open_methods(replace(small, guidance=1))["saturated"].settings.guidance == 1


def test_another_methods_frames_are_scored_with_no_model(small, tmp_path):
    wide = texture(96)
    steady = [wide[:64, 2 * index :][:, :64] for index in range(6)]
    write_frames(tmp_path / "frames/1/images", steady)
    write_frames(tmp_path / "frames/2", [picture + np.uint8(index % 2 * 20) for index, picture in enumerate(steady)])
    (tmp_path / "frames/2/._frame8.PNG").write_bytes(b"what macOS leaves")
    assert [path.stem for path in turns_in(tmp_path / "frames")[1]] == [f"frame{index}" for index in range(7, 13)]

    rows = evaluate(replace(small, model="never opened", frames=tmp_path / "frames"))["rows"]
    people = rows["frames"]["per_person"]
    assert list(rows) == ["frames"]
    assert people["tl1"] == pytest.approx([0, 20 / 255], abs=0.008)
    assert people["tl2"] == pytest.approx([0, 0], abs=0.008)


def test_dlib_scores_a_still_picture_as_one_person_and_reports_no_face(tmp_path):
    write_frames(tmp_path / "frames", [texture(64)] * 5)
    result = evaluate(EvaluationSettings(tmp_path / "out", frames=tmp_path / "frames", size=64))
    row = result["rows"]["frames"]
    assert "dlib" in result["embedder"]
    assert (row["tl4"], row["fi"], row["faces_found"], row["coverage"]) == pytest.approx((0, 0, 0, 1), abs=1e-6)


@pytest.mark.parametrize(
    ("gaps", "verdict"), [((2, 2.1, 1.9), "holds"), ((-2, -2.1, -1.9), "reversed"), ((2, -1, 1), "unresolved")]
)
def test_orderings_compare_person_by_person(gaps, verdict):
    lower = np.array([10.0, 50, 90])
    rows = {
        name: {"per_person": dict.fromkeys(("tl1", "tl2", "tl4", "fi"), values)}
        for name, values in (("identity", lower), ("controlnet", lower + gaps))
    }
    assert {(test["lower"], test["verdict"]) for test in orderings(rows)} == {("identity", verdict)}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"views": 8}, "must be odd"),
        ({"identities": 0}, "--identities"),
        ({"step_deg": float("nan")}, "--step-deg"),
        ({"rows": "prior,best"}, "--rows"),
        ({"step_deg": 30}, "stops at 45"),
        ({"rows": "controlnet"}, "needs a --baseline"),
        ({"baseline": "stranger"}, "another prior"),
        ({"prompt": "unknown"}, "does not know"),
        ({"real": "no such folder"}, "Cannot read"),
        ({"frames": "."}, "at least 5 frames"),
    ],
)
def test_bad_settings_are_refused_and_leave_nothing(small, change, cause, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match=cause):
        evaluate(replace(small, **change))
    assert not small.out.exists()


def test_an_earlier_evaluation_survives_refusal_and_interruption(small):
    small = replace(small, rows="prior", identities=1)
    evaluate(small)
    before = {path: path.read_bytes() for path in small.out.iterdir()}

    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(UserError, match="--overwrite"):
        evaluate(small)
    with pytest.raises(KeyboardInterrupt):
        evaluate(replace(small, overwrite=True, first_seed=1), interrupt)
    assert {path: path.read_bytes() for path in small.out.iterdir()} == before

    (small.out / "metrics.md").write_text("with my remarks")
    with pytest.raises(UserError, match="has been changed"):
        evaluate(replace(small, overwrite=True))
    (small.out / "metrics.json").write_text('{"accuracy": 1}')
    with pytest.raises(UserError, match="not a nerf-diffusion metrics file"):
        evaluate(replace(small, overwrite=True))


def test_a_person_whom_the_safety_checker_rejects_is_left_out_of_every_row(small, monkeypatch):
    calls = itertools.count()

    def screen(self, pictures):
        if next(calls) == 1:
            raise RejectedError

    monkeypatch.setattr(FakeBackbone, "screen", screen)
    result = evaluate(replace(small, identities=3, first_seed=5))
    rest = evaluate(replace(small, first_seed=6, rows="prior", overwrite=True))["rows"]["prior"]
    assert result["skipped"] == [5] and {row["identities"] for row in result["rows"].values()} == {2}
    assert result["rows"]["prior"]["per_person"] == rest["per_person"] and "rejected 1 person" in table(result)


def test_with_a_baseline_the_frechet_distance_is_to_the_priors_renders(small):
    rows = evaluate(replace(small, baseline="plain"))["rows"]
    assert rows["prior"]["frechet_dinov2"] < 1e-6 < rows["identity"]["frechet_dinov2"]


def test_inception_is_in_eval_mode_and_resizes_pictures_itself(monkeypatch):
    class Inception(torch.nn.Module):
        def __init__(self, *_):
            super().__init__()

        def forward(self, pictures):
            return [torch.tensor([[self.training, pictures.shape[-1]]])]

    monkeypatch.setitem(sys.modules, "torch_fidelity", SimpleNamespace(FeatureExtractorInceptionV3=Inception))
    monkeypatch.setattr(frechet, "find_spec", bool)
    assert frechet.inception().features([texture(64)]).tolist() == [[False, 64]]
