"""From text as people type it to words as the lexicon spells them."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

from nerf_diffusion.prompts.lexicon import LEXICON, PHRASES
from nerf_diffusion.prompts.variants import ENDINGS, MISTYPED, NEAR_MISSES, PLAIN, REWRITES, VARIANTS

_MINUS = re.compile(r"(?<![^\s,])[-!]\w+")
_SOUND_ALIKES = ("aeiouy", "sz", "ck", "sc")
_SHORTEST_STEM, _SHORT_WORD = 3, 4  # letters


def _slips(word: str) -> Iterator[str]:
    """With a letter after the first doubled or swapped, or in a long word dropped, added or written as it sounds."""
    for index, letter in enumerate(word[1:], 1):
        head, tail = word[:index], word[index + 1 :]
        yield from (head + letter * 2 + tail, head + tail[:1] + letter + tail[1:])
        if len(word) > _SHORT_WORD:
            yield from (head + tail, f"{head}{letter}e{tail}")
            yield from (head + other + tail for alike in _SOUND_ALIKES if letter in alike for other in alike)


@cache
def corrections() -> dict[str, str]:
    """Of slips that are no word themselves, and could come from only one."""
    meant: dict[str, set[str]] = {}
    for word in MISTYPED:
        for slip in _slips(word):
            meant.setdefault(slip, set()).add(word)
    return {slip: words.pop() for slip, words in meant.items() if len(words) == 1 and slip not in NEAR_MISSES}


def _uninflected(word: str) -> str | None:
    for ending, roles in ENDINGS.items():
        stem = word.removesuffix(ending)
        if stem != word and len(stem) >= _SHORTEST_STEM:
            undoubled = stem[:-1] if stem[-1] == stem[-2] else stem
            for base in (stem,) if ending == "s" else (stem, f"{stem}e", undoubled, re.sub("i$", "y", stem)):
                if base in LEXICON and LEXICON[base].role in roles:
                    return base
    return None


def respelt(word: str) -> str:
    """The known word that an unknown one stands for, if any: "fedoras", "shortish", "glases"."""
    if word in PHRASES or word in NEAR_MISSES:
        return word
    meant = _uninflected(word) or corrections().get(word, word)
    return VARIANTS.get(meant, meant)


def words_in(prompt: str, problems: list[str]) -> list[str]:
    text = unicodedata.normalize("NFKC", prompt.replace("\u00b4", "'")).casefold().translate(PLAIN)
    problems += [f"{word[:40]!r} may be a negation: write 'no' if it is" for word in _MINUS.findall(text)]
    text = _MINUS.sub(",", text)
    for pattern, replacement in REWRITES:
        text = pattern.sub(replacement, text)
    return " ".join(VARIANTS.get(word, word) for word in re.findall(r"#?\w+|\S", text)).split()
