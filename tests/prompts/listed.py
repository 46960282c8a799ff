"""The lists of prompts beside this file. `first.txt` explains their notation."""

import re
from pathlib import Path

from nerf_diffusion.prompts.colours import colour_of
from nerf_diffusion.prompts.look import KINDS, SLIGHTLY, VERY, Edit, Look

EDIT = re.compile(r"(?:([a-z ]+)=)?([a-z -]+?)(?: <(.+)>)?(?: \[(.+)\])?(?: \{(.+)\})?(?: ([-+]))?(?: (\d+))?")


def rows(name):
    lines = Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [tuple(line.split(" => ")) for line in lines if not line.startswith("# ")]


def look_of(notation):
    edits, kept = {}, set()
    for part in notation.split("; "):
        if part.startswith("keep "):
            kept.add(part.removeprefix("keep "))
            continue
        slot, kind, colour, tint, variant, sign, years = EDIT.fullmatch(part).groups()
        (slot,) = [slot] if slot else [each for each, kinds in KINDS.items() if kind in kinds]
        tint = "black" if tint == "dark" else tint
        colours = [words and colour_of(words, slot) for words in (colour, tint)]
        assert [each is None for each in colours] == [colour is None, tint is None], part
        strength = {"-": SLIGHTLY, "+": VERY}.get(sign, 1)
        edits[slot] = Edit(kind, colours[0], strength, years and int(years), colours[1], variant)
    return Look(edits, frozenset(kept))
