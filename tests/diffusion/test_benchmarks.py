"""The full-size benchmarks still run, at their tiny size. Nothing here is timed."""

import importlib
import json
from pathlib import Path

import pytest

from tests.fakes import FakePrior


@pytest.fixture
def run(monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
        script = importlib.import_module(name)
        monkeypatch.setattr(script, "open_prior", lambda *_: FakePrior())
        monkeypatch.setattr(script, "VIEWS", 2, raising=False)
        script.main(["--tiny", "--device=cpu", *arguments])
        return json.loads(capsys.readouterr().out)

    return run


def test_sampling(run):
    result = run("full_size", "--steps=20", "--error-latent=8")
    assert "paper view, float32 against stock view, float32" in result["times faster"]
    assert any(name.startswith("baked turntable of a second edit") for name in result["times faster"])
    assert 0 < result["mean error of 255"]["float32, reuse 2"] < 10


def test_training(run):
    result = run("training_step")
    assert len(result["losses"]) == 2
    assert result["trained parameters"] > 0
