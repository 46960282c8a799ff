"""LCM-LoRA, against diffusers' own pipeline with the same random LoRA."""

import pytest
import torch
from diffusers import LCMScheduler, StableDiffusionControlNetPipeline
from safetensors.torch import save_file

from nerf_diffusion import seeds
from nerf_diffusion.diffusion.base import Identity, Steering
from nerf_diffusion.diffusion.few_steps import LORA_FILE
from nerf_diffusion.diffusion.sampler import first_noise, sample
from nerf_diffusion.diffusion.stable import CAPTION
from nerf_diffusion.editing.baked import bake
from nerf_diffusion.editing.sampling import settled
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.errors import UserError
from nerf_diffusion.model import load_model, open_backbone
from tests.fakes import FakePrior, fake_subject
from tests.tiny_stable import save_controlnet, save_ip_adapter, save_lcm_lora, save_stable_diffusion

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    makers = {"backbone": save_stable_diffusion, "controlnet": save_controlnet, "lcm_lora": save_lcm_lora}
    return {name: save(tmp_path_factory.mktemp(name)) for name, save in makers.items()}


@pytest.fixture(scope="module")
def model(parts):
    return load_model("sd15", **parts, ip_adapter="none", device="cpu", precision="float32")


def test_sampling_matches_the_pipeline_with_the_lora_and_its_scheduler(parts, model):
    backbone, control, settings = model.backbone, model.control, settled(model, Settings("a hat"))
    hint = torch.rand(1, 3, 32, 32, generator=seeds.generator("hint"))
    guidance = control.guidance(backbone, Identity(None, None), Steering(scale=settings.guidance))
    ours = backbone.decode(sample(backbone, control, hint, guidance, steps=settings.steps, reuse=None)).colour

    stock = StableDiffusionControlNetPipeline.from_pretrained(parts["backbone"], controlnet=control.network)
    stock.scheduler = LCMScheduler.from_config(stock.scheduler.config)

    def theirs():
        noises = {"latents": first_noise(backbone, 0), "generator": seeds.generator("step noise", 0)}
        given = {"num_inference_steps": 6, "guidance_scale": 1.5, "controlnet_conditioning_scale": 0.6}
        return stock(CAPTION, hint, output_type="pt", **noises, **given).images

    assert (ours - theirs()).abs().max() > 0.01
    stock.load_lora_weights(parts["lcm_lora"])
    torch.testing.assert_close(ours, theirs(), atol=1e-4, rtol=0)


def test_a_trained_control_still_knows_its_backbone_and_the_lora_is_recorded(parts):
    plain, few = (
        open_backbone(str(parts["backbone"]), CPU, "float32", lora) for lora in (None, str(parts["lcm_lora"]))
    )
    assert few.fingerprint == plain.fingerprint and few.lora_hash and not plain.lora_hash
    assert not torch.equal(*(each.unet.down_blocks[0].resnets[0].conv1.weight for each in (plain, few)))


def test_it_bakes_beside_the_ip_adapter_in_half_precision(parts, tmp_path):
    model = load_model("sd15", **parts, ip_adapter=save_ip_adapter(tmp_path), device="cpu", precision="bfloat16")
    model.prior, subject = FakePrior(), fake_subject()
    plain, edited = (bake(model, subject, Settings(prompt)).solid.texture for prompt in ("", "a hat"))
    assert not torch.equal(plain, edited)
    with pytest.raises(UserError, match="at most 50"):
        bake(model, subject, Settings("a hat", steps=51))


@pytest.mark.parametrize("fault", ["pickled", "cut", "for another network", "for another size"])
def test_a_lora_that_cannot_work_gets_one_line(parts, tmp_path, fault):
    down, up = torch.ones(2, 5), torch.ones(5, 2)
    layer = "unet.mid_block.attentions.0.transformer_blocks.0.attn1.to_q" if "size" in fault else "transformer.to_q"
    save_file({f"{layer}.lora_A.weight": down, f"{layer}.lora_B.weight": up}, path := tmp_path / LORA_FILE)
    if fault == "pickled":
        path.rename(path.with_suffix(".bin"))
    elif fault == "cut":
        path.write_bytes(path.read_bytes()[:50])
    with pytest.raises(UserError, match=r"\ACannot open[^\n]*\Z"):
        open_backbone(str(parts["backbone"]), CPU, "float32", str(tmp_path))


def test_the_compact_backbone_refuses_it(parts):
    with pytest.raises(UserError, match="for Stable Diffusion"):
        load_model(lcm_lora=parts["lcm_lora"])
