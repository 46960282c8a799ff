"""Files that appear whole or not at all, carry a version, and fail in one line. Importing this does not load torch."""

import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING, Any

from nerf_diffusion.errors import UserError

if TYPE_CHECKING:
    from torch import Tensor

PARTIAL_SUFFIX = ".partial"
"""Ends the hidden name of anything still being written. Only a killed process leaves one behind."""

_PACKAGE = "nerf-diffusion"


def first_line(error: BaseException) -> str:
    """The gist of a library's error."""
    return getattr(error, "strerror", None) or str(error).strip().partition("\n")[0] or type(error).__name__


def aside(error: BaseException) -> str:
    """A library's own words, to follow ours."""
    return f"({first_line(error).rstrip('.')}.)"


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Report a full disk or a missing permission in one line."""
    try:
        yield
    except OSError as error:
        raise UserError(f"Cannot write {path}: {first_line(error)}.") from error


@contextmanager
def downloading(source: str | Path) -> Iterator[None]:
    """Report in one line that a hub client could not fetch or open `source`."""
    try:
        yield
    except Exception as error:
        from_transport = type(error).__module__.startswith(
            ("httpx", "httpcore", "socksio", "huggingface_hub", "safetensors")
        )
        # A proxy's address that cannot be used is a plain ValueError.
        if not (from_transport or isinstance(error, OSError | ValueError)):
            raise
        raise UserError(
            f"Cannot download or open {source}: check the name, the connection, any proxy and the free disk space.",
            aside(error),
        ) from error


def partial_path(path: Path) -> Path:
    """A new hidden name beside `path`."""
    return path.with_name(f".{path.name[:40]}.{secrets.token_hex(4)}{PARTIAL_SUFFIX}")


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a path to write, which replaces `path` once the block has succeeded."""
    partial = partial_path(path)
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder to fill, which becomes `path` once the block has succeeded. `path` must hold nothing."""
    partial = partial_path(path)
    with writing(path):
        partial.mkdir(parents=True)
        try:
            yield partial
            partial.replace(path)
        finally:
            shutil.rmtree(partial, ignore_errors=True)


def _stamped(kind: str, version: int, content: Mapping[str, Any]) -> dict[str, Any]:
    return {"format": f"{_PACKAGE} {kind}", "version": version, **content}


def _parsed(text: str | bytes, path: Path, kind: str, version: int) -> dict[str, Any]:
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is damaged, or is not a {_PACKAGE} {kind} file.") from error
    if not isinstance(content, dict) or content.get("format") != f"{_PACKAGE} {kind}":
        raise UserError(f"{path} is not a {_PACKAGE} {kind} file.")
    if not isinstance(content.get("version"), int) or content["version"] > version:
        raise UserError(f"{path} has format version {content.get('version')!r}: upgrade {_PACKAGE} to open it.")
    return content


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report a missing or unreadable file in one line."""
    try:
        yield
    except OSError as error:
        raise UserError(f"Cannot read {path}: {first_line(error)}.") from error


def write_json(path: Path, kind: str, version: int, content: Mapping[str, Any], indent: int | None = 2) -> None:
    """Write `content` atomically, with the keys "format" and "version" added."""
    with atomic_file(path) as partial:
        partial.write_text(json.dumps(_stamped(kind, version, content), indent=indent) + "\n", encoding="utf-8")


def write_json_rows(
    path: Path, kind: str, version: int, content: Mapping[str, Any], rows: Iterable[Mapping[str, Any]]
) -> None:
    """As `write_json`, and each key of the rows lists its values. Only one row is in memory at a time."""
    with atomic_file(path) as partial, partial.open("w", encoding="utf-8") as file, ExitStack() as held:
        columns: dict[str, IO[str]] = {}
        for index, row in enumerate(rows):
            columns = columns or {key: held.enter_context(TemporaryFile("w+", dir=path.parent)) for key in row}
            for key, value in row.items():
                columns[key].write(", " * bool(index) + json.dumps(value))
        file.write(json.dumps(_stamped(kind, version, content)).removesuffix("}"))
        for key, column in columns.items():
            file.write(f", {json.dumps(key)}: [")
            column.seek(0)
            shutil.copyfileobj(column, file)
            file.write("]")
        file.write("}\n")


def read_json(path: Path, kind: str, version: int) -> dict[str, Any]:
    """What `write_json` wrote, at `version` or an earlier one."""
    with reading(path):
        return _parsed(path.read_bytes(), path, kind, version)


def write_tensors(
    path: Path, kind: str, version: int, tensors: Mapping[str, "Tensor"], content: Mapping[str, Any] | None = None
) -> None:
    """Write a safetensors file atomically, with JSON `content` and a checksum in its header."""
    from safetensors.torch import save

    # Copies, because safetensors refuses tensors that share memory.
    copies = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    header = json.dumps(_stamped(kind, version, content or {}))
    stored = json.dumps({"header": header, "sha256": _checksum(header, copies)})
    with atomic_file(path) as partial:
        partial.write_bytes(save(copies, {_PACKAGE: stored}))


def read_tensors(path: Path, kind: str, version: int) -> tuple[dict[str, "Tensor"], dict[str, Any]]:
    """The tensors and content that `write_tensors` wrote, at `version` or an earlier one."""
    from safetensors import SafetensorError, safe_open

    damaged = UserError(f"{path} is damaged, or is not a {_PACKAGE} {kind} file.")
    with reading(path):
        path.open("rb").close()  # safetensors would not name the cause
        try:
            with safe_open(path, "pt") as file:
                stored = json.loads((file.metadata() or {})[_PACKAGE])
                content = _parsed(stored["header"], path, kind, version)
                tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
            if stored["sha256"] != _checksum(stored["header"], tensors):
                raise damaged
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise damaged from error
    return tensors, content


def _checksum(header: str, tensors: Mapping[str, "Tensor"]) -> str:
    return hashlib.sha256((header + hash_tensors(tensors)).encode()).hexdigest()


def hash_tensors(tensors: Mapping[str, "Tensor"]) -> str:
    """SHA-256 of the names, types, shapes and values, such as a `state_dict`'s, whatever their order or device."""
    import torch

    digest = hashlib.sha256()
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype} {list(tensor.shape)}".encode())
        digest.update(tensor.detach().cpu().contiguous().reshape(-1).view(torch.uint8).numpy().data)
    return digest.hexdigest()


def hash_json(content: object) -> str:
    """SHA-256 of settings, whatever the order of their keys."""
    plain = json.loads(json.dumps(content, skipkeys=True, default=lambda value: type(value).__name__))
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()


def hash_files(paths: Iterable[Path]) -> str:
    """SHA-256 of the files' contents, joined in the order given."""
    digest = hashlib.sha256()
    for path in paths:
        with reading(path), path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()
