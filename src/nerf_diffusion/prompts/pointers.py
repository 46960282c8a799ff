"""Leave out the words that only point to somebody or something in the photo."""

from nerf_diffusion.prompts import frames
from nerf_diffusion.prompts.lexicon import LEXICON
from nerf_diffusion.prompts.limits import FEATURES, MINOR
from nerf_diffusion.prompts.stretches import Stretch
from nerf_diffusion.prompts.terms import Term

_PERSON = LEXICON["person"]
_ADJECTIVE_ENDINGS = ("y", "ing", "ed", "ish", "less", "ful", "ous", "ble", "flat", "limp")


def without_pointers(terms: list[Term]) -> list[Term]:
    """So "give the old captain a cap" asks only for a cap, and "trim my patchy beard" for a shorter beard."""
    whole = Stretch(frames.Kind.FRAGMENT, terms)
    people = [range(*found.span(found.lastgroup or 0)) for found in frames.WHOM.finditer(whole.shape)]
    descriptions = [range(*found.span("description")) for found in frames.OWN_THING.finditer(whole.shape)]
    kept: list[Term] = []
    for start, term in whole.placed:
        is_adjective = term.is_unread and term.limit is not MINOR and term.word.endswith(_ADJECTIVE_ENDINGS)
        if any(start in span for span in people) and term.limit not in FEATURES:
            kept += [] if kept[-1:] == [_PERSON] else [_PERSON]
        elif not (is_adjective and any(start in span for span in descriptions)):
            kept.append(term)
    return kept
