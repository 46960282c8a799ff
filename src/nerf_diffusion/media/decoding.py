"""Open a photo as devices really save them."""

import io
import re
import warnings
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from nerf_diffusion.errors import UserError
from nerf_diffusion.geometry.records import BACKDROP
from nerf_diffusion.storage import aside, reading

MAX_PIXELS = 120_000_000

# Named one by one, because some of Pillow's other readers start a program (Ghostscript) on the file.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF", "JPEG2000", "PPM")

_VIDEO = "a video, not a photo: save one of its frames as a JPEG or PNG"
_NOT_PHOTOS = {
    rb"%PDF": "a PDF, not a photo: save the picture in it as a JPEG or PNG",
    rb"....(ftyp(iso|mp4|qt|M4V|3g|avc1|XAVC|MSNV|dash)|moov|mdat|wide)": _VIDEO,  # MP4 and QuickTime
    rb"\x1aE\xdf\xa3|RIFF....AVI |\x00\x00\x01\xba|FLV|0&\xb2u": _VIDEO,  # WebM and Matroska, AVI, MPEG, FLV, WMV
    rb"PK\x03\x04": "a zip archive or a document, not a photo: take the picture out of it",
}

_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)


def open_photo(path: str | Path) -> Image.Image:
    """The picture in a file: upright, sRGB, RGBA, and with no metadata."""
    with reading(Path(path)), Path(path).open("rb") as file:
        return decode_photo(file, str(path))


def decode_photo(file: BinaryIO, name: str) -> Image.Image:
    """As `open_photo`, from an open file that messages call `name`."""
    too_large = f"{name} has more than {MAX_PIXELS // 10**6} megapixels: save a smaller copy."
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"PIL\.")  # its own size limit, and damaged tags that we do not use
        try:
            image = Image.open(file, formats=_FORMATS)
            if image.width * image.height > MAX_PIXELS:
                raise UserError(too_large)
            image.load()
        except Image.DecompressionBombError as error:
            raise UserError(too_large) from error
        except UnidentifiedImageError as error:
            if not file.seek(0, io.SEEK_END):
                raise UserError(f"{name} is empty.") from error
            file.seek(0)
            start = file.read(16)
            known = next((what for signature, what in _NOT_PHOTOS.items() if re.match(signature, start, re.S)), None)
            what = known or "damaged, or is not a JPEG, PNG, HEIC, AVIF, WebP or TIFF picture"
            raise UserError(f"{name} is {what}.") from error
        except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:  # each decoder has its own
            raise UserError(f"{name} is damaged or cut short.", aside(error)) from error
        return normalise(image)


def normalise(image: Image.Image) -> Image.Image:
    """A copy of a Pillow image that is upright, sRGB and RGBA, with no metadata and no colour in hidden pixels."""
    turn, profile = _UPRIGHT.get(_orientation(image)), image.info.get("icc_profile")
    image = _eight_bit(image)
    alpha = None
    if image.has_transparency_data:
        image = image.convert("LA" if image.mode in ("L", "LA") else "RGBA")
        alpha = image.getchannel("A")
    photo = _srgb(image, profile)
    if alpha is not None:
        # Faint pixels fade to the backdrop too, so that nothing downstream can find a face in them.
        photo.paste((round(BACKDROP * 255),) * 3, mask=alpha.point(lambda value: max(0, 255 - 2 * value)))
    photo.putalpha(255 if alpha is None else alpha)
    photo.info = {}
    return photo if turn is None else photo.transpose(turn)


def _orientation(image: Image.Image) -> int:
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except (SyntaxError, ValueError, TypeError):  # viewers show a picture with damaged EXIF as it is stored
        return 1


def _eight_bit(image: Image.Image) -> Image.Image:
    """Scale deep greyscale, which Pillow's `convert` would clip."""
    if not image.mode.startswith(("I", "F")):
        return image
    values = np.asarray(image)
    white = 65535 if image.mode != "F" else 1 if values.max() <= 2 else 255
    grey = Image.fromarray((values * np.float32(255 / white) + 0.5).clip(0, 255).astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]))
    return grey


def _srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if profile:
        mode = {"L": "L", "LA": "L", "CMYK": "CMYK"}.get(image.mode, "RGB")
        source = image if image.mode == mode else image.convert(mode)
        try:
            converted = ImageCms.profileToProfile(
                source, io.BytesIO(profile), ImageCms.createProfile("sRGB"), outputMode="RGB"
            )
        except ImageCms.PyCMSError:  # viewers ignore a profile that is damaged or is for another colour space
            return source.convert("RGB")
        assert converted is not None
        return converted
    return image.convert("RGB")
