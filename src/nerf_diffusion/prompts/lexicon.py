"""Every phrase that the reader knows. Where two tables have one, the later wins."""

from nerf_diffusion.prompts import colours
from nerf_diffusion.prompts.grammar import GRAMMAR
from nerf_diffusion.prompts.idioms import IDIOMS
from nerf_diffusion.prompts.limits import LIMITS
from nerf_diffusion.prompts.qualities import QUALITIES
from nerf_diffusion.prompts.terms import Role, Term
from nerf_diffusion.prompts.things import THINGS

LEXICON = {
    **GRAMMAR,
    **{word: Term(Role.QUALITY, word, senses=senses) for word, senses in QUALITIES.items()},
    **{word: Term(Role.COLOUR, word) for word in colours.NAMES},
    **{word: Term(Role.TONE, word, senses=QUALITIES.get(word, {})) for word in colours.TONES},
    **{word: Term(Role.THING, word, sense) for word, sense in THINGS.items()},
    **{word: Term(Role.BEYOND, word, limit=limit) for word, limit in LIMITS.items()},
}
PHRASES = frozenset({*LEXICON, *IDIOMS})
