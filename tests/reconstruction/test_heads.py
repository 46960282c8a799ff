"""Heads built from pictures of a known one."""

from dataclasses import replace

import pytest
import torch
from scipy.spatial import KDTree

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Materials, Part, Person
from nerf_diffusion.head.rig import posed
from nerf_diffusion.imaging.maps import blur, luminance, polygon, resize
from nerf_diffusion.perception.observation import SIDE_M
from nerf_diffusion.reconstruction.rendered import observe_person
from nerf_diffusion.rendering.interpolation import sample_view
from nerf_diffusion.rendering.raster import draw, pictures


@pytest.fixture(scope="module")
def reconstructor(compact):
    return compact.model.prior.reconstructor


@pytest.fixture(scope="module")
def truth(seed_3):
    return Person.from_code(seed_3.code)


@pytest.fixture(scope="module")
def front(truth):
    return observe_person(truth)


def picture(person, yaw):
    return pictures(person.surface(), [Camera.orbit(yaw, 0, 1, 2.85)], 256)[0]


def materials(person, yaw):
    meshes, maps = zip(*((part.mesh, part.materials) for part in person.opaque), strict=True)
    return Materials.unpack(sample_view(meshes, maps, Camera.orbit(yaw, 0, 1, 2.85), 256)[0])


def changed(person, change):
    parts = {name: change(part) for name, part in vars(person).items() if isinstance(part, Part)}
    return replace(person, **parts)


def apart_mm(first, second):
    return 1000 * KDTree(second.mesh.vertices).query(first.mesh.vertices)[0].mean()


@pytest.mark.parametrize("yaw", [0, 40])
def test_one_fit_serves_any_pose(reconstructor, truth, yaw):
    fitted = reconstructor.fit([observe_person(truth, yaw)])
    made = reconstructor.person(fitted)
    assert fitted.views[0].camera.angles_deg[0] == pytest.approx(yaw, abs=3)
    assert 1000 * (made.skin.mesh.vertices - truth.skin.mesh.vertices).norm(dim=1).mean() < 4
    assert apart_mm(made.hair, truth.hair) < 7
    assert (picture(made, 0) - picture(truth, 0))[:, 70:200, 80:176].abs().mean() < 0.05


def test_a_body_that_leans_is_straightened(reconstructor, truth):
    turn = torch.tensor([0, 0, 0.3])
    leaning = changed(
        truth, lambda part: replace(part, mesh=replace(part.mesh, vertices=posed(part.mesh.vertices, turn)))
    )
    fitted = reconstructor.fit([observe_person(leaning)])
    assert fitted.views[0].body_turn[2] == pytest.approx(0.3, abs=0.1)
    assert (
        apart_mm(reconstructor.person(fitted).clothes, truth.clothes) < apart_mm(leaning.clothes, truth.clothes) * 0.7
    )


def test_an_open_mouth_drops_the_jaw(reconstructor, front):
    template = reconstructor.template
    jaw = template.expression_names.index("jawOpen")
    dropped = template.landmarks(template.neutral + 0.6 * template.expressions[jaw]) - template.landmarks(
        template.neutral
    )
    closed, opened = (reconstructor.fit([replace(front, landmarks=front.landmarks + each)]) for each in (0, dropped))
    assert opened.views[0].expression[jaw] - closed.views[0].expression[jaw] == pytest.approx(0.6, abs=0.2)


def test_the_back_has_hair_with_detail_no_seam_and_no_mirror(truth):
    crown = (slice(None), slice(60, 120), slice(98, 158))
    assert materials(truth, 180).hair[crown].mean() > 0.95
    back = luminance(picture(truth, 180))
    detail = (back - blur(back, 3))[crown]
    steps = detail.diff(dim=2).abs().mean((0, 1))
    assert detail.std() > 0.005 and steps[27:32].max() < 2 * steps.median()
    assert torch.corrcoef(torch.stack([detail.flatten(), detail.flip(-1).flatten()]))[0, 1] < 0.5


def test_a_grey_photo_gives_no_colour(reconstructor, front):
    person = reconstructor.build(replace(front, colour=luminance(front.colour).expand(3, -1, -1)))
    assert max(float(picture(person, yaw).std(0).max()) for yaw in (70, 180)) < 0.012


def test_a_second_photo_shows_what_the_first_could_not(reconstructor, truth, front):
    side = observe_person(truth, 60)
    size, mark = (
        side.colour.shape[-1],
        torch.tensor([[0.07, y, z] for y, z in ((-0.04, 0.02), (-0.04, 0.035), (-0.02, 0.035), (-0.02, 0.02))]),
    )
    marked = replace(
        side,
        colour=side.colour.where(~polygon(side.camera.project(mark), size), torch.tensor([0, 0.8, 0])[:, None, None]),
    )

    def green(person, yaw):
        red, green, _ = picture(person, yaw)
        return int((green > red + 0.2).sum())

    both = reconstructor.build(front, marked)
    assert green(both, 80) > 60 and green(both, -80) == 0


def test_glasses_leave_the_skin_for_a_mesh_of_their_own(reconstructor, front):
    size, eyes = front.colour.shape[-1], front.landmarks[anatomy.EYE_CORNERS].mean(0)
    bar = eyes + torch.tensor([[-0.06, -0.02, 0.02], [0.06, -0.02, 0.02], [0.06, -0.025, 0.02], [-0.06, -0.025, 0.02]])
    frame = polygon(front.camera.project(bar), size)[None]
    colour = front.colour.where(~frame, torch.tensor([0, 0, 1.0])[:, None, None])
    person = reconstructor.build(replace(front, colour=colour, glasses=resize(frame.float(), size)))

    def blue(each):
        red, _, blue = picture(each, 0)
        return int((blue > red + 0.3).sum())

    assert blue(person) > 150 and blue(replace(person, glasses=None)) == 0
    assert reconstructor.build(front).glasses is None


def test_a_photo_that_ends_at_the_brows_gives_hair_of_their_colour(reconstructor, front):
    height = front.camera.points(torch.ones(front.known.shape[1:]))[..., 1]
    known = front.known * (height < 0.05) * (front.parts.hair < 0.01)
    person = reconstructor.build(replace(front, known=known))
    crown = (slice(None), slice(80, 130), slice(98, 158))
    assert person.hair is not None and materials(person, 180).hair[crown].mean() > 0.95
    assert picture(person, 180)[crown].mean() < picture(person, 0)[:, 140:160, 98:158].mean() / 2


def test_a_rim_of_light_is_not_stretched_over_the_side(reconstructor, front):
    inside = blur(front.matte, 0.004 / SIDE_M * front.matte.shape[-1])
    lit = replace(front, colour=front.colour.lerp(torch.ones(()), (inside < 0.98).float()))
    fitted = reconstructor.fit([front])
    plain, rimmed = (
        picture(reconstructor.person(replace(fitted, views=[replace(fitted.views[0], observation=each)])), 70)
        for each in (front, lit)
    )
    assert (rimmed - plain)[:, 40:190].mean(0).gt(0.3).sum() < 400  # 1,600 if nothing limits it


def test_hair_with_a_hard_edge_still_gets_wisps(reconstructor, front):
    person = reconstructor.build(replace(front, matte=(front.matte > 0.5).float()))
    soft, hard = (
        draw(each.surface(), Camera.orbit(60, 0, 1, 2.85), 256).rgba[:120, :, 3]
        for each in (person, replace(person, fringe=None))
    )
    assert ((soft > 20) & (hard == 0)).sum() > 100


def test_no_line_is_drawn_where_the_hair_meets_the_forehead(compact, reconstructor):
    front = observe_person(compact.model.prior.bare(8))  # whose hair ends in a ledge
    made = reconstructor.build(replace(front, colour=torch.full_like(front.colour, 0.7)))
    shown = pictures(replace(made, fringe=None).surface(), [Camera.orbit(0, 0, 1, 2.85)], 512)[0]
    assert luminance(shown)[..., 110:220, 206:306].min() > 0.62
