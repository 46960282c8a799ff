"""A model is a prior, a backbone and a control. This is the one place that knows the kinds apart."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import torch

from nerf_diffusion.diffusion.base import Backbone, Control
from nerf_diffusion.diffusion.hardware import Precision, pick_device, pick_dtype, place
from nerf_diffusion.diffusion.library import import_diffusers
from nerf_diffusion.errors import UserError
from nerf_diffusion.model_file import MODEL_FILE, ModelParts
from nerf_diffusion.options import option, source
from nerf_diffusion.priors.base import Prior
from nerf_diffusion.priors.loading import load_prior

COMPACT, SD15 = "compact", "sd15"
PRIOR_COPY, BACKBONE_COPY, PROJECTOR_FOLDER = "prior", "backbone", "projector"


@dataclass
class Model:
    """The backbone and the control load on first use, so showing a person unedited needs neither."""

    name: str
    prior: Prior
    load_backbone: Callable[[], Backbone]
    load_control: Callable[[Backbone], Control]
    projector_folder: Path | None = None  # from photos to this prior's codes, where `train` made one
    lists_edits: bool = False  # whether its backbone is the compact one, which knows only the listed edits

    @cached_property
    def backbone(self) -> Backbone:
        return self.load_backbone()

    @cached_property
    def control(self) -> Control:
        return self.load_control(self.backbone)

    @property
    def denoiser_loaded(self) -> bool:
        return "backbone" in vars(self)

    @property
    def has_token(self) -> bool:
        return getattr(self.control, "adapter", None) is not None

    @property
    def knows_hair(self) -> bool:
        """Whether its edits follow the compact prior's mask of hair."""
        return self.lists_edits and self.prior.family == COMPACT


def load_model(
    model: str | Path = COMPACT,
    prior: str | Path | None = None,
    backbone: str | Path | None = None,
    device: str | torch.device | None = None,
    precision: Precision = "auto",
    controlnet: str | Path | None = None,
    ip_adapter: str | Path | None = None,
    lcm_lora: str | Path | None = None,
) -> Model:
    """Open "compact", "sd15" or a folder made by `train`. The other sources replace the model's own parts.

    `prior` may be a trained folder, which lends its prior and its projector. `precision` is Stable Diffusion's.
    """
    model = source("model", model)
    given = {
        "prior": prior,
        "backbone": backbone,
        "controlnet": controlnet,
        "ip_adapter": ip_adapter,
        "lcm_lora": lcm_lora,
    }
    sources = {name: source(name, value) for name, value in given.items() if value is not None}
    where = pick_device(device)
    pick_dtype(precision, where)
    folder = None if model in (COMPACT, SD15) else Path(model)
    if folder is not None and not is_trained(folder):
        raise UserError(f"There is no model at {model}. Give compact, sd15 or a folder made by `nerf-diffusion train`.")
    if (controlnet or ip_adapter) and model != SD15:
        raise UserError(
            f"{option('controlnet')} and {option('ip_adapter')} are parts of {option('model', SD15)} alone."
        )
    parts = ModelParts.read(folder) if folder else ModelParts(COMPACT, model)
    shape = open_prior(sources.get("prior", parts.prior), where, parts.geometry_only)
    denoiser, lora = sources.get("backbone", parts.backbone), sources.get("lcm_lora")
    if lora and is_compact_backbone(denoiser):
        raise UserError(f"{option('lcm_lora')} is for Stable Diffusion: the compact backbone takes few steps already.")
    owner = Path(sources["prior"]) if prior and is_trained(sources["prior"]) else folder
    projector = owner / PROJECTOR_FOLDER if owner and (owner / PROJECTOR_FOLDER).is_dir() else None

    if model == SD15:
        from nerf_diffusion.diffusion.any_prompt import DEPTH_CONTROLNET, IP_ADAPTER, PublishedParts

        if is_compact_backbone(denoiser):
            raise UserError(f"sd15 needs a Stable Diffusion 1.x {option('backbone')}, not the compact one.")
        others = sources.get("controlnet", DEPTH_CONTROLNET), sources.get("ip_adapter", IP_ADAPTER)
        published = PublishedParts(denoiser, *others, where, precision, lora)
        return Model(SD15, shape, published.load_backbone, published.load_control, projector)

    def load_control(loaded: Backbone) -> Control:
        from nerf_diffusion.diffusion.control import IdentityControl

        control = IdentityControl.load(folder or _built_in_control(), shape.fingerprint, loaded.fingerprint)
        place(control, loaded.unet.device, loaded.unet.dtype)
        return control

    load_backbone = partial(open_backbone, denoiser, where, precision, lora)
    return Model(model, shape, load_backbone, load_control, projector, is_compact_backbone(denoiser))


def is_trained(origin: str | Path) -> bool:
    return (Path(origin) / MODEL_FILE).is_file()


def prior_source(origin: str | Path) -> str:
    """A trained folder stands for its prior."""
    return ModelParts.read(Path(origin)).prior if is_trained(origin) else str(origin)


def _built_in_control() -> Path:
    from nerf_diffusion.diffusion.compact.backbone import BUILT_IN_CONTROL

    return BUILT_IN_CONTROL


def is_compact_prior(origin: str | Path) -> bool:
    """The built-in prior or a copy of its folder: any other is a file."""
    return origin == COMPACT or Path(origin).is_dir()


def is_compact_backbone(origin: str) -> bool:
    """The built-in backbone or a copy of its folder, which has its weights at the top and no pipeline."""
    path = Path(origin)
    return origin == COMPACT or (any(path.glob("*.safetensors")) and not any(path.glob("model_index.json")))


def open_prior(origin: str | Path, device: torch.device, geometry_only: bool = False) -> Prior:
    """With `geometry_only`, the compact prior's features leave colour out, so that only the token can carry it."""
    origin = prior_source(origin)
    if not geometry_only:
        return load_prior(origin, device)
    if not is_compact_prior(origin):
        raise UserError("--geometry-only works with the compact prior alone.")
    from nerf_diffusion.priors.compact.prior import BUILT_IN, CompactPrior

    return CompactPrior(BUILT_IN if origin == COMPACT else Path(origin), device=device, geometry_only=True)


def open_backbone(
    origin: str, device: torch.device, precision: Precision = "auto", lcm_lora: str | None = None
) -> Backbone:
    """Open "compact", a copy of its folder, "sd15", or a Stable Diffusion 1.x folder or hub id."""
    if is_compact_backbone(origin):
        import_diffusers()
        from nerf_diffusion.diffusion.compact.backbone import BUILT_IN, CompactBackbone

        return CompactBackbone(BUILT_IN if origin == COMPACT else Path(origin), device=device)
    from nerf_diffusion.diffusion.stable import StableDiffusion

    return StableDiffusion.load(origin, device, precision, lcm_lora)
