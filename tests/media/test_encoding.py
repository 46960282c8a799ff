"""Our encoders, read back by Pillow and FFmpeg."""

import io

import av
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageSequence

from nerf_diffusion.media import loops, pictures, png, video

SIDES = st.integers(1, 9)
PICTURES = arrays(np.uint8, st.tuples(SIDES, SIDES, st.sampled_from([3, 4]))) | st.sampled_from(
    [np.uint8, np.uint16]
).flatmap(lambda kind: arrays(kind, st.tuples(SIDES, SIDES)))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(PICTURES)
def test_a_png_holds_every_value(picture):
    Image.open(io.BytesIO(data := png.encode(picture[::-1]))).verify()
    assert np.array_equal(Image.open(io.BytesIO(data)), picture[::-1])


def test_over_agrees_with_pillow():
    front, behind = np.random.default_rng(0).integers(0, 256, (2, 20, 30, 4), np.uint8)
    behind[..., 3] = 255
    wanted = np.asarray(Image.alpha_composite(Image.fromarray(behind), Image.fromarray(front)))[..., :3].astype(int)
    assert np.abs(pictures.over(front, behind[..., :3]) - wanted).max() <= 1


def test_a_gif_keeps_small_red_lips_a_plain_background_and_its_length(tmp_path):
    random = np.random.default_rng(0)
    frames = np.full((12, 160, 160, 3), 204, np.uint8)
    frames[:, 40:] = random.uniform(0.2, 1, (12, 120, 160, 1)) * random.normal([220, 170, 140], 6, (12, 120, 160, 3))
    frames[:, 100:104, 70:82] = lips = np.linspace((110, 10, 25), (230, 30, 70), 12).round()
    loops.save_gif(tmp_path / "a.gif", list(frames), 24, False)
    shown = [
        (each.info["duration"], np.asarray(each.convert("RGB")))
        for each in ImageSequence.Iterator(Image.open(tmp_path / "a.gif"))
    ]
    assert sum(duration for duration, _ in shown) == 500
    assert np.abs(shown[3][1][100:104, 70:82] - lips).mean() < 2
    assert (shown[3][1][:40] == 204).all()


def test_a_webm_has_alpha_and_no_dark_rim(tmp_path):
    rgba = np.zeros((33, 49, 4), np.uint8)
    rgba[9:25, 11:31] = (250, 60, 60, 255)
    with video.webm_writer(tmp_path / "a.webm", (49, 33), 24, False) as append:
        append(rgba)
    with av.open(tmp_path / "a.webm") as file:
        decoder = av.CodecContext.create("libvpx-vp9", "r")  # FFmpeg's own decoder drops the alpha
        (frame,) = (frame for packet in file.demux() for frame in decoder.decode(packet))
    shown = frame.to_ndarray(format="rgba")[:33, :49].astype(int)
    assert np.abs(shown[..., 3] - rgba[..., 3]).max() < 30
    assert np.abs(shown[9:25, 11:31, :3] - (250, 60, 60)).max() < 20
