"""What a background may be. Importing this does not load torch."""

import os
from pathlib import Path

from PIL import Image, ImageColor

from nerf_diffusion import options
from nerf_diffusion.errors import UserError

DEFAULT_BACKGROUND = "#cccccc"
PHOTO, TRANSPARENT = "photo", "transparent"

BackgroundSource = str | Path | Image.Image


def checked_background(background: BackgroundSource) -> BackgroundSource:
    """A name or a colour as text, a file as a `Path`, or an image. Text that is a colour never names a file."""
    if isinstance(background, Image.Image):
        return background
    if isinstance(background, os.PathLike):
        return options.path("background", background)
    if (name := options.text("background", background).strip().lower()) in (PHOTO, TRANSPARENT):
        return name
    try:
        ImageColor.getrgb(name)
    except ValueError:
        if name and os.path.lexists(file := options.path("background", background)):
            return file
        raise UserError(
            f"The background {background!r} is no colour and no file: "
            "give a colour name, '#rrggbb', transparent, photo or a picture's path."
        ) from None
    background_colour(background)
    return background


def background_colour(background: str) -> tuple[int, int, int] | None:
    """Red, green and blue, or None for transparent."""
    if background.strip().lower() == TRANSPARENT:
        return None
    try:
        red, green, blue, *alpha = ImageColor.getrgb(background.strip())
    except ValueError as error:
        raise UserError(f"Unknown background {background!r}: give a colour name, '#rrggbb' or transparent.") from error
    if alpha not in ([], [255]) or max(red, green, blue) > 255:
        raise UserError(f"The background {background!r} must be an opaque colour, or transparent.")
    return red, green, blue


def background_picture(source: Path | Image.Image, size: tuple[int, int]) -> Image.Image:
    """Upright sRGB, scaled to cover a frame and cut to it about the middle."""
    from PIL import ImageOps

    from nerf_diffusion.media.decoding import normalise, open_photo

    image = normalise(source) if isinstance(source, Image.Image) else open_photo(source)
    return ImageOps.fit(image.convert("RGB"), size)
