"""Both consistency modes, on a ball whose true colours are known."""

import subprocess
import sys

import numpy as np
import pytest
import torch

from nerf_diffusion.diffusion.sampler import sample
from nerf_diffusion.editing import sampling
from nerf_diffusion.editing.baked import anchors, bake
from nerf_diffusion.editing.paper import sample_views
from nerf_diffusion.editing.sampling import settled
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.editing.tying import DepthTie
from nerf_diffusion.errors import UserError
from nerf_diffusion.geometry.records import Picture
from nerf_diffusion.rendering.raster import draw
from tests.fakes import FakeBackbone, FakePrior, fake_model, fake_subject

PRIOR, SUBJECT = FakePrior(), fake_subject()
CAMERAS = anchors(PRIOR)
VIEWS = PRIOR.render(SUBJECT.code, CAMERAS, 64)


@pytest.fixture(scope="module")
def model():
    return fake_model()


def test_tying_keeps_a_change_that_the_views_agree_on_and_each_views_own_detail():
    detail = torch.randn_like(VIEWS.colour)
    agreed = detail + VIEWS.colour
    error = (DepthTie(CAMERAS, VIEWS.depth, detail)(agreed) - agreed).abs()
    assert error.mean() < 0.001
    assert error.max() < 0.05


def test_tying_follows_the_squarest_view_and_spares_the_background():
    change = torch.tensor([-1.0, 0.0, 1.0]).view(3, 1, 1, 1).expand(-1, 1, 64, 64)
    tied = DepthTie(CAMERAS, VIEWS.depth, torch.zeros_like(change))(change)
    assert torch.equal(tied[VIEWS.depth == 0], change[VIEWS.depth == 0])
    for yaw in (-0.6, 0.0, 0.3, 0.6):
        point = 0.1 * torch.tensor([np.sin(yaw), 0, np.cos(yaw)], dtype=torch.float32)
        pixels = [(camera.project(point)[:2] * 64).long() for camera in CAMERAS]
        values = torch.stack([view[0, down, across] for view, (across, down) in zip(tied, pixels, strict=True)])
        assert values.max() - values.min() < 0.12
        assert values.mean().item() == pytest.approx(yaw, abs=0.25)


@pytest.mark.parametrize(("steps", "tied_steps"), [(4, 3), (10, 8)])
def test_the_last_steps_are_left_untied(model, steps, tied_steps):
    sampler, calls = sampling.SubjectSampler(model, SUBJECT.code, Settings("hat"), None), []
    given = (model.backbone, model.control, sampler.hint(CAMERAS), sampler.guidance())
    tied = sample(*given, steps=steps, tie=lambda clean: calls.append(1) or clean + 1)
    assert len(calls) == tied_steps
    assert not torch.allclose(tied, sample(*given, steps=steps), atol=1e-3)


def baked_by(monkeypatch, edit):
    """Bake with a backbone that always darkens, and that applies `edit(colour, height)` when prompted."""
    darker = VIEWS.colour - 0.1
    pictures = iter([edit(darker, VIEWS.features[:, 4:5]), darker])
    monkeypatch.setattr(sampling.SubjectSampler, "decode", lambda *_: Picture(next(pictures)))
    camera = PRIOR.camera(15, 10)  # no anchor's
    truth = PRIOR.render(SUBJECT.code, [camera], 64)
    ours = torch.from_numpy(draw(bake(fake_model(), SUBJECT, Settings("hat")), camera, 64).rgba).permute(2, 0, 1) / 255
    inside = (ours[3] == 1) & (truth.alpha[0, 0] == 1)
    return ours[:3], truth.colour[0], inside & (truth.features[0, 4] > 0.2), inside & (truth.features[0, 4] < -0.2)


def test_baking_carries_the_edit_to_new_views_and_leaves_the_rest(monkeypatch):
    ours, truth, top, bottom = baked_by(monkeypatch, lambda colour, height: colour - 0.1 * (height > 0))
    assert (ours - truth)[:, top].median().item() == pytest.approx(-0.1, abs=0.005)
    assert (ours - truth)[:, bottom].abs().max() < 0.015


def test_the_old_face_does_not_show_through_an_edit_that_replaces_it(monkeypatch):
    green = torch.tensor([0.0, 1.0, 0.0]).view(3, 1, 1)
    ours, _, top, _ = baked_by(monkeypatch, lambda colour, height: torch.where(height > 0, green, colour))
    assert (ours - green)[:, top].abs().mean() < 0.02


def test_with_no_prompt_nothing_is_denoised_and_diffusers_is_not_imported():
    script = """
import sys
from nerf_diffusion.editing import baked, paper, sampling, settings
from tests.fakes import fake_model, fake_subject
model = fake_model()
baked.bake(model, fake_subject(), sampling.settled(model, settings.Settings(" ")))
assert not model.denoiser_loaded and not {"diffusers", "transformers", "accelerate"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=__file__.rpartition("tests")[0])


def test_a_paper_view_is_the_same_alone_and_has_the_priors_outline(model):
    reports, settings = [], Settings("hat", "paper")
    frames = list(sample_views(model, SUBJECT, CAMERAS, 64, settings, lambda *report: reports.append(report[1:])))
    (alone,) = sample_views(model, SUBJECT, CAMERAS[2:], 64, settings)
    assert np.array_equal(alone.rgba, frames[2].rgba)
    assert not np.array_equal(frames[0].rgba, frames[2].rgba)
    assert np.abs(alone.rgba[..., 3] / 255 - VIEWS.alpha[2, 0].numpy()).mean() < 0.01
    assert alone.depth[32, 32] == pytest.approx(0.9, abs=0.001)
    assert reports == sorted(reports)
    assert reports[-1] == (9, 9)


def test_an_overlay_lies_over_the_head_and_beyond_its_outline():
    backbone, overlay = FakeBackbone(), torch.zeros(1, 4, 32, 32)
    overlay[:, 0], overlay[:, 3, 12:20] = 1, 0.5
    backbone.decode = lambda _: Picture(torch.zeros(1, 3, 32, 32), overlay=overlay)
    (frame,) = sample_views(fake_model(backbone=backbone), SUBJECT, CAMERAS[1:2], 64, Settings("hat", "paper"))
    np.testing.assert_allclose(frame.rgba[32, [32, 1]], [[128, 0, 0, 255], [255, 0, 0, 128]], atol=1)
    assert frame.rgba[14, 32].tolist() == [0, 0, 0, 255]


def test_defaults_are_the_models_and_what_it_cannot_honour_is_refused(model):
    assert settled(model, Settings("hat")) == Settings("hat", guidance=2, steps=3)
    assert settled(model, Settings("hat", guidance=0)).guidance == 0
    refused = {"prompt": "unknown", "strength": 0.5, "negative_prompt": "blur", "steps": 5000}
    for name, value in refused.items():
        with pytest.raises(UserError, match=r"unknown|model='sd15'|`steps`"):
            bake(model, SUBJECT, Settings(**{"prompt": "hat", name: value}))


@pytest.mark.parametrize(
    "bad",
    [
        {"steps": 0},
        {"reuse": 0},
        {"guidance": float("nan")},
        {"prompt_weight": -1},
        {"strength": 0},
        {"consistency": "fast"},
        {"shape": "new"},
        {"keep_background": True},
        {"prompt": "x" * 5000},
        {"prompt": "", "negative_prompt": "blur"},
    ],
)
def test_bad_settings_are_refused(bad):
    with pytest.raises(UserError):
        Settings(**{"prompt": "hat"} | bad).check_prompted()
