"""Some seeds wear things, which are stored and blended with them."""

import pytest
import torch

from nerf_diffusion.accessories.wardrobe import outfit
from nerf_diffusion.head.parts import Person
from nerf_diffusion.head.template import load_template
from nerf_diffusion.prompts.look import KINDS
from nerf_diffusion.reconstruction.blending import blended
from tests.accessories.heads import colour_at, given, head, winding
from tests.accessories.test_hats import pierced_pixels


def test_seeds_wear_things_now_and_then_but_the_average_person_never():
    edits = [each for seed in range(1500) for each in outfit(seed).items()]
    for slot, share in (("glasses", 1 / 8), ("hat", 1 / 14)):
        assert sum(each == slot for each, _ in edits) / 1500 == pytest.approx(share, rel=0.25)
    assert all(edit.kind in KINDS[slot] for slot, edit in edits)
    assert not any(outfit(seed, 0) for seed in range(100))


def test_a_seed_is_stored_with_what_it_wears(compact, tmp_path):
    compact.from_seed(next(seed for seed in range(999) if len(outfit(seed)) == 2)).save(tmp_path / "subject")
    person = Person.from_code(compact.from_file(tmp_path / "subject").code)
    assert person.worn.keys() == {"hat", "frames"} and person.glasses and pierced_pixels(person) == 0


def test_a_blend_wears_what_the_nearer_person_does_and_has_only_their_shadows():
    bare, wearer = head(1, None), given(head(2, None), hat="fedora", glasses="rectangular")
    # The other face stands further forward, where the glasses and the hat were.
    bare.skin.mesh.vertices[:, 2] += 0.02
    near, far = (blended(wearer, bare, share, load_template()) for share in (0.5, 0.6))
    assert near.worn.keys() == wearer.worn.keys() and pierced_pixels(near) == 0
    assert winding(near.skin.mesh, near.glasses.mesh.vertices[::8]).max() < 0.5
    assert not far.worn and torch.allclose(
        colour_at(far, far.landmarks[9]), colour_at(bare, bare.landmarks[9]), atol=0.02
    )
