"""The built-in prior."""

import shutil
from dataclasses import replace

import pytest
import torch

from nerf_diffusion.geometry import capsule
from nerf_diffusion.imaging.maps import sample_grid
from nerf_diffusion.priors.compact.prior import CompactPrior
from nerf_diffusion.rendering.raster import draw
from nerf_diffusion.storage import write_tensors


@pytest.fixture(scope="module")
def prior():
    return CompactPrior()


@pytest.fixture(scope="module")
def code(prior):
    return prior.sample(3)


@pytest.mark.parametrize(("yaw", "pitch"), [(0, 0), (140, 25)])
def test_the_features_lie_where_the_surface_is_drawn(prior, code, yaw, pitch):
    camera = prior.camera(yaw, pitch)
    drawn = torch.from_numpy(draw(replace(prior.surface(code), fringe=None), camera, 64).depth)
    render = prior.render(code, [camera], 64)
    assert render.features.shape == (1, prior.feature_channels, 64, 64)
    assert ((render.alpha[0, 0] > 0) != (drawn > 0)).float().mean() < 0.01
    assert (render.depth[0, 0] - drawn)[drawn > 0].abs().quantile(0.9) < 0.001


def test_a_seed_is_one_person_and_truncation_draws_people_together(prior, code):
    assert all(torch.equal(value, code[name]) for name, value in prior.sample(3).items())
    apart = [(prior.sample(4, share)["landmarks"] - prior.sample(5, share)["landmarks"]).norm() for share in (0.3, 1)]
    assert 0 < apart[0] < 0.5 * apart[1]


def test_blending_starts_at_one_person_and_passes_between_both(prior, code):
    other = prior.sample(7)
    assert (prior.blend(code, other, 0)["texture"].int() - code["texture"]).abs().max() <= 1
    blend = prior.blend(code, other, 0.5)
    first, middle, second = (
        sample_grid(each["texture"].float(), capsule.locate(each["landmarks"])[0][None])
        for each in (code, blend, other)
    )
    assert (middle - (first + second) / 2).abs().median() < 0.2 * (first - second).abs().median()
    assert (blend["hair"].float() - code["hair"]).abs().mean() < 0.2 * (
        other["hair"].float() - code["hair"]
    ).abs().mean()


def test_geometry_only_features_are_blind_to_colour(prior, code):
    blind, cameras = CompactPrior(geometry_only=True), [prior.camera(10, 0)]
    darker = {**code, "texture": code["texture"] // 2}
    assert torch.equal(*(blind.render(each, cameras, 32).features for each in (code, darker)))
    assert not torch.equal(*(prior.render(each, cameras, 32).features for each in (code, darker)))


def test_a_copy_from_before_the_finishing_network_still_draws_people(prior, code, tmp_path):
    shutil.copy(prior.folder / "field.safetensors", tmp_path)
    write_tensors(tmp_path / "people.safetensors", "people", 1, {"kinds": torch.zeros(1)})
    older = CompactPrior(tmp_path)
    assert (older.fingerprint, older.people_hash) == (prior.fingerprint, prior.people_hash)
    assert torch.equal(older.sample(3)["texture"], code["texture"])
