"""Between the portrait model's maps and its latent, by the principal components of their patches."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nerf_diffusion.diffusion.portrait.maps import FACE_SIZE, HAIR_SIZE, FaceMaps, HairMaps

LATENT_SIZE, HAIR_CHANNELS, FACE_CHANNELS = 16, 26, 26


class PatchCodec(nn.Module):
    """A patch is decoded from its neighbours' codes too, so that no seams show."""

    mean: Tensor

    def __init__(self, channels: int, size: int, codes: int) -> None:
        super().__init__()
        self.patch = size // LATENT_SIZE
        self.register_buffer("mean", torch.zeros(channels, size, size))
        self.encoder = nn.Conv2d(channels, codes, self.patch, self.patch, bias=False)
        self.decoder = nn.Conv2d(codes, channels * self.patch**2, 3, padding=1, bias=False)
        self.requires_grad_(False)

    def encode(self, maps: Tensor) -> Tensor:
        return self.encoder(maps - self.mean)

    def decode(self, codes: Tensor) -> Tensor:
        return self.mean + F.pixel_shuffle(self.decoder(codes), self.patch)


class Codec(nn.Module):
    """The latent has the hair's channels and then the face's."""

    def __init__(self) -> None:
        super().__init__()
        self.hair = PatchCodec(HairMaps.channel_count(), HAIR_SIZE, HAIR_CHANNELS)
        self.face = PatchCodec(FaceMaps.channel_count(), FACE_SIZE, FACE_CHANNELS)

    def encode(self, hair: Tensor, face: Tensor) -> Tensor:
        """From packed maps [sample, channel, size, size]."""
        return torch.cat([self.hair.encode(hair), self.face.encode(face)], dim=1)

    def decode(self, latents: Tensor) -> tuple[Tensor, Tensor]:
        return self.hair.decode(latents[:, :HAIR_CHANNELS]), self.face.decode(latents[:, HAIR_CHANNELS:])
