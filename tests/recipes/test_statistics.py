"""The recipes that are solved and not trained, on data whose truth is known."""

import torch

from nerf_diffusion.head.template import load_template
from nerf_diffusion.perception.identity import embedded
from nerf_diffusion.reconstruction.fit import Fit
from recipes.head import population
from recipes.perception import identity


def test_a_picture_that_shows_nothing_does_not_dilute_the_usual_shape(monkeypatch):
    monkeypatch.setattr(population, "_SCAN_WORTH", 0.01)
    monkeypatch.setattr(population, "_at_usual_size", lambda _, shape: shape)
    template = load_template()
    truth, unit = torch.linspace(-1, 1, template.shape_size), torch.eye(template.shape_size)
    half_seen, blind = Fit(truth / 2, [], [], 0, 2 * unit), Fit(0 * truth, [], [], 0, unit)
    assert torch.allclose(population.usual_shape(template, [half_seen, blind, blind]), truth, atol=0.03)


def test_the_metric_between_faces_ignores_the_light_that_halves_do_not_share():
    random = torch.Generator().manual_seed(0)
    people, light = (torch.randn(200, halves, 16, 4, 3, generator=random) for halves in (1, 2))
    features = torch.cat([people + 0.1 * light, 2 * light], dim=2)
    causes = torch.randn(200, 2, 1, generator=random)
    metric = identity.learned(features, causes)
    apart = torch.cdist(*(embedded(features[::4, half], causes[::4, half], metric) for half in (0, 1)))
    warned = (apart > metric["threshold"]).float()
    assert warned.diag().mean() < 0.1 and warned.mean() > 0.85
