"""Baked edits that change shape, on the miniature's backbone."""

import io
from functools import partial

import numpy as np
import pytest
import torch
import trimesh

from benchmarks.miniature import MINIATURE, growing, hat_scores, sd15
from nerf_diffusion import Settings, Studio
from nerf_diffusion.editing.baked import bake
from nerf_diffusion.editing.reshaping import reshaped
from nerf_diffusion.errors import UserError
from nerf_diffusion.head.parts import Part
from tests.fakes import FakePrior

STEPS = 6  # of the usual 12, for time


@pytest.fixture(scope="module", params=["sd15", "trained"])
def opened(request, seed_3):
    """A studio and a subject: a compact one, and one of the NeRF."""
    if request.param == "sd15":
        return sd15(), seed_3
    return (studio := Studio(MINIATURE / "identity")), studio.from_seed(7)


def test_a_hat_changes_the_outline_the_depth_and_the_mesh_and_holds_still(opened):
    studio, subject = opened
    bare, hatted = (studio.edit(subject, settings=Settings(prompt, steps=STEPS)) for prompt in ("", "hat"))
    scores = hat_scores(bare, hatted)
    assert scores["outline, front"] > 10 and scores["outline, side"] > 10 and scores["nearer"] > 20
    assert scores["flicker"] < 1.5 * scores["flicker, bare"] and scores["colour gap"] < 0.08

    def reach_m(head):
        """To the left, the right and the front, above the brows."""
        points = trimesh.load(io.BytesIO(head.glb()), "glb").to_geometry().vertices
        x, _, z = points[points[:, 1] > 0.04].T
        return np.array([-x.min(), x.max(), z.max()])

    assert (reach_m(hatted) > reach_m(bare) + 0.015).all()
    if isinstance(skin := bare.surface.solid, Part):  # the rig needs the person's own skin, and every part's materials
        assert torch.equal(hatted.surface.solid.mesh.vertices, skin.mesh.vertices)
        assert all(isinstance(part, Part) for part in hatted.surface.parts.values())


def test_only_the_clauses_that_reach_past_the_outline_are_given_room(opened):
    assert growing(*opened, "pink hair, monkey, tanned and hat, skull, glasses, metal mask") == "hat"


def test_an_edit_of_colour_is_the_same_as_with_the_shape_kept(seed_3, monkeypatch):
    monkeypatch.setattr("nerf_diffusion.editing.resampling.recoloured", lambda surface, cameras, change: change)
    edit = partial(bake, sd15().model, seed_3)
    auto, kept = (edit(Settings("pink hair", steps=2, shape=shape)) for shape in ("auto", "keep"))
    assert torch.equal(auto, kept)


def test_with_no_face_or_no_new_outline_the_shape_is_kept_and_the_user_is_told(compact, seed_3, caplog):
    for prior, code, words in ((FakePrior(), None, "No face"), (compact.model.prior, seed_3.code, "outline")):
        code, front = code or prior.sample(0), prior.camera(0, 0)
        (view,) = prior.image(code, [front], 128)
        assert reshaped(prior, code, front, view * torch.tensor([1, 0.9, 0.9])[:, None, None], view) is None
        assert words in caplog.records[-1].message


def test_a_shape_that_cannot_count_is_refused(compact, seed_3):
    for given in ({"prompt": "pink hair"}, {"prompt": "pink hair", "consistency": "paper"}, {}):
        with pytest.raises(UserError, match="`shape`"):
            compact.edit(seed_3, settings=Settings(shape="change", **given))
