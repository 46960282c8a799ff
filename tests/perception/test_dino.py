import torch
from transformers import Dinov2Model

from nerf_diffusion.perception.dino import Dino
from nerf_diffusion.perception.download import fetch_encoder


@torch.no_grad()
def test_it_agrees_with_transformers_on_a_picture_that_is_not_square():
    picture = torch.randn(2, 3, 42, 70, generator=torch.Generator().manual_seed(0))
    theirs = Dinov2Model.from_pretrained(fetch_encoder())(picture, output_hidden_states=True).hidden_states[1:10]
    torch.testing.assert_close(tuple(Dino(fetch_encoder(), 9).eval()(picture)), theirs, atol=1e-3, rtol=1e-4)
