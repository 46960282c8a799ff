"""Cut words into terms, taking the longest known phrase at each."""

from collections.abc import Iterator
from dataclasses import replace

from nerf_diffusion.prompts.ages import age_at, term_of_age
from nerf_diffusion.prompts.colours import HEX
from nerf_diffusion.prompts.idioms import IDIOMS
from nerf_diffusion.prompts.lexicon import LEXICON, PHRASES
from nerf_diffusion.prompts.spelling import respelt
from nerf_diffusion.prompts.terms import Role, Term
from nerf_diffusion.prompts.variants import SAME_IN_PHRASES

_MOST_WORDS = max(phrase.count(" ") for phrase in PHRASES) + 1


def _longest(spellings: list[list[str]], start: int) -> tuple[str, int]:
    for end in range(min(start + _MOST_WORDS, len(spellings[0])), start, -1):
        for words in spellings:
            if (phrase := " ".join(words[start:end])) in PHRASES:
                return phrase, end
    return spellings[0][start], start + 1


def scan(words: list[str]) -> Iterator[Term]:
    plain = [respelt(SAME_IN_PHRASES.get(word, word)) for word in words]
    dated = [word if word == "the" else other for word, other in zip(words, plain, strict=True)]  # "in the 80s"
    text, start, offset = " ".join(dated), 0, 0
    while start < len(words):
        phrase, end = _longest([words, plain], start)
        said = " ".join(words[start:end])
        if age := age_at(text, offset):
            end = start + age[0].count(" ") + 1
            yield term_of_age(age)
        elif phrase in IDIOMS:
            yield from scan(IDIOMS[phrase].split())
        elif phrase not in LEXICON:
            yield Term(Role.COLOUR if HEX.fullmatch(phrase) else Role.UNKNOWN, phrase)
        else:
            is_quoted = said == "the" or LEXICON[phrase].role is Role.BEYOND
            yield replace(LEXICON[phrase], word=said) if is_quoted else LEXICON[phrase]
        offset += sum(len(word) + 1 for word in dated[start:end])
        start = end
