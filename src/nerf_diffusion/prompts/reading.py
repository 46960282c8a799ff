"""Read a prompt as a look, or refuse it."""

from dataclasses import replace

from nerf_diffusion.errors import UserError
from nerf_diffusion.options import option
from nerf_diffusion.prompts import frames
from nerf_diffusion.prompts.ages import check_difference
from nerf_diffusion.prompts.asides import without_asides
from nerf_diffusion.prompts.context import in_context
from nerf_diffusion.prompts.exclusion import with_exclusions
from nerf_diffusion.prompts.intents import intents_of
from nerf_diffusion.prompts.limits import ADULTS_ONLY
from nerf_diffusion.prompts.linking import linked
from nerf_diffusion.prompts.look import OWN, Look
from nerf_diffusion.prompts.mentions import mentions_in
from nerf_diffusion.prompts.nearest import without_ruled_out
from nerf_diffusion.prompts.negation import with_denials_kept
from nerf_diffusion.prompts.phrasing import phrases
from nerf_diffusion.prompts.scanning import scan
from nerf_diffusion.prompts.settling import settled
from nerf_diffusion.prompts.spelling import words_in
from nerf_diffusion.prompts.stretches import without_pointers
from nerf_diffusion.prompts.terms import Sense, Term

LONGEST_PROMPT = 1000

_NAMES_NOBODY = frozenset("a an the of photo picture portrait image person face same this please . ,".split())
_SELF, _OTHERS = frozenset("i me myself".split()), frozenset("he him his himself she her herself their".split())


def _refusal(problems: list[str], nearest: Look) -> UserError:
    cause = f"Cannot make this edit: {'; '.join(dict.fromkeys(problems))}."
    if ADULTS_ONLY in cause:
        return UserError(cause)
    if nearest.edits:
        cause += f' The nearest prompt that works is "{", ".join(phrases(nearest).values())}".'
    advice = f"`nerf-diffusion edits` lists what can be asked, and {option('model', 'sd15')} takes the rest."
    return UserError(cause, advice)


def _look_of(terms: list[Term], problems: list[str]) -> Look:
    intents = intents_of(linked(mentions_in(in_context(terms, problems), problems), problems), problems)
    edits = settled(intents.claims, problems)
    problems += [cause for slots, cause in intents.needs if not edits.keys() & slots]
    for slot, said in intents.kept.items():
        if said and slot in edits and edits[slot].kind != OWN:
            problems.append(f"{said} cannot be both kept and changed")
            del edits[slot]
    return Look(edits, frozenset(intents.kept.keys() - edits.keys()))


def _small_talk(terms: list[Term], look: Look) -> tuple[str, ...]:
    """The words that could have asked for something, and had no effect."""
    topics = {Sense(slot).topic for slot in (*look.edits, *look.kept)}
    unused = (
        term.word
        for term in terms
        if (term.is_unread and term.word not in frames.WORDS)
        or (term.sense.kind and term.sense.slot != "make-up" and term.sense.topic not in topics)
    )
    return tuple(dict.fromkeys(unused))


def read(prompt: str) -> Look:
    """Every word is used, asks for nothing, or is small talk. Otherwise one `UserError` names all that is not."""
    if len(prompt) > LONGEST_PROMPT:
        raise UserError(f"The prompt is longer than {LONGEST_PROMPT} characters.")
    problems: list[str] = []
    words = words_in(prompt, problems)
    terms = with_denials_kept(with_exclusions(list(scan(words))))
    check_difference(terms, problems)
    is_of_the_writer = _OTHERS.isdisjoint(words) and not _SELF.isdisjoint(words)
    may_be_a_child = not is_of_the_writer or any(term.sense.kind == "younger" for term in terms)
    asked = without_asides(without_pointers(terms), may_be_a_child)
    look = _look_of(asked, problems)
    if not (problems or look.edits or look.kept or _NAMES_NOBODY.issuperset(words)):
        problems.append(f"{prompt.strip()[:40]!r} names no edit")
    if problems:
        raise _refusal(problems, without_ruled_out(look, asked))
    return replace(look, small_talk=_small_talk(terms, look))
