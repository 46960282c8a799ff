"""Open a prior by name, file or hub address."""

import re
from pathlib import Path

import torch

from nerf_diffusion import options
from nerf_diffusion.errors import UserError
from nerf_diffusion.priors.base import Prior
from nerf_diffusion.storage import downloading

_HUB_FILE = re.compile(r"(\w[\w.-]*/\w[\w.-]*):(.+\.(?:pkl|safetensors))")


def load_prior(source: str | Path | None, device: str | torch.device = "cpu") -> Prior:
    """Open the built-in prior (None or "compact"), a copy of its folder, or a StyleNeRF or EG3D checkpoint.

    A checkpoint is a `.pkl` or `.safetensors` file, or one on the hub written as `OWNER/REPOSITORY:FILE.pkl`.
    """
    path = None if source is None or source == "compact" else locate_prior(options.source("prior", source))
    if path is None or path.is_dir():
        from nerf_diffusion.priors.compact.prior import BUILT_IN, CompactPrior

        return CompactPrior(path or BUILT_IN, device=device)
    from nerf_diffusion.priors.published.prior import PublishedPrior

    return PublishedPrior(path, device)


def locate_prior(source: str | Path) -> Path:
    """The file or folder on this machine. Only a hub address downloads anything: a mistyped path never does."""
    path = Path(source)
    if path.exists():
        return path
    address = _HUB_FILE.fullmatch(str(source))
    if address is None:
        raise UserError(
            f"There is no prior at {source}. Give 'compact', a StyleNeRF or EG3D checkpoint, "
            "or one on the hub as OWNER/REPOSITORY:FILE.pkl."
        )
    from huggingface_hub import hf_hub_download

    with downloading(address[1]):
        return Path(hf_hub_download(address[1], address[2]))
