"""The template and its rig, against what a head must be."""

import numpy as np
import pytest
import torch
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from nerf_diffusion.head import anatomy
from nerf_diffusion.head.rig import NECK_JOINT_M, posed, rotated
from nerf_diffusion.head.template import load_template

FLIP = torch.tensor([-1, 1, 1])


@pytest.fixture(scope="module")
def template():
    return load_template()


def landmarks_mm(template, **values):
    expression = torch.tensor([float(values.get(name, 0)) for name in template.expression_names])
    return 1000 * template.landmarks(template.vertices(torch.zeros(template.shape_size), expression))


def test_its_shape_and_its_texture_are_symmetric(template):
    assert (template.neutral[template.mirror] * FLIP - template.neutral).abs().max() < 1e-4
    assert torch.allclose(template.uv[template.mirror, 0], 1 - template.uv[:, 0], atol=1e-5)


def test_no_face_is_folded_over_in_the_texture(template):
    assert (template.uv[template.faces].diff(dim=1).det() < 0).all()


def test_the_skin_is_open_only_at_the_base_of_the_neck(template):
    skin = trimesh.Trimesh(template.neutral, template.faces[template.inner[template.faces[:, 0]] == 0])
    skin.merge_vertices(digits_vertex=5)
    alone = skin.edges[trimesh.grouping.group_rows(skin.edges_sorted, require_count=1)]
    assert len(alone) and skin.vertices[alone, 1].max() < -0.08


def test_the_jaw_overhangs_the_neck_and_the_ears_stand_off(template):
    x, y, z = template.neutral.T
    chin = template.landmarks(template.neutral)[anatomy.CHIN]
    assert chin[2] - z[(y - chin[1] + 0.025).abs() < 0.003].max() > 0.03
    assert x[template.ears > 0.5].max() - x[(template.ears == 0) & (y.abs() < 0.02)].max() > 0.008


def test_expressions_do_what_their_names_say(template):
    assert len(template.expression_names) == 52
    rest, opened, wink = (landmarks_mm(template, **each) for each in ({}, {"jawOpen": 1}, {"eyeBlinkLeft": 1}))
    upper_lip, lower_lip, lids = 13, 14, ((386, 374), (159, 145))
    assert opened[upper_lip, 1] - opened[lower_lip, 1] > 20 > 4 > rest[upper_lip, 1] - rest[lower_lip, 1]
    left, right = (wink[upper, 1] - wink[lower, 1] for upper, lower in lids)
    assert left < 2 < 6 < right


turns = st.tuples(*[st.floats(-1, 1, width=32)] * 3)


@settings(derandomize=True, max_examples=30)
@given(turns, turns)
def test_turning_agrees_with_scipy(turn, vector):
    expected = Rotation.from_rotvec(turn).apply(vector)
    assert np.allclose(rotated(torch.tensor(vector), torch.tensor(turn)), expected, atol=1e-5)


@settings(derandomize=True, max_examples=15)
@given(turns)
def test_the_body_turns_rigidly_and_the_face_stays(turn):
    face, chest, joint = torch.tensor([[0, -0.09, 0.085], [0.15, -0.2, 0], NECK_JOINT_M])
    moved = posed(torch.stack([face, chest]), torch.tensor(turn))
    assert torch.allclose(moved[0], face, atol=1e-6)
    assert np.allclose(moved[1] - joint, Rotation.from_rotvec(turn).apply(chest - joint), atol=1e-5)
