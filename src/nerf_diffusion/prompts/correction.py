"""Tell whether a quality that is not wanted has another named in its place."""

from dataclasses import replace

from nerf_diffusion.prompts.claims import senses_of
from nerf_diffusion.prompts.mentions import Mention
from nerf_diffusion.prompts.terms import Role


def _choices(mention: Mention) -> dict[tuple[str, str], str]:
    """The kind and the colour that it names in each slot."""
    senses = (mention.sense, *senses_of(mention, mention.modifiers, []))
    return {
        (each.slot, name): value for each in senses for name in ("kind", "colour") if (value := getattr(each, name))
    }


def is_corrected(mention: Mention, additions: list[Mention]) -> bool:
    """Whether another quality is named for each that is not wanted: "not curly, just wavy"."""
    plain = _choices(replace(mention, before=[], after=[]))
    unwanted = dict(_choices(mention).items() - plain.items())
    # In "no round glasses and square glasses" the denial may reach both.
    others = [each for each in additions if not (each.runs_on and "and" in each.led_by(Role.JOINT))]
    wanted = {key: value for each in others for key, value in _choices(each).items()}
    is_whole = len(unwanted) >= sum(term.role is not Role.TONE for term in mention.modifiers)
    return bool(unwanted) and is_whole and all(value not in wanted.get(key, value) for key, value in unwanted.items())
