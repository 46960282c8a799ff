"""The small words that join, grade, keep and remove."""

from nerf_diffusion.prompts.fillers import FILLERS
from nerf_diffusion.prompts.look import SLIGHTLY, VERY
from nerf_diffusion.prompts.terms import Mode, Role, Term, listed


def _graded(slightly: str, very: str) -> dict[str, float]:
    return dict.fromkeys(listed(slightly), SLIGHTLY) | dict.fromkeys(listed(very), VERY)


ADVERBS = _graded(
    """slightly, a bit, a little, a little bit, little bit, a tad, somewhat, a touch, a tiny bit, a wee bit, a smidge,
    a smidgen, a notch, a fraction, a teeny bit, kind of, kinda, sort of, sorta, a shade, one shade, 1 shade,
    a shade or two, barely, lightly, subtly, faintly, mildly, marginally, ever so slightly, my tiniest bit,
    my slightest bit, vaguely""",
    """very, really, much, a lot, way, super, extremely, extra, ultra, far, heavily, deeply, noticeably, significantly,
    considerably, substantially, dramatically, drastically, incredibly, seriously, dead, deadly, insanely,
    ridiculously, hugely, massively, intensely, strongly, thickly, a whole lot, quite a bit, a good deal, a few shades,
    several shades, two shades, three shades, 2 shades, 3 shades""",
)
_DEGREES = ADVERBS | _graded(
    """slight, subtle, faint, gentle, mild, delicate, discreet, understated, modest, low key, barely there, a few, few,
    a couple of, a couple, a handful of, a bit of, bit of, a hint of, hint of, a hint, a touch of, touch of,
    a little bit of, a tiny bit of, a sprinkle of, a sprinkling of, a dusting of, dusting of, a smattering of,
    smattering of, a scattering of, a dash of, a wash of, a dab of, a trace of, my tiniest bit of, my slightest,
    slightest, faintest, softly, gently, sheer, not too, nothing too, not overly, not too much, not much,
    dont overdo it, dont go overboard, go easy""",
    """heavy, heavier, strong, stronger, intense, bold, bolder, dramatic, extreme, pronounced,
    prominent, lots, lots of, a lot of, loads of, tons of, a ton of, heaps of, a bunch of, plenty of, many, covered in,
    covered with, full of, widely, broadly, brightly, as possible, hysterically""",
)

_MODES = {
    Mode.REMOVE: """no, not, non, without, never, remove, removing, minus, delete, erase, wipe, wipe off, wipe away,
        lose, off with, away with, ditch, drop, scrap, skip, omit, leave out, leave off, cut out, get rid of,
        got rid of, rid me of, do away with, take off, take away, take out, edit out, took off, shave, shave off,
        shaving, shaved, stop, neither, zero, dont want, doesnt want, dont need, dont wear, dont have, didnt have,
        didnt wear, wasnt, shouldnt have, shouldnt be, no more, no longer, goodbye, goodbye to, bye bye""",
    Mode.REPLACE: "instead of, rather than, replace, swap, switch, swap out, switch out, trade, exchange, in place of",
    Mode.KEEP: "keep, keeping, kept, leave, leaving, preserve, retain, maintain, same, still",
    Mode.SPARE: """dont, except, except for, apart from, aside from, other than, without changing, without touching,
        without altering, without affecting, without making, without losing, dont remove, dont shave, dont take off,
        dont take away, dont lose, dont get rid of, dont mess with, without removing, no change to, no changes to,
        hands off, no need to, dont want to look, dont want to be""",
}
_LATE_MODES = {
    Mode.REMOVE: """off, away, should go, must go, can go, has to go, have to go, needs to go, need to go,
        has got to go, removed, gone, shaved off, taken off, erased, disappear, vanish, go away""",
    Mode.KEEP: """unchanged, untouched, alone, intact, as is, as it is, as they are, the way it is, the way they are,
        how it is, how they are, like it is, stays, stay, stays my same, stay my same, remain, remains,
        remain my same""",
}
_ROLES = {
    Role.OWNER: "my, this, these, that, those",
    Role.ARTICLE: """a, an, some, any, a pair of, pair of, a set of, set of, a head of, a full head of, a coat of,
        a layer of, a pop of, a swipe of""",
    Role.LINK: "to, down to, into, onto, on, in, for, as, from, over, across, around, at, along",
    Role.PRONOUN: "it, them, they",
    Role.JOINT: """and, or, nor, but, with, plus, also, then, while, whilst, who, whose, though, although, yet, so,
        along with, as well as, together with, paired with, combined with, complete with""",
    Role.VERB: """give, give her, show her, get her, add, put, put on, make, wear, wore, has, have, had, apply, draw,
        paint, try, try on, use, want, need, show, dye, sporting, rock, sport""",
    Role.FILLER: FILLERS,
}
GRAMMAR = {
    **{word: Term(role, word) for role, words in _ROLES.items() for word in listed(words)},
    **{word: Term(Role.DEGREE, word, strength=strength) for word, strength in _DEGREES.items()},
    **{word: Term(Role.MODE, word, mode=mode) for mode, words in _MODES.items() for word in listed(words)},
    **{word: Term(Role.LATE_MODE, word, mode=mode) for mode, words in _LATE_MODES.items() for word in listed(words)},
    **{mark: Term(Role.JOINT, mark) for mark in ",."},
}
