import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms

from nerf_diffusion import UserError
from nerf_diffusion.media.decoding import decode_photo, open_photo

DOWN, ACROSS = np.mgrid[:64, :96]
CLEAN = np.uint8(np.stack([40 + 2 * ACROSS, 30 + 3 * DOWN, 200 - DOWN - ACROSS], -1))

# How the pixels are stored for each value of the tag, from the EXIF standard's table.
STORED = {
    1: CLEAN,
    2: CLEAN[:, ::-1],
    3: CLEAN[::-1, ::-1],
    4: CLEAN[::-1],
    5: CLEAN.swapaxes(0, 1),
    6: CLEAN.swapaxes(0, 1)[::-1],
    7: CLEAN.swapaxes(0, 1)[::-1, ::-1],
    8: CLEAN.swapaxes(0, 1)[:, ::-1],
}


def encoded(pixels, kind, mode=None, **options):
    Image.fromarray(pixels).convert(mode).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def decoded(data):
    return decode_photo(io.BytesIO(data), "it")


def error(data, expected=CLEAN):
    return np.abs(np.asarray(decoded(data))[..., :3].astype(int) - expected).mean()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
def test_every_orientation_comes_upright_without_metadata(kind):
    for orientation, stored in STORED.items():
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Artist] = orientation, "private"
        data = encoded(stored, kind, exif=exif.tobytes())
        assert error(data) < 3, orientation
        assert not decoded(data).info and not decoded(data).getexif()


@pytest.mark.parametrize(("kind", "mode"), [("JPEG", "CMYK"), ("TIFF", "CMYK"), ("BMP", "RGB"), ("PNG", "RGBA")])
def test_colour_modes(kind, mode):
    assert error(encoded(CLEAN, kind, mode)) < 2


@pytest.mark.parametrize("suffix", [".png", ".tiff"])
def test_sixteen_bits(suffix):
    deep = CLEAN.astype(np.uint16) * 257
    assert error(cv2.imencode(suffix, deep[..., ::-1])[1].tobytes()) == 0
    assert error(cv2.imencode(suffix, deep[..., 0])[1].tobytes(), CLEAN[..., :1]) == 0


def test_a_colour_profile_is_applied_and_a_broken_one_ignored():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"tXYZ").replace(b"bXYZ", b"rXYZ").replace(b"tXYZ", b"bXYZ")
    assert error(encoded(CLEAN[..., ::-1], "PNG", icc_profile=swapped)) < 1
    assert error(encoded(CLEAN, "PNG", icc_profile=b"broken")) == 0


def test_hidden_pixels_keep_no_colour():
    photo = np.asarray(decoded(encoded(np.dstack([CLEAN, np.uint8(ACROSS >= 48) * 255]), "PNG")))
    assert (photo[:, :48] == (204, 204, 204, 0)).all() and (photo[:, 48:, :3] == CLEAN[:, 48:]).all()


@pytest.mark.parametrize("name", ["really a png.JPG", "写真 مرحبا", "-a:b%20.heic"])
def test_names_do_not_matter(tmp_path, name):
    (tmp_path / name).write_bytes(encoded(CLEAN, "PNG"))
    assert (np.asarray(open_photo(tmp_path / name))[..., :3] == CLEAN).all()


def claiming(side):
    """A PNG whose header gives this width and height."""
    data = bytearray(encoded(CLEAN, "PNG"))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return bytes(data)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"<html>", "is not a JPEG"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "is not a JPEG"),
        (encoded(CLEAN, "JPEG")[:-200], "cut short"),
        (claiming(11_000), "120 megapixels"),
        (claiming(40_000), "120 megapixels"),
    ],
    ids=["empty", "page", "postscript", "truncated", "large", "huge"],
)
def test_bad_files_name_the_cause(data, message):
    with pytest.raises(UserError, match=message):
        decoded(data)


def test_missing_files_and_folders(tmp_path):
    for path, message in ((tmp_path / "none.jpg", "No such file"), (tmp_path, "Is a directory")):
        with pytest.raises(UserError, match=message):
            open_photo(path)


SAMPLES = [encoded(CLEAN, kind) for kind in ("JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF", "GIF")]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sampled_from(range(len(SAMPLES))), st.integers(0, 400), st.integers(1, 255), st.booleans())
def test_damage_gives_a_picture_or_one_line(sample, where, flip, cut):
    data = bytearray(SAMPLES[sample])
    data[where % len(data)] ^= flip
    try:
        assert decoded(data[:where] if cut else data).mode == "RGBA"
    except UserError as refusal:
        assert "\n" not in str(refusal)
