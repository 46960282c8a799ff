"""`train`: the loop, with its checkpoints, logs and previews, and then the photo projector."""

import logging
from contextlib import ExitStack
from pathlib import Path

from nerf_diffusion.diffusion.control import IdentityControl
from nerf_diffusion.model import PROJECTOR_FOLDER
from nerf_diffusion.priors.base import Prior
from nerf_diffusion.progress import Progress, silent
from nerf_diffusion.training import checkpoints, folder
from nerf_diffusion.training.previews import preview, save_sheet
from nerf_diffusion.training.settings import TrainingSettings
from nerf_diffusion.training.trainer import Trainer, accelerated, new_control, open_parts

_log = logging.getLogger(__name__)
_HELD_OUT_SAMPLES = 16


def train(settings: TrainingSettings, progress: Progress = silent) -> None:
    """Train a control into `settings.out`, from its last checkpoint if it has one. Under `torchrun`, rank 0 writes."""
    settings = folder.with_own_copies(settings)
    folder.check_destination(settings.out)
    with ExitStack() as held:
        with accelerated(settings, logs=settings.out) as accelerator:
            leads = accelerator.is_main_process
            prior, backbone = open_parts(accelerator, settings)
            accelerator.wait_for_everyone()
            if leads:
                held.enter_context(folder.claimed(settings, prior, backbone))
            accelerator.wait_for_everyone()
            done, checkpoint = folder.resumption(settings.out)
            if checkpoint:
                control = IdentityControl.load(checkpoint, prior.fingerprint, backbone.fingerprint)
            else:
                control = new_control(prior, backbone, settings)
            trainer = Trainer(accelerator, prior, backbone, control, settings)
            control.steps = done
            if checkpoint and checkpoint != settings.out:
                checkpoints.restore_optimiser(checkpoint, trainer)
            elif checkpoint and leads and done < settings.steps:
                _log.warning(
                    "Step %d has no checkpoint, so training goes on from its weights with a new optimiser.", done
                )
            _loop(trainer, settings, done, progress if leads else silent)
        # The other processes have left by now, so none times out waiting for this.
        if leads:
            _train_projector(prior, settings, progress)


def _loop(trainer: Trainer, settings: TrainingSettings, done: int, progress: Progress) -> None:
    accelerator, leads = trainer.accelerator, trainer.accelerator.is_main_process
    # Drops what a killed run logged after its last checkpoint.
    accelerator.init_trackers("logs", init_kwargs={"tensorboard": {"purge_step": done + 1 if done else 0}})

    def due(step: int, every: int) -> bool:
        return leads and every > 0 and (step % every == 0 or step == settings.steps)

    if leads and done:
        _log.info("Resuming at step %d." if done < settings.steps else "The control has had its %d steps.", done)
    if leads and (done or not settings.steps):
        _publish(trainer, settings.out)
    if not done and settings.steps >= settings.preview_every and due(0, settings.preview_every):
        _preview(trainer, settings.out, 0)
    progress("Training", done, settings.steps)
    for step in range(done + 1, settings.steps + 1):
        loss, gradient = trainer.step(step, min(1, (settings.steps + 1 - step) / (settings.cooldown_steps + 1)))
        trainer.control.steps = step
        accelerator.log({"loss/training": loss, "gradient norm": gradient}, step)
        if due(step, settings.preview_every):
            _preview(trainer, settings.out, step)
        if due(step, settings.checkpoint_every):
            checkpoints.save(settings.out, trainer, step)
            _publish(trainer, settings.out)
        progress("Training", step, settings.steps)


def _publish(trainer: Trainer, out: Path) -> None:
    """Put the newest weights where `--model` reads them, so that a run can be tried while it goes on."""
    trainer.control.save(out, trainer.prior.fingerprint, trainer.backbone.fingerprint)


def _preview(trainer: Trainer, out: Path, step: int) -> None:
    picture = preview(trainer)
    save_sheet(out / "previews" / f"step-{step:07d}.png", picture)
    trainer.accelerator.get_tracker("tensorboard").log_images({"preview": picture[None]}, step, dataformats="NHWC")
    trainer.accelerator.log({"loss/held out": trainer.held_out_loss(_HELD_OUT_SAMPLES)}, step)


def _train_projector(prior: Prior, settings: TrainingSettings, progress: Progress) -> None:
    from nerf_diffusion.inversion import learned

    steps = min(settings.steps, learned.DEFAULT_STEPS) if settings.projector_steps is None else settings.projector_steps
    out = settings.out / PROJECTOR_FOLDER
    if not learned.needs_projector(prior):
        if settings.projector_steps:
            _log.warning(f"--projector-steps changes nothing here: the {prior.name} prior needs no projector.")
    elif steps > learned.trained_steps(out):
        learned.train_projector(prior, out, steps, settings.seed, progress)
