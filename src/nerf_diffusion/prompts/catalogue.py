"""What can be asked, by kind, and which part of the model makes it. The command line and the studio show this."""

from dataclasses import dataclass

from nerf_diffusion.prompts.terms import listed

PORTRAIT_MODEL = "the portrait diffusion model"
RETOUCHING_MODEL = "the retouching diffusion model"
PLACED = "rules, placed by the retouching diffusion model"
RULES = "rules on the texture"
MESHES = "meshes built by code"
RIG = "the face's rig"


@dataclass(frozen=True)
class Offer:
    title: str
    slots: tuple[str, ...]
    maker: str
    examples: tuple[str, ...]  # prompts of one edit each, in the words that they are read back as


CATALOGUE = tuple(
    Offer(title, tuple(listed(slots)), maker, tuple(listed(examples)))
    for title, slots, maker, examples in (
        (
            "Hairstyle",
            "haircut, hair texture, fringe",
            PORTRAIT_MODEL,
            """bald, buzz cut, short hair, pixie cut, bob, shoulder-length hair, long hair, shorter hair, longer hair,
            straight hair, wavy hair, curly hair, afro, fringe, no fringe""",
        ),
        ("Hair tied up", "updo", MESHES, "ponytail, low ponytail, bun, low bun, messy bun"),
        (
            "Hair colour",
            "hair colour",
            "rules, evened by the retouching diffusion model",
            "blonde hair, pink hair, ginger hair, grey hair, pastel blue hair, lighter hair, slightly darker hair",
        ),
        ("Facial hair", "facial hair", PORTRAIT_MODEL, "stubble, moustache, goatee, beard, sideburns, no facial hair"),
        ("Eyebrows", "brows", RULES, "thicker eyebrows, thinner eyebrows, darker eyebrows, no eyebrows"),
        ("Age", "age", PORTRAIT_MODEL, "older, younger, 10 years younger, 70 years old"),
        ("Make-up", "lips, eyeshadow, blush", PLACED, "lipstick, pink lipstick, eyeshadow, blush"),
        ("Eyeliner", "liner", RULES, "eyeliner, winged eyeliner"),
        ("Skin", "freckles, skin", PLACED, "freckles, tanned, pale, blue skin, green skin"),
        ("Eyes and teeth", "eyes, teeth", RULES, "green eyes, blue eyes, whiter teeth"),
        (
            "Glasses",
            "glasses",
            MESHES,
            """glasses, round glasses, square glasses, red cat-eye glasses, rimless glasses, sunglasses,
            oval glasses, oversized glasses, aviator sunglasses, no glasses""",
        ),
        ("Hats", "hat", MESHES, "cap, beanie, fedora, sun hat, cowboy hat, bucket hat, top hat, no hat"),
        ("Earrings", "earrings", MESHES, "gold hoop earrings, stud earrings, pearl earrings, drop earrings"),
        ("Clothes", "clothes", RULES, "red clothes, navy clothes"),
        (
            "Expression",
            "expression, blink",
            RIG,
            "smile, grin, laugh, serious, sad, surprised, wink, eyes closed, neutral",
        ),
        ("Whole face", "face", RETOUCHING_MODEL, "skull, monkey, metal mask, gold mask"),
    )
)
