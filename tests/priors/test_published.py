"""StyleNeRF and EG3D behind the prior's interface: options, cameras, codes and surfaces."""

import json

import numpy as np
import pytest
import torch

from nerf_diffusion.errors import UserError
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.surface import Surface
from nerf_diffusion.priors.loading import load_prior
from nerf_diffusion.priors.published.checkpoint import Options, Weights
from nerf_diffusion.priors.published.eg3d import EG3D
from nerf_diffusion.priors.published.prior import PublishedPrior
from nerf_diffusion.priors.published.rig import EYES_M
from nerf_diffusion.priors.published.stylenerf import StyleNeRF
from nerf_diffusion.priors.published.surface import carve, paint
from nerf_diffusion.rendering.raster import draw
from tests.published import BUNDLED, contents, tiny_eg3d, write_checkpoint

MANIFESTS = {
    **json.loads((BUNDLED / "stylenerf_manifest.json").read_text())["configs"],
    "eg3d": json.loads((BUNDLED / "eg3d_manifest.json").read_text()),
}


@pytest.fixture(scope="module", params=["StyleNeRF", "EG3D"])
def prior(request, tmp_path_factory):
    if request.param == "EG3D":
        return load_prior(tiny_eg3d(tmp_path_factory.mktemp("prior") / "tiny.pkl"))
    return load_prior(BUNDLED / "stylenerf_narrow_headcfg.pkl")


@pytest.mark.parametrize("name", MANIFESTS)
def test_full_size_layouts_are_accepted(name, tmp_path):
    manifest = MANIFESTS[name]
    tensors = {key: torch.ones(()).expand(shape) for key, shape in manifest["state_dict"].items()}
    kind = EG3D if name == "eg3d" else StyleNeRF
    generator = kind(Options(tmp_path, manifest["init_kwargs"]), Weights(tmp_path, tensors, torch.device("cpu")))
    assert (generator.style_rows, generator.style_size) == (manifest["num_ws"], 512)
    assert generator.feature_channels == manifest["init_kwargs"].get("synthesis_kwargs", {}).get("rgb_out_dim", 32)


def test_a_seed_is_one_person_and_truncation_pulls_toward_the_average(prior):
    first, again, other = (prior.style(prior.sample(seed, 1)) for seed in (3, 3, 4))
    assert torch.equal(first, again)
    assert not torch.allclose(first, other)
    average = prior.style(prior.sample(4, 0))
    torch.testing.assert_close(prior.style(prior.sample(3, 0.5)), (first + average) / 2)
    halfway = prior.blend(prior.sample(3, 1), prior.sample(4, 1), 0.5)
    prior.check(halfway)
    torch.testing.assert_close(prior.style(halfway), (first + other) / 2)


def test_cameras_have_the_angles_asked_for_and_frame_the_face(prior):
    camera = prior.camera(25, -10)
    assert camera.angles_deg == pytest.approx((25, -10), abs=1e-3)
    nose, eyes = camera.project(torch.tensor([[0, -0.01, 0.123], EYES_M]))
    assert nose[0] < eyes[0]
    assert eyes[:2].tolist() == pytest.approx([0.5, 0.45], abs=0.06)


def test_a_view_depends_on_neither_other_views_nor_the_person_before(prior):
    code, cameras = prior.sample(1), [prior.camera(-20, 0), prior.camera(10, 5)]
    together = prior.render(code, cameras, 16)
    between = prior.render(prior.sample(2), cameras[1:], 16)
    with torch.autocast("cpu", torch.bfloat16):
        alone = prior.render(code, cameras[1:], 16)
    assert together.features.shape == (2, prior.feature_channels, 16, 16)
    assert torch.equal(together.features[1:], alone.features)
    assert not torch.allclose(between.features, alone.features)
    assert torch.equal(together.depth > 0, together.alpha > 0.5)


def test_a_code_that_does_not_fit_is_refused(prior):
    code = prior.sample(0)
    for change in ({"styles": code["styles"][1:]}, {"styles": code["styles"] / 0}, {"photo": torch.zeros(3)}):
        with pytest.raises(UserError, match="does not fit"):
            prior.check({**code, **change})


def test_the_surface_shows_the_priors_picture(prior):
    code, camera = prior.sample(0), prior.camera(0, 0)
    frame = draw(prior.surface(code), camera, 64)
    shown = frame.rgba[..., 3] == 255
    same, other = (
        np.abs(prior.image(each, [camera], 64)[0].permute(1, 2, 0).numpy() * 255 - frame.rgba[..., :3])[shown].mean()
        for each in (code, prior.sample(1))
    )
    assert shown.mean() > 0.05
    assert same < 0.6 * other


def ellipsoid_view(camera, size):
    """Exact z-depth of an ellipsoid, and a colour that depends only on the point seen."""
    radii, centre = torch.tensor([0.075, 0.11, 0.1]), torch.tensor([0.01, 0.0, 0.0])
    origin, rays = (camera.position - centre) / radii, camera.rays(size) / radii
    a, b = rays.square().sum(-1), rays @ origin
    depth = ((-b - (b**2 - a * (origin @ origin - 1)).sqrt()) / a).nan_to_num(0)
    return depth[None], (0.5 + 0.4 * (camera.points(depth) * 60).sin()).permute(2, 0, 1)


def test_views_of_an_ellipsoid_give_its_shape_and_colours_from_a_new_camera():
    cameras = [Camera.orbit(yaw, pitch, 1.2, 4.5) for yaw, pitch in [(0, 0), (-27, 0), (27, 0), (0, -13), (0, 13)]]
    depths, pictures = map(torch.stack, zip(*(ellipsoid_view(camera, 128) for camera in cameras), strict=True))
    new = Camera.orbit(15, 6, 1.2, 4.5)
    frame = draw(Surface(paint(carve(cameras, depths), cameras, pictures)), new, 128)
    depth, colour = (truth.permute(1, 2, 0).numpy() for truth in ellipsoid_view(new, 128))
    drawn, true = frame.depth > 0, depth[..., 0] > 0
    drawn[104:] = true[104:] = False  # a head always has a neck
    assert (drawn & true).sum() / (drawn | true).sum() > 0.98
    assert np.median(np.abs(frame.depth - depth[..., 0])[drawn & true]) < 0.001
    assert np.abs(frame.rgba[..., :3] / 255 - colour)[drawn & true].mean() < 0.02


def outputs(tmp_path, options, tensors):
    prior = PublishedPrior(write_checkpoint(tmp_path / "variant.pkl", options, tensors))
    generator, code = prior.generator, prior.sample(0)
    rays = generator.rig.rays(prior.camera(10, 0), 4)
    aggregated = generator.aggregate(generator.scene(code["styles"], code["background"]), *rays)
    return aggregated, generator.upsample(aggregated, code["styles"])


@pytest.mark.parametrize(
    ("group", "switch", "changes"),
    [
        ("foreground_kwargs", {"normalized_feat": True}, {"features", "image"}),
        ("background_kwargs", {"normalized_feat": True}, {"features", "image"}),
        ("upsampler_kwargs", {"no_residual_img": True}, {"image"}),
        ("upsampler_kwargs", {"magnitude_ema_beta": -1}, {"image"}),
        ("camera_kwargs", {"ray_align_corner": True}, {"features", "rgb", "depth", "image"}),
        ("camera_kwargs", {"bg_start": 1.0}, {"features", "rgb", "image"}),
        ("renderer_kwargs", {"hierarchical": False}, {"features", "rgb", "depth", "image"}),
        ("renderer_kwargs", {"abs_sigma": True, "never_heard_of": "${no.such.key}"}, set()),
    ],
)
def test_each_stylenerf_switch_acts_on_its_own(tmp_path, group, switch, changes):
    options, tensors = contents("stylenerf_narrow_headcfg")
    before, image_before = outputs(tmp_path, options, tensors)
    options["synthesis_kwargs"][group] |= switch
    after, image_after = outputs(tmp_path, options, tensors)
    pairs = {name: (getattr(before, name), getattr(after, name)) for name in ("features", "rgb", "depth")}
    pairs["image"] = image_before, image_after
    assert {name for name, pair in pairs.items() if not torch.equal(*pair)} == changes


def test_flat_and_nested_options_mean_the_same(tmp_path):
    options, tensors = contents("stylenerf_narrow_headcfg")
    nested = outputs(tmp_path, options, tensors)[1]
    flat = options["synthesis_kwargs"]
    for group in ("camera_kwargs", "renderer_kwargs", "upsampler_kwargs"):
        flat |= flat[group] | {group: {}}
    assert torch.equal(outputs(tmp_path, options, tensors | {"synthesis.extra": torch.ones(2)})[1], nested)


def test_a_file_without_training_progress_takes_twenty_samples(tmp_path):
    options, tensors = contents("stylenerf_narrow_headcfg")
    untrained = outputs(tmp_path, options, {name: tensors[name] for name in tensors if name != "synthesis.alpha"})[1]
    options["synthesis_kwargs"]["renderer_kwargs"]["n_ray_samples"] = 20
    assert torch.equal(outputs(tmp_path, options, tensors)[1], untrained)
