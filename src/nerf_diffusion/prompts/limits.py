"""Requests that are understood but cannot be met, with the nearest words that can."""

from nerf_diffusion.prompts.terms import listed

ADULTS_ONLY = "is under 18, and only adults are made"

_STYLE = "is a style or a scene, and the built-in model edits only the person"
_HAIRSTYLE = "is not a hairstyle that it can make"
_ONE_COLOUR = "needs more than one colour, and each thing takes one"
_WORN = "is not a thing that it can put on"
_LIMITS = {
    (ADULTS_ONLY, ""): """child, children, kid, kids, baby, toddler, infant, teen, teens, teenager, teenage, teenaged,
        preteen, tween, adolescent, minor, underage, schoolgirl, schoolboy, little girl, little boy, young girl,
        young boy, childlike, childish, childhood, high school, newborn""",
    (_STYLE, ""): """anime, manga, cartoon, pixar, disney, ghibli, comic, cyberpunk, steampunk, painting, oil painting,
        watercolour, watercolor, sketch, drawing, statue, marble, sculpture, claymation, lego, pixel art, sepia,
        vintage, cinematic, lights, neon lights, zombie, vampire, elf, alien, robot, clown, pirate, wizard,
        witch, viking, superhero, astronaut, professional, linkedin, black and white photo""",
    ("changes the person's sex, which it cannot do", ""): "gender, gender swap, feminine, masculine, sex",
    ("moves the camera, which a prompt cannot do", ""): """turn head, turn my head, turn my face, turn around,
        side view, profile view, zoom, close up, look up, looking up, look away, looking away, look down""",
    ("reshapes the face or body, which it cannot do", ""): "fat, fatter, skinny, skinnier, slimmer, chubby, muscular",
    (_HAIRSTYLE, "ponytail"): "braid, braids, braided, plait, plaits, pigtails, high ponytail, low ponytail",
    (_HAIRSTYLE, "bun"): "space buns, buns, messy bun, low bun, high bun",
    (_HAIRSTYLE, "long curly hair"): "dreadlocks, dreads, locs",
    (_HAIRSTYLE, "buzz cut"): "mohawk, fade, undercut, cornrows, balding, receding hairline, shaved sides",
    (_HAIRSTYLE, "short hair"): "quiff, pompadour, spiky, slicked back, side part, middle part, bowl cut",
    (_HAIRSTYLE, "shoulder length"): "mullet, wolf cut, shag, layers",
    (_HAIRSTYLE, ""): "messy, tousled, frizzy, layered, choppy, blunt, french, asymmetrical, volume, voluminous",
    (_HAIRSTYLE, "long hair"): "hair down",
    (_HAIRSTYLE, "fringe"): "curtain bangs, side swept bangs, side bangs",
    (_ONE_COLOUR, "lighter hair"): "highlights, balayage, ombre",
    (_ONE_COLOUR, ""): "rainbow, streak, streaks, roots, tips, ends, stripes, striped, black and white, shades of",
    ("is not facial hair that it can make", "stubble"): "sideburns, mutton chops, soul patch",
    ("is not facial hair that it can make", "thick moustache"): "handlebar moustache, handlebar",
    ("is not make-up that it can paint", "eyeliner"): "mascara, eyelashes, lashes",
    ("is not make-up that it can paint", "lipstick"): "lip gloss, lipgloss, lip liner",
    ("is not make-up that it can paint", "blush"): "contour, bronzer, highlighter, foundation",
    ("is not a mark that it can paint", ""): "tattoo, tattoos, scar, scars, mole, face paint",
    (_WORN, "earrings"): "nose ring, nose stud, piercing on, piercings, necklace, earring, jewellery, jewelry",
    (_WORN, "beanie"): "beret, helmet, crown, tiara, headband, bandana, hijab, turban, headscarf, santa hat, flat cap",
    ("is not a shape that it can make", "round"): "oval",
    (
        "is not a shape or a finish that it can make",
        "",
    ): "oversized, mirrored, glossy, glitter, arched, dangly, backwards",
    (_WORN, "round glasses"): "monocle, goggles, eye patch, eyepatch",
    (_WORN, ""): "face mask, surgical mask, medical mask, scarf, a tie, bow tie, headphones, braces",
    ("is not an expression that it can make", "serious"): "angry, furious, mad, frown, frowning, scowl, grumpy",
    ("is not an expression that it can make", "sad"): "crying, cry, tears, tired, pout, pouting",
    ("is not an expression that it can make", "surprised"): "scared, afraid, screaming, open mouth, mouth open",
    ("is not an expression that it can make", "slight smile"): "smirk, smirking, tongue, kiss",
    ("cannot be done on its own", "younger"): """no wrinkles, without wrinkles, fewer wrinkles, less wrinkles,
        remove wrinkles, remove my wrinkles, smooth skin, smoother skin""",
    ("asks for a part of a thing, and edits are made whole", ""): "half, some of, part of, left, right, on top, sides",
    ("does not say how much should be left", "slightly"): "less, fewer",
    ("could mean several things: say what it should be", ""): "different, better",
}
LIMITS = {word: limit for limit, words in _LIMITS.items() for word in listed(words)}
