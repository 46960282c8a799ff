"""The nearest face that the linear model can draw."""

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.priors.compact.faces import Faces
from nerf_diffusion.storage import read_tensors
from recipes.people.faces import Regions, relit
from recipes.workshop import Workshop


class Likeness:
    def __init__(self, shop: Workshop) -> None:
        weights = read_tensors(shop.weights / "prior" / "faces.safetensors", "faces", 1)[0]
        self.faces, self.regions = Faces(weights), Regions(weights["average"])
        half = weights["usual_half"].float()
        self._usual = torch.cat([half.flip(-1), half], dim=-1)
        self._basis = F.avg_pool2d(weights["brightness"] * weights["brightness_steps"][:, None, None, None], 2).flatten(
            1
        )

    def __call__(self, face: Tensor, tone: Tensor) -> tuple[Tensor, Tensor]:
        """For an aligned face [4, rows, columns] from 0 to 255: its code, and that code's log colour all over."""
        apart = relit(face, tone, self._usual, self.regions).mean(0, keepdim=True)
        maps = F.avg_pool2d(torch.cat([apart, face[3:] / 255 * (0.45 + self.regions.features) ** 2]), 2)
        right, left = maps.chunk(2, dim=-1)
        codes, ridge = [], 0.1 * torch.eye(len(self._basis))
        for wanted, weight in (left.flatten(1), right.flip(-1).flatten(1)):
            weighted = self._basis * weight
            codes.append(torch.linalg.solve(weighted @ self._basis.T + ridge, weighted @ wanted))
        code, lopsided = (codes[0] + codes[1]) / 2, 0.8 * (codes[0] - codes[1])
        return code, self.faces.face(code, torch.stack([torch.zeros_like(code), lopsided]), tone)
