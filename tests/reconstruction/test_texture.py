"""What unseen texels are made of."""

from types import SimpleNamespace

import pytest
import torch

from nerf_diffusion.reconstruction.texture import _rooted

SKIN, HAIR = torch.eye(5)[[0, 2], :, None, None]


@pytest.mark.parametrize(
    ("thickness_m", "trust", "under", "made_of"),
    [(0, 0, SKIN, SKIN), (0.01, 0, SKIN, HAIR), (0, 1, SKIN, HAIR), (0, 0, HAIR, HAIR)],
    ids=["sinking", "thick", "seen", "over hair"],
)
def test_a_shell_fades_into_a_bare_scalp_only_where_it_sinks_unseen(thickness_m, trust, under, made_of):
    one, here = torch.ones(1, 1, 1), torch.zeros(3, 1, 1)
    shell = SimpleNamespace(points=here, thickness_m=thickness_m * one)
    skin = SimpleNamespace(points=here, used=one, scalp=one, ears=0 * one)
    assert torch.equal(_rooted(shell, SimpleNamespace(trust=trust * one), HAIR, skin, under), made_of)
