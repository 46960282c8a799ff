"""The paper's training and both ways of viewing, on the built-in prior and backbone."""

import numpy as np
import pytest

from nerf_diffusion.diffusion.compact import backbone as compact_backbone
from nerf_diffusion.editing.baked import bake
from nerf_diffusion.editing.paper import sample_views
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.errors import UserError
from nerf_diffusion.model import load_model
from nerf_diffusion.priors.compact import prior as compact_prior
from nerf_diffusion.rendering.raster import draw
from nerf_diffusion.training.run import train
from nerf_diffusion.training.settings import TrainingSettings
from tests.fakes import fake_subject
from tests.published import tiny_eg3d


def test_a_trained_folder_outlives_the_built_in_weights(tmp_path, monkeypatch):
    options = {"out": tmp_path / "run", "batch_size": 1, "geometry_only": True, "preview_every": 0}
    train(TrainingSettings(steps=1, **options))
    for module in (compact_prior, compact_backbone):
        monkeypatch.setattr(module, "BUILT_IN", tmp_path / "gone")
    train(TrainingSettings(steps=2, **options))
    model = load_model((tmp_path / "run").rename(tmp_path / "moved"))
    assert model.prior.geometry_only
    assert model.projector_folder is None
    settings, subject = Settings(consistency="paper", steps=1), fake_subject(0, model.prior)
    assert next(sample_views(model, subject, [model.prior.camera(0, 0)], 64, settings)).rgba[32, 32, 3] == 255


def test_the_two_modes_show_the_same_edit():
    model = load_model()
    subject, camera = fake_subject(0, model.prior), model.prior.camera(20, 0)
    bare, baked = (draw(bake(model, subject, Settings(words)), camera, 64).rgba for words in ("", "pink hair"))
    (paper,) = sample_views(model, subject, [camera], 64, Settings("pink hair", "paper"))
    bare, baked, paper = (rgba[bare[..., 3] == 255][:, :3].astype(float) for rgba in (bare, baked, paper.rgba))
    changed = np.abs(baked - bare).max(1) > 25
    assert changed.mean() > 0.03
    assert np.abs(paper - baked)[changed].mean() < 0.6 * np.abs(bare - baked)[changed].mean()


def test_the_built_in_control_refuses_another_prior(tmp_path):
    with pytest.raises(UserError, match="another prior"):
        _ = load_model(prior=tiny_eg3d(tmp_path / "prior.pkl")).control
