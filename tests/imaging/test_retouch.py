"""What the latent's fields do to a picture."""

import math

import torch

from nerf_diffusion.imaging.cells import from_cells, to_cells
from nerf_diffusion.imaging.maps import blur, resize
from nerf_diffusion.imaging.retouch import BLACK_LEVEL, CHANNELS, Retouch, develop, overlay

SIZE = 192
PICTURE = 0.2 + 0.4 * torch.rand(3, SIZE, SIZE, generator=torch.Generator().manual_seed(0))


def nothing():
    return Retouch.unpack(torch.zeros(CHANNELS, SIZE, SIZE))


def test_zeros_and_the_samplers_own_error_change_nothing():
    error = 0.004 * torch.randn(CHANNELS, SIZE, SIZE, generator=torch.Generator().manual_seed(1))
    for edit in (nothing(), Retouch.unpack(error)):
        assert (develop(PICTURE, edit, 0.5) - PICTURE).abs().max() < 1e-5
        assert overlay(edit, 0.5)[3].max() == 0


def test_a_coarse_wash_stops_at_the_pictures_own_edge():
    dark = (torch.arange(SIZE) < 100).float().expand(1, SIZE, SIZE)
    picture, edit = (0.6 - 0.5 * dark).expand(3, -1, -1), nothing()
    edit.wash = resize(resize(dark, SIZE // 10), SIZE).expand(3, -1, -1)
    result = develop(picture, edit, 0.5)[0, 96]
    assert abs(result[96] - ((0.1 + BLACK_LEVEL) * math.e - BLACK_LEVEL)) < 0.05
    assert abs(result[104] - 0.6) < 0.015


def test_a_thin_rim_survives_being_stored_coarsely():
    places = (torch.arange(SIZE) + 0.5 - SIZE / 2) * 0.5
    radius, edit = torch.hypot(places, places[:, None])[None], nothing()
    edit.lens_depth, edit.rim_width = resize(resize(24 - radius, SIZE // 10), SIZE), edit.rim_width + 1.2
    alpha = overlay(edit, 0.5)[3:]
    assert alpha[(radius - 23.8).abs() < 0.4].min() > 0.95 and alpha[(radius - 24).abs() > 2.5].max() == 0


def test_cells_keep_a_smooth_picture():
    smooth = blur(PICTURE.mean(0, keepdim=True) * 8 - 2.7, 2).expand(1, 3, -1, -1)
    assert (from_cells(to_cells(smooth)) - smooth).std() < 0.2 * smooth.std()
