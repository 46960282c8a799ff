import torch

from nerf_diffusion.perception.foreground import foreground

HAIR, WALL = torch.tensor([0.3, 0.15, 0.05])[:, None, None], torch.tensor([0.2, 0.9, 0.3])[:, None, None]
ACROSS = torch.linspace(0, 1, 256).expand(1, 256, 256)
MATTE = ((0.6 - ACROSS) / 0.04).clamp(0, 1)


def test_a_soft_outline_loses_the_walls_colour():
    own = foreground(torch.lerp(WALL, HAIR, MATTE), MATTE, torch.ones_like(MATTE))
    assert (own - HAIR).abs().max() < 0.05


def test_the_inside_keeps_every_pixel_of_a_photo_larger_than_the_matte():
    colour = torch.rand(3, 1024, 1024, generator=torch.Generator().manual_seed(0))
    own = foreground(colour, MATTE, torch.ones_like(MATTE))
    assert torch.allclose(own[..., :500], colour[..., :500], atol=1e-4)


def test_what_hides_the_person_leaves_no_colour_behind():
    known = ((ACROSS - 0.25).abs() > 0.05).float()
    own = foreground(torch.lerp(WALL, HAIR, MATTE * known), MATTE, known)
    assert (own - HAIR).abs().max() < 0.05
