"""Stable Diffusion as a backbone, against diffusers' own pipelines on the same random weights."""

import json
import shutil
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import diffusers
import pytest
import torch
from diffusers import StableDiffusionControlNetImg2ImgPipeline, StableDiffusionControlNetPipeline
from diffusers.models.autoencoders.vae import DiagonalGaussianDistribution
from transformers import BertConfig, BertModel

from benchmarks.random_weights import SCHEDULE
from nerf_diffusion import Studio, seeds
from nerf_diffusion.diffusion.any_prompt import ADAPTER_FILE, ADAPTER_FOLDER
from nerf_diffusion.diffusion.base import Identity, Steering
from nerf_diffusion.diffusion.downloads import Fetched
from nerf_diffusion.diffusion.sampler import first_noise, sample
from nerf_diffusion.diffusion.stable import CAPTION, StableDiffusion, load_controlnet
from nerf_diffusion.editing.baked import bake
from nerf_diffusion.editing.paper import sample_views
from nerf_diffusion.editing.sampling import SubjectSampler
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.errors import UserError
from nerf_diffusion.model import load_model
from nerf_diffusion.priors.loading import load_prior
from nerf_diffusion.rendering.raster import draw
from tests.fakes import FakePrior, fake_control, fake_subject
from tests.published import BUNDLED, tiny_eg3d
from tests.tiny_stable import save_controlnet, save_ip_adapter, save_stable_diffusion

CPU = torch.device("cpu")
PRIOR, SUBJECT = FakePrior(), fake_subject()


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    root = tmp_path_factory.mktemp("published")
    return {
        "prior": tiny_eg3d(root / "prior.pkl"),
        "backbone": save_stable_diffusion(root / "backbone", rejects=False),
        "controlnet": save_controlnet(root / "controlnet"),
        "ip_adapter": save_ip_adapter(root / "adapter"),
    }


@pytest.fixture(scope="module")
def sd15(published):
    return load_model("sd15", **published, device="cpu", precision="float32")


def load(folder, precision="float32"):
    return StableDiffusion.load(str(folder), CPU, precision)


def edited_copy(folder, copy, file, **changes):
    shutil.copytree(folder, copy, dirs_exist_ok=True)
    (copy / file).write_text(json.dumps(json.loads((folder / file).read_text()) | changes))
    return copy


@pytest.mark.parametrize(
    ("scheduler", "options", "scale"),
    [
        ("PNDMScheduler", {"skip_prk_steps": True}, 7.5),
        ("DDIMScheduler", {"prediction_type": "v_prediction", "clip_sample": False}, 3),
        ("EulerDiscreteScheduler", {}, 1),
        ("DPMSolverMultistepScheduler", {}, 5),
        ("EulerAncestralDiscreteScheduler", {}, 5),
    ],
)
def test_with_the_token_off_sampling_matches_the_controlnet_pipeline(published, tmp_path, scheduler, options, scale):
    made = getattr(diffusers, scheduler)(**SCHEDULE, **options)
    folder = save_stable_diffusion(tmp_path / "made", scheduler=made)
    folder = edited_copy(folder, tmp_path / "scaled", "vae/config.json", scaling_factor=0.7)
    network = load_controlnet(Fetched(published["controlnet"]))
    stock = StableDiffusionControlNetPipeline.from_pretrained(folder, controlnet=network)
    backbone, hint = load(folder), torch.rand(1, 3, 32, 32, generator=seeds.generator("hint"))
    control = fake_control(backbone, token_slots=0)
    control.network = network
    guidance = control.guidance(backbone, Identity(None, None), Steering(scale=scale))
    ours = backbone.decode(sample(backbone, control, hint, guidance, steps=5, noise_seed=3)).colour
    given = {"latents": first_noise(backbone, 3), "generator": seeds.generator("step noise", 3), "output_type": "pt"}
    theirs = stock(CAPTION, hint, num_inference_steps=5, guidance_scale=scale, **given).images
    assert theirs.std() > 0.02
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=0)


def test_sd15_matches_the_img2img_pipeline_with_its_adapter(published, sd15):
    prior, backbone = sd15.prior, sd15.backbone
    subject, cameras = fake_subject(0, prior), [prior.camera(20, 0)]
    options = {"negative_prompt": "blurry", "strength": 0.6, "steps": 6, "guidance": 4, "prompt_weight": 1}
    settings = Settings("a hat", "paper", noise_seed=2, keep_background=True, **options)
    with patch.object(backbone, "decode", wraps=backbone.decode) as decode:
        (frame,) = sample_views(sd15, subject, cameras, 32, settings)

    network = load_controlnet(Fetched(published["controlnet"]))
    stock = StableDiffusionControlNetImg2ImgPipeline.from_pretrained(published["backbone"], controlnet=network)
    stock.load_ip_adapter(str(published["ip_adapter"]), ADAPTER_FOLDER, ADAPTER_FILE)
    sampler = SubjectSampler(sd15, subject.code, settings, partial(prior.image, subject.code))
    face = sampler.face(32)[None]

    def theirs(adapter_scale):
        stock.set_ip_adapter_scale(adapter_scale)
        with patch.object(DiagonalGaussianDistribution, "sample", lambda posterior, generator: posterior.mode()):
            return stock(
                f"{CAPTION}, a hat",
                prior.image(subject.code, cameras, 32),
                sampler.hint(cameras),
                negative_prompt="blurry",
                strength=0.6,
                num_inference_steps=6,
                guidance_scale=4,
                controlnet_conditioning_scale=0.6,
                ip_adapter_image=stock.image_processor.postprocess(face * 2 - 1)[0],
                generator=seeds.generator("noise", 2),
                output_type="pt",
            ).images

    ours, expected = backbone.decode(*decode.call_args.args).colour, theirs(0.5)
    torch.testing.assert_close(ours, expected, atol=1e-4, rtol=0)
    assert (ours - theirs(0)).abs().max() > 1e-3
    assert (torch.from_numpy(frame.rgba[..., :3]) - 255 * expected[0].permute(1, 2, 0)).abs().max() < 0.6


def test_sd15_bakes_in_half_precision_with_or_without_its_adapter(published):
    for parts in (published, published | {"ip_adapter": "none"}):
        model = load_model("sd15", **parts, device="cpu", precision="bfloat16")
        model.prior = PRIOR
        surfaces = [bake(model, SUBJECT, Settings(prompt, steps=3)) for prompt in ("", "a hat")]
        plain, edited = (draw(surface, PRIOR.camera(10, 0), 32).rgba for surface in surfaces)
        assert (plain[..., :3] != edited[..., :3]).any()
        assert (plain[..., 3] == edited[..., 3]).all()


def depth_hints(model, prior, code, cameras):
    sampler = SubjectSampler(replace(model, prior=prior), code, Settings("a hat"), None)
    return sampler.hint(cameras)


def test_the_depth_hint_is_inverse_depth_on_one_scale_with_a_true_outline(sd15):
    front = depth_hints(sd15, PRIOR, SUBJECT.code, [PRIOR.camera(0, 0)])
    assert front.shape == (1, 3, 32, 32)
    assert front[0, 0, 16, 16].item() == pytest.approx((1 / 0.9 - 1 / 1.2) / (1 / 0.85 - 1 / 1.2), abs=0.01)
    assert torch.equal(depth_hints(sd15, PRIOR, SUBJECT.code, [PRIOR.camera(0, 0), PRIOR.camera(40, 10)])[:1], front)
    disc = PRIOR.render(SUBJECT.code, [PRIOR.camera(0, 0)], 32).alpha[0, 0] > 0
    assert ((front[0, 0] > 0) != disc).sum() <= 8  # of the 72 pixels along the outline


def test_the_adapters_crop_holds_the_chin_of_a_published_prior(sd15):
    rows = (torch.arange(64.0)[:, None].expand(1, 3, 64, 64) + 0.5) / 64
    for prior in (sd15.prior, load_prior(BUNDLED / "stylenerf_narrow_headcfg.pkl")):
        face = SubjectSampler(replace(sd15, prior=prior), prior.sample(0), Settings(), lambda *_: rows).face(64)
        assert face.shape[1] == face.shape[2] and face.max() > 0.96 and face.min() < 0.15


def test_an_older_folder_is_repaired_as_diffusers_does(published, tmp_path):
    folder = edited_copy(published["backbone"], tmp_path / "a", "unet/config.json", _diffusers_version="0.6.0")
    folder = edited_copy(folder, tmp_path / "b", "scheduler/scheduler_config.json", clip_sample=True, steps_offset=0)
    backbone = load(folder)
    config = backbone.scheduler.config
    assert (backbone.latent_shape[-1], config.clip_sample, config.steps_offset) == (64, False, 1)


def test_everything_that_decides_a_picture_has_a_hash(published, sd15, tmp_path):
    described = Studio(sd15).describe(denoised=True)["parts"]
    assert len({described["control"]["fingerprint"], described["backbone"]["adapter_hash"]}) == 2
    other = load(edited_copy(published["backbone"], tmp_path, "scheduler/scheduler_config.json", beta_end=0.02))
    assert other.fingerprint == sd15.backbone.fingerprint and other.text_hash != described["backbone"]["text_hash"]


def test_a_folder_with_only_half_precision_files_opens(published, tmp_path):
    load(published["backbone"], "float16").pipeline.save_pretrained(tmp_path, variant="fp16")
    assert load(tmp_path).unet.dtype == torch.float32


def test_only_the_edits_own_tokens_are_weighted(sd15):
    backbone = sd15.backbone
    plain, weighted, empty = backbone.text("hat"), backbone.text("hat", 1.5), backbone.text(None)
    moved = (weighted - plain).abs().amax(1) > 1e-6
    ids = torch.tensor(backbone.pipeline.tokenizer(f"{CAPTION}, hat", padding="max_length").input_ids)
    assert backbone.pipeline.tokenizer.decode(ids[moved]).strip() == "hat"
    torch.testing.assert_close((weighted - empty)[moved], 1.5 * (plain - empty)[moved])


def test_a_prompt_is_never_cut_short_or_overwritten_by_the_token(sd15):
    longest = "x" * (77 - 2 - len(f"{CAPTION},".replace(" ", "")))  # each letter is a token here
    assert sd15.backbone.text(longest).shape == (77, 16)
    for edit, slots in ((longest + "x", 0), (longest, 1)):
        with pytest.raises(UserError, match="too long"):
            sd15.backbone.text(edit, free_slots=slots)


def test_a_bidirectional_text_encoder_does_not_read_the_padding(tmp_path):
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2, "num_hidden_layers": 1}
    backbone = load(save_stable_diffusion(tmp_path, text_encoder=BertModel(BertConfig(vocab_size=514, **sizes))))
    ids = backbone.pipeline.tokenizer(CAPTION, return_tensors="pt").input_ids
    torch.testing.assert_close(backbone.text("")[: ids.shape[1]], backbone.pipeline.text_encoder(ids)[0][0])


def test_the_safety_checker_stops_both_modes(published, tmp_path):
    model = load_model("sd15", **published | {"backbone": save_stable_diffusion(tmp_path, rejects=True)}, device="cpu")
    model.prior, settings = PRIOR, Settings("a hat", steps=1)
    with pytest.raises(UserError, match="safety checker"):
        bake(model, SUBJECT, settings)
    with pytest.raises(UserError, match="safety checker"):
        next(sample_views(model, SUBJECT, [PRIOR.camera(0, 0)], 32, settings))


def test_the_fingerprint_ignores_precision_and_the_adapter(published, sd15):
    assert load(published["backbone"], "bfloat16").fingerprint == sd15.backbone.fingerprint


def test_bad_folders_get_one_line(published, tmp_path):
    good = published["backbone"]
    cut = shutil.copytree(good, tmp_path / "cut")
    weights = cut / "unet" / "diffusion_pytorch_model.safetensors"
    weights.write_bytes(weights.read_bytes()[:500])
    inpainting = edited_copy(good, tmp_path / "inpainting", "unet/config.json", in_channels=9)
    coded = edited_copy(good, tmp_path / "coded", "model_index.json", unet=["payload", "Net"])
    (coded / "unet" / "payload.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    for folder in (cut, inpainting, coded, published["controlnet"], published["prior"], tmp_path / "missing"):
        with pytest.raises(UserError, match=r"\A[^\n]*(Cannot open|neither)[^\n]*\Z"):
            load(folder)
    assert not (tmp_path / "ran").exists()
