"""The built-in prior."""

import shutil
from dataclasses import replace

import pytest
import torch

from nerf_diffusion.imaging.maps import sample_image
from nerf_diffusion.priors.compact.features import TraitField
from nerf_diffusion.priors.compact.prior import CompactPrior
from nerf_diffusion.rendering.raster import draw
from tests.people import ball_person


@pytest.fixture(scope="module")
def prior(compact):
    return compact.model.prior


@pytest.fixture(scope="module")
def code(seed_3):
    return seed_3.code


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
    apart = [
        torch.pdist(torch.stack([prior.sample(seed, share)["landmarks"].flatten() for seed in (4, 5, 6)])).mean()
        for share in (0.3, 1)
    ]
    assert 0 < apart[0] < 0.5 * apart[1]


def test_a_copy_from_before_the_finishing_network_still_draws_people(prior, code, tmp_path):
    shutil.copy(prior.folder / "field.safetensors", tmp_path)
    copy = CompactPrior(tmp_path)
    assert copy.people_hash == prior.people_hash and torch.equal(copy.sample(3)["landmarks"], code["landmarks"])


def test_blending_starts_at_one_person_and_passes_between_both(prior, code, seeded):
    other = seeded(7).code
    assert torch.equal(prior.blend(code, other, 0)["skin.texture"], code["skin.texture"])
    blend, front = prior.blend(code, other, 0.5), prior.camera(0, 0)
    first, middle, second = (
        sample_image(prior.image(each, [front], 256)[0], front.project(each["landmarks"])[None])
        for each in (code, blend, other)
    )
    assert (middle - (first + second) / 2).abs().median() < 0.2 * (first - second).abs().median()
    assert torch.equal(blend["hair.texture"], code["hair.texture"])


def test_geometry_only_features_are_blind_to_colour(prior, code):
    blind, cameras = CompactPrior(geometry_only=True), [prior.camera(10, 0)]
    darker = {name: each // 2 if name.endswith(".texture") and len(each) == 3 else each for name, each in code.items()}
    assert torch.equal(*(blind.render(each, cameras, 32).features for each in (code, darker)))
    assert not torch.equal(*(prior.render(each, cameras, 32).features for each in (code, darker)))


def test_clothes_are_not_skin_whatever_their_colour(prior):
    traits, _ = TraitField(ball_person(masked=True), prior.average_face).seen_from(prior.camera(0, 0), 64)
    skin, hair = traits.skin[0, :, 32], traits.hair[0, :, 32]
    assert skin[30] > 0.99 and skin[42] < 0.01 and skin[-1] < 0.01  # the brow, the mask and the chest
    assert hair[16] > 0.9 and hair[30] < 0.01
