"""The portrait model, loaded: from captions to a person's growth."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from nerf_diffusion.diffusion.control import IdentityControl
from nerf_diffusion.diffusion.guidance import Branch, Guidance
from nerf_diffusion.diffusion.portrait import WEIGHTS
from nerf_diffusion.diffusion.portrait.captions import GUIDED, captions
from nerf_diffusion.diffusion.portrait.codec import LATENT_SIZE, Codec
from nerf_diffusion.diffusion.portrait.maps import FaceMaps, Growth, HairMaps, mirrored
from nerf_diffusion.diffusion.portrait.networks import LATENT_SHAPE, Denoiser, hint, noise_schedule
from nerf_diffusion.diffusion.sampler import sample
from nerf_diffusion.progress import Progress, silent
from nerf_diffusion.storage import hash_files, read_tensors, write_tensors

_FILE, _KIND = "denoiser.safetensors", "portrait denoiser"
_STEPS, _GUIDANCE = 12, 1.5
_VARIED_NOISE = 1.35  # so few steps lose spread, which louder noise gives back
_MIRRORED, _MIRRORED_OUTLINE = 0.25, 0.45
_SHARP_FRONT_VIEW = {"yaw": 0, "sharpness": 1.1}


def save_denoiser(folder: Path, denoiser: Denoiser, codec: Codec) -> None:
    both = nn.ModuleDict({"denoiser": denoiser, "codec": codec})
    write_tensors(
        folder / _FILE, _KIND, 1, {name: each.half().contiguous() for name, each in both.state_dict().items()}
    )


class PortraitModel:
    """It is small, so it runs on the CPU, where the maps are used."""

    latent_shape = LATENT_SHAPE
    unguided_channels = 0

    def __init__(self, folder: Path = WEIGHTS) -> None:
        self.folder, self.denoiser, self.codec = folder, Denoiser(), Codec()
        both = nn.ModuleDict({"denoiser": self.denoiser, "codec": self.codec})
        both.load_state_dict(read_tensors(folder / _FILE, _KIND, 1)[0])
        both.requires_grad_(False).eval()
        self.unet, self.scheduler = self.denoiser.unet, noise_schedule()

    @cached_property
    def _control(self) -> IdentityControl:
        return IdentityControl.load(self.folder, "compact", hash_files([self.folder / _FILE]))

    def save_control(self, control: IdentityControl) -> None:
        control.save(self.folder, "compact", hash_files([self.folder / _FILE]), torch.float16)

    def _balanced(self, latents: Tensor) -> Tensor:
        """Most portraits are turned, and so lopsided. The hair's flow is left alone, or it would have no parting."""
        hair, face = self.codec.decode(latents)
        outline = hair[:, :1].lerp(hair[:, :1].flip(-1), _MIRRORED_OUTLINE)
        balanced = self.codec.encode(torch.cat([outline, hair[:, 1:]], dim=1), face.lerp(mirrored(face), _MIRRORED))
        return latents + balanced - self.codec.encode(hair, face)

    def draw(
        self,
        said: Sequence[Mapping[str, Any]],
        noise_seed: int,
        progress: Progress = silent,
        kept: HairMaps | None = None,
        varied: bool = False,
    ) -> list[Growth]:
        """One for each caption, all from the same noise. The control holds the outline of any hair that is `kept`.

        `varied` gives up guidance for as wide a spread as the portraits have.
        """
        guidance, self.scheduler.init_noise_sigma = (1, _VARIED_NOISE) if varied else (_GUIDANCE, 1)
        told = [{**_SHARP_FRONT_VIEW, **each} for each in said]
        untold = [{name: value for name, value in each.items() if name not in GUIDED} for each in told]
        # As in section 4.2, the words go to the frozen UNet alone.
        edited, plain, empty = map(self.denoiser.captions, (captions(told), captions(untold), captions([{}])))
        whole = torch.ones(len(said), 1, LATENT_SIZE, LATENT_SIZE)
        latents = sample(
            self,
            None if kept is None else self._control,
            whole if kept is None else hint(kept.pack()[None, :1], whole),
            Guidance(Branch(edited, empty), Branch(plain, empty), guidance),
            steps=_STEPS,
            noise_seed=noise_seed,
            tie=self._balanced if kept is None else None,
            progress=progress,
        )
        return [
            Growth(HairMaps.unpack(hair), FaceMaps.unpack(face))
            for hair, face in zip(*self.codec.decode(latents), strict=True)
        ]
