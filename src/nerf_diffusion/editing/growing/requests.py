"""What a look asks of the portrait model, for one person."""

from nerf_diffusion.editing.growing.describing import ADULT_YEARS, Description
from nerf_diffusion.prompts.look import NONE, Edit, Look

_OLDER_YEARS, _YOUNGER_YEARS = 35, 20
HANGING = ("bob", "shoulder-length", "long")
_LENGTHS = ("buzz cut", "short", *HANGING)
_AFROS = ("short", "pixie", "bob")  # the lengths that the captions give a slight, a round and a big one
_AS_LONG_AS = {"bald": "buzz cut", "pixie": "short", "tied back": "shoulder-length"}


def wanted_age(own: float, edit: Edit | None) -> float:
    if edit is None:
        return own
    if edit.kind == "aged":
        years = float(edit.years or own)
    elif edit.kind == "older":
        years = own + (edit.years or _OLDER_YEARS * edit.strength)
    else:
        years = own - (edit.years or _YOUNGER_YEARS * edit.strength)
    return min(max(years, ADULT_YEARS[0]), ADULT_YEARS[1])


def _haircut(own: Description, look: Look) -> str:
    cut, texture = look.get("haircut"), look.get("hair texture")
    usual = own.haircut if own.haircut in (*_LENGTHS, "pixie") else _AS_LONG_AS.get(own.haircut, "short")
    if look.get("updo"):
        return "tied back"
    if cut and cut.kind in ("shorter", "longer"):
        steps = (1 + (cut.strength > 1)) * (1 if cut.kind == "longer" else -1)
        return _LENGTHS[min(max(_LENGTHS.index(_AS_LONG_AS.get(usual, usual)) + steps, 0), len(_LENGTHS) - 1)]
    if cut:
        return cut.kind
    if texture and texture.kind == "afro":
        return _AFROS[(texture.strength >= 1) + (texture.strength > 1)]
    return "short" if usual == "buzz cut" else usual


def hair_caption(own: Description, look: Look) -> dict[str, str]:
    """What is not asked for stays as it seems to be, but that a named cut is as people picture it."""
    haircut, texture, fringe = _haircut(own, look), look.get("hair texture"), look.get("fringe")
    cut_is_pixie = haircut == "pixie" and "haircut" in look.edits
    pictured = haircut in ("pixie", "tied back") or (haircut == "bob" and own.texture != "wavy")
    usual = "straight" if pictured else {"braided": "afro"}.get(own.texture, own.texture)
    if usual == "afro" and haircut in ("shoulder-length", "long"):
        usual = "curly"
    return {
        "haircut": haircut,
        "hair texture": texture.kind if texture else usual,
        "fringe": fringe.kind if fringe else "" if cut_is_pixie else NONE,  # left to the model
    }
