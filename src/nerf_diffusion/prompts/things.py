"""The words that name something to edit, or an edit in themselves. Spellings are those of `scanning.SPELLINGS`."""

from nerf_diffusion.prompts.look import NONE, OWN, SLIGHTLY, VERY
from nerf_diffusion.prompts.terms import Rank, Sense, listed

GENDERED = "man, woman, guy, lady, girl, boy, gentleman, dude, male, female, grandpa, grandma, granny, grandfather"
GARMENTS = "jacket, coat, hoodie, suit, dress, blazer, cardigan, uniform"  # recoloured, but never put on
PICTURES = "photo, photograph, picture, pic, portrait, image, selfie, headshot"

_WORDS = {
    Sense("person"): f"{GENDERED}, grandmother, person, face, adult, friend, wife, husband, mum, mom, dad, mother, "
    "father, sister, brother, girlfriend, boyfriend, partner, character, avatar, subject, " + PICTURES,
    Sense("head"): "head, forehead",
    Sense("on the head"): "on my head",
    Sense("scene"): "background, backdrop, lighting, pose, identity, likeness, features, facial features",
    Sense("ears"): "ears",
    Sense("nose"): "nose",
    Sense("mouth"): "mouth, upper lip",
    Sense("chin"): "chin, jaw",
    Sense("hair"): "hair, locks, head of hair",
    Sense("hair colour"): "hair colour, hair dye, dye job",
    Sense("hair colour", "dyed", "ginger"): "redhead, red head, redheaded, red headed",
    Sense("haircut"): "haircut, hair cut, hairstyle, hair style, hairdo, hair length, length",
    Sense("haircut", "bald"): "bald, bald head, baldness, bald headed, hairless, shaved head, shaven head, "
    "head shaved, clean shaven head",
    Sense("haircut", "buzz cut"): "buzz cut, buzzcut, buzz, buzzed, crew cut, crewcut, military cut, military haircut",
    Sense("haircut", "pixie"): "pixie, pixie cut",
    Sense("haircut", "bob"): "bob, bob cut, bobbed, chin length, chin length bob",
    Sense("haircut", "shoulder-length"): "shoulder length, medium length, mid length, lob, long bob, to my shoulders, "
    "down to my shoulders, hair down to my shoulders, shoulder length bob, "
    "medium long, collarbone length",
    Sense("haircut", "long", strength=VERY): "waist length, down to my waist, hair down to my waist",
    Sense("haircut", "short", rank=Rank.IMPLIED): "cut it all off, chop it all off, cut it off, chop it off, "
    "cut off my hair, chop off my hair, cut my hair off, chop my hair off",
    Sense("haircut", "shorter", rank=Rank.IMPLIED): "cut my hair, chop my hair",
    Sense("hair texture"): "hair texture",
    Sense("hair texture", "wavy"): "waves, beach waves, beachy waves, loose curls",
    Sense("hair texture", "curly"): "curls, perm, permed, ringlets",
    Sense("hair texture", "afro"): "afro, fro",
    Sense("fringe", "fringe"): "fringe, bangs",
    Sense("updo", "ponytail"): "ponytail, pony tail",
    Sense("updo", "bun"): "bun, man bun, top knot, topknot, chignon, updo",
    Sense("updo", "bun", rank=Rank.IMPLIED): "hair up",
    Sense("updo", "ponytail", rank=Rank.IMPLIED): "hair tied back, hair pulled back, hair tied up, tie my hair back",
    Sense("facial hair", "stubble"): "stubble, stubbly, stubbled, unshaven, scruff, five oclock shadow, "
    "5 oclock shadow, five o clock shadow, 5 o clock shadow, three day beard, 3 day beard, three day stubble, "
    "3 day stubble, a few days of stubble, designer stubble",
    Sense("facial hair", "moustache"): "moustache, stache, tache, moustached",
    Sense("facial hair", "goatee"): "goatee, van dyke",
    Sense("facial hair", "beard"): "beard, bearded, full beard, facial hair, beard hair",
    Sense("facial hair", "beard", "white", VERY): "santa beard",
    Sense("facial hair", NONE): "clean shaven, cleanshaven, clean shaved, clean shave, beardless, shave my face",
    Sense("brows", "thicker"): "bold brows, bold eyebrows, strong brows, strong eyebrows, heavy eyebrows",
    Sense("brows"): "eyebrows, eyebrow, brows, eye brows",
    Sense("age"): "age",
    Sense("age", "older"): "older, old, aged, elderly, wrinkles, wrinkled, wrinkly, senior, senior citizen, age me, "
    "age him, age her, age them, age my face, age up, aged up, aging, ageing, old age, mature",
    Sense("age", "younger"): "younger, young, youthful, de age, deage, de aged, rejuvenate",
    Sense("age", "aged", years=50): "middle aged",
    Sense("lips"): "lips, lip",
    Sense("lips", "lipstick"): "lipstick, lip stick, lip colour",
    Sense("lips", "lipstick", strength=SLIGHTLY): "lip tint, lip stain",
    Sense("liner", "eyeliner"): "eyeliner, liner, eye liner, kohl, guyliner",
    Sense("liner", "winged eyeliner"): "cat eye makeup",
    Sense("eyeshadow"): "eyelids, lids",
    Sense("eyeshadow", "eyeshadow"): "eyeshadow, eye shadow, eye makeup",
    Sense("eyeshadow", "eyeshadow", "smoky"): "smoky eyes, smoky eye, smoky eye makeup",
    Sense("blush"): "cheeks, cheekbones",
    Sense("blush", "blush"): "blush, blusher, blushing, rouge, rosy cheeks, flushed cheeks, flushed",
    Sense("make-up", "everyday"): "makeup, cosmetics, soft glam, soft glam makeup",
    Sense("make-up", "glam"): "full glam, glam look, full glam makeup",
    Sense("make-up", "natural"): "no makeup makeup",
    Sense("freckles", "freckles"): "freckles, freckled, freckly",
    Sense("skin"): "skin, complexion, skin tone",
    Sense("skin", "tanned"): "tanned, suntan, suntanned, sun tan, sun tanned, sun kissed, sunkissed, bronzed, "
    "spray tan, fake tan, summer tan, golden tan",
    Sense("skin", "pale"): "pallid, porcelain skin",
    Sense("eyes"): "eyes, eyed, irises, iris, eye colour, contacts, contact lenses",
    Sense("teeth"): "teeth",
    Sense("teeth", "whiter"): "teeth whitening",
    Sense("glasses", "rectangular", rank=Rank.USUAL): "glasses, eyeglasses, eye glasses, spectacles, specs, frames, "
    "frame, rims, reading glasses, eyewear, bespectacled, prescription glasses",
    Sense("glasses", "rectangular", tint="black", rank=Rank.USUAL): "sunglasses, sun glasses, shades, sunnies",
    Sense("glasses", "aviator", tint="black"): "aviators",
    Sense("glasses", "square", tint="black"): "wayfarers, ray bans, raybans",
    Sense("lenses", OWN): "lenses, lens",
    Sense("hat", "fedora", rank=Rank.USUAL): "hat, brimmed hat",
    Sense(
        "hat", "cap"
    ): "cap, dad hat, dad cap, baseball cap, baseball hat, ball cap, snapback, trucker hat, trucker cap",
    Sense("hat", "beanie"): "beanie, beanie hat, woolly hat, wool hat, knit hat, knitted hat, knit cap, winter hat, "
    "toque, skull cap",
    Sense("hat", "fedora"): "fedora, trilby, panama hat",
    Sense("hat", "sun hat"): "sun hat, sunhat, wide brimmed hat, wide brim hat, floppy hat, summer hat",
    Sense("hat", "sun hat", "straw", rank=Rank.IMPLIED): "straw hat, wide brimmed straw hat, straw sun hat",
    Sense("hat", "cowboy hat"): "cowboy hat, cowgirl hat, stetson",
    Sense("hat", "bucket hat"): "bucket hat",
    Sense("hat", "top hat"): "top hat, tophat",
    Sense("earrings", "hoops", rank=Rank.USUAL): "earrings, ear rings",
    Sense("earrings", "hoops"): "hoops, hoop",
    Sense("earrings", "studs"): "studs, stud, ear studs",
    Sense("earrings", "studs", "diamond"): "diamond earrings",
    Sense("earrings", "pearls"): "pearls, pearl earrings, pearl studs, pearl stud earrings",
    Sense(
        "clothes"
    ): f"clothes, clothing, outfit, shirt, t shirt, tshirt, tee, top, sweater, jumper, blouse, {GARMENTS}",
    Sense("expression"): "expression, facial expression",
    Sense("expression", "neutral"): "neutral, calm, expressionless, straight face, poker face, blank expression, "
    "relaxed face, relax my face, relaxed expression, resting face",
    Sense("expression", "smile"): "smile, smiling, smiles, happy, happier, cheerful, joyful, friendlier, smiley",
    Sense("expression", "smile", strength=SLIGHTLY): "half smile",
    Sense("expression", "grin"): "grin, grinning, beaming",
    Sense("expression", "laugh"): "laugh, laughing, laughter, laughs, laughing out loud, giggling",
    Sense("expression", "serious"): "serious, stern, solemn",
    Sense("expression", "sad"): "sad, sadder, unhappy, upset, sorrowful, gloomy, miserable",
    Sense("expression", "surprised"): "surprised, surprise, shocked, astonished, amazed, startled",
    Sense("expression", "wink"): "wink, winking, winks, one eye closed, close one eye",
    Sense("expression", "eyes closed"): "eyes closed, closed eyes, eyes shut, close my eyes, shut my eyes, close eyes, "
    "closing my eyes, asleep, sleeping, blinking, blink, eyes are closed",
    Sense("face", "skull"): "skull, skeleton",
    Sense("face", "monkey"): "monkey, ape, chimp, chimpanzee",
    Sense("face", "metal mask"): "mask, metal mask, metallic mask, iron mask, steel mask, silver mask, chrome mask",
    Sense("face", "gold mask"): "gold mask, golden mask",
}
THINGS = {word: sense for sense, words in _WORDS.items() for word in listed(words)}

COMPLEXIONS = {"tan": Sense("skin", "tanned"), "pale": Sense("skin", "pale"), "paler": Sense("skin", "pale")}
"""Said of the skin, unless a thing or a colour follows."""

MAKE_UP = {
    "natural": (
        Sense("lips", "lipstick", "nude", SLIGHTLY),
        Sense("liner", "eyeliner", None, SLIGHTLY),
        Sense("eyeshadow", "eyeshadow", "taupe", SLIGHTLY),
        Sense("blush", "blush", None, SLIGHTLY),
    ),
    "everyday": (
        Sense("lips", "lipstick", "rose"),
        Sense("liner", "eyeliner"),
        Sense("eyeshadow", "eyeshadow", "taupe"),
        Sense("blush", "blush"),
    ),
    "glam": (
        Sense("lips", "lipstick", "red"),
        Sense("liner", "winged eyeliner"),
        Sense("eyeshadow", "eyeshadow", "smoky"),
        Sense("blush", "blush"),
    ),
    "goth": (
        Sense("lips", "lipstick", "black"),
        Sense("liner", "eyeliner", None, VERY),
        Sense("eyeshadow", "eyeshadow", "black"),
    ),
}
