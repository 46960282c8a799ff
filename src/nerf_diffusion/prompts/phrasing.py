"""Say a look in plain words, which read back as the same look."""

from nerf_diffusion.prompts.colours import name_of
from nerf_diffusion.prompts.look import KINDS, NONE, OWN, SHADES, SLIGHTLY, VERY, Edit, Look
from nerf_diffusion.prompts.terms import HAIR_SLOTS

# What a slot is called when it is kept, removed or recoloured.
_PARTS = {slot: slot for slot in KINDS} | {"brows": "eyebrows", "liner": "eyeliner", "updo": "ponytail", "face": "mask"}
_NOUNS = {
    **{kind: f"{kind} hair" for kind in "short shoulder-length long shorter longer straight wavy curly".split()},
    **{"lighter": "lighter hair", "darker": "darker hair", "dyed": "hair", "pixie": "pixie cut"},
    **{"thicker": "eyebrows", "thinner": "eyebrows", "stained": "skin", "whiter": "whiter teeth"},
    **{"hoops": "hoop earrings", "studs": "stud earrings", "pearls": "pearl earrings", "drops": "drop earrings"},
}
_ADVERBS, _COMPARING, _ADJECTIVES = ("slightly", "very"), ("slightly", "much"), ("subtle", "heavy")
_DEGREES = {
    **dict.fromkeys(("shorter", "longer", "lighter", "darker", "older", "younger", "whiter"), _COMPARING),
    **dict.fromkeys(("thicker", "thinner"), _COMPARING),
    **dict.fromkeys(("short", "long", "straight", "wavy", "curly", "tanned", "pale"), _ADVERBS),
    **dict.fromkeys(("serious", "sad", "surprised"), _ADVERBS),
    **dict.fromkeys(("dyed", "stained", "coloured", OWN), ("subtle", "intense")),
    **dict.fromkeys(("smile", "grin", "laugh", "wink"), ("slight", "big")),
    **dict.fromkeys(("afro", *KINDS["updo"], *KINDS["earrings"]), ("small", "big")),
    **dict.fromkeys(("moustache", "goatee", "beard"), ("short", "big")),
    **dict.fromkeys(set(KINDS["glasses"]) - {OWN}, ("thin", "thick")),
    "stubble": ("short", "heavy"),
}


def _glasses(edit: Edit, degree: str, colour: str) -> str:
    tint = name_of(edit.tint, "glasses") if edit.tint else ""
    if edit.kind == OWN:
        return " with ".join(filter(None, [colour and f"my glasses in {colour}", tint and f"{tint} lenses"]))
    shape = "" if edit.kind == "rectangular" and colour != "gold" else edit.kind  # "gold glasses" are round
    noun = {"": "glasses", "black": "sunglasses"}.get(tint, f"glasses with {tint} lenses")
    return f"{degree} {edit.variant or ''} {colour} {shape} {noun}"


def _phrase(slot: str, edit: Edit) -> str:
    degrees = _COMPARING if edit.kind == OWN and edit.variant else _DEGREES.get(edit.kind, _ADJECTIVES)
    degree, variant = dict(zip((SLIGHTLY, VERY), degrees, strict=True)).get(edit.strength, ""), edit.variant or ""
    colour = name_of(edit.colour, slot) if edit.colour else ""
    if edit.kind == NONE:
        return f"no {variant or _PARTS[slot]}"
    if edit.years is not None:
        return f"{edit.years} year{'s' * (edit.years > 1)} {'old' if edit.kind == 'aged' else edit.kind}"
    if slot == "glasses":
        return _glasses(edit, degree, "#1e1b1b" if colour == "dark" else colour)  # "dark glasses" are sunglasses
    if slot == "facial hair" and edit.kind == OWN:
        return f"my facial hair dyed {degree} {variant} {colour}"
    if edit.kind in ("thicker", "thinner"):
        degree += f" {edit.kind}"
    if colour == "dark" and slot not in ("hair colour", "facial hair", "brows", "eyes", "hat", "clothes"):
        colour = "#1e1b1b"
    noun = _PARTS[slot] if edit.kind in (OWN, "coloured") else _NOUNS.get(edit.kind, edit.kind)
    if slot == "facial hair" and variant:
        return f"a {variant} {degree} {noun}" if variant in SHADES else f"{degree} {colour} {noun} with {variant}"
    return f"{degree} {variant} {colour} {noun}"


def phrases(look: Look) -> dict[str, str]:
    """One for each slot that is edited or kept. None holds a comma, and joined by commas they are a prompt."""
    edited = {slot: " ".join(_phrase(slot, look.edits[slot]).split()) for slot in KINDS if slot in look.edits}
    kept = {slot: f"keep my {_PARTS[slot]}" for slot in KINDS if slot in look.kept}
    hair = [slot for slot in HAIR_SLOTS if slot not in edited]
    if len(hair) > 1 and look.kept.issuperset(hair):
        kept = {hair[0]: "keep my hair"} | {slot: phrase for slot, phrase in kept.items() if slot not in hair}
    return edited | kept


def summary(look: Look) -> str:
    reading = f"Read as: {', '.join(phrases(look).values()) or 'no edit'}"
    return f"{reading}\nTaken as small talk: {', '.join(look.small_talk)}" if look.small_talk else reading
