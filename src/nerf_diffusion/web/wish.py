"""What the page asks for. Each request says all that it wants, whatever was cancelled before it."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from nerf_diffusion.api.backgrounds import DEFAULT_BACKGROUND
from nerf_diffusion.api.output import MAX_PHOTOS, MAX_SEED
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.errors import UserError
from nerf_diffusion.prompts.reading import LONGEST_PROMPT

SCENE = "scene"
FILES = {
    "video": ".mp4",
    "gif": ".gif",
    "webp": ".webp",
    "webm": ".webm",
    "frames": "-frames.zip",
    "mesh": ".glb",
    "picture": ".png",
    "in-photo": "-in-photo.png",
    "subject": ".safetensors",
}
"""How the name of each download ends."""
COLOUR = re.compile(r"#[0-9a-f]{6}")

_MOST_TWEAKS = 100


@dataclass(frozen=True)
class ChosenFace:
    """One head in an uploaded photo."""

    id: str
    face: int | None = None
    crop: list[float] | None = None


@dataclass(frozen=True)
class Tweak:
    """A click that changes the prompt: on an example, or on what the prompt says of one slot."""

    toggle: str = ""
    slot: str = ""
    colour: str = ""
    strength: float | None = None  # with neither this nor a colour, the slot's edit is removed


@dataclass(frozen=True)
class Wish:
    """Uploads are named by their ids, and nothing here is ever taken as a path."""

    file: str = SCENE  # or one of `FILES`
    held: list[str] = field(default_factory=list)  # the arrays of earlier scenes that the page still has
    name: str = ""  # of the person, for naming a download

    seed: int | None = None
    photos: list[ChosenFace] = field(default_factory=list)
    saved: str | None = None

    prompt: str = ""
    tweaks: list[Tweak] = field(default_factory=list)
    noise_seed: int = 0
    prompt_weight: float = Settings.prompt_weight

    expression: dict[str, float] = field(default_factory=dict)
    motion: str | None = None  # "idle", or an upload
    size: list[int] | int = 512
    zoom: float = 1
    background: str = DEFAULT_BACKGROUND  # #rrggbb, "transparent", "photo", or an upload

    camera: str = "swing"  # "orbit", or "fixed" at the next two
    yaw: float = 0
    pitch: float = 0
    eye_contact: bool = False
    triangles: int | None = None
    depth: bool = False

    @classmethod
    def parse(cls, body: bytes) -> "Wish":
        """`Settings` and `Output` check the fields that they share with it."""
        try:
            given: dict[str, Any] = {**json.loads(body)}
            given["photos"] = [ChosenFace(**each) for each in given.get("photos", ())]
            given["tweaks"] = [Tweak(**each) for each in given.get("tweaks", ())]
            wish = cls(**given)
            valid = wish._is_valid()
        except (ValueError, TypeError, RecursionError):
            valid = False
        if not valid:
            raise UserError("The studio did not understand the request: reload the page.")
        if len(wish.prompt) > LONGEST_PROMPT:
            raise UserError(f"The edit is too long: use at most {LONGEST_PROMPT} characters.")
        if wish.seed is not None and not 0 <= wish.seed <= MAX_SEED:
            raise UserError(f"The seed must be a whole number from 0 to {MAX_SEED}.")
        if len(wish.photos) > MAX_PHOTOS:
            raise UserError(f"Use at most {MAX_PHOTOS} photos of one person.")
        return wish

    def _is_valid(self) -> bool:
        texts = [self.name, self.prompt, self.background, self.saved or "", self.motion or "", *self.held]
        texts += [each.id for each in self.photos] + [text for each in self.tweaks for text in (each.toggle, each.slot)]
        return (
            self.file in (SCENE, *FILES)
            and self.camera in ("swing", "orbit", "fixed")
            and all(isinstance(text, str) for text in texts)
            and isinstance(self.seed, int | None)
            and isinstance(self.expression, dict)
            and [self.seed is not None, bool(self.photos), bool(self.saved)].count(True) == 1
            and len(self.tweaks) <= _MOST_TWEAKS
            and all(not each.colour or COLOUR.fullmatch(each.colour) for each in self.tweaks)
            and all(isinstance(each.strength, int | float | None) for each in self.tweaks)
        )

    @property
    def person(self) -> object:
        """Equal for two wishes of one person."""
        return self.seed, self.photos, self.saved
