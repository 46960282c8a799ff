"""The rig, judged by its pictures."""

from copy import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.tears import PARTS, face_camera, faults, part_map
from nerf_diffusion import UserError
from nerf_diffusion.animation.expression import NAMES, Expression, parse_expression, shape_numbers
from nerf_diffusion.animation.pose import Angles, Pose
from nerf_diffusion.animation.rig import Rig
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Person
from nerf_diffusion.head.template import load_template
from nerf_diffusion.imaging.maps import polygon
from nerf_diffusion.rendering.interpolation import texel_points
from nerf_diffusion.rendering.raster import draw
from tests.people import ball, ball_person, part

FRONT, SIZE = face_camera(0), 400
SKIN, WHITE, BLUE, BLACK = (0.75, 0.5, 0.4), (0.9, 0.9, 0.9), (0.1, 0.2, 0.9), (0.05, 0.05, 0.05)


def painted_person(expression="", iris_shift_m=0.0, cover=0):
    """The template, with blue eyes, black lashes and, if its lips are apart, teeth between them."""
    template, values = load_template(), parse_expression(expression).values
    identity, weights = torch.zeros(template.shape_size), torch.tensor([values.get(name, 0.0) for name in NAMES])
    mesh = template.mesh(template.vertices(identity, weights))
    landmarks, skin = template.landmarks(mesh.vertices), part(mesh, lambda x, y, z: (0, 0, cover * (y < 0)), size=640)
    points = texel_points(mesh, (640, 640))

    def within(outline):
        row, column = ((points[..., [1, 0]] * 5 + 0.5) * 1000).long().clamp(0, 999).unbind(-1)
        return polygon(outline * 5 + 0.5, 1000)[row, column] & (points[..., 2] > 0.05)

    colour = torch.tensor(SKIN).repeat(640, 640, 1)
    for loop, joint in zip((anatomy.RIGHT_EYE, anatomy.LEFT_EYE), template.joints[2:], strict=True):
        eye, iris = within(landmarks[loop]), joint[:2] + torch.tensor([iris_shift_m, 0])
        colour[within(landmarks[loop] + torch.tensor([0, 0.001, 0]))] = torch.tensor(BLACK)
        colour[eye] = torch.tensor(WHITE)
        under_lashes = eye & within(landmarks[loop] - torch.tensor([0, 0.0005, 0]))
        colour[under_lashes & ((points[..., :2] - iris).norm(dim=-1) < 0.0056)] = torch.tensor(BLUE)
    if expression:
        colour[within(landmarks[anatomy.MOUTH])] = torch.tensor(WHITE)
        colour[within(landmarks[anatomy.MOUTH]) & (points[..., 1] < landmarks[13, 1] - 0.01)] = torch.tensor(BLACK)
    skin.texture[:3] = colour.permute(2, 0, 1)
    return Person(skin, None, None, None, None, landmarks, identity, weights)


@pytest.fixture(scope="module")
def painted():
    return Rig(painted_person(iris_shift_m=0.003))


@pytest.fixture(scope="module")
def person(seeded):
    return Person.from_code(seeded(1).code)


@pytest.fixture(scope="module")
def rig(person):
    return Rig(person)


def pose(written, **others):
    return Pose(parse_expression(written), **others)


def picture(surface):
    return draw(surface, FRONT, SIZE).rgba[..., :3] / 255


def seen(rig, pose, name, camera=FRONT):
    parts = rig.posed(pose).parts
    return part_map([parts[each].mesh for each in PARTS], camera) == PARTS.index(name) + 1


def blue(image):
    return image[..., 2] > image[..., 0] + 0.2


def test_with_no_expression_it_is_the_person(person, rig):
    apart = np.abs(picture(rig.posed(Pose())) - picture(person.surface())).max(-1)
    assert (apart > 0.15).mean() < 0.002 and (apart > 0.01).mean() < 0.03
    assert rig.landmarks(Pose()).allclose(person.landmarks, atol=1e-5)


@settings(derandomize=True, deadline=None, max_examples=10)
@given(st.dictionaries(st.sampled_from([name for name in NAMES if name[0] in "ben"]), st.floats(0, 1), max_size=5))
def test_lids_close_whatever_else_the_face_does(rig, values):
    shut = Pose(Expression(values | {"eyeBlinkLeft": 1, "eyeBlinkRight": 1}))
    assert not any(seen(rig, shut, "eyes", face_camera(yaw)).any() for yaw in (0, 35))


def test_a_shut_lid_is_skin_and_a_wink_shuts_one_eye(painted):
    eyes, winking = seen(painted, pose("neutral"), "eyes"), picture(painted.posed(pose("neutral,eyeBlinkLeft")))
    rows, columns = eyes[:, SIZE // 2 :].nonzero()
    upper_half = winking[:, SIZE // 2 :][rows, columns][rows < rows.mean()]
    assert np.abs(np.median(upper_half, axis=0) - SKIN).max() < 0.12
    assert not blue(winking)[:, SIZE // 2 :].any() and blue(winking)[:, : SIZE // 2].sum() > 150


def test_the_photos_gaze_is_found_and_an_iris_turns_whole(painted):
    assert painted.gaze(Pose())[0].yaw == pytest.approx(12, abs=3)

    def iris(pose):
        rows, columns = blue(picture(painted.posed(pose)))[:, SIZE // 2 :].nonzero()
        return columns.mean() / 2, np.ptp(rows) / 2  # millimetres

    (own, height), (ahead, _), (inward, _) = map(iris, (Pose(), pose("neutral"), pose("eyeLookInLeft=0.5")))
    assert own - ahead == pytest.approx(3, abs=0.8) and ahead - inward == pytest.approx(3.5, abs=0.8)
    assert iris(pose("neutral,eyeWide"))[1] > height + 1


def test_eyes_hold_a_camera_while_the_head_turns(painted):
    target = Camera.orbit(-10, 8, 1, 1).position
    held = pose("eyeBlink=0.3", head=Angles(15, -5, 10)).looking_at(target)
    eyes = painted.posed(held).parts["eyes"].mesh.vertices.view(2, -1, 3)
    for ball_points in eyes.double():
        centre = torch.linalg.lstsq(
            torch.cat([2 * ball_points, torch.ones(len(ball_points), 1)], 1), ball_points.square().sum(1, keepdim=True)
        ).solution[:3, 0]
        assert torch.cosine_similarity(ball_points[0] - centre, target - eyes.mean((0, 1)), 0).acos().rad2deg() < 3


def test_a_smiling_photo_relaxes_and_its_teeth_stay_off_the_lips():
    rig = Rig(painted_person("mouthSmile=0.6,mouthUpperUp=0.4,mouthLowerDown=0.5"))
    assert seen(rig, Pose(), "teeth").sum() > 500 and seen(rig, pose("neutral"), "teeth").sum() < 20
    smiling, relaxed = (rig.landmarks(each)[[61, 291], 1].mean() for each in (Pose(), pose("neutral")))
    assert smiling - relaxed > 0.003
    assert (rig.weights(pose("laugh")) >= rig.weights(Pose()))[shape_numbers("mouthLowerDown")].all()
    opened = pose("neutral,jawOpen=0.6")
    white = picture(rig.posed(opened)).min(-1) > 0.75
    assert (white & seen(rig, opened, "solid"))[SIZE // 2 :].sum() < 10
    assert all(seen(rig, opened, name).sum() > 100 for name in ("teeth", "tongue", "mouth"))


@pytest.mark.parametrize(("photographed", "light"), [("eyeBlink,jawOpen=0.7", 1), ("", 0)])
def test_shut_eyes_a_gaping_mouth_or_a_black_face_still_give_a_working_rig(photographed, light):
    person = painted_person(photographed)
    person.skin.texture[:3] *= light
    rig = Rig(person)
    assert all(each.texture.isfinite().all() for each in rig.surface.parts.values())
    assert seen(rig, pose("neutral"), "eyes").sum() > 300 and seen(rig, pose("neutral"), "teeth").sum() < 20


def test_teeth_are_lit_like_the_face():
    def brightness(light):
        person = painted_person()
        person.skin.texture[:3] *= light
        rig = Rig(person)
        return picture(rig.posed(pose("grin")))[seen(rig, pose("grin"), "teeth")].mean()

    assert brightness(0.2) / brightness(0.4) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(
    "written", ["laugh", "surprised", "jawOpen=0.7", "mouthPucker", "mouthRollLower,mouthRollUpper"]
)
def test_nothing_tears_or_comes_through_the_skin(rig, written):
    assert not any(count for yaw in (0, -35) for count in faults(rig, pose(written), yaw).values())


def test_teeth_that_come_through_the_lips_are_counted(rig):
    broken, teeth = copy(rig), rig.surface.parts["teeth"]
    broken.surface = rig.surface.with_parts({"teeth": teeth.moved(teeth.mesh.vertices + torch.tensor([0, 0, 0.012]))})
    assert faults(broken, pose("neutral"), 35)["through_lips"] > 100


def test_teeth_stay_inside_a_muzzle():
    person = painted_person()
    mesh, mouth = person.skin.mesh, person.landmarks[13]
    forward = (-((mesh.vertices - mouth).norm(dim=1, keepdim=True) / 0.02).square()).exp() * torch.tensor([0, 0, 0.015])
    skin = replace(person.skin, mesh=Mesh(mesh.vertices + forward, mesh.faces, mesh.uv))
    rig = Rig(replace(person, skin=skin, landmarks=load_template().landmarks(skin.mesh.vertices)))
    assert not any(faults(rig, pose("jawOpen=0.5"), 0).values())


def test_a_face_mask_does_not_open():
    rig = Rig(painted_person(cover=1))
    assert not any(seen(rig, pose("laugh"), name).any() for name in ("teeth", "tongue", "mouth"))


def test_a_beard_follows_the_jaw_a_hat_the_head_and_long_hair_the_shoulders():
    def moved(name, made_of, centre, pose):
        thing = part(ball(centre, 0.015), lambda *_: made_of)
        rig = Rig(replace(painted_person(), **({"worn": {name: thing}} if name == "hat" else {name: thing})))
        return rig.posed(pose).parts[name].mesh.vertices, thing.mesh.vertices

    talking = pose("jawOpen=0.6,browInnerUp,cheekPuff", head=Angles(20, 10, 10))
    beard, before = moved("hair", (0, 0, 0), (0, -0.125, 0.085), pose("jawOpen=0.6"))
    assert (before - beard)[:, 1].min() > 0.01
    lock, before = moved("hair", (1, 0, 0), (0.11, -0.13, 0.04), talking)
    assert (lock - before).abs().max() < 0.001
    hat, before = moved("hat", (0, 1, 0), (0, 0.06, 0.1), talking)
    assert (hat - before).abs().max() > 0.02 and torch.pdist(hat).allclose(torch.pdist(before), atol=1e-5)


def test_a_beard_over_the_mouth_parts_with_the_lips():
    person = painted_person()
    rig = Rig(replace(person, hair=part(ball((0, -0.052, 0.085), 0.027), lambda *_: (0, 0, 0))))

    def tongue(written):
        parts = rig.posed(pose(written)).parts
        return (part_map([parts[name].mesh for name in ("tongue", "solid", "hair")], FRONT) == 1).sum()

    assert tongue("neutral") == 0 and tongue("jawOpen=0.6") > 300


def test_a_head_faces_the_camera_of_the_same_angles(painted):
    def eyes_to_chin(pose, camera):
        points = camera.project(painted.landmarks(pose)[[33, 263, 152, 4]])[:, :2]
        return points - points.mean(0)

    turned = eyes_to_chin(Pose(head=Angles(25, 15)), Camera.orbit(25, 15, 20, 20))
    assert turned.allclose(eyes_to_chin(Pose(), Camera.orbit(0, 0, 20, 20)), atol=2e-4)
    assert painted.landmarks(Pose(head=Angles(roll=10)))[anatomy.FOREHEAD, 0] < -0.01


def test_a_skin_that_is_not_the_templates_is_refused():
    with pytest.raises(UserError, match="cannot be animated"):
        Rig(ball_person())
