"""The paper's claims, on the trained miniature and a few people. docs/miniature.md measures them on fifty."""

import numpy as np
import pytest
import torch
from diffusers import StableDiffusionPipeline

from benchmarks.edit_signs import SIGNS
from benchmarks.miniature import MINIATURE, edits_shown, photo_errors, sd15, views
from nerf_diffusion import Photo, Settings, Studio
from nerf_diffusion.editing import baked
from nerf_diffusion.editing.tying import DepthTie
from nerf_diffusion.evaluation.methods import Method
from nerf_diffusion.evaluation.run import evaluate
from nerf_diffusion.evaluation.settings import EvaluationSettings
from nerf_diffusion.metrics.temporal import flow_from_depth, temporal_loss
from nerf_diffusion.model import open_prior
from nerf_diffusion.progress import silent
from nerf_diffusion.rendering.raster import draw

SEED = 100  # one for all, whose surface is then made once
STEPS = 4  # of the usual 12, for time


@pytest.fixture(scope="module")
def identity():
    return Studio(MINIATURE / "identity")


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    models = {"model": str(MINIATURE / "identity"), "baseline": str(MINIATURE / "baseline")}
    few = {"identities": 3, "first_seed": SEED, "views": 5, "size": 200, "steps": STEPS}
    rows = "prior,controlnet,saturated,identity"
    return evaluate(EvaluationSettings(tmp_path_factory.mktemp("table"), prompt="", rows=rows, **models, **few))


def test_it_is_small_and_names_no_path_outside_itself():
    assert sum(path.stat().st_size for path in MINIATURE.rglob("*") if path.is_file()) < 30e6
    for name in ("identity", "baseline"):
        assert '"elsewhere": {}' in (MINIATURE / name / "model.json").read_text()


def test_its_seeds_have_the_priors_whole_spread(identity):
    prior = identity.model.prior
    assert torch.equal(prior.sample(SEED)["styles"], prior.sample(SEED, truncation=1)["styles"])


@torch.no_grad()
def test_a_kept_view_is_not_mistaken_for_another():
    prior = open_prior(str(MINIATURE / "prior.safetensors"), torch.device("cpu"))
    asked = [(prior.sample(seed), [prior.camera(yaw, 0)], 16) for seed, yaw in ((0, 0), (0, 9), (0, 0), (1, 0))]
    kept = [prior.render(*view).features for view in asked]
    with torch.enable_grad():  # under which none is kept
        assert all(torch.equal(prior.render(*view).features, own) for view, own in zip(asked, kept, strict=True))


def test_stock_diffusers_runs_the_backbone_and_its_words_count():
    pipeline = StableDiffusionPipeline.from_pretrained(MINIATURE / "backbone", dtype=torch.float32)
    prompts, noise = ["A photo of a person", "A photo of a person, pink hair"], torch.Generator().manual_seed(0)
    red, green, blue = pipeline(
        prompts, num_inference_steps=10, guidance_scale=2, generator=noise, output_type="pt"
    ).images.unbind(1)
    plain, pink = ((red > green + 0.18) & (blue > green + 0.04)).float().mean((1, 2))
    assert red.shape[1:] == (128, 128) and plain < 0.01 and pink > 0.05


def test_it_draws_different_people(table):
    row = table["rows"]["identity"]
    assert row["faces_found"] >= 0.95 and row["people_distance"] > 0.6


def test_the_token_steadies_the_person(table):
    """In colour. The paper's ordering of FI does not hold here."""
    for rows in (table["rows"], table["new_noise"]["rows"]):
        assert all(rows["identity"][score] < rows["controlnet"][score] for score in ("tl1", "tl2", "tl4"))
    assert rows["identity"]["tl1"] < 0.71 * rows["controlnet"]["tl1"]


def test_eq_3_cures_eq_2(table):
    cured, saturated = (table["rows"][name] for name in ("identity", "saturated"))
    assert cured["saturation_error"] < saturated["saturation_error"]
    assert cured["frechet_dinov2"] < saturated["frechet_dinov2"]


def test_the_control_and_the_token_give_the_priors_person(identity):
    subject = identity.from_seed(SEED)
    for view in views(identity, subject, Settings("", "paper", steps=STEPS, keep_background=True)):
        own = identity.model.prior.image(subject.code, [view.camera], 128)[0].permute(1, 2, 0).numpy()
        assert np.abs(view.rgb / 255 - own).mean() < 0.04


@pytest.mark.parametrize("consistency", ["paper", "baked"])
def test_the_backbones_six_edits_are_inherited(identity, consistency):
    assert edits_shown(identity, range(SEED, SEED + 1), consistency, STEPS) == dict.fromkeys(SIGNS, (1, 0))


def test_baking_removes_the_flicker(identity):
    def flicker(prompt, consistency):
        turn = Method(identity.model, Settings(prompt, consistency, steps=STEPS)).turn(SEED, 0, (0, 4), 256, silent)
        flow = flow_from_depth(turn.depths[0], turn.cameras[0], turn.depths[1], turn.cameras[1])
        return temporal_loss(*turn.pictures, flow)

    unedited = flicker("", "baked")
    assert flicker("metal mask", "baked") - unedited < 0.2 * (flicker("metal mask", "paper") - unedited)


def test_the_depth_tie_makes_the_anchor_views_agree(identity, monkeypatch):
    subject, prior, decode = identity.from_seed(SEED), identity.model.prior, identity.model.backbone.decode
    cameras, decoded = baked.anchors(prior), []
    depths = [draw(prior.surface(subject.code), camera, 128).depth for camera in cameras]
    monkeypatch.setattr(
        identity.model.backbone, "decode", lambda latents: decoded.append(decode(latents)) or decoded[-1]
    )

    def disagreement():
        decoded.clear()
        identity.edit(subject, settings=Settings("pink hair, skull", steps=STEPS))
        pictures = (decoded[0].colour * 255).byte().permute(0, 2, 3, 1).contiguous().numpy()
        flows = {side: flow_from_depth(depths[1], cameras[1], depths[side], cameras[side]) for side in (0, 2)}
        return sum(temporal_loss(pictures[1], pictures[side], flow) for side, flow in flows.items())

    tied = disagreement()
    monkeypatch.setattr(DepthTie, "__call__", lambda self, clean: clean)
    assert tied < 0.85 * disagreement()


def test_the_projector_gives_a_photos_pose_and_colours(identity, compact, seeded):
    each = [photo_errors(identity, Photo(compact.edit(seeded(seed)).picture(yaw=20, size=640))) for seed in range(3)]
    assert all(errors["pose"] < 6 and errors["skin"] < 6 and errors["hair"] < 10 for errors in each)
    for name in ("pose", "skin", "hair"):
        assert sum(errors[name] for errors in each) < sum(errors[f"{name}, average"] for errors in each) / 2


def test_sd15_makes_a_visible_edit_on_a_compact_head(seed_3):
    studio = sd15()
    plain, masked = (views(studio, seed_3, Settings(prompt, steps=STEPS)) for prompt in ("", "metal mask"))
    assert all(map(SIGNS["metal mask"], masked, plain)) and not any(map(SIGNS["metal mask"], plain, plain))
