"""Keep the other people in a photo out of the head. Lengths are in face widths, which are about 15 cm."""

from collections.abc import Sequence

from PIL import Image, ImageDraw

from nerf_diffusion.errors import UserError
from nerf_diffusion.perception.face import FaceBox

_FACE_HALF_HEIGHT, _MOUTH = 0.72, 0.25
_EARS, _HAIR = 0.6, 1.1  # from the middle of a face: where the head surely reaches, and where it may
_SHOULDERS_BELOW, _SHOULDERS_ASIDE = 0.65, 1.6
_BYSTANDER = 0.5  # a face this much smaller is far behind
_REACH = 3.0  # past this, nothing of the photo goes into a head


def own_area(size: tuple[int, int], face: FaceBox, others: Sequence[FaceBox]) -> Image.Image | None:
    """A mask of the photo that is 0 wherever another person may be, or None if nobody is near.

    Raises UserError if somebody may overlap the face itself, since nothing here can tell whose a pixel is.
    """
    near = [other for other in others if face.distance(other) < _REACH * face.width + _SHOULDERS_ASIDE * other.width]
    if not near:
        return None
    if any(_overlaps(face, other) for other in near):
        raise UserError(
            "Another person's head or shoulder touches this face, and would be built into the head: "
            "use a photo in which they stand apart."
        )
    mask = Image.new("L", size, 255)
    pen = ImageDraw.Draw(mask)
    for other in near:
        pen.circle((other.x, other.y), _HAIR * other.width, 0)
        aside, top = _SHOULDERS_ASIDE * other.width, other.y + _SHOULDERS_BELOW * other.width
        pen.rectangle((other.x - aside, top, other.x + aside, top + size[1]), 0)
        if other.width > _BYSTANDER * face.width:
            pen.polygon(_their_side(face, other), 0)
    across, down = face.width / 2, _FACE_HALF_HEIGHT * face.width
    pen.ellipse((face.x - across, face.y - down, face.x + across, face.y + down), 255)
    return mask


def _overlaps(face: FaceBox, other: FaceBox) -> bool:
    shoulder_at_cheek = (
        other.width > _BYSTANDER * face.width
        and other.y + _SHOULDERS_BELOW * other.width < face.y + _MOUTH * face.width
        and abs(other.x - face.x) < _SHOULDERS_ASIDE * other.width + face.width / 2
    )
    return shoulder_at_cheek or face.distance(other) < face.width / 2 + _EARS * other.width


def _their_side(face: FaceBox, other: FaceBox) -> list[tuple[float, float]]:
    """All that lies past the nearest that their hair may come, or past this person's cheek."""
    toward = complex(other.x - face.x, other.y - face.y) / face.distance(other)
    start, far = max(face.distance(other) - _HAIR * other.width, face.width / 2), 2 * _REACH * face.width
    corners = (complex(start + along * far, aside * far) for along, aside in ((0, -1), (1, -1), (1, 1), (0, 1)))
    return [(face.x + (toward * corner).real, face.y + (toward * corner).imag) for corner in corners]
