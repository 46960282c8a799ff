"""Frames of any shape, and what lies behind the head."""

import json

import av
import numpy as np
import pytest
from PIL import Image

from nerf_diffusion import Output, Settings, UserError
from tests.stand_ins import contents


@pytest.fixture(scope="module")
def head(compact, seed_3):
    return compact.edit(seed_3)


@pytest.mark.parametrize(("size", "zoom"), [("90x160", 1), ((96, 120), 1), ("160x90", 1), (96, 0.5), ("90x160", 0.7)])
def test_the_bust_leaves_through_the_bottom_and_the_hair_stays_in(head, size, zoom):
    for frame in head.frames(Output(size=size, zoom=zoom, yaw=[-30, 0, 21], pitch=[0, 0, 4])):
        shown = frame.rgba[..., 3] > 127
        widths, top = shown.sum(1), shown.any(1).argmax()
        assert top > 0 and not shown[: (top + len(shown)) // 2, [0, -1]].any()
        assert widths[-1] > 0.9 * widths.max(), "the bust's end shows"


def test_zoom_scales_the_face(head):
    def face_px(zoom):
        (camera,) = head.cameras(Output(yaw=0, zoom=zoom))
        return camera.project(head.landmarks())[:, :2]

    near, usual = face_px(2), face_px(1)
    assert (near.std(0) / usual.std(0)).tolist() == pytest.approx([2, 2]) and near.mean(0).sub(0.5).abs().max() < 0.1


def test_a_tall_result_agrees_with_its_cameras(studio, tmp_path):
    studio.edit(studio.from_seed(1)).save(tmp_path, Output(yaw=10, size="45X81", background="transparent", webm=True))
    lens, alpha = json.loads((tmp_path / "transforms.json").read_text()), Image.open(tmp_path / "images/0000.png")
    rows, columns = np.nonzero(np.asarray(alpha)[..., 3] > 127)
    assert (lens["w"], lens["h"]) == alpha.size == (45, 81)
    assert (columns.mean() + 0.5, rows.mean() + 0.5) == pytest.approx((lens["cx"], lens["cy"]), abs=0.3)
    assert len(rows) == pytest.approx(np.pi * (0.1005 * lens["fl_x"]) ** 2, rel=0.03)
    for kind in ("mp4", "webm"):
        with av.open(tmp_path / f"turntable.{kind}") as video:
            assert next(video.decode()).to_image().size == (46, 82)


def test_a_picture_covers_the_frame_upright_and_is_not_named(studio, tmp_path):
    scene, exif = Image.new("RGB", (40, 200), "red"), Image.Exif()
    scene.paste("blue", (0, 100, 40, 200))
    exif[0x0112] = 6  # shown turned clockwise, so that the top is on the right
    scene.save(tmp_path / "my street.jpg", exif=exif, quality=100)
    head = studio.edit(studio.from_seed(1))
    head.save(tmp_path / "out", Output(yaw=0, size=64, background=str(tmp_path / "my street.jpg")))
    frame = Image.open(tmp_path / "out/images/0000.png")
    assert [frame.getpixel((x, 0)) for x in (0, 63)] == [pytest.approx(c, abs=4) for c in ((0, 0, 255), (255, 0, 0))]
    assert not any(b"street" in data for data in contents(tmp_path / "out").values() if data)
    with pytest.raises(UserError, match="is an input"):
        head.save(tmp_path / "out", Output(background=tmp_path / "out/images/0000.png"), overwrite=True)


@pytest.mark.parametrize("asked", [{"size": "32x64"}, {"zoom": 2}, {"in_photo": True}])
def test_paper_mode_refuses_what_needs_a_surface(studio, asked):
    with pytest.raises(UserError, match="needs `consistency='baked'`"):
        studio.edit(studio.from_seed(1), settings=Settings(consistency="paper")).cameras(Output(**asked))
