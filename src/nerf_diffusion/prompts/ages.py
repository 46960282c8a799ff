"""Ages and spans of years, in digits or in words."""

import re

from nerf_diffusion.prompts.limits import ADULTS_ONLY
from nerf_diffusion.prompts.terms import Sense, UnreadableError

YOUNGEST, OLDEST = 18, 100
LONGEST_SPAN = 80  # years

_ONES = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety hundred".split()
_NUMBERS = {word: n for n, word in enumerate(_ONES, 1)} | {word: 10 * n for n, word in enumerate(_TENS, 2)}
_NUMBERS |= {f"{word[:-1]}ies": _NUMBERS[word] for word in _TENS[:-1]}
_WITHIN_DECADE = {"early": 2, "mid": 5, "late": 8}

_MANY = rf"[0-9]{{1,4}}|(?:a |one )?hundred|(?:{'|'.join(_TENS)})(?: (?:{'|'.join(_ONES[:9])}))?|{'|'.join(_ONES[1:])}"
_AGE = rf"(?:about |around )?(?P<number>{_MANY})"
_SPAN = rf"(?:about |around )?(?P<number>{_MANY}|one|a(?= decade| year)) (?P<unit>years?|yrs?|decades?)"
_WHOM = r"(?: (?:me|him|them|it|(?:my|the|this) (?:face|person|man|woman|photo|picture)|my))?"
_PATTERNS = [
    (kind, re.compile(rf"(?:{pattern})(?= |$)"))
    for kind, pattern in (
        ("younger", rf"{_SPAN} (?:younger|ago|off)"),
        ("younger", rf"(?:younger|de ?age{_WHOM}) (?:by )?{_SPAN}"),
        ("younger", rf"(?:turn back the clock|turn the clock back|go back|rewind) (?:by )?{_SPAN}"),
        ("younger", rf"(?:take|knock|shave) (?:off )?{_SPAN}(?: off)?"),
        ("aged", rf"(?:age{_WHOM} (?:up )?to |aged? |age of )?{_AGE} (?:(?:years?|yrs?) (?:old|of age)|yo|y o)"),
        ("older", rf"(?:in )?{_SPAN} (?:older|later|from now|(?:in|into) the future)"),
        ("older", rf"(?:older|aged?{_WHOM}(?: up)?|add|in|after|fast forward) (?:by )?{_SPAN}(?: time)?"),
        ("aged", r"in my (?:(?P<within>early|mid|late) )?(?P<decade>[1-9]0(?= s)|[a-z]+ties)(?: s)?"),
        (
            "aged",
            rf"(?:(?:age{_WHOM} (?:up )?to|aged?|age of|at|look(?:s|ing)?|be|is|s?hes|was|were|turn"
            rf"|make (?:me|him|my))(?: like)? |(?<=\bim )|(?<=\bam ))"
            rf"{_AGE}(?! (?:years?|yrs?|decades?|shades?|oclock|o|day|yo|y|s|%)(?: |$))",
        ),
    )
]


def age_at(text: str, start: int) -> re.Match[str] | None:
    return next(filter(None, (pattern.match(text, start) for _, pattern in _PATTERNS)), None)


def sense_of_age(found: re.Match[str]) -> Sense:
    kind, parts = next(kind for kind, pattern in _PATTERNS if pattern is found.re), found.groupdict()
    words = (parts.get("number") or parts["decade"]).split()
    years = 100 if "hundred" in words else sum(int(word) if word.isdigit() else _NUMBERS.get(word, 1) for word in words)
    if "decade" in parts:
        years += _WITHIN_DECADE[parts["within"] or "mid"]
    if parts.get("unit", "").startswith("decade"):
        years *= 10
    if kind == "aged" and years < YOUNGEST:
        raise UnreadableError(f"{found[0]!r} {ADULTS_ONLY}")
    if not 0 < years <= (most := OLDEST if kind == "aged" else LONGEST_SPAN):
        raise UnreadableError(f"{found[0]!r} is outside {YOUNGEST if kind == 'aged' else 1} to {most} years")
    return Sense("age", kind, years=years)
