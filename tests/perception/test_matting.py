import torch

from nerf_diffusion.perception.matting import refine

DOWN, ACROSS = torch.meshgrid(torch.linspace(0, 1, 512), torch.linspace(0, 1, 512), indexing="ij")
HEAD = torch.hypot(ACROSS - 0.5, DOWN - 0.42) < 0.24
LOOSE = (ACROSS > 0.62) & (ACROSS < 0.76) & (DOWN > 0.5) & (DOWN < 0.8) & ~HEAD


def matte_of_loose_hair(strands, shade):
    """The coarse masks take all of the loose hair to be solid, as the network does."""
    colour = torch.where(HEAD | LOOSE & strands, shade, 0.8).expand(3, -1, -1)
    coarse = (HEAD | LOOSE)[None].float()
    return refine(colour, torch.ones(1, 512, 512), coarse, coarse)[1][0]


def test_a_wall_between_wisps_is_not_part_of_the_person():
    wisps = torch.arange(512) % 8 < 2
    assert matte_of_loose_hair(wisps, 0.1)[LOOSE & ~wisps].mean() < 0.25


def test_thick_hair_stays_whole_even_if_it_is_the_walls_colour():
    for shade in (0.1, 0.78):
        assert matte_of_loose_hair(True, shade)[LOOSE].mean() > 0.9
