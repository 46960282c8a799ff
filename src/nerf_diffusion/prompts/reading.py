"""Read a prompt as a look, or refuse it."""

from nerf_diffusion.errors import UserError
from nerf_diffusion.options import option
from nerf_diffusion.prompts.intents import intents_of
from nerf_diffusion.prompts.limits import ADULTS_ONLY
from nerf_diffusion.prompts.linking import linked
from nerf_diffusion.prompts.look import OWN, Look
from nerf_diffusion.prompts.mentions import mentions_in
from nerf_diffusion.prompts.phrasing import phrases
from nerf_diffusion.prompts.scanning import scan
from nerf_diffusion.prompts.settling import settled

LONGEST_PROMPT = 1000

_NAMES_NOBODY = frozenset("a an the of photo picture portrait image person face same this please . ,".split())


def _refusal(problems: list[str], nearest: Look) -> UserError:
    cause = f"Cannot make this edit: {'; '.join(dict.fromkeys(problems))}."
    if ADULTS_ONLY in cause:
        return UserError(cause)
    if nearest.edits:
        cause += f' The nearest prompt that works is "{", ".join(phrases(nearest).values())}".'
    return UserError(
        cause, f"`nerf-diffusion edits` lists what can be asked, and {option('model', 'sd15')} takes the rest."
    )


def read(prompt: str) -> Look:
    """Every word is used, or known to ask for nothing. Otherwise one `UserError` names all that is not."""
    if len(prompt) > LONGEST_PROMPT:
        raise UserError(f"The prompt is longer than {LONGEST_PROMPT} characters.")
    problems: list[str] = []
    terms = scan(prompt, problems)
    intents = intents_of(linked(mentions_in(terms, problems), problems), problems)
    edits = settled(intents.claims, problems)
    problems += [cause for slots, cause in intents.needs if not edits.keys() & slots]
    for slot, said in intents.kept.items():
        if said and slot in edits and edits[slot].kind != OWN:
            problems.append(f"{said} cannot be both kept and changed")
    look = Look(edits, frozenset(intents.kept.keys() - edits.keys()))
    if not (problems or look.edits or look.kept or _NAMES_NOBODY.issuperset(term.word for term in terms)):
        problems.append(f"{prompt.strip()[:40]!r} names no edit")
    if problems:
        raise _refusal(problems, look)
    return look
