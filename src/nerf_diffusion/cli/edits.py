"""`nerf-diffusion edits`."""

from nerf_diffusion.diffusion.compact.vocabulary import EDITS, GROUPS
from nerf_diffusion.prompts.phrasing import summary
from nerf_diffusion.prompts.reading import read


def edits(*, prompt: str | None = None) -> None:
    """List the edits that the built-in model knows, with other words for each.

    Parameters
    ----------
    prompt
        Print how this is read instead, without loading a model.
    """
    if prompt is not None:
        print(summary(read(prompt)))
        return
    width, lines = max(map(len, EDITS)) + 2, []
    for group in GROUPS:
        members = {name: edit.synonyms for name, edit in EDITS.items() if edit.group == group}
        lines += [group, *(f"  {name:{width}}{', '.join(words)}".rstrip() for name, words in members.items())]
    advice = 'Combine one from each group: --prompt "pink hair, glasses". For any other prompt, use --model sd15.'
    print("\n".join([*lines, "", advice, ""]), end="")  # in one write, so that `| head` does not break the pipe
