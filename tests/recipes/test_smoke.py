"""A step of each kind of recipe, on data made here. The real ones take hours, and other people's data."""

import random
import shutil

import pytest
import torch

from nerf_diffusion.diffusion.compact.backbone import CompactBackbone
from nerf_diffusion.diffusion.control import IdentityControl
from nerf_diffusion.diffusion.portrait.backbone import PortraitModel
from nerf_diffusion.geometry import capsule
from nerf_diffusion.geometry.voxels import voxel_centres
from nerf_diffusion.hair_decoder.network import HairDecoder, from_bytes
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import sample_grid, sample_image
from nerf_diffusion.priors.compact.prior import CompactPrior
from nerf_diffusion.priors.compact.warping import FRONT
from nerf_diffusion.reconstruction.volume_network import VolumeNetwork
from nerf_diffusion.storage import read_tensors
from recipes import observations
from recipes.__main__ import STAGES
from recipes.edits import train as edits
from recipes.edits import views
from recipes.fitting import run_stages
from recipes.hair_decoder import examples as hair_examples
from recipes.hair_decoder import train as hair_training
from recipes.head import volumes
from recipes.head.figures import Dice, Figures
from recipes.miniature import pictures, styles
from recipes.miniature import views as miniature_views
from recipes.miniature.plan import DOWNSCALE, Plan
from recipes.portraits import measured
from recipes.portraits import stages as portraits
from recipes.portraits import train as portrait_training
from recipes.workshop import Portrait, Workshop


@pytest.fixture
def shop(tmp_path):
    return Workshop(tmp_path / "shared", tmp_path / "build", tmp_path / "weights", bfloat16=False)


def test_stages_carry_on_from_the_one_that_failed(shop):
    ran, broken = [], {"views"}

    def stage(name):
        return lambda _: 1 / (name not in broken) and ran.append(name)

    with pytest.raises(ZeroDivisionError):
        run_stages({name: stage(name) for name in STAGES}, shop, shop.build)
    broken.clear()
    run_stages({name: stage(name) for name in STAGES}, shop, shop.build)
    assert ran == list(STAGES)


def test_the_volume_network_learns_from_figures(shop):
    def ball(height, radius):
        return (voxel_centres() - torch.tensor([0, height, 0])).norm(dim=-1)[None] - radius

    figures = Figures(
        {"bodies": ball(0, 0.09).minimum(ball(-0.25, 0.15)), "hair": ball(0.03, 0.09), "hats": ball(0.1, 0.07)}
    )
    torch.manual_seed(0)
    network, taught = VolumeNetwork(), volumes.lesson(figures, Dice(1, torch.Generator().manual_seed(0)), views=2)
    network.skull.copy_(figures.skull)
    optimiser, totals = torch.optim.Adam(network.parameters(), 1e-5), []  # with no warm-up, more overshoots
    for _ in range(2):
        totals.append(sum(volumes.losses(shop, network, taught, trust=0).values()))
        optimiser.zero_grad()
        totals[-1].backward()
        optimiser.step()
    assert totals[1] < totals[0]


def test_a_cutout_keeps_the_face_where_its_camera_has_it(shop, compact, monkeypatch):
    seen = compact.model.prior._people.observe(3)
    monkeypatch.setattr(observations, "observed", lambda _: seen)
    cut = observations.cutout(shop, Portrait(shop.shared / "3.jpg", shop.build / "3.npz", {}, False))
    wide, close = (
        sample_image(each.colour, each.camera.project(each.landmarks[anatomy.KEYPOINTS])[None]) for each in (seen, cut)
    )
    assert (wide - close).abs().mean() < 0.015 and cut.camera.focal == pytest.approx(FRONT.focal, rel=0.01)


def test_the_edits_recipe_writes_weights_that_the_package_opens(shop, compact, seed_3, monkeypatch):
    prior = compact.model.prior
    one = views.views_of(prior.person(seed_3.code), prior.average_face, random.Random(0))
    people = {name: each.expand(views.STYLE_SIZE + 1, *each.shape) for name, each in one.items()}
    people["outline"] = people["outline"] + torch.randn(people["outline"].shape, generator=torch.Generator())
    for module in (views, edits):
        monkeypatch.setattr(module, "load_views", lambda _: people)
    monkeypatch.setattr(views, "average_face", lambda _: prior.average_face)
    monkeypatch.setattr(edits, "STEPS", 1)
    monkeypatch.setattr(edits, "_BATCH_AT_STRIDE", {4: 2, 2: 1, 1: 1})
    run_stages({name: STAGES[name] for name in ("field", "edits", "backbone")}, shop, shop.build)

    rebuilt = CompactPrior(shop.weights / "prior")
    backbone = CompactBackbone(shop.weights / "backbone")
    control = IdentityControl.load(shop.weights / "control", rebuilt.fingerprint, backbone.fingerprint)
    assert rebuilt.style(seed_3.code).shape == (prior.style_size,) and control.design == compact.model.control.design


def test_the_miniature_learns_from_views_that_match_their_shape(tmp_path, seed_3, monkeypatch):
    monkeypatch.setattr(CompactPrior, "sample", lambda *_: seed_3.code)
    plan = Plan(build=tmp_path, people=1)
    miniature_views.render(plan)
    pictures.paint_pictures(plan)
    (own,), painted = miniature_views.load_views(plan), pictures.load_pictures(plan)
    depth, camera = own["depth"][0, 0].float(), miniature_views.RIG.camera(own["angles"][0], plan.size // DOWNSCALE)
    where, distance = capsule.locate(camera.points(depth))
    assert (sample_grid(own["radius"][None], where)[0] - distance)[depth > 0].abs().median() < 0.002
    hat = own["hats"][0, 3] > 127
    assert hat[:30].float().mean() > 0.3 and not hat[80:].any()
    edited = painted["places"].any(1)
    change = (painted["pictures"] / 1 - own["rgba"][painted["view"], :3]) * (own["rgba"][painted["view"], 3:] == 255)
    assert change[~edited].abs().max() <= 1 < change[edited].abs().mean()


def test_the_miniature_mirrors_landmarks_onto_their_opposites(compact):
    order = styles.mirror_order(compact.model.prior.average_face)
    assert set(order[anatomy.LEFT_EYE].tolist()) == set(anatomy.RIGHT_EYE)
    assert order[order].tolist() == list(range(anatomy.POINTS))


def test_the_portrait_model_is_published_as_the_package_reads_it(shop, compact, monkeypatch):
    prior, rows = compact.model.prior, []
    caption = {"haircut": "bob", "hair texture": "wavy", "fringe": "none", "facial hair": "goatee", "source": "faker"}
    one = measured.row(prior._people.observe(3), prior.average_face, caption | {"age": 20, "sharpness": 1})
    for age in range(20, 80, 6):
        # Only the chin moves with age.
        landmarks = torch.zeros(anatomy.POINTS, 3).index_fill(0, torch.tensor(anatomy.CHIN), age / 1000)
        rows.append(one | {"landmarks": landmarks, "caption": one["caption"] | {"age": age}})
    measured.save_rows(shop, rows)
    shutil.copytree(prior.folder, shop.weights / "prior")
    for name, value in {"_CODEC_EXAMPLES": 10, "_BATCH": 2, "STEPS": 1, "CONTROL_STEPS": 1}.items():
        monkeypatch.setattr(portrait_training, name, value)
    monkeypatch.setattr(portraits, "_SEEDS", [0])
    run_stages({name: STAGES[name] for name in ("describer", "portrait", "portrait-control")}, shop, shop.build)
    ageing = read_tensors(shop.weights / "portrait/describer.safetensors", "describer", 1)[0]["ageing"]
    assert ageing[anatomy.CHIN].tolist() == pytest.approx([0.001] * 3, rel=0.01) and not ageing[anatomy.NOSE_TIP].any()
    model = PortraitModel(shop.weights / "portrait")
    (drawn,) = model.draw([caption], 0, kept=model.draw([caption], 1)[0].hair)
    assert drawn.hair.depth.shape == (1, 64, 64) and drawn.face.lines.isfinite().all()


def test_the_hair_decoder_is_trained_and_published_as_the_package_reads_it(shop, compact, monkeypatch):
    caption = {"hair texture": "wavy", "facial hair": "beard", "source": "faker", "sharpness": 1.0}
    example = hair_examples.example(compact.model.prior._people.observe(3), caption)
    torch.manual_seed(0)
    untrained = HairDecoder().state_dict()
    stages = [torch.nn.Conv2d(*widths, 2, 2) for widths in ((3, 128), (128, 256), (256, 512))]
    for name, value in {"STEPS": 1, "BATCH": 2, "CROP": 128, "vgg_stages": lambda: stages}.items():
        monkeypatch.setattr(hair_training, name, value)
    hair_training.fit_decoder(shop, [example])
    trained = from_bytes(read_tensors(shop.weights / "portrait/hair_decoder.safetensors", "hair decoder", 1)[0])
    HairDecoder().load_state_dict(trained)
    assert 0 < (trained["out.bias"] - untrained["out.bias"]).abs().min() < 1e-3
