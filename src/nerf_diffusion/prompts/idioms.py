"""Turns of phrase, and the plain words that they are read as."""

from nerf_diffusion.prompts.terms import listed


def _filled(wordings: str, fillings: str) -> str:
    return ", ".join(wording.format(filling) for wording in listed(wordings) for filling in listed(fillings))


_LESS = "less {}, not so {}, not as {}, not quite so {}"
_SOME_YEARS = "a few years, a couple years, a couple of years, several years, some years"
_AGES = {
    "old , grey hair": "old and grey",
    "slightly older": _filled(
        "less young, not so young, not as young, {} older, add {}, age me {}, in {}", _SOME_YEARS
    ),
    "slightly younger": _filled(
        "less old, not so old, not as old, {} younger, take {} off, knock {} off, take off {}", _SOME_YEARS
    ),
    "much older": "years older, decades older, a few decades older, a couple of decades older, ancient",
    "much younger": "years younger, decades younger",
    "younger": "turn back my clock, turn my clock back, age me down, take years off",
}
_HAIR = {
    "bald": "shave my head bald, shave me bald, shave my whole head, chrome dome, cue ball",
    "buzz cut": "buzz it all off, buzz it off, buzz off my hair, buzz my hair off, buzz all my hair off",
    "buzz": _filled("number {0} buzz cut, number {0} all over", "1, 2, 3, one, two, three"),
    "very short": "shortest, close cropped, closely cropped",
    "shorter hair": _filled("{} off my hair", "a few inches, a couple of inches, an inch, some length, a bit"),
    "long": "past my shoulders, below my shoulders, chest length, elbow length",
    "very long": """longest, hip length, rapunzel, down my back, past my waist, to my waist""",
    "very long hair": "hair down my back, hair down to my middle of my back",
    "trim": "tidy up, neaten, neaten up, clean up",
    "grow": "grew, growing, sprout, grow out, grown out",
    "no fringe": _filled("grow out my {}, grow my {} out", "bangs, fringe"),
    "grey hair": "greys, grey hairs, silver fox",
    "my haircut": "my cut, my style",
    "same haircut": "same cut, same style",
    "my hair colour": "my natural colour, my natural shade",
    "trim my hair and beard": "cut my hair and beard, cut my hair and my beard",
    "remove my beard": "give me a shave, give him a shave, have a shave, had a shave, need a shave",
    "remove my beard , keep": _filled("shave {0} except, shave {0} but", "it all off, everything, everything off"),
    "thick moustache": "walrus moustache, chevron moustache, dad moustache",
}
_FACE_AND_CLOTHES = {
    "tanned": "tanner, tanning",
    "blush": "colour on my cheeks, colour in my cheeks, colour to my cheeks, blushed, cheek colour, flush, cheek tint",
    "whiter teeth , smile": "hollywood smile, whiter smile, white smile",
    "whiten my teeth": "whiten my smile, brighten my smile, bleach my teeth, pearly whites",
    "smile": "say cheese, cheer up, cheer me up, cheer him up, cheer her up, crack a smile",
    "slight smile": _filled(_LESS, "grumpy, angry, stern, serious, sad, miserable, severe"),
    "big laugh": "laughing my head off, laugh my head off",
    "into": "my frown into, that frown into",
    "make me into": "turn my head into, turn my face into",
    "no glasses": "glasses free",
    "on my head": "on top of my head",
    "make my clothes": "dress me in, dress him in, dress her in, dressed in",
    "my clothes": _filled("what {} wearing, whatever {} wearing", "i am, he is, she is"),
}
_COMPARISONS = {
    "very": "from ear to ear, ear to ear",
    "big": "biggest, widest, enormous, gigantic, mega, jumbo, great big, big old, big ol, statement",
    "very thick": "thickest, bushiest",
    "very light": "lightest, palest",
    "very dark": "darkest",
    "bright": "brightest",
    "slightly red": "redder",
    "slightly pink": "pinker",
    "blue": "bluer",
    "green": "greener",
    "brown": "browner",
    "black": "blacker, pitch black, coal black, midnight black, inky black, ink black",
    "white": "snow white, snowy white",
    "thinner": _filled(_LESS, "thick, bushy, full"),
    "lighter": _filled(_LESS, "dark") + ", more light, fairer",
    "darker": "deepen, more dark",
    **{shape: f"{shape} shape" for shape in listed("round, square, rectangular, cat eye, aviator")},
    "shorter": _filled(_LESS, "long") + ", more short",
    "longer": "more long",
    "slightly straighter": _filled(_LESS, "curly, wavy"),
    "whiter": _filled(_LESS, "yellow, stained"),
    "slightly tanned": _filled(_LESS, "pale, pasty"),
}
_SMALL_WORDS = {
    "add": "sprinkle, slap, slap on, stick, stick on, throw on, throw in, pop on, plonk, chuck, bring back, toss on",
    "remove": """eliminate, hide, lost, get rid, getting rid of, taking off, nix, axe, banish, rid of, tidy away,
        clear away, undo, conceal, exclude, excluding, out with, enough with, enough of""",
    "without": "sans, with out",
    "i hate": _filled("i look {0} in, i look {0} with", "bad, awful, terrible, silly, stupid, weird, ugly"),
    "i am tired of": _filled("{0}, i am {0}, i am so {0}", "done with, fed up with, bored with") + ", i am so over",
    "but not": "as long as it is not, as long as it isnt, so long as it is not, so long as it isnt",
    "also": "not only, not just",
    "to impress": "to surprise, to shock",
    "is good": "is fine, are fine, be fine, looks fine, look fine",
    "go to": "go straight to, go straight for",
    "to match my": "to go with my",
    "give me": "surprise me with, treat me to",
}
IDIOMS = {
    idiom: plain
    for table in (_AGES, _HAIR, _FACE_AND_CLOTHES, _COMPARISONS, _SMALL_WORDS)
    for plain, idioms in table.items()
    for idiom in listed(idioms)
}
