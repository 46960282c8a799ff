"""The compact backbone's tokens, and the other phrases that each stands for. Importing this does not load torch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Token:
    group: str  # edits of different groups combine
    synonyms: tuple[str, ...] = ()


def _hair(*colours: str) -> Token:
    return Token("hair", tuple(f"{colour} hair" for colour in colours))


EDITS = {
    "pink hair": _hair("rose", "magenta"),
    "blue hair": _hair("navy", "azure"),
    "red hair": _hair("crimson", "scarlet"),
    "green hair": _hair("emerald"),
    "purple hair": _hair("violet", "lavender", "lilac"),
    "ginger hair": Token("hair", ("orange hair", "copper hair", "auburn hair", "ginger", "redhead")),
    "blonde hair": Token("hair", ("blond hair", "golden hair", "yellow hair", "fair hair", "blonde", "blond")),
    "brown hair": Token("hair", ("chestnut hair", "brunette hair", "brunette")),
    "black hair": _hair("dark", "raven"),
    "grey hair": _hair("gray", "silver", "white"),
    "tanned": Token(
        "skin",
        ("tan", "suntan", "suntanned", "sun tan", "sun tanned", "sun kissed", "bronzed", "tanned skin", "tan skin"),
    ),
    "pale": Token("skin", ("paler", "pale skin", "paler skin")),
    "blue skin": Token("skin"),
    "green skin": Token("skin"),
    "glasses": Token(
        "eyewear", ("eyeglasses", "eye glasses", "spectacles", "specs", "reading glasses", "black glasses")
    ),
    "round glasses": Token("eyewear", ("round spectacles", "round eyeglasses", "wire glasses", "gold glasses")),
    "sunglasses": Token("eyewear", ("sun glasses", "shades", "dark glasses", "black sunglasses", "dark sunglasses")),
    "beard": Token("facial hair", ("bearded", "full beard", "facial hair")),
    "stubble": Token("facial hair", ("unshaven", "stubbly")),
    "moustache": Token("facial hair", ("mustache",)),
    "goatee": Token("facial hair", ("goatee beard",)),
    "lipstick": Token("lips", ("red lipstick", "red lips", "lip stick")),
    "pink lipstick": Token("lips", ("pink lips",)),
    "black lipstick": Token("lips", ("black lips", "dark lipstick")),
    "skull": Token("face", ("skeleton",)),
    "metal mask": Token("face", ("metallic mask", "iron mask", "steel mask", "silver mask", "chrome mask", "mask")),
    "gold mask": Token("face", ("golden mask",)),
    "monkey": Token("face", ("ape", "chimp", "chimpanzee")),
    "older": Token("age", ("old", "aged", "elderly", "wrinkles", "wrinkled", "senior")),
    "smile": Token("expression", ("smiling", "smiles", "happy")),
    "freckles": Token("freckles", ("freckled",)),
    "blush": Token("cheeks", ("blushing", "blusher", "rosy cheeks")),
    "eyeshadow": Token("eyes", ("eye shadow", "smoky eyes", "smokey eyes", "eye makeup")),
}
GROUPS = tuple(dict.fromkeys(edit.group for edit in EDITS.values()))
NAMES = {phrase: name for name, edit in EDITS.items() for phrase in (name, *edit.synonyms)}

DYES = {
    "pink hair": (0.76, 0.41, 0.52),
    "blue hair": (0.15, 0.27, 0.48),
    "red hair": (0.48, 0.12, 0.12),
    "green hair": (0.16, 0.38, 0.27),
    "purple hair": (0.36, 0.22, 0.47),
    "ginger hair": (0.57, 0.3, 0.16),
    "blonde hair": (0.69, 0.575, 0.42),
    "brown hair": (0.3, 0.19, 0.12),
    "black hair": (0.07, 0.065, 0.07),
    "grey hair": (0.58, 0.58, 0.59),
}
"""The mean sRGB colours that the backbone was trained to give."""
