"""What a seed's person is drawn from."""

import pytest
import torch

from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.priors.compact.bank import from_bank, to_bank
from nerf_diffusion.priors.compact.bust import BustMaps
from nerf_diffusion.priors.compact.draws import spread_pick
from nerf_diffusion.priors.compact.hairstyle import BankedHair, banked_hair
from nerf_diffusion.priors.compact.people import within_limits
from nerf_diffusion.priors.compact.warping import LAYOUT_SIZE, grid_mm, lumps
from recipes.people.captions import captions


@pytest.fixture(scope="module")
def people(compact):
    return compact.model.prior._people


def test_a_bank_gives_back_each_set_of_maps():
    draw = torch.Generator().manual_seed(0)
    entries = [lumps(5, draw, 64, channels=3) for _ in range(3)]
    bank = to_bank(entries, 90)
    assert all((from_bank(bank, index) - maps).abs().mean() < 0.04 for index, maps in enumerate(entries))


def test_mirrored_hair_runs_along_the_other_diagonal():
    left = (torch.arange(64) < 32).float().expand(1, 64, 64)
    bank = to_bank([BankedHair(10 * left, torch.cat([left, left]) / 2, left, torch.cat([left, left]) - 3).pack()], 90)
    hair = banked_hair(bank, 0, mirrored=True)
    assert hair.depth[0, 128, [50, 200]].tolist() == pytest.approx([0, 10], abs=0.3)
    assert hair.flow[:, 128, 200].tolist() == pytest.approx([0.5, -0.5], abs=0.03)


@pytest.mark.parametrize("first", [0, 977, 2**62])
def test_any_run_of_seeds_has_its_share_of_each_kind(first):
    chances = torch.tensor([0.05, 0.5, 0.15, 0.3])
    counts = torch.tensor([spread_pick(chances, seed) for seed in range(first, first + 200)]).bincount()
    assert (counts - 200 * chances).abs().max() < 2.5  # independent draws would be out by 7


def test_limits_open_shut_eyes_and_leave_a_usual_face(people):
    mixture, start = people.mixture, len(people.faces.weights["brightness"])
    lids = mixture["shapes"].view(len(mixture["shapes"]), -1, 3)[:, anatomy.LEFT_EYE, 1]
    opening, usual = torch.zeros(mixture["kinds"].shape[1]), mixture["chances"] @ mixture["kinds"]
    opening[start : start + len(lids)] = lids[:, 4] - lids[:, 12]
    shut = usual - 0.008 * opening / opening.square().sum()
    assert -0.003 < (within_limits(shut, mixture) - usual) @ opening < 0
    assert torch.equal(within_limits(usual, mixture), usual)


def test_the_banks_hair_is_what_the_mixtures_captions_say(people):
    """It fails if the mixture is rebuilt and the bank is not."""
    table, below_chin = captions(), grid_mm(64)[1][:, 0] < -110
    haircuts = [table[number]["haircut"] for number in people.mixture["style_captions"].tolist()]
    assert people.hairstyles["bald"].tolist() == [each == "bald" for each in haircuts]
    for haircut, hangs in (("long", True), ("short", False)):
        styles = [style for style, each in enumerate(haircuts) if each == haircut]
        depths = (BankedHair.unpack(from_bank(people.hairstyles, style)).depth for style in styles)
        assert sum(bool(depth[0, below_chin].max() > 5) == hangs for depth in depths) > 0.8 * len(styles)


def test_every_bust_is_dressed_on_the_shoulders_and_bare_at_the_throat(people):
    x, y = grid_mm(LAYOUT_SIZE)
    shoulders, throat = ((x.abs() - 110).abs() < 15) & (y < -185), (x.abs() < 15) & ((y + 95).abs() < 10)
    for index in range(people.busts["builds"].shape[1]):
        maps = BustMaps.unpack(from_bank(people.busts, index))
        dressed = smoothstep(maps.cloth_depth.minimum(maps.depth), -2, 2)[0]
        assert dressed[shoulders].min() > 0.99 and dressed[throat].max() < 0.01 < maps.depth[0, throat].min()
