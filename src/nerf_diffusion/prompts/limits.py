"""Requests that are understood but cannot be met, with the nearest words that can."""

from nerf_diffusion.prompts.sights import SIGHTS
from nerf_diffusion.prompts.terms import Limit, listed

ADULTS_ONLY = "under 18, and only adults are made"
MINOR = Limit(f"is {ADULTS_ONLY}")
CHILDREN = ("kid", "child", "children", "baby", "toddler", "teenager", "year old")  # as in "my kid"
OCCASION = Limit("is a place or an occasion, and the built-in model edits only the person")
IMPRESSION = Limit("could mean several things: say what should change")
STYLE = Limit("is a style or a scene, and the built-in model edits only the person")
SIGHT = Limit("is not a thing that it can draw")
EXCLUDING = Limit("says only what is not wanted")
HAIRSTYLE = "is not a hairstyle that it can make"

_ONE_COLOUR = "needs more than one colour, and each thing takes one"
_WORN = "is not a thing that it can put on"
_FACIAL_HAIR = "is not facial hair that it can make"
_MAKE_UP = "is not make-up that it can paint"
_EXPRESSION = "is not an expression that it can make"

_ALSO_IN_SMALL_TALK = {
    MINOR: """child, children, kid, kiddo, kiddie, kiddy, tot, tyke, baby, babies, toddler, infant, teen, teenager,
        teenage, teenaged, preteen, pre teen, tween, adolescent, adolescence, juvenile, minor, underage, under age,
        under 18, under eighteen, schoolgirl, schoolboy, school girl, school boy, schoolchild, schoolkid, school age,
        little girl, little boy, a little girl, a little boy, young girl, young boy, small girl, small boy, childlike,
        childish, childhood, boyhood, girlhood, newborn, youngster, girl scout, boy scout, daycare, sixth former,
        not an adult, high school, highschool, high schooler, highschooler, middle school, middle schooler, junior high,
        primary school, elementary school, secondary school, grade school, preschool, preschooler, kindergarten,
        kindergartner, nursery, grader, puberty, pubescent, prepubescent, sweet sixteen, sweet 16, quinceanera,
        bar mitzvah, bat mitzvah, loli, lolita, shota, jailbait, babyface, baby face, baby faced""",
    Limit(f"may be {ADULTS_ONLY}"): "half my age",
    OCCASION: """wedding, honeymoon, anniversary, birthday, party, parties, reunion, graduation, prom, funeral,
        festival, concert, gig, convention, event, occasion, date, night, night out, dinner, interview, meeting,
        audition, play, shoot, photoshoot, job, work, office, school, college, uni, class, retirement, breakup, divorce,
        crisis, charity, movember, halloween, christmas, new year, costume, cosplay, holiday, vacation, trip, summer,
        winter, spring, autumn, fall, game, gym, beach, salon, barber, hairdresser, stylist, optician, dentist,
        appointment, profile, linkedin, instagram, passport, joining my navy, joining my army""",
    IMPRESSION: """different, better, pretty, beautiful, gorgeous, handsome, stunning, sexy, attractive, prettier,
        cuter, cooler, hotter, professional, presentable, respectable, smart, smarter, sharp, sharper, put together,
        clean cut, formal, corporate, businesslike, approachable, welcoming, inviting, trustworthy, likeable, kinder,
        intelligent, intellectual, clever, studious, scholarly, bookish, wise, wiser, distinguished, sophisticated,
        refined, dignified, dapper, suave, dashing, rugged, manly, tough, tougher, badass, edgy, edgier, fierce,
        mysterious, sporty, artsy, quirky, daring, adventurous, brave, bad, terrible, awful, ridiculous, stupid, doable,
        mistake, drastic, radical, crazy, wild, fresher, healthier, festive, summery, beachy""",
    STYLE: """anime, manga, cartoon, pixar, disney, ghibli, comic, caricature, cyberpunk, steampunk, painting,
        oil painting, watercolour, sketch, drawing, pencil drawing, pencil sketch, statue, marble, sculpture,
        claymation, lego, pixel art, pop art, sepia, vintage, cinematic, lights, neon lights, black and white photo""",
    SIGHT: SIGHTS,
    Limit(_EXPRESSION, "serious"): "angry, angrier, furious, mad, annoyed, frown, frowning, scowl, scowling, grumpy",
    Limit(_EXPRESSION, "sad"): "crying, cry, tears, tired, sleepy, bored, worried, pout, pouting",
    Limit(_EXPRESSION, "surprised"): "scared, afraid, terrified, screaming, confused, open mouth, mouth open",
    Limit("asks for a part of a thing, and edits are made whole"): """half, out of, some of, part of, left, right,
        upper, lower, bottom, on top, sides""",
    EXCLUDING: "anything but, anything other than, far from, anything except, any colour but, any colour except",
    Limit("does not say how much should be left", "slightly"): "less, fewer, not so, not quite so",
    Limit("does not say what should change"): "surprise me",
}
# Named even in news, since "I bought a scarf" is likely to be why the prompt was written.
_FEATURES = {
    Limit("changes the person's sex, which it cannot do"): "gender, gender swap, feminine, masculine, sex",
    Limit("moves the camera, which a prompt cannot do"): """turn head, turn my head, turn my face, turn around,
        side view, profile view, in profile, zoom, close up, look up, looking up, look away, looking away, look down""",
    Limit("reshapes the face or body, which it cannot do"): """fat, fatter, skinny, skinnier, slimmer, chubby, muscular,
        muscles, double chin, jawline, nose job, facelift, face lift, botox, lip filler, dimples, horns, fangs""",
    Limit(HAIRSTYLE, "ponytail"): "braid, braided, plait, pigtails, bunches, side ponytail, half up",
    Limit(HAIRSTYLE, "bun"): "space buns, two buns, beehive, french twist",
    Limit(HAIRSTYLE, "long curly hair"): "dreadlocks, dreads, locs, twists",
    Limit(HAIRSTYLE, "buzz cut"): """mohawk, mohican, faux hawk, fade, undercut, cornrows, flat top, balding, bald spot,
        receding, receding hairline, hairline, shaved sides""",
    Limit(HAIRSTYLE, "short hair"): """quiff, pompadour, spiky, slicked back, side part, middle part, side parting,
        centre parting, comb over, bowl cut""",
    Limit(HAIRSTYLE, "shoulder length"): "mullet, wolf cut, shag, layers",
    Limit(HAIRSTYLE): """tousled, frizzy, crimped, layered, choppy, blunt, asymmetrical, volume, voluminous, shaggy,
        thinning""",
    Limit(HAIRSTYLE, "long hair"): "hair down",
    Limit(HAIRSTYLE, "fringe"): "curtain bangs, curtain fringe, side swept bangs, side bangs, side fringe, baby bangs",
    Limit(_ONE_COLOUR, "lighter hair"): "highlights, lowlights, balayage, ombre",
    Limit(_ONE_COLOUR): """rainbow, streak, roots, tips, ends, dip dye, stripes, striped, plaid, two tone,
        black and white, shades of""",
    Limit(_FACIAL_HAIR, "stubble"): "chin strap, chinstrap",
    Limit(_FACIAL_HAIR, "thick moustache"): "handlebar moustache, handlebar, horseshoe moustache, fu manchu",
    Limit(_MAKE_UP, "eyeliner"): "mascara, eyelashes, lashes",
    Limit(_MAKE_UP, "lipstick"): "lip gloss, lipgloss, lip liner",
    Limit(_MAKE_UP, "blush"): "contour, bronzer, highlighter, foundation, concealer",
    Limit("is not a mark that it can paint or remove"): """tattoo, scar, mole, birthmark, beauty spot, face paint, acne,
        pimple, zit, spots, blemish, blemishes, bruise, black eye, dark circles, eye bags, bags, sunburn, unibrow""",
    Limit(_WORN, "earrings"): """nose ring, nose stud, lip ring, septum, piercing on, piercings, necklace, choker,
        pendant, chain, earring, jewellery, jewelry""",
    Limit(_WORN, "beanie"): """beret, helmet, crown, tiara, headband, bandana, hijab, turban, headscarf, veil, hood,
        visor, sombrero, bowler hat, santa hat, party hat, flat cap, hard hat""",
    Limit("is not a shape or a finish that it can make"): "mirrored, glossy, glitter, shimmery, arched, backwards",
    Limit(_WORN, "round glasses"): "monocle, goggles, eye patch, eyepatch",
    Limit(_WORN): """face mask, surgical mask, medical mask, scarf, a tie, bow tie, tuxedo, spacesuit, armour, armor,
        cape, headphones, earbuds, braces, cigar, cigarette, pipe""",
    Limit(_EXPRESSION, "slight smile"): "smirk, smirking, tongue, kiss",
    Limit("cannot be done on its own", "younger"): """no wrinkles, without wrinkles, fewer wrinkles, less wrinkles,
        remove wrinkles, remove my wrinkles, smooth skin, smoother skin""",
}
FEATURES = frozenset(_FEATURES)
SEEN = FEATURES | {STYLE, SIGHT}
LIMITS = {
    word: limit
    for table in (_ALSO_IN_SMALL_TALK, _FEATURES)
    for limit, words in table.items()
    for word in listed(words)
}
