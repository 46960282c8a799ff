"""Ages and spans of years, in digits or in words."""

import re

from nerf_diffusion.prompts.limits import ADULTS_ONLY, MINOR
from nerf_diffusion.prompts.terms import Limit, Role, Sense, Term, unwrapped

YOUNGEST, OLDEST = 18, 100
LONGEST_SPAN = 80  # years

_ONES = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety hundred".split()
_NUMBERS = {word: n for n, word in enumerate(_ONES, 1)} | {word: 10 * n for n, word in enumerate(_TENS, 2)}
_NUMBERS |= {f"{word[:-1]}ies": _NUMBERS[word] for word in _TENS[:-1]}
_WITHIN_DECADE = {"early": 2, "mid": 5, "late": 8}

_MANY = rf"[0-9]{{1,4}}|(?:a |one )?hundred|(?:{'|'.join(_TENS)})(?: (?:{'|'.join(_ONES[:9])}))?|{'|'.join(_ONES[1:])}"
_ABOUT = r"(?:(?:about|around|roughly|approximately|maybe|like|say|only|just|almost|nearly|barely|a good|another) )?"
_AGE = rf"{_ABOUT}(?P<number>{_MANY})(?: ish)?"
_SPAN = rf"{_ABOUT}(?P<number>{_MANY}|one|a(?= decade| year)) (?:more )?(?P<unit>years?|yrs?|decades?)(?: or so)?"
_DECADE = r"(?P<decade>[1-9]0(?= s)|[a-z]+ties)(?: s)?"
_WHOM = r"(?: (?:me|him|them|it|(?:my|the|this) (?:face|person|man|woman|guy|photo|picture|dad|mum|mom)|my))?"
_UNIT = r" (?:years?|yrs?|decades?|months?|weeks?|days?|hours?|inch(?:es)?|cm|shades?|oclock|[ap]m|o|yo|y|s|%)(?: |$)"
_ORDINAL = r"(?:[1-9]|1[0-7])(?:st|nd|rd|th)|first|second|third|(?:four|fif|six|seven|eigh|nin|ten|eleven|twelf)th"
_WORDINGS = (
    ("minor", rf"(?:(?:{_MANY}|one|a) )?(?:months?|weeks?|days?) old|(?:one|a) year old"),
    (
        "minor",
        r"""(?:(?:younger than|less than|below|under)(?: the age of)?|not(?: yet| even| quite)?|almost|nearly|turning
        |will (?:be|turn)|i turn|he turns|she turns) (?:18|eighteen)""",
    ),
    ("minor", rf"(?:{_ORDINAL}|(?!eigh|nine)[a-z]+teenth) (?:grader?|birthday)|(?:grade|year) (?:{_MANY}|one)"),
    ("younger", rf"{_SPAN} (?:younger|ago|off|back|earlier|less)"),
    ("younger", rf"(?:younger|(?:de ?age|rejuvenate){_WHOM}|age{_WHOM} (?:down|back|backwards)) (?:by )?{_SPAN}"),
    ("younger", rf"(?:turn|wind|roll) (?:back the clock|the clock back|back time) (?:by )?{_SPAN}"),
    ("younger", rf"(?:(?:go|take{_WHOM}) back|rewind{_WHOM}) (?:by )?{_SPAN}"),
    ("younger", rf"(?:take|knock|shave|subtract|remove|minus|lose) (?:off |away )?{_SPAN}(?: off)?"),
    ("aged", rf"(?:age{_WHOM} (?:up |down )?to |aged? |age of )?{_AGE} (?:(?:years?|yrs?) (?:old|of age)|yo|y o)"),
    ("older", rf"(?:in )?{_SPAN} (?:older|later|on|ahead|from (?:now|today)|(?:in|into) the future|down the \w+)"),
    ("older", rf"(?:older|aged?{_WHOM}(?: up| forward)?|add(?: on)?|plus|in|after) (?:by )?{_SPAN}(?: time)?"),
    ("older", rf"(?:fast forward|(?:jump|skip|turn the clock) (?:ahead|forward)){_WHOM} (?:by )?{_SPAN}"),
    ("aged", rf"(?:in|into|(?:take{_WHOM} )?back (?:to|in)|to) my (?:(?P<within>early|mid|late) )?{_DECADE}"),
    ("aged", rf"(?P<within>early|mid|late) {_DECADE}"),
    ("aged", rf"(?:(?:de ?)?age{_WHOM}(?: up| down| back)?|(?:fast forward|rewind|back){_WHOM}) to {_AGE}(?!{_UNIT})"),
    (
        "aged",
        rf"""(?:(?:aged?|age of|age is|at|about|around|roughly|maybe|say|look(?:s|ing)?|be|being|is|was|were
        |turn(?:s|ed|ing)?|hit|reach|make (?:me|him|my)) |(?<=\bam )){_AGE}(?!{_UNIT})""",
    ),
    ("aged", rf"(?<!for ){_ABOUT}(?P<number>[5-9][0-9]) years(?= [,.]| and| with|$)"),  # too long for a span
    ("", rf"by {_SPAN}"),
    ("aged", r"(?:^|(?<=, )|(?<=\bbut )|like )(?P<number>[0-9]{1,2})(?= [,.]| and|$)"),
)
_PATTERNS = [(kind, re.compile(rf"(?:{unwrapped(wording)})(?= |$)")) for kind, wording in _WORDINGS]


def number_in(word: str) -> int:
    """Zero for a word that is no number."""
    return int(word) if word.isdecimal() else _NUMBERS.get(word, 0)


def age_at(text: str, start: int) -> re.Match[str] | None:
    return next(filter(None, (pattern.match(text, start) for _, pattern in _PATTERNS)), None)


def term_of_age(found: re.Match[str]) -> Term:
    kind, parts = next(kind for kind, pattern in _PATTERNS if pattern is found.re), found.groupdict()
    if kind == "minor":
        return Term(Role.BEYOND, found[0], limit=MINOR)
    words = (parts.get("number") or parts["decade"]).split()
    years = 100 if "hundred" in words else sum(int(word) if word.isdigit() else _NUMBERS.get(word, 1) for word in words)
    if "decade" in parts:
        years += _WITHIN_DECADE[parts["within"] or "mid"]
    if parts.get("unit", "").startswith("decade"):
        years *= 10
    if kind == "aged" and years < YOUNGEST:
        return Term(Role.BEYOND, found[0], limit=MINOR)
    least, most = (YOUNGEST, OLDEST) if kind == "aged" else (1, LONGEST_SPAN)
    if not least <= years <= most:
        return Term(Role.BEYOND, found[0], limit=Limit(f"is outside {least} to {most} years"))
    return Term(Role.THING, found[0], Sense("age", kind or None, years=years))


def check_difference(terms: list[Term], problems: list[str]) -> None:
    """As in "I am 25, make me 10 years younger"."""
    ages = [term.sense.years for term in terms if term.sense.kind == "aged" and term.sense.years]
    is_younger = any(term.sense.kind == "younger" for term in terms)
    taken = sum(term.sense.years or 0 for term in terms if is_younger and term.sense.kind in ("younger", None))
    if ages and (age := min(ages) - taken) < YOUNGEST:
        problems.append(f"an age of {age} is {ADULTS_ONLY}")
