"""The unedited pass is sampled once for a person and their settings."""

import gc
import weakref
from dataclasses import replace

import pytest
import torch

from nerf_diffusion.editing.baked import bake
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.editing.unedited import PASSES_KEPT
from tests.fakes import FakePrior, fake_model, fake_subject

SETTINGS = Settings("hat", steps=2)


@pytest.fixture(autouse=True)
def no_lifting(monkeypatch):
    """`bake` then gives the change of colour itself."""
    monkeypatch.setattr("nerf_diffusion.editing.resampling.recoloured", lambda surface, cameras, change: change)


def baked(model, settings=SETTINGS, seed=0):
    """The change, and how many samples went through the UNet."""
    samples = []
    hook = model.backbone.unet.register_forward_pre_hook(lambda _, inputs: samples.append(len(inputs[0])))
    change = bake(model, fake_subject(seed), settings)
    hook.remove()
    return change, sum(samples)


def test_a_second_edit_costs_half_and_gives_the_same():
    model, other = fake_model(), replace(SETTINGS, prompt="beard", prompt_weight=2)
    _, first = baked(model)
    change, second = baked(model, other)
    assert second == first / 2
    assert torch.equal(change, baked(fake_model(), other)[0])


@pytest.mark.parametrize(
    "changed", [{"noise_seed": 1}, {"guidance": 3}, {"steps": 3}, {"saturated": True}, {"reuse": 2}]
)
def test_other_settings_have_a_pass_of_their_own(changed):
    model, other = fake_model(), replace(SETTINGS, **changed)
    baked(model)
    assert torch.equal(baked(model, other)[0], baked(fake_model(), other)[0])


def test_so_have_other_people_and_priors_and_only_the_last_few_are_kept():
    model = fake_model()
    costs = [baked(model, seed=seed)[1] for seed in (*range(PASSES_KEPT + 1), PASSES_KEPT, 0)]
    assert costs == [costs[0]] * (PASSES_KEPT + 1) + [costs[0] / 2, costs[0]]
    model.prior = FakePrior("another")
    assert baked(model)[1] == costs[0]


def test_the_passes_do_not_keep_a_model_alive():
    model = fake_model()
    baked(model)
    unet = weakref.ref(model.backbone.unet)
    del model
    gc.collect()
    gc.collect()  # the first one frees the control, and with it the passes
    assert unet() is None
