"""The two controls of Table 1, made by `nerf-diffusion train` at one budget."""

import shutil

from nerf_diffusion.cli import run
from nerf_diffusion.diffusion.control import CONTROL_FILE
from nerf_diffusion.model import PROJECTOR_FOLDER
from nerf_diffusion.model_file import ModelParts
from recipes.miniature.backbone import BACKBONE_FOLDER
from recipes.miniature.plan import Plan
from recipes.miniature.prior import PRIOR_FILE

_BATCH, _RATE = 8, 4e-3


def identity(plan: Plan) -> None:
    _train(plan, "identity", f"--projector-steps={plan.projector_steps}")


def baseline(plan: Plan) -> None:
    _train(plan, "baseline", "--no-identity-token", "--stock-encoder", "--projector-steps=0")


def _train(plan: Plan, name: str, *own: str) -> None:
    folder, parts = plan.build / name, ModelParts(str(plan.out / PRIOR_FILE), str(plan.out / BACKBONE_FOLDER))
    flags = {
        "prior": parts.prior,
        "backbone": parts.backbone,
        "steps": plan.control_steps,
        "cooldown-steps": plan.control_steps // 2,
        "pool": plan.control_pool,
        "timesteps": "cubic",
        "batch-size": _BATCH,
        "learning-rate": _RATE,
        "precision": "bfloat16" if plan.bfloat16 else "float32",
        "device": plan.device,
        "checkpoint-every": 250,
        "preview-every": 0,
        "out": folder,
    }
    if status := run(["train", *(f"--{flag}={value}" for flag, value in flags.items()), *own]):
        raise SystemExit(status)
    # The checkpoints, logs and previews stay behind.
    parts.save(plan.out / name, portable=True)
    shutil.copy(folder / CONTROL_FILE, plan.out / name)
    if (folder / PROJECTOR_FOLDER).exists():
        shutil.copytree(folder / PROJECTOR_FOLDER, plan.out / name / PROJECTOR_FOLDER, dirs_exist_ok=True)
