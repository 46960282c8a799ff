"""The paper's control, guidance and loss."""

import pytest
import torch

from nerf_diffusion.diffusion.base import Identity, Steering
from nerf_diffusion.diffusion.control import ControlDesign, IdentityControl
from nerf_diffusion.diffusion.guidance import Branch
from nerf_diffusion.diffusion.loss import denoising_loss
from nerf_diffusion.diffusion.prediction import PREDICTION_TYPES, NoiseLevel, predict
from nerf_diffusion.diffusion.sampler import first_noise, sample
from nerf_diffusion.diffusion.shortcuts import default_reuse
from nerf_diffusion.errors import UserError
from tests.fakes import FakeBackbone, FakePrior, fake_control

PRIOR = FakePrior()
CODE = PRIOR.sample(0)
IDENTITY = Identity(PRIOR.style(CODE), None)
VIEWS = PRIOR.render(CODE, [PRIOR.camera(yaw, 0) for yaw in (-20, 20)], 16)


@pytest.fixture(scope="module")
def backbone():
    return FakeBackbone()


def sampled(backbone, control, steering, hint=VIEWS.features, **options):
    return sample(backbone, control, hint, control.guidance(backbone, IDENTITY, steering), **{"steps": 3} | options)


def test_equations_2_and_3_agree_at_scale_1_and_nowhere_else(backbone):
    control = fake_control(backbone)

    def gap(scale):
        both = [sampled(backbone, control, Steering("hat", scale, saturated=flag)) for flag in (True, False)]
        return (both[0] - both[1]).abs().max()

    assert gap(1) == 0
    assert gap(1 + 1e-5) < 1e-5  # so skipping the unconditional branch at 1 is no jump
    assert gap(5) > 1e-3


@pytest.mark.parametrize(
    ("design", "saturated", "has_token"),
    [  # in: the unconditional UNet, the conditional UNet, the unconditional control, the conditional control
        ({}, False, [False, False, True, True]),
        ({}, True, [False, False, False, True]),
        ({"routing": "both", "token_slots": 2}, False, [False, True, True, True]),
        ({"token_slots": 0}, False, [False] * 4),
    ],
)
def test_each_network_receives_the_tokens_that_the_paper_gives_it(design, saturated, has_token):
    backbone, seen = FakeBackbone(), []
    control = fake_control(backbone, **design)
    for network in (backbone.unet, control.network):
        network.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[2]))
    sampled(backbone, control, Steering("hat", 3, saturated=saturated), VIEWS.features[:1], steps=1)
    words = [backbone.text(None), backbone.text("hat", 1.5), backbone.text(None), backbone.text("")]
    for context, expected, token in zip([*seen[1], *seen[0]], words, has_token, strict=True):
        if token:
            rows = (control.adapter.weight @ IDENTITY.style + control.adapter.bias).view(-1, 16)
            expected[-len(rows) :] = rows
        torch.testing.assert_close(context, expected)


def test_guidance_extrapolates_from_the_unconditional_prediction(backbone):
    control = fake_control(backbone)
    guidance = control.guidance(backbone, IDENTITY, Steering("hat", 4))
    noise, hint = first_noise(backbone, 0), VIEWS.features[:1]
    unconditional, conditional = (
        predict(backbone.unet, control, noise, torch.tensor(999), hint, branch)
        for branch in (guidance.unconditional, guidance.conditional)
    )
    one_step = sample(backbone, control, hint, guidance, steps=1)
    torch.testing.assert_close(one_step, 4 * conditional - 3 * unconditional, atol=1e-4, rtol=0)


def test_a_view_does_not_depend_on_those_sampled_with_it(backbone):
    control, steering = fake_control(backbone), Steering("hat", 2)
    together, alone = sampled(backbone, control, steering), sampled(backbone, control, steering, VIEWS.features[1:])
    torch.testing.assert_close(together[1:], alone, atol=1e-4, rtol=0)
    assert (sampled(backbone, control, steering, noise_seed=1) - together).abs().max() > 0.01


@pytest.mark.parametrize(("design", "reach"), [({}, range(1, 2)), ({"stock_scale": 2}, range(9, 50))])
def test_only_the_stock_encoder_mixes_neighbouring_rays(backbone, design, reach):
    encoder = fake_control(backbone, **design).network.controlnet_cond_embedding
    poked = VIEWS.features[:1].clone()
    poked[..., 8, 8] += 1
    change = encoder(poked) - encoder(VIEWS.features[:1])
    assert change.shape[-2:] == (16, 16)
    assert change[0].any(0).sum().item() in reach


def test_a_new_control_leaves_the_backbone_as_it_is(backbone):
    control = IdentityControl.from_unet(backbone.unet, ControlDesign(7, 6))
    text, noise, time = backbone.text("")[None], torch.randn(2, 3, 16, 16), torch.tensor([10, 500])
    output = predict(backbone.unet, control, noise, time, VIEWS.features, Branch(text, text))
    torch.testing.assert_close(output, backbone.unet(noise, time, text.expand(2, -1, -1)).sample)
    assert torch.equal(control.network.conv_in.weight, backbone.unet.conv_in.weight)


@pytest.mark.parametrize("kind", PREDICTION_TYPES)
def test_the_loss_is_diffusers_own_where_the_control_is_dropped(kind):
    backbone = FakeBackbone(kind)
    control, scheduler = fake_control(backbone), backbone.scheduler
    latents, noise, time = VIEWS.colour, torch.randn(2, 3, 16, 16), torch.tensor([10, 900])
    text = torch.stack([backbone.text("hat"), backbone.text(None)])
    target = {"epsilon": noise, "sample": latents, "v_prediction": scheduler.get_velocity(latents, noise, time)}[kind]
    noisy = scheduler.add_noise(latents, noise, time)
    errors = (backbone.unet(noisy, time, text).sample - target).square()

    def loss(weight):
        given = {"latents": latents, "noise": noise, "timesteps": time, "hint": VIEWS.features}
        given |= {"branch": Branch(text, text), "controlled": torch.tensor([False, True])}
        return denoising_loss(backbone.unet, control, scheduler, **given, weight=torch.tensor(weight).view(2, 1, 1, 1))

    torch.testing.assert_close(loss([2.0, 0.0]), errors[0].mean())
    assert not torch.isclose(loss([0.0, 2.0]), errors[1].mean(), rtol=1e-4)
    level = NoiseLevel(scheduler, time)
    torch.testing.assert_close(level.clean(noisy, target), latents, atol=1e-4, rtol=0)
    torch.testing.assert_close(level.output(noisy, latents), target, atol=1e-4, rtol=0)


def test_a_unet_can_be_trained_beside_its_control_at_any_size():
    options = {"addition_embed_type": "text", "addition_embed_type_num_heads": 2}
    backbone = FakeBackbone(**options, resnet_time_scale_shift="scale_shift")
    unet, control, text = backbone.unet.requires_grad_(True), fake_control(backbone), backbone.text("")[None]
    latents, hint = VIEWS.colour[..., :12], VIEWS.features[..., :12]
    given = {"latents": latents, "noise": torch.randn_like(latents), "timesteps": torch.tensor([5, 999]), "hint": hint}
    denoising_loss(
        unet, control, backbone.scheduler, **given, branch=control.branch(text, text, torch.randn(2, 6))
    ).backward()
    assert all(parameter.grad is not None for parameter in (*unet.parameters(), *control.parameters()))
    assert control.adapter.weight.grad.any()
    assert control.network.add_embedding.proj.weight.grad.any()


def test_training_never_gives_the_token_to_the_unconditional_unet(backbone):
    text = backbone.text("").expand(2, -1, -1)
    branch = fake_control(backbone, routing="both").branch(text, text, torch.randn(2, 6), torch.tensor([True, False]))
    assert (branch.unet_context != text).flatten(1).any(1).tolist() == [True, False]
    assert (branch.control_context != text).flatten(1).any(1).all()


@pytest.mark.parametrize("design", [{"routing": "both", "token_slots": 2}, {"token_slots": 0, "stock_scale": 2}])
def test_a_stored_control_samples_the_same_and_refuses_other_parts(backbone, tmp_path, design):
    control, steering = fake_control(backbone, **design), Steering("hat", 2)
    control.save(tmp_path, "its prior", "its backbone")
    loaded = IdentityControl.load(tmp_path, "its prior", "its backbone")
    assert loaded.design == control.design
    torch.testing.assert_close(sampled(backbone, loaded, steering), sampled(backbone, control, steering))
    with pytest.raises(UserError, match=r"another prior.*train"):
        IdentityControl.load(tmp_path, "other", "its backbone")
    with pytest.raises(UserError, match="another backbone"):
        IdentityControl.load(tmp_path, "its prior", "other")


def test_reuse_skips_the_deep_layers_and_leaves_no_trace():
    backbone, calls = FakeBackbone("epsilon"), []
    control, steering = fake_control(backbone), Steering("hat", 2)
    for network in (backbone.unet, control.network):
        network.mid_block.resnets[0].register_forward_hook(lambda *_: calls.append(1))
    exact = sampled(backbone, control, steering, steps=30)
    assert len(calls) == 2 * 30
    calls.clear()
    quick = sampled(backbone, control, steering, steps=30, reuse=None)
    assert len(calls) == 2 * 10
    assert 0 < (quick - exact).norm() < 0.05 * exact.norm()

    def cancel(stage, done, total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sampled(backbone, control, steering, reuse=3, progress=cancel)
    assert not any("forward" in vars(layer) for layer in (*backbone.unet.modules(), *control.modules()))
    assert default_reuse(4) == 1


def test_values_that_are_not_finite_are_never_returned(backbone):
    with pytest.raises(UserError, match="precision='float32'"):
        sampled(backbone, fake_control(backbone), Steering(), VIEWS.features * torch.inf)


def test_a_map_of_strength_holds_each_place_until_its_own_steps_begin(backbone):
    control, start = fake_control(backbone), VIEWS.colour * 2 - 1
    strength, latents = torch.ones(2, 1, 16, 16), []
    strength[..., :8] = 0.25
    hook = backbone.unet.register_forward_pre_hook(lambda _, inputs: latents.append(inputs))
    sampled(backbone, control, Steering(), steps=4, start=start, strength=strength)
    hook.remove()
    noisy, timestep = latents[-1][:2]
    error = (noisy - NoiseLevel(backbone.scheduler, timestep).noisy(start, first_noise(backbone, 0))).abs()
    assert len(latents) == 4 and error[..., :8].max() < 1e-4 and error[..., 8:].mean() > 0.05


def test_a_map_takes_the_control_away_where_it_is_zero(backbone):
    control, controlled, residuals = fake_control(backbone), torch.ones(2, 1, 16, 16), []
    controlled[..., :8] = 0
    hook = backbone.unet.register_forward_pre_hook(
        lambda _, __, given: residuals.extend(given["down_block_additional_residuals"]), with_kwargs=True
    )
    sampled(backbone, control, Steering(scale=2), steps=1, controlled=controlled)
    hook.remove()
    halves = [residual.chunk(2, dim=-1) for residual in residuals]
    assert halves and all(not left.any() and right.all() for left, right in halves)
