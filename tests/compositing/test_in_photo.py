"""A person of balls is drawn on a known scene and given detail that their head lacks. Then the head is changed."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from scipy.ndimage import binary_dilation, binary_erosion

from nerf_diffusion import Output, Subject, UserError
from nerf_diffusion.compositing.backdrop import Backdrop
from nerf_diffusion.compositing.in_photo import edited_photo
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.surface import Surface
from nerf_diffusion.head.rig import posed
from nerf_diffusion.perception.crop import Crop
from nerf_diffusion.perception.observation import Parts
from nerf_diffusion.perception.placement import Placement
from nerf_diffusion.rendering.raster import draw
from tests.people import ball, ball_person, part

SIZE, CAMERA, TURN = 200, Camera.orbit(0, 0, 1, 1.7), torch.tensor([0, 0, 0.3])
SCENE = np.where(np.arange(SIZE)[:, None, None] < 62, [40, 120, 220], [30, 160, 60]).repeat(SIZE, 1)
GRAIN = np.random.default_rng(0).choice([-6, 6], (SIZE, SIZE, 1))


def painted(piece, *colour):
    return replace(piece, texture=torch.tensor([*colour, 1.0])[:, None, None].expand(4, 8, 8))


HEAD = Surface(
    painted(part(ball((0, 0, 0), 0.07), lambda *_: (0, 0, 0)), 0.8, 0.6, 0.5),
    hair=painted(part(ball((0, 0.05, -0.06), 0.1), lambda *_: (1, 0, 0)), 0.4, 0.2, 0.1),
    clothes=painted(part(ball((0, -0.17, 0), 0.08), lambda *_: (0, 1, 0)), 0.5, 0.5, 0.5),
)


def seen(surface):
    turned = surface.with_parts(
        {name: own.moved(posed(own.mesh.vertices, TURN)) for name, own in surface.parts.items()}
    )
    return draw(turned, CAMERA, SIZE).rgba.astype(float)


@pytest.fixture(scope="module")
def shows():
    """Each part's share of each pixel."""
    marks = {name: painted(own, *np.eye(3)[number].tolist()) for number, (name, own) in enumerate(HEAD.parts.items())}
    rgba = seen(HEAD.with_parts(marks)) / 255
    return dict(zip(marks, np.moveaxis(rgba[..., :3] * rgba[..., 3:], 2, 0), strict=True))


@pytest.fixture(scope="module")
def photo():
    colour, alpha = np.split(seen(HEAD), [3], axis=2)
    return Image.fromarray(np.uint8(SCENE + alpha / 255 * (colour + GRAIN - SCENE))).convert("RGBA")


@pytest.fixture(scope="module")
def placement(shows):
    skin, hair, clothes = (torch.from_numpy(each).float()[None] for each in shows.values())
    matte, none = skin + hair + clothes, 0 * skin
    parts = Parts(skin / (matte + 1e-6), none, none, hair / (matte + 1e-6), none, clothes / (matte + 1e-6), none)
    return Placement(Crop(SIZE / 2, SIZE / 2, SIZE), matte, none + 1, parts, TURN)


def changed(photo, placement, after, before=HEAD):
    result = np.asarray(edited_photo(photo, CAMERA, placement, before, after)).astype(int)
    return result[..., :3], (result != np.asarray(photo)).any(2)


def inside(share):
    return binary_erosion(share > 0.99, iterations=3)


def test_no_edit_changes_no_pixel(photo, placement):
    assert not changed(photo, placement, HEAD)[1].any()


@pytest.mark.parametrize("name", ["hair", "clothes"])
def test_a_dye_reaches_its_part_as_it_stood_and_nothing_else(photo, placement, shows, name):
    result, touched = changed(photo, placement, HEAD.with_parts({name: painted(HEAD.parts[name], 0.5, 0.2, 0.7)}))
    within = inside(shows[name])
    assert not (touched & ~binary_dilation(shows[name] > 0, iterations=2)).any()
    assert result[within].mean(0) == pytest.approx([128, 51, 178], abs=3)
    assert np.corrcoef(result[within, 0], GRAIN[within, 0])[0, 1] > 0.9, "the photo keeps its own detail"


def test_a_dye_runs_on_where_the_mesh_falls_short(photo, placement, shows):
    short = replace(HEAD, clothes=HEAD.clothes.moved(ball((0, -0.15, 0), 0.05).vertices))
    result, _ = changed(photo, placement, replace(short, clothes=painted(short.clothes, 0.8, 0.1, 0.1)), short)
    assert np.abs(result[inside(shows["clothes"])] - [204, 26, 26]).max() < 20


@pytest.mark.parametrize("longest", [1536, 120], ids=["whole", "reduced"])
def test_cut_hair_uncovers_the_scene(photo, placement, shows, monkeypatch, longest):
    monkeypatch.setattr("nerf_diffusion.compositing.window._LONGEST_PX", longest)
    result, touched = changed(photo, placement, replace(HEAD, hair=None))
    bare = (shows["hair"] > 0) & ~binary_dilation(shows["solid"] > 0, iterations=3)
    bare[56:68] = False
    assert np.abs(result - SCENE)[bare].mean() < 3
    assert not touched[binary_erosion(shows["solid"] > 0.99, iterations=8)].any() and not touched[:, :40].any()


def test_hair_that_lay_flat_on_the_clothes_takes_its_detail_with_it(photo, placement, shows):
    draped = replace(HEAD, clothes=replace(HEAD.clothes, materials=HEAD.hair.materials))
    result, _ = changed(photo, placement, HEAD, draped)
    assert result[binary_erosion(inside(shows["clothes"]), iterations=3)].std(0).max() < 1


def test_a_cut_uncovers_the_pattern_of_the_clothes_and_leaves_no_stray_lock(shows):
    lock = replace(HEAD.hair, mesh=ball((0.05, -0.15, 0.08), 0.03))
    long, stripes = replace(HEAD, hair=lock), np.arange(SIZE)[:, None, None] % 6 // 3 * 120 + 60
    covered = (
        seen(replace(long, solid=painted(HEAD.solid, 0, 0, 0), clothes=painted(HEAD.clothes, 0, 0, 0)))[..., 0] > 0
    )
    bald = replace(HEAD, hair=None)
    skin, cloth = (
        seen(replace(bald, **{name: painted(bald.parts[name], 0, 1, 1)}))[..., 2] / 255 for name in ("solid", "clothes")
    )
    skin, cloth = skin > 0.9, cloth > 0.9
    truth = np.where(cloth[..., None], stripes, np.where(skin[..., None], [204, 153, 127], SCENE))
    stray = np.zeros_like(covered)
    stray[(row := round(np.nonzero(covered)[0].mean())), (edge := np.nonzero(covered[row])[0].max()) : edge + 12] = True
    photo = Image.fromarray(np.uint8(np.where((covered | stray)[..., None], [102, 51, 26], truth))).convert("RGBA")
    skin, cloth, hair = (torch.from_numpy(each).float()[None] for each in (skin & ~covered, cloth & ~covered, covered))
    parts = Parts(skin, 0 * skin, 0 * skin, hair, 0 * skin, cloth, 0 * skin)
    placement = Placement(Crop(SIZE / 2, SIZE / 2, SIZE), skin + cloth + hair, 0 * skin + 1, parts, TURN)
    result, _ = changed(photo, placement, bald, long)
    bared = covered & inside(shows["clothes"])
    assert np.corrcoef(result[bared, 0], truth[bared, 0])[0, 1] > 0.8
    assert not (np.abs(result - [102, 51, 26]).max(2) < 20).any()


def test_a_moved_part_takes_the_photos_detail_along(photo, placement, shows):
    moved = HEAD.solid.moved(HEAD.solid.mesh.vertices + torch.tensor([3 / 1.7 / SIZE * 0.94, 0, 0]))
    result, _ = changed(photo, replace(placement, body_turn=0 * TURN), replace(HEAD, solid=moved))
    assert np.corrcoef(result[90:105, 93:113, 0].ravel(), GRAIN[90:105, 90:110].ravel())[0, 1] > 0.8


def test_a_hand_in_front_is_not_painted(photo, placement, shows):
    known = placement.known.clone()
    known[:, 85:115, 85:115] = 0
    _, touched = changed(photo, replace(placement, known=known), replace(HEAD, solid=painted(HEAD.solid, 0, 0, 1)))
    assert not touched[87:113, 87:113].any() and touched[100, 80]


def test_a_backdrop_has_no_ghost_and_keeps_the_horizon_in_place(photo, placement):
    behind = Backdrop.from_photo(photo, CAMERA, placement).behind(replace(CAMERA, focal=3.4), (100, 100))
    error = np.abs(behind - SCENE[50:150, 50:150])
    assert np.delete(error, np.s_[7:17], axis=0).max() < 25 and error.mean() < 3


def test_a_photo_that_is_all_person_has_no_backdrop(photo, placement):
    with pytest.raises(UserError, match="almost no background"):
        Backdrop.from_photo(photo, CAMERA, replace(placement, matte=placement.known))


def test_only_what_was_asked_for_holds_the_surroundings(compact, photo, placement, tmp_path):
    subject = Subject("compact", ball_person().code(), None, CAMERA, photo.size, placement=placement, photo=photo)
    small = Output(yaw=0, size=(32, 48))
    compact.edit(subject).save(tmp_path / "plain", small)
    plain = compact.from_file(tmp_path / "plain/subject.safetensors")
    assert not plain.has_background and not (tmp_path / "plain/edited.png").exists()
    for asked, cause in ({"background": "photo"}, "no photo to take"), ({"in_photo": True}, "no photo to put"):
        with pytest.raises(UserError, match=cause):
            compact.edit(plain).save(tmp_path / "refused", replace(small, **asked))

    compact.edit(subject).save(tmp_path / "asked", replace(small, background="photo", in_photo=True))
    with Image.open(tmp_path / "asked/edited.png") as edited:
        assert edited.mode == "RGB" and np.array_equal(edited, photo.convert("RGB")) and not edited.getexif()
    kept = compact.from_file(tmp_path / "asked/subject.safetensors")
    for background in (None, False):
        kept.save(tmp_path / "copy", background)
        assert compact.from_file(tmp_path / "copy").has_background == (background is None)
    again = compact.edit(kept).picture(0, 0, (32, 48), "photo")
    assert np.array_equal(again, Image.open(tmp_path / "asked/images/0000.png"))
    assert again.getpixel((0, 0)) == pytest.approx(SCENE[0, 0], abs=3)
