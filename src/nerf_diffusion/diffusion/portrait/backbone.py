"""The portrait model, loaded: from captions to a person's growth."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from nerf_diffusion.diffusion.guidance import Branch, Guidance
from nerf_diffusion.diffusion.portrait.captions import CHOICES, captions
from nerf_diffusion.diffusion.portrait.codec import LATENT_SIZE, Codec
from nerf_diffusion.diffusion.portrait.maps import HAIR_SIZE, FaceMaps, Growth, HairMaps, mirrored
from nerf_diffusion.diffusion.portrait.networks import LATENT_SHAPE, Denoiser, hint, noise_schedule
from nerf_diffusion.diffusion.sampler import sample
from nerf_diffusion.progress import Progress, silent
from nerf_diffusion.storage import read_tensors, write_tensors

BUILT_IN = Path(__file__).parents[2] / "weights" / "portrait"
_FILE, _KIND = "denoiser.safetensors", "portrait denoiser"
_STEPS, _GUIDANCE = 8, 1.8
_TEMPERATURE = 0.85  # quieter noise gives more usual people
_MIRRORED = 0.25
_GUIDED = CHOICES.keys() - {"source"} | {"age"}
_LIKE_A_SELFIE = {"source": "faker", "yaw": 0, "sharpness": 1.1}


def save_portrait_model(folder: Path, denoiser: Denoiser, codec: Codec) -> None:
    both = nn.ModuleDict({"denoiser": denoiser, "codec": codec})
    write_tensors(
        folder / _FILE, _KIND, 1, {name: each.half().contiguous() for name, each in both.state_dict().items()}
    )


class PortraitModel:
    """It is small, so it runs on the CPU, where the maps are used."""

    latent_shape = LATENT_SHAPE
    unguided_channels = 0

    def __init__(self, folder: Path = BUILT_IN) -> None:
        self.denoiser, self.codec = Denoiser(), Codec()
        both = nn.ModuleDict({"denoiser": self.denoiser, "codec": self.codec})
        both.load_state_dict(read_tensors(folder / _FILE, _KIND, 1)[0])
        both.requires_grad_(False).eval()
        self.unet, self.scheduler = self.denoiser.unet, noise_schedule()
        self.scheduler.init_noise_sigma = _TEMPERATURE

    def _balanced(self, latents: Tensor) -> Tensor:
        """Drawn toward their mirror image: most portraits are turned, and their hair is lopsided for it."""
        return latents.lerp(self.codec.encode(*map(mirrored, self.codec.decode(latents))), _MIRRORED)

    def draw(
        self,
        said: Sequence[Mapping[str, Any]],
        noise_seed: int,
        progress: Progress = silent,
        kept: HairMaps | None = None,
        strength: float = 1.0,
    ) -> list[Growth]:
        """One for each caption, all from the same noise. The hair has the outline of any that is `kept`."""
        told = [{**_LIKE_A_SELFIE, **each} for each in said]
        untold = [{name: value for name, value in each.items() if name not in _GUIDED} for each in told]
        branches = (Branch(context, context) for context in map(self.denoiser.captions, map(captions, (told, untold))))
        whole = torch.ones(1, 1, LATENT_SIZE, LATENT_SIZE)
        outline = torch.zeros(1, 1, HAIR_SIZE, HAIR_SIZE) if kept is None else kept.pack()[None, :1]
        hints = hint(outline, whole * (kept is not None), whole).expand(len(said), -1, -1, -1)
        guidance = Guidance(next(branches), next(branches), 1 + (_GUIDANCE - 1) * strength)
        latents = sample(
            self,
            self.denoiser.control,
            hints,
            guidance,
            steps=_STEPS,
            noise_seed=noise_seed,
            tie=self._balanced,
            progress=progress,
        )
        return [
            Growth(HairMaps.unpack(hair), FaceMaps.unpack(face))
            for hair, face in zip(*self.codec.decode(latents), strict=True)
        ]
