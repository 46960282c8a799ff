import numpy as np

from nerf_diffusion.imaging.inpainting import inpaint
from nerf_diffusion.imaging.membrane import membrane

ROWS, COLUMNS = np.indices((190, 170))
HOLE = np.hypot(ROWS - 95, COLUMNS - 85) < 30


def filled(truth, known=~HOLE):
    damaged = np.float32(np.dstack([np.where(known, truth, 1), np.where(known, truth, 0), truth * known]))
    result = inpaint(damaged, HOLE, known)
    assert np.array_equal(result[known], damaged[known])
    return result[HOLE, 0]


def test_stripes_run_on_through_the_hole():
    stripes = 0.2 + 0.6 * ((ROWS + COLUMNS) % 24 < 12)
    assert np.abs(filled(stripes) - stripes[HOLE]).mean() < 0.05


def test_a_gradient_gets_no_steps():
    slope = (ROWS + COLUMNS) / 400
    assert np.abs(filled(slope) - slope[HOLE]).max() < 0.02


def test_grain_is_not_averaged_away():
    grain = np.random.default_rng(0).normal(0.5, 0.1, HOLE.shape)
    assert filled(grain).std() > 0.06


def test_too_little_for_a_patch_is_continued_smoothly():
    assert np.abs(filled(np.full(HOLE.shape, 0.3), known=COLUMNS < 3) - 0.3).max() < 0.01


def test_a_membrane_does_not_cross_the_edge_of_its_region():
    spread = membrane(np.float32(COLUMNS > 85), np.isin(COLUMNS, (5, 165)), within=np.abs(COLUMNS - 85) > 10)
    assert spread[:, :70].max() < 0.05 and spread[:, 100:].min() > 0.95
