"""Which looks the compact backbone can make by itself, as it must for trained models and in `paper` mode."""

import pytest

from nerf_diffusion.diffusion.compact.tokens import tokens
from nerf_diffusion.diffusion.compact.vocabulary import EDITS, NAMES
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.errors import UserError
from nerf_diffusion.prompts.reading import read


def test_every_name_and_synonym_gives_its_token():
    assert {phrase: tokens(read(phrase), any_dye=False) for phrase in NAMES} == {
        phrase: (name,) for phrase, name in NAMES.items()
    }
    assert len(EDITS) == 33


def test_another_hair_colour_takes_the_nearest_dye_only_where_it_can_be_corrected():
    assert tokens(read("specs and #1040a0 hair")) == ("blue hair", "glasses")
    with pytest.raises(UserError, match="#1040a0 hair"):
        tokens(read("#1040a0 hair"), any_dye=False)


@pytest.mark.parametrize(
    "prompt", ["green eyes", "blue lipstick", "heavy freckles", "no glasses", "older but keep my hair colour"]
)
def test_paper_mode_refuses_the_rest_in_one_line(compact, seed_3, prompt):
    with pytest.raises(UserError, match=r"^[^\n]*no token for '[^\n]*$") as refusal:
        compact.edit(seed_3, f"tanned, {prompt}", Settings(consistency="paper"))
    assert "tanned" not in refusal.value.args[0]
