"""Write videos, a frame at a time."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from nerf_diffusion.media import marks

Append = Callable[[np.ndarray], None]

_BT709 = 1  # FFmpeg's number for these primaries, and for this matrix
_SRGB_TRANSFER = 13
_BLEED_PX = 7


@dataclass(frozen=True)
class _Format:
    container: str
    container_options: dict[str, str]
    codec: str
    codec_options: dict[str, str]
    pixels: str


_MP4 = _Format("mp4", {"movflags": "+faststart"}, "libx264", {"crf": "18", "preset": "superfast"}, "yuv420p")
_VP9 = {"crf": "22", "b": "0", "deadline": "realtime", "cpu-used": "7", "lag-in-frames": "0"}
_WEBM = _Format("webm", {"fflags": "+bitexact"}, "libvpx-vp9", _VP9, "yuva420p")


def mp4_writer(path: Path, size: tuple[int, int], fps: int, from_photo: bool) -> AbstractContextManager[Append]:
    """Yields a function that appends one RGB picture to an H.264 video, which browsers and phones play."""
    return _writer(path, _MP4, size, fps, from_photo)


@contextmanager
def webm_writer(path: Path, size: tuple[int, int], fps: int, from_photo: bool) -> Iterator[Append]:
    """Yields a function that appends one picture with straight alpha to a VP9 video."""
    with _writer(path, _WEBM, size, fps, from_photo) as append:
        yield lambda rgba: append(_bled(rgba))


def _bled(rgba: np.ndarray) -> np.ndarray:
    """Video mixes the colours of neighbouring pixels, so hidden ones take those that show beside them."""
    nearby = cv2.cvtColor(cv2.blur(cv2.cvtColor(rgba, cv2.COLOR_RGBA2mRGBA), (_BLEED_PX,) * 2), cv2.COLOR_mRGBA2RGBA)
    nearby[..., 3] = 0
    return cv2.copyTo(rgba, np.ascontiguousarray(rgba[..., 3]), nearby)


@contextmanager
def _writer(path: Path, kind: _Format, size: tuple[int, int], fps: int, from_photo: bool) -> Iterator[Append]:
    right, below = (side % 2 for side in size)  # halved colour needs even sides
    reformatter = VideoReformatter()
    # Without "file:", FFmpeg would read a name with a colon as an address.
    with av.open(f"file:{path}", "w", kind.container, container_options=kind.container_options) as container:
        container.metadata["comment"] = marks.comment(from_photo)
        stream = container.add_stream(kind.codec, fps, kind.codec_options)
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = size[0] + right, size[1] + below, kind.pixels
        codec.thread_count = 1  # the bytes would otherwise depend on the machine
        codec.colorspace, codec.color_primaries, codec.color_trc = _BT709, _BT709, _SRGB_TRANSFER
        codec.color_range = ColorRange.MPEG

        def append(picture: np.ndarray) -> None:
            even = np.pad(picture, ((0, below), (0, right), (0, 0)), mode="edge") if right or below else picture
            frame = av.VideoFrame.from_ndarray(even, "rgba" if even.shape[2] == 4 else "rgb24")
            frame = reformatter.reformat(
                frame, format=kind.pixels, dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG, threads=1
            )
            container.mux(stream.encode(frame))

        yield append
        container.mux(stream.encode())
