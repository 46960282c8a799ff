"""The small words that join, grade, keep and remove."""

from nerf_diffusion.prompts.fillers import FILLERS
from nerf_diffusion.prompts.look import SLIGHTLY, VERY
from nerf_diffusion.prompts.terms import Mode, Role, Term, listed

ADVERBS = {
    **dict.fromkeys(listed("slightly, a bit, a little, a little bit, a tad, somewhat, a touch, a tiny bit"), SLIGHTLY),
    **dict.fromkeys(listed("kind of, kinda, sort of, a shade, one shade, barely, lightly, subtly, faintly"), SLIGHTLY),
    **dict.fromkeys(listed("very, really, much, a lot, way, super, extremely, extra, ultra, far, heavily"), VERY),
    **dict.fromkeys(listed("deeply, noticeably, significantly, a few shades, two shades"), VERY),
}
_DEGREES = ADVERBS | {
    **dict.fromkeys(listed("slight, subtle, faint, gentle, mild, a few, few, a bit of, a hint of, hint of"), SLIGHTLY),
    **dict.fromkeys(
        listed("a touch of, a little bit of, a sprinkle of, a dusting of, softly, gently, sheer"), SLIGHTLY
    ),
    **dict.fromkeys(listed("not too much, not much, nothing crazy, nothing too crazy, dont overdo it"), SLIGHTLY),
    **dict.fromkeys(listed("heavy, heavier, strong, intense, bold, dramatic, lots of, a lot of, loads of"), VERY),
    **dict.fromkeys(listed("tons of, plenty of, many, covered in, widely, broadly"), VERY),
}

_MODES = {
    Mode.REMOVE: """no, not, non, without, never, remove, removing, minus, delete, erase, wipe,
        lose, ditch, drop, get rid of,
        got rid of, take off, take away, took off, shave, shave off, shaving, shaved, stop, neither, dont want,
        do not want, dont like, dont need, dont wear, dont have, didnt have, didnt wear, wasnt, no more, no longer""",
    Mode.REPLACE: "instead of, rather than, replace, swap, switch, swap out, trade, in place of",
    Mode.KEEP: "keep, keeping, leave, leaving, preserve, retain, maintain, same, still",
    Mode.SPARE: """dont, do not, except, except for, apart from, other than, without changing, without touching,
        without altering, without making, dont remove, do not remove, dont shave, do not shave, dont take off,
        without removing, no change to, no changes to""",
}
_LATE_MODES = {
    Mode.REMOVE: "off, away, should go, must go, can go, has to go, have to go, needs to go, removed, gone, shaved off",
    Mode.KEEP: "unchanged, untouched, alone, intact, as is, as it is, as they are, the way it is, the way they are, "
    "stays, stay, stays my same, stay my same",
}
DESCRIBING = listed("i have, ive got, i have got, i wear, i am, im, i currently have, i am wearing, im wearing")
"""At the start of a sentence, these say what the photo shows."""

_ROLES = {
    Role.OWNER: "my, this, these, that, those",
    Role.ARTICLE: "a, an, some, any, a pair of, pair of, a set of",
    Role.LINK: "to, down to, into, onto, on, in, for, as, from, over, across, around, at",
    Role.PRONOUN: "it, them, they, its",
    Role.JOINT: "and, or, nor, but, with, plus, also, then, while, who, whose, though, although, yet, along with, so",
    Role.VERB: """give, gives, giving, give her, show her, get her, add, adding, put, putting, put on, make, makes,
        making,
        wear, wears, wearing, wore, has, have, having, had, apply, draw, paint, try, trying, try on, use, want, wants,
        need, show, dye, sporting, rocking, sport""",
    Role.FILLER: FILLERS,
}
GRAMMAR = {
    **{word: Term(role, word) for role, words in _ROLES.items() for word in listed(words)},
    **{word: Term(Role.DEGREE, word, strength=strength) for word, strength in _DEGREES.items()},
    **{word: Term(Role.MODE, word, mode=mode) for mode, words in _MODES.items() for word in listed(words)},
    **{word: Term(Role.LATE_MODE, word, mode=mode) for mode, words in _LATE_MODES.items() for word in listed(words)},
    **{mark: Term(Role.JOINT, mark) for mark in ",."},
}
