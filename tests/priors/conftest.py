from dataclasses import replace

import pytest
import torch

from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.priors.compact.people import People
from nerf_diffusion.priors.compact.plate import Attire
from nerf_diffusion.priors.compact.prior import BUILT_IN, CompactPrior
from nerf_diffusion.priors.compact.warping import grid_mm

X, Y = grid_mm(512)
NONE = torch.zeros(1, 512, 512)


@pytest.fixture(scope="session")
def template():
    return CompactPrior().template


@pytest.fixture(scope="session")
def bald():
    """A seed's face on a bare head and neck, so that nothing here depends on which hair the seed drew."""
    plate = People.load(BUILT_IN).plate(0, truncation=0)
    matte = (torch.hypot(X / 76, (Y - 15) / 110) < 1) | (X.abs() < 52) & (Y < 0)
    face = smoothstep(torch.hypot(X / 55, (Y + 20) / 70), 1, 0.8)
    colour = torch.lerp(plate.colour[:, 275, 305, None, None], plate.colour, face)
    return replace(plate, colour=colour, matte=matte[None].float(), hair=NONE, attire=Attire(NONE, NONE, NONE, NONE))
