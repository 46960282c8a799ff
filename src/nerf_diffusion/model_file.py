"""A trained folder's model.json, which says where its prior and its backbone are."""

import os
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from nerf_diffusion.errors import UserError
from nerf_diffusion.storage import read_json, write_json

MODEL_FILE = "model.json"
_PARTS = ("prior", "backbone")
_VERSION = 2


@dataclass(frozen=True)
class ModelParts:
    """A trained folder's prior and backbone: hub addresses or paths."""

    prior: str
    backbone: str
    geometry_only: bool = False

    def save(self, folder: Path, portable: bool = False) -> None:
        """Paths are stored from the folder, so that it can move with its parts.

        Unless it is `portable`, the absolute path of a part outside it is kept too, so that it can also move alone.
        """
        content: dict[str, Any] = asdict(self) | {"elsewhere": {}}
        for part in _PARTS:
            if (found := Path(content[part])).exists():
                found, home = Path(os.path.abspath(found)), folder.resolve()  # noqa: PTH100 - a link keeps its name
                found = found.parent.resolve() / found.name
                near = found.drive == home.drive
                content[part] = "./" + Path(os.path.relpath(found, home)).as_posix() if near else str(found)
                if not portable and not found.is_relative_to(home):
                    content["elsewhere"][part] = str(found)
        write_json(folder / MODEL_FILE, "model", _VERSION, content)

    @classmethod
    def read(cls, folder: Path) -> "ModelParts":
        content = read_json(folder / MODEL_FILE, "model", _VERSION)
        elsewhere = content.get("elsewhere", {})
        sound = all(isinstance(content.get(field.name), field.type) for field in fields(cls))  # type: ignore[arg-type]
        if not (sound and isinstance(elsewhere, dict)):
            raise UserError(f"{folder / MODEL_FILE} is damaged.")

        def located(part: str) -> str:
            stored = content[part]
            if stored != part and not stored.startswith("./"):  # version 1 gives a copy by its name alone
                return stored
            return str(folder / stored if (folder / stored).exists() else elsewhere.get(part, folder / stored))

        return cls(located("prior"), located("backbone"), content["geometry_only"])
