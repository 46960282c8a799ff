"""The words that name something to edit, or an edit in themselves. They are spelt as `variants` leaves them."""

from nerf_diffusion.prompts.look import NONE, OWN, SLIGHTLY, VERY
from nerf_diffusion.prompts.terms import Rank, Sense, listed

# Recoloured, but never put on.
GARMENTS = "jacket, coat, hoodie, sweatshirt, suit, dress, blazer, cardigan, uniform, polo, vest, jersey, turtleneck"
PICTURES = "photo, photograph, picture, pic, portrait, image, selfie, headshot"

PEOPLE = """man, woman, guy, lady, girl, boy, gentleman, dude, male, female, grandpa, grandma, granny, grandfather,
    grandmother, grandad, granddad, gran, nan, nana, person, adult, friend, bestie, wife, husband, hubby, spouse,
    fiance, fiancee, girlfriend, boyfriend, gf, bf, partner, ex, mum, mom, dad, mother, father, parent, sister,
    brother, twin, son, daughter, uncle, aunt, auntie, cousin, niece, nephew, grandson, granddaughter, family,
    roommate, flatmate, housemate, neighbour, neighbor, boss, manager, colleague, coworker, co worker, client, bloke,
    chap, fella, character, npc, bride, groom, hero, heroine, villain, protagonist, model, player, actor, actress,
    customer, subject"""

_WORDS = {
    Sense("person"): f"{PEOPLE}, face, avatar, {PICTURES}",
    Sense("head"): "head, forehead",
    Sense("on the head"): "on my head",
    Sense("scene"): "background, backdrop, lighting, pose, identity, likeness, features, facial features",
    Sense("ears"): "ears",
    Sense("nose"): "nose",
    Sense("mouth"): "mouth, upper lip",
    Sense("chin"): "chin, jaw",
    Sense("hair"): "hair, locks, mane, tresses, hairs, full head of hair, head of hair",
    Sense("hair colour"): "hair colour, hair dye, hair shade, dye job",
    Sense("hair colour", "dyed", "ginger"): "redhead, red head, redheaded, red headed",
    Sense("haircut"): "haircut, hair cut, hairstyle, hair style, hairdo, hair length, length",
    Sense("haircut", "bald"): "bald, bald head, baldness, bald headed, hairless, shaved head, shaven head, "
    "head shaved, clean shaven head",
    Sense(
        "haircut", "buzz cut"
    ): """buzz cut, buzzcut, buzz, buzzed, crew cut, crewcut, buzzed head, army cut, induction cut, military cut,
        military haircut""",
    Sense("haircut", "pixie"): "pixie, pixie cut, pixie crop",
    Sense(
        "haircut", "bob"
    ): """bob, bob cut, blunt bob, french bob, jaw length, to my chin, down to my chin, bobbed, chin length,
        chin length bob""",
    Sense(
        "haircut", "shoulder-length"
    ): """shoulder length, medium length, at my shoulders, above my shoulders, just above my shoulders,
        just below my shoulders, just past my shoulders, mid length, lob, long bob, to my shoulders, """
    "down to my shoulders, hair down to my shoulders, shoulder length bob, "
    "medium long, collarbone length",
    Sense("haircut", "long", strength=VERY): "waist length, down to my waist, hair down to my waist",
    Sense("haircut", "short", rank=Rank.IMPLIED): "cut it all off, chop it all off, cut it off, chop it off, "
    "cut off my hair, chop off my hair, cut my hair off, chop my hair off",
    Sense("haircut", "shorter", rank=Rank.IMPLIED): "cut my hair, chop my hair",
    Sense("hair texture"): "hair texture",
    Sense("hair texture", "wavy"): "waves, beach waves, wave, beach wavy, mermaid waves, beachy waves, loose curls",
    Sense("hair texture", "curly"): "curls, perm, spiral curls, corkscrew curls, coils, permed, ringlets",
    Sense("hair texture", "afro"): "afro, fro",
    Sense(
        "fringe", "fringe"
    ): "fringe, bangs, straight bangs, straight fringe, blunt bangs, blunt fringe, straight across bangs",
    Sense("updo", "ponytail"): "ponytail, pony tail, pony, high ponytail, high pony",
    Sense(
        "updo", "bun"
    ): "bun, man bun, manbun, high bun, ballerina bun, ballet bun, up do, top knot, topknot, chignon, updo",
    Sense("updo", "bun", rank=Rank.IMPLIED): "hair up",
    Sense(
        "updo", "ponytail", rank=Rank.IMPLIED
    ): "hair tie back, hair pulled back, hair tie up, tie my hair back, tie it back, pull it back, pull my hair back",
    Sense(
        "facial hair", "stubble"
    ): """stubble, stubbly, two day stubble, 2 day stubble, day old stubble, few days of stubble,
        a few days worth of stubble, a few days growth, a few days of growth, stubbled, unshaven, scruff,
        five oclock shadow, """
    "5 oclock shadow, five o clock shadow, 5 o clock shadow, three day beard, 3 day beard, three day stubble, "
    "3 day stubble, a few days of stubble, designer stubble",
    Sense("facial hair", "moustache"): "moustache, stache, mo, moustachioed, tache, moustached",
    Sense("facial hair", "goatee"): "goatee, van dyke, circle beard, chin beard",
    Sense("facial hair", "beard"): "beard, bearded, whiskers, beardy, full beard, facial hair, beard hair",
    Sense("facial hair", "beard", strength=VERY): "viking beard, wizard beard, biker beard, mountain man beard",
    Sense("facial hair", "beard", "white", VERY): "santa beard",
    Sense(
        "facial hair", NONE
    ): """clean shaven, cleanshaven, freshly shaved, freshly shaven, smooth shaven, cleanly shaven, shave me clean,
        clean shaved, clean shave, beardless, shave my face""",
    Sense("brows", "thicker"): "bold brows, bold eyebrows, strong brows, strong eyebrows, heavy eyebrows",
    Sense("brows"): "eyebrows, eyebrow, brow, browed, eyebrow colour, brow colour, brows, eye brows",
    Sense("age"): "age",
    Sense(
        "age", "older"
    ): """older, old, aged, pensioner, retiree, oap, geriatric, crows feet, wrinkle, fine lines, elderly, wrinkles,
        wrinkled, wrinkly, senior, senior citizen, age me, """
    "age him, age her, age them, age my face, age up, aged up, aging, ageing, old age, mature",
    Sense("age", "younger"): "younger, young, youthful, de age, deage, de aged, rejuvenate",
    Sense("age", "aged", years=50): "middle aged, middle age",
    Sense("lips"): "lips, lip, lipped",
    Sense("lips", "lipstick"): "lipstick, lip stick, lippy, lippie, lip colour",
    Sense("lips", "lipstick", strength=SLIGHTLY): "lip tint, lip stain, tinted lips, tinted lip balm",
    Sense(
        "liner", "eyeliner"
    ): """eyeliner, liner, eye pencil, lined eyes, line my eyes, liquid liner, liquid eyeliner, eye liner, kohl,
        guyliner""",
    Sense("liner", "winged eyeliner"): "cat eye makeup",
    Sense("eyeshadow"): "eyelids, lids",
    Sense("eyeshadow", "eyeshadow"): "eyeshadow, eye shadow, shadow, eye makeup",
    Sense("eyeshadow", "eyeshadow", "smoky"): "smoky eyes, smoky eye, smoky eye makeup",
    Sense("blush"): "cheeks, apples of my cheeks, cheekbones",
    Sense("blush", "blush"): "blush, rosy glow, blusher, blushing, rouge, rosy cheeks, flushed cheeks, flushed",
    Sense("make-up", "everyday"): "makeup, cosmetics, soft glam, soft glam makeup",
    Sense("make-up", "glam"): "full glam, glam look, party makeup, full glam makeup",
    Sense("make-up", "natural"): "no makeup makeup",
    Sense("freckles", "freckles"): "freckles, freckled, freckle, freckly",
    Sense("skin"): "skin, complexion, skin colour, skin tone",
    Sense(
        "skin", "tanned"
    ): """tanned, suntan, holiday tan, vacation tan, beach tan, summer glow, bronze tan, sun kissed glow, bronzed glow,
        golden glow, suntanned, sun tan, sun tanned, sun kissed, sunkissed, bronzed, """
    "spray tan, fake tan, summer tan, golden tan",
    Sense("skin", "pale"): "pallid, porcelain skin, pasty, ghostly pale",
    Sense("eyes"): "eyes, eyed, eye, contact lens, irises, iris, eye colour, contacts, contact lenses",
    Sense("teeth"): "teeth",
    Sense("teeth", "whiter"): "teeth whitening",
    Sense(
        "glasses", "rectangular", rank=Rank.USUAL
    ): "glasses, eyeglasses, readers, bifocals, eye glasses, spectacles, specs, frames, "
    "frame, rims, reading glasses, eyewear, bespectacled, prescription glasses",
    Sense("glasses", "rectangular", tint="black", rank=Rank.USUAL): "sunglasses, sun glasses, shades, sunnies",
    Sense("glasses", "aviator", tint="black"): "aviators",
    Sense("glasses", "square", tint="black"): "wayfarers, ray bans, raybans",
    Sense("lenses", OWN): "lenses, lens",
    Sense("hat", "fedora", rank=Rank.USUAL): "hat, brimmed hat, hat with a brim",
    Sense(
        "hat", "cap"
    ): """cap, dad hat, dad cap, baseball cap, baseball hat, ball cap, ballcap, snapback, snapback cap,
        trucker hat, trucker cap, sports cap, peaked cap""",
    Sense(
        "hat", "beanie"
    ): """beanie, beanie hat, wooly hat, stocking cap, watch cap, ski hat, tuque, woolly hat, wool hat, knit hat,
        knitted hat, knit cap, winter hat, """
    "toque, skull cap",
    Sense("hat", "fedora"): "fedora, trilby, fedora hat, panama, panama hat",
    Sense(
        "hat", "sun hat"
    ): "sun hat, hat with a wide brim, sunhat, wide brimmed hat, wide brim hat, floppy hat, summer hat",
    Sense("hat", "sun hat", "straw", rank=Rank.IMPLIED): "straw hat, wide brimmed straw hat, straw sun hat",
    Sense("hat", "cowboy hat"): "cowboy hat, cowgirl hat, western hat, ten gallon hat, stetson",
    Sense("hat", "bucket hat"): "bucket hat, fisherman hat, fishing hat",
    Sense("hat", "top hat"): "top hat, tophat",
    Sense("earrings", "hoops", rank=Rank.USUAL): "earrings, ear rings",
    Sense("earrings", "hoops"): "hoops, hoop",
    Sense("earrings", "studs"): "studs, stud, ear studs",
    Sense("earrings", "studs", "diamond"): "diamond earrings",
    Sense("earrings", "pearls"): "pearls, pearl earrings, pearl studs, pearl stud earrings",
    Sense(
        "clothes"
    ): f"""clothes, clothing, outfit, attire, shirt, t shirt, tshirt, tee, tee shirt, top, sweater, jumper,
        pullover, blouse, {GARMENTS}""",
    Sense("expression"): "expression, facial expression",
    Sense(
        "expression", "neutral"
    ): """neutral, calm, deadpan, emotionless, unsmiling, blank face, relaxed, expressionless, straight face,
        poker face, blank expression, """
    "relaxed face, relax my face, relaxed expression, resting face",
    Sense(
        "expression", "smile"
    ): """smile, smiling, kind smile, look friendly, looking friendly, friendly face, friendly look, glad, pleased,
        cheery, jolly, delighted, smiles, happy, happier, cheerful, joyful, friendlier, smiley""",
    Sense("expression", "smile", strength=SLIGHTLY): "half smile, amused",
    Sense("expression", "grin"): "grin, grinning, beam, ecstatic, overjoyed, thrilled, beaming",
    Sense(
        "expression", "laugh"
    ): """laugh, laughing, giggle, chuckle, chuckling, cracking up, crack up, burst out laughing, belly laugh,
        mid laugh, laughter, laughs, laughing out loud, giggling""",
    Sense(
        "expression", "serious"
    ): "serious, stern, sterner, stoic, grave, somber, sombre, no nonsense, strict, solemn",
    Sense(
        "expression", "sad"
    ): """sad, sadder, sadness, glum, melancholy, melancholic, heartbroken, depressed, mournful, downcast, dejected,
        unhappy, upset, sorrowful, gloomy, miserable""",
    Sense(
        "expression", "surprised"
    ): """surprised, surprise, shock, stunned, astounded, gobsmacked, wide eyed, flabbergasted, gasp, gasping, shocked,
        astonished, amazed, startled""",
    Sense(
        "expression", "wink"
    ): "wink, winking, wink one eye, wink with one eye, winking one eye, winks, one eye closed, close one eye",
    Sense(
        "expression", "eyes closed"
    ): """eyes closed, closed eyes, close both eyes, close both my eyes, shut eyes, eyes gently closed,
        eyes to be closed, eyes close, eyes shut, close my eyes, shut my eyes, close eyes, """
    "closing my eyes, asleep, sleeping, blinking, blink, eyes are closed",
    Sense("face", "skull"): "skull, skeleton, skull mask",
    Sense("face", "monkey"): "monkey, ape, monkey mask, chimp, chimpanzee",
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
