"""`train` and `check`, on a tiny EG3D file and a tiny Stable Diffusion folder."""

import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from filelock import FileLock
from PIL import Image
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from nerf_diffusion.diffusion.control import CONTROL_FILE, trained_steps
from nerf_diffusion.editing.paper import sample_views
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.errors import UserError
from nerf_diffusion.model import load_model
from nerf_diffusion.model_file import ModelParts
from nerf_diffusion.storage import hash_tensors, read_tensors, write_json, write_tensors
from nerf_diffusion.training import checkpoints
from nerf_diffusion.training.check import check
from nerf_diffusion.training.folder import resumption
from nerf_diffusion.training.run import train
from nerf_diffusion.training.samples import Samples
from nerf_diffusion.training.settings import CheckSettings, StepSettings, TrainingSettings
from nerf_diffusion.training.trainer import Trainer, accelerated, new_control
from tests.fakes import FakeBackbone, FakePrior, fake_subject
from tests.published import tiny_eg3d
from tests.tiny_stable import save_controlnet, save_stable_diffusion


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """The settings of a run that went through undisturbed."""
    root = tmp_path_factory.mktemp("training")
    parts = {"prior": str(tiny_eg3d(root / "prior.pkl")), "backbone": str(save_stable_diffusion(root / "backbone"))}
    often = {"checkpoint_every": 1, "preview_every": 0, "projector_steps": 0}
    settings = TrainingSettings(
        out=root / "run", steps=4, batch_size=3, learning_rate=1e-3, device="cpu", **parts, **often
    )
    train(settings)
    return settings


def weights(folder):
    return load_file(folder / CONTROL_FILE)


def distance(first, second):
    return sum((first[name] - second[name]).square().sum() for name in first).sqrt()


def assert_same_but_for_rounding(folder, finished):
    last_step = distance(weights(finished.out), weights(checkpoints.saved(finished.out)[3]))
    assert distance(weights(folder), weights(finished.out)) < 0.01 * last_step


def logged(folder, tag):
    events = EventAccumulator(str(folder / "logs"))
    events.Reload()
    return [event.step for event in events.Scalars(tag)]


def test_the_control_learns_and_the_backbone_stays_frozen():
    prior, backbone = FakePrior(), FakeBackbone()
    settings = StepSettings(batch_size=2, learning_rate=1e-2, device="cpu")
    with accelerated(settings) as accelerator:
        trainer = Trainer(accelerator, prior, backbone, new_control(prior, backbone, settings), settings)
        before, adapter = trainer.held_out_loss(4), trainer.control.adapter.weight.clone()
        for step in range(30):
            trainer.step(step)
        assert trainer.held_out_loss(4) < 0.6 * before
    assert (trainer.control.adapter.weight - adapter).abs().max() > 0.01
    assert hash_tensors(backbone.unet.state_dict()) == backbone.fingerprint


def test_samples_are_the_priors_and_depend_on_their_index_alone():
    prior, backbone, settings = FakePrior(), FakeBackbone(), StepSettings(text_dropout=0.25)
    batch, one = (Samples(prior, backbone, settings).batch(5, indices) for indices in (range(80), [7]))
    assert all(torch.equal(vars(batch)[name][7:8], value) for name, value in vars(one).items())
    assert len(batch.style.unique(dim=0)) == 80
    assert 0.6 < batch.prompted.float().mean() < 0.9
    assert (batch.latents / 2 + 0.5 - batch.features[:, :3]).abs().mean() < 0.02


def test_a_pool_repeats_pictures_with_new_noise_and_cubic_timesteps_favour_high_noise():
    samples = Samples(FakePrior(), FakeBackbone(), StepSettings(pool=5, timesteps="cubic"))
    batch = samples.batch(1, range(80))
    assert (len(batch.style.unique(dim=0)), len(batch.noise.unique(dim=0))) == (5, 80)
    assert batch.timesteps.median() > 800 and batch.timesteps.min() < 200
    assert len(torch.cat([batch.style, samples.batch("held out", range(8)).style]).unique(dim=0)) == 13


def test_two_processes_under_torchrun_end_as_one_does(finished, tmp_path):
    flags = ("prior", "backbone", "steps", "batch_size", "learning_rate", "device", "preview_every", "projector_steps")
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    command += ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1", "-m", "nerf_diffusion", "train"]
    command += [f"--{flag.replace('_', '-')}={getattr(finished, flag)}" for flag in flags]
    subprocess.run([*command, f"--out={tmp_path}"], check=True, timeout=600)
    assert_same_but_for_rounding(tmp_path, finished)
    assert logged(tmp_path, "loss/training") == [1, 2, 3, 4]


def test_accumulation_and_checkpointing_change_only_the_memory(finished, tmp_path):
    train(replace(finished, out=tmp_path, accumulate=2, gradient_checkpointing=True))
    assert_same_but_for_rounding(tmp_path, finished)


def _train_until_killed(settings, name, count):
    """Die without warning just before the `count`th rename to a path with this name."""
    rename = Path.replace

    def replace_or_die(source, target):
        nonlocal count
        count -= Path(target).name == name
        if count == 0:
            os.kill(os.getpid(), signal.SIGKILL)
        return rename(source, target)

    Path.replace = replace_or_die
    torch.set_num_threads(1)  # the parent's thread pool does not survive a fork
    train(settings)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_killed_again_and_again_it_resumes_to_the_same_weights(finished, tmp_path):
    settings = replace(finished, out=tmp_path)
    processes = multiprocessing.get_context("spawn" if torch.accelerator.is_available() else "fork")  # fork is quicker
    for moment in [("training.json", 1), ("exp_avg.safetensors", 2), ("step-0000003", 1), (CONTROL_FILE, 5)]:
        process = processes.Process(target=_train_until_killed, args=(settings, *moment))
        process.start()
        process.join()
        assert process.exitcode == -signal.SIGKILL
    train(settings)
    assert_same_but_for_rounding(tmp_path, finished)  # the children may have used fewer threads
    assert list(checkpoints.saved(tmp_path)) == [3, 4]
    assert not list(tmp_path.rglob("*.partial"))


def test_a_finished_run_can_be_continued_exactly(finished, tmp_path):
    train(replace(finished, out=tmp_path, steps=2))
    train(replace(finished, out=tmp_path))
    assert distance(weights(tmp_path), weights(finished.out)) == 0
    assert logged(tmp_path, "loss/training") == [1, 2, 3, 4]


def test_a_folder_is_only_resumed_by_its_own_command(finished, tmp_path):
    before = weights(finished.out)
    (tmp_path / "notes.txt").write_text("mine")
    refusals = {"--seed 0, not 1": {"seed": 1}, "at step 4 already": {"steps": 2}, "other files": {"out": tmp_path}}
    for message, change in refusals.items():
        with pytest.raises(UserError, match=message):
            train(replace(finished, **change))
    with FileLock(finished.out / ".lock"), pytest.raises(UserError, match="Another run"):
        train(finished)
    with pytest.raises(UserError, match="no prior at"):
        train(replace(finished, out=tmp_path / "new", prior="missing.pkl"))
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
    assert distance(weights(finished.out), before) == 0


def test_a_baseline_in_mixed_precision_has_previews_and_a_projector_and_opens_as_a_model(finished, tmp_path):
    warm, out = save_controlnet(tmp_path / "warm"), tmp_path / "run"
    switches = {"no_identity_token": True, "stock_encoder": True, "warm_start": str(warm), "precision": "bfloat16"}
    train(replace(finished, out=out, steps=1, preview_every=5, projector_steps=1, **switches))
    assert Image.open(out / "previews" / "step-0000001.png").size == (6 * 32, 2 * 32)
    assert logged(out, "loss/held out") == [1]

    model = load_model(out.rename(tmp_path / "moved"), device="cpu", precision="float32")
    assert (model.control.adapter, model.control.design.stock_scale) == (None, 4)
    assert any(model.projector_folder.glob("*.safetensors"))
    assert load_model("sd15", prior=tmp_path / "moved").projector_folder == model.projector_folder
    warmed = load_file(warm / "diffusion_pytorch_model.safetensors")["controlnet_mid_block.weight"]
    torch.testing.assert_close(model.control.network.controlnet_mid_block.weight, warmed, atol=2e-3, rtol=0)
    settings, subject = Settings("a hat", "paper", steps=2), fake_subject(0, model.prior)
    assert next(sample_views(model, subject, [model.prior.camera(0, 0)], 32, settings)).rgba[..., :3].std() > 0


def test_a_trained_model_refuses_another_prior(finished):
    other = Path(__file__).parents[1] / "reference" / "eg3d_narrow.pkl"
    with pytest.raises(UserError, match="another prior"):
        _ = load_model(finished.out, prior=other).control


def test_check_takes_a_step_and_draws_a_sheet(finished, tmp_path):
    lines = check(CheckSettings(out=tmp_path, prior=finished.prior, backbone=finished.backbone, batch_size=1))
    assert "One step at batch size 1" in lines[2]
    assert Image.open(tmp_path / "check.png").size == (5 * 32, 3 * 32)


@pytest.mark.parametrize(
    "bad",
    [{"steps": -1}, {"batch_size": 0}, {"learning_rate": float("nan")}, {"text_dropout": 2}, {"token_routing": "unet"}],
)
def test_bad_settings_are_refused(bad):
    with pytest.raises(UserError, match=next(iter(bad)).replace("_", "-")):
        TrainingSettings(**{"out": Path("run"), "steps": 1} | bad)


def test_check_never_replaces_a_picture_that_is_not_its_own(finished, tmp_path):
    settings = CheckSettings(out=tmp_path, prior=finished.prior, backbone=finished.backbone, batch_size=1)
    Image.new("RGB", (8, 8)).save(tmp_path / "check.png")
    for _ in range(2):
        assert "check-2.png" in check(settings)[-1]
    assert Image.open(tmp_path / "check.png").size == (8, 8) and len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("deleted", ["checkpoints", "checkpoints/step-0000004"])
def test_trained_weights_outlive_their_checkpoints(finished, tmp_path, deleted):
    out = shutil.copytree(finished.out, tmp_path / "run")
    shutil.rmtree(out / deleted)
    for steps in (0, 3):
        with pytest.raises(UserError, match="at step 4 already"):
            train(replace(finished, out=out, steps=steps))
    train(replace(finished, out=out))
    assert distance(weights(out), weights(finished.out)) == 0
    train(replace(finished, out=out, steps=5, learning_rate=1e-3))
    assert trained_steps(out) == 5
    moved = max((weights(out)[name] - value).abs().max() for name, value in weights(finished.out).items())
    assert 0 < moved < 1.1e-3  # one step of Adam from the finished weights


def test_a_version_1_run_resumes_from_its_checkpoints_and_is_safe_without_them(finished, tmp_path):
    out = shutil.copytree(finished.out, tmp_path / "run")
    for path in out.rglob(CONTROL_FILE):
        tensors, content = read_tensors(path, "control", 2)
        write_tensors(
            path, "control", 1, tensors, {key: content[key] for key in ("prior", "backbone", "design", "network")}
        )
    write_json(
        out / "model.json", "model", 1, {"prior": finished.prior, "backbone": finished.backbone, "geometry_only": False}
    )
    assert load_model(out).control.steps is None and resumption(out) == (4, out / "checkpoints/step-0000004")
    shutil.rmtree(out / "checkpoints")
    with pytest.raises(UserError, match="holds a trained model"):
        train(replace(finished, out=out))
    assert distance(weights(out), weights(finished.out)) == 0


def test_a_folder_moves_with_its_parts(finished, tmp_path):
    clone = shutil.copytree(finished.out.parent, tmp_path / "clone")
    parts = ModelParts.read(clone / "run")
    assert Path(parts.prior).samefile(clone / "prior.pkl") and Path(parts.backbone).samefile(clone / "backbone")
