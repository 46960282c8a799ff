"""All of a batch's results on one picture."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

from nerf_diffusion.options import printable
from nerf_diffusion.storage import reading

_WIDEST_PX, _CELL_PX, _CAPTION_PX = 6000, 256, 18


@dataclass(frozen=True)
class Cell:
    caption: str
    picture: Path | None  # None for a photo that failed
    doubtful: bool = False


def contact_sheet(cells: Sequence[Cell]) -> Image.Image:
    """Captions are amber for a doubtful fit and red for a failure."""
    columns = math.ceil(math.sqrt(len(cells)))
    side = min(_CELL_PX, _WIDEST_PX // columns)
    sheet = Image.new("RGB", (columns * side, math.ceil(len(cells) / columns) * (side + _CAPTION_PX)), "white")
    for index, cell in enumerate(cells):
        mark, colour = (
            ("failed: ", "salmon") if not cell.picture else ("check: ", "gold") if cell.doubtful else ("", "white")
        )
        tile = Image.new("RGB", (side, side + _CAPTION_PX), colour)
        tile.paste("whitesmoke", (0, 0, side, side))
        if cell.picture:
            with reading(cell.picture), Image.open(cell.picture, formats=["PNG"]) as image:
                small = ImageOps.pad(image.convert("RGBA"), (side, side))
            tile.paste(small, mask=small)
        ImageDraw.Draw(tile).text((3, side + 2), mark + _unaccented(cell.caption), "black", font_size=_CAPTION_PX - 6)
        row, column = divmod(index, columns)
        sheet.paste(tile, (column * tile.width, row * tile.height))
    return sheet


def _unaccented(name: str) -> str:
    """Pillow's own font has no accents."""
    return "".join(
        letter for letter in unicodedata.normalize("NFKD", printable(name)) if not unicodedata.combining(letter)
    )
