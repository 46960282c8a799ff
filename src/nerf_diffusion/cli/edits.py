"""`nerf-diffusion edits`."""

import textwrap

from nerf_diffusion.prompts.catalogue import CATALOGUE, Offer
from nerf_diffusion.prompts.phrasing import summary
from nerf_diffusion.prompts.reading import read

_WIDTH = 100
_ADVICE = """\
Combine them in your own words: --prompt "long wavy red hair, a little blush, and remove my glasses".
Colours are CSS names, hex codes and the usual hair and make-up words, with light, dark or pastel.
"Slightly" and "very" set the strength of one edit. For styles and scenes, use --model sd15.
"""


def _described(offer: Offer) -> str:
    unbroken = ", ".join(example.replace(" ", "_") for example in offer.examples)
    lines = textwrap.fill(unbroken, _WIDTH, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False)
    return f"{offer.title} (from {offer.maker})\n{lines.replace('_', ' ')}"


def edits(*, prompt: str | None = None) -> None:
    """List what can be asked of the built-in model, and which part of it makes each edit.

    Parameters
    ----------
    prompt
        Print how this is read instead, without loading a model.
    """
    if prompt is not None:
        print(summary(read(prompt)))
        return
    print("\n".join([*map(_described, CATALOGUE), "", _ADVICE]), end="")  # one write, so `| head` breaks no pipe
