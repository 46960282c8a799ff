"""A dataset's manifest: its recipe, which must never be mixed with another, and each person's label."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

from nerf_diffusion.dataset.settings import DatasetSettings
from nerf_diffusion.errors import UserError
from nerf_diffusion.media.folder import RUN_FILE
from nerf_diffusion.options import option
from nerf_diffusion.storage import PARTIAL_SUFFIX, read_json, write_json, writing

MANIFEST = "manifest.json"

_VERSION = 3
_WAY_OUT = "repeat its settings to add to it, or choose another folder"
_FROM_SOFTWARE = {"code", "backbone text_hash"}  # an upgrade can change these and no picture
_DEFAULTS = {field.name: field.default for field in fields(DatasetSettings)}  # for flags that an earlier release lacked
_REST = 20  # times as long as the last save took, so that a long manifest is saved seldom


def folder_name(seed: int) -> str:
    return f"{seed:06d}"


def prompt_of(prompts: Sequence[str], seed: int) -> str:
    return prompts[seed % len(prompts)]


class Manifest:
    """It is first written with the first person, so a command that is refused leaves nothing.

    `recipe` holds `software`, `model` and `settings`. `remakes` says whether it gives a finished person again.
    """

    def __init__(self, folder: Path, recipe: dict[str, Any], seeds: range, remakes: Callable[[int], bool]) -> None:
        self.folder, self._recipe, self._seeds, self._remakes = folder, recipe, seeds, remakes
        self._admitted: list[object] = [_identity(recipe)]
        self._labels: dict[int, dict[str, Any]] = {}  # not saved yet
        self._next_save: float | None = None
        if (folder / RUN_FILE).exists():
            raise UserError(f"{folder} already holds a result of generate: choose another folder.")
        self.rejected = {seed for seed, person in self._people().items() if "skipped" in person}

    def label(self, seed: int, **facts: Any) -> None:
        """Record that a person is not as was asked for."""
        self._labels[seed] = {"asked": prompt_of(self._recipe["settings"]["prompts"], seed), **facts}

    @property
    def due(self) -> bool:
        return self._next_save is None or (bool(self._labels) and time.monotonic() > self._next_save)

    @property
    def behind(self) -> bool:
        """Whether it has been written, and lacks some labels."""
        return self._next_save is not None and bool(self._labels)

    @contextmanager
    def saved(self) -> Iterator[None]:
        """List every person asked for so far, and keep other runs out until the block ends."""
        from filelock import FileLock

        with writing(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
        with writing(self.folder), FileLock(self.folder / ".lock"):
            began, people, prompts = time.monotonic(), self._people(), self._recipe["settings"]["prompts"]
            for seed in self._seeds:
                person = {"seed": seed, "folder": folder_name(seed), "prompt": prompt_of(prompts, seed)}
                people[seed] = people.get(seed, person) | self._labels.get(seed, {})
            for leftover in self.folder.glob(f".{MANIFEST}.*{PARTIAL_SUFFIX}"):
                leftover.unlink()
            licences = (part["licence"] for part in self._recipe["model"]["parts"].values() if "licence" in part)
            listed = {"licence": "; ".join(dict.fromkeys(licences)), "identities": [people[s] for s in sorted(people)]}
            write_json(self.folder / MANIFEST, "dataset", _VERSION, self._recipe | listed)
            self._labels, self._next_save = {}, began + _REST * (time.monotonic() - began)
            yield

    def _people(self) -> dict[int, dict[str, Any]]:
        """Those of the folder's manifest, by seed, if this recipe may add to it."""
        path, people = self.folder / MANIFEST, {}
        if path.exists():
            earlier = read_json(path, "dataset", _VERSION)
            people = {person["seed"]: person for person in earlier["identities"]}
            if any((self.folder / folder_name(seed)).exists() for seed in people):
                self._check_same(earlier, people)
            elif (earlier["settings"], _identity(earlier)) != (self._recipe["settings"], _identity(self._recipe)):
                people = {}  # nobody was made with that recipe
        names = (folder_name(seed) for seed in self._seeds if seed not in people)
        if taken := next((name for name in names if (self.folder / name).exists()), None):
            raise UserError(f"{self.folder / taken} is not part of this dataset: move it, or choose another folder.")
        return people

    def _check_same(self, earlier: dict[str, Any], people: dict[int, dict[str, Any]]) -> None:
        for key, value in self._recipe["settings"].items():
            if (was := earlier["settings"].get(key, _DEFAULTS.get(key, value))) != value:
                name = option("prompt" if key == "prompts" else key)
                raise UserError(f"{self.folder} holds a dataset made with {name} {was!r}, not {value!r}: {_WAY_OUT}.")
        if (before := _identity(earlier)) in self._admitted:
            return
        now = _identity(self._recipe)
        if any(before[key] != now[key] for key in before.keys() & now.keys() - _FROM_SOFTWARE):
            raise UserError(
                f"{self.folder} holds a dataset made with other weights, whose people would not match: "
                "add to it with the release and the model that made it, or choose another folder."
            )
        # Another release made it, which may not have hashed everything. Only the pictures can tell.
        finished = (seed for seed in people if (self.folder / folder_name(seed) / RUN_FILE).exists())
        witnesses = {prompt_of(earlier["settings"]["prompts"], seed): seed for seed in finished}
        if not (witnesses and all(map(self._remakes, witnesses.values()))):
            raise UserError(
                f"{self.folder} holds a dataset made with other weights or another release, whose pictures differ "
                "from today's: add to it with what made it, or choose another folder."
            )
        self._admitted.append(before)


def _identity(recipe: dict[str, Any]) -> dict[str, str | None]:
    """Hashes, since other machines keep the same weights at other paths."""
    hashes = {
        f"{role} {fact}": value
        for role, part in recipe["model"]["parts"].items()
        for fact, value in part.items()
        if fact == "fingerprint" or fact.endswith("_hash")
    }
    return hashes | {"code": recipe.get("software", {}).get("code_hash")}
