"""Identify everything that decides a picture."""

from functools import cache
from importlib.metadata import version
from pathlib import Path

from nerf_diffusion.model import COMPACT, Model
from nerf_diffusion.priors.base import PhotoReader
from nerf_diffusion.storage import hash_files

_HASHES = ("fingerprint", "people_hash", "head_hash", "options_hash", "text_hash", "adapter_hash", "lora_hash")


@cache
def software() -> dict[str, str]:
    """`code_hash` tells apart two installs from git that have one version number."""
    code = hash_files(sorted(Path(__file__).parents[1].rglob("*.py")))
    return {"nerf-diffusion": version("nerf-diffusion"), "code_hash": code, "torch": version("torch")}


def reader_hashes(model: Model) -> dict[str, str]:
    """Of the networks that read a photo."""
    from nerf_diffusion.perception.download import ENCODER, fetch_encoder
    from nerf_diffusion.perception.projector import WEIGHTS

    own = sorted(WEIGHTS.parent.glob("*.safetensors"))  # the other parts keep theirs in folders
    hashes = {"fingerprint": hash_files(own), "encoder": ENCODER, "revision": fetch_encoder().name}
    if model.projector_folder is not None and not isinstance(model.prior, PhotoReader):
        hashes["learned_hash"] = hash_files(sorted(model.projector_folder.glob("*.safetensors")))
    return hashes


@cache
def _portrait_hash() -> str:
    return hash_files(sorted((Path(__file__).parents[1] / "weights" / "portrait").iterdir()))


def parts(model: Model, denoised: bool) -> dict[str, dict[str, str]]:
    """Names, hashes, hub revisions and licences. The backbone and the control are loaded only if they were used."""
    used = {"prior": model.prior, **({"backbone": model.backbone, "control": model.control} if denoised else {})}
    portrait = {"portrait": {"fingerprint": _portrait_hash()}} if model.name == COMPACT and model.knows_hair else {}
    return portrait | {
        role: {
            fact: value for fact in ("name", *_HASHES, "revision", "licence") if (value := getattr(part, fact, None))
        }
        for role, part in used.items()
    }
