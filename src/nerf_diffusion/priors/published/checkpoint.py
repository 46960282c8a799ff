"""The generator inside a training snapshot or a safetensors file, as options and named tensors."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from nerf_diffusion.errors import UserError
from nerf_diffusion.priors.published.unpickling import Record, as_number, as_tensor, read_pickle
from nerf_diffusion.storage import read_tensors, write_tensors

_KIND, _VERSION = "generator", 1
_REFERENCE = re.compile(r"\$\{([\w.]+)\}")
_MOST_OPTIONS = 10_000


@dataclass(frozen=True)
class Options:
    """One group of a generator's arguments. Those that nobody asks for may hold anything."""

    path: Path
    values: Mapping[str, Any]

    def group(self, name: str) -> "Options":
        values = self.values.get(name)
        return Options(self.path, values if isinstance(values, dict) else {})

    def over(self, other: "Options") -> "Options":
        """These options, falling back on `other` key by key."""
        return Options(self.path, {**other.values, **self.values})

    def choice(self, name: str, *supported: Any) -> Any:
        """The option's value, which must be a supported one. The first of those is the default."""
        value = self.values.get(name, supported[0])
        if value not in supported:
            raise self.unsupported(name, " or ".join(map(repr, supported)))
        return value

    def flag(self, name: str, default: bool = False) -> bool:
        return bool(self.choice(name, default, not default, None))

    def number(self, name: str, default: float | None = None, low: float = 1e-6, high: float = 1e6) -> float:
        value = default if self.values.get(name) is None else self.values[name]
        if not isinstance(value, int | float) or not low <= value <= high:
            raise self.unsupported(name, f"a number from {low:g} to {high:g}")
        return value

    def count(self, name: str, default: int | None = None, low: int = 1, high: int = 4096) -> int:
        return int(self.number(name, default, low, high))

    def numbers(self, name: str, default: list[float]) -> list[float]:
        values = self.values.get(name, default)
        fits = isinstance(values, list) and len(values) == len(default)
        if not fits or not all(isinstance(value, int | float) and math.isfinite(value) for value in values):
            raise self.unsupported(name, f"{len(default)} numbers")
        return values

    def unsupported(self, name: str, supported: str) -> UserError:
        value = repr(self.values.get(name))[:80]
        return UserError(f"{self.path} has the option {name}={value}, which is not supported: it must be {supported}.")


@dataclass(frozen=True)
class Weights:
    """The tensors whose names start with a prefix."""

    path: Path
    tensors: Mapping[str, Tensor]
    device: torch.device
    prefix: str = ""

    def __truediv__(self, name: str) -> "Weights":
        return Weights(self.path, self.tensors, self.device, f"{self.prefix}{name}.")

    def __contains__(self, name: str) -> bool:
        return self.prefix + name in self.tensors

    def take(self, name: str, *shape: int | None) -> Tensor:
        """A tensor that must be there with this shape, where None is any size."""
        name = self.prefix + name
        tensor = self.tensors.get(name)
        if tensor is None:
            raise UserError(f"{self.path} lacks the tensor {name}: it is not a supported StyleNeRF or EG3D generator.")
        sizes = zip(shape, tensor.shape, strict=False)
        if tensor.ndim != len(shape) or not tensor.numel() or any(wanted not in (None, size) for wanted, size in sizes):
            needed = ", ".join(str(size or "any") for size in shape)
            raise UserError(f"{self.path} is not supported: {name} has the shape {list(tensor.shape)}, not [{needed}].")
        if not tensor.isfinite().all():
            raise UserError(f"{self.path} is damaged: {name} holds values that are not finite.")
        return tensor.to(self.device)


def write_checkpoint(path: Path, options: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> None:
    """A generator as safetensors, under the names that a snapshot gives its arguments and tensors."""
    write_tensors(path, _KIND, _VERSION, tensors, {"options": options})


def read_checkpoint(path: Path, device: str | torch.device = "cpu") -> tuple[Options, Weights]:
    """The arguments and tensors that `write_checkpoint` stored, or those of a snapshot's averaged generator."""
    if path.suffix == ".safetensors":
        tensors, content = read_tensors(path, _KIND, _VERSION)
        return Options(path, content).group("options"), Weights(path, tensors, torch.device(device))
    snapshot = read_pickle(path)
    snapshot = _entries(snapshot) if isinstance(snapshot, dict | Record) else {}
    if "G_ema" not in snapshot:
        raise UserError(f"{path} holds no generator named G_ema: it is not a StyleNeRF or EG3D checkpoint.")
    try:
        state = _state(snapshot["G_ema"])
        tensors = dict(_tensors(snapshot["G_ema"], "", set()))
        budget = iter(range(_MOST_OPTIONS))
        values = dict(_plain(state["_init_kwargs"], budget))
        # EG3D's training changes these two after the generator is built.
        for name in state.keys() & {"neural_rendering_resolution", "rendering_kwargs"}:
            values[name] = _plain(state[name], budget)
        # A plain attribute, which is neither an argument nor among the tensors. Fine-tunes change it.
        if (renderer := _entries(state["_modules"]).get("renderer")) and "plane_axes" in _state(renderer):
            values["plane_axes"] = as_tensor(_state(renderer)["plane_axes"]).flatten()[:_MOST_OPTIONS].tolist()
    except Exception as error:  # Any record may hold anything in place of what is looked for.
        raise UserError(f"{path} is damaged, or is not a StyleNeRF or EG3D checkpoint.") from error
    return Options(path, values), Weights(path, tensors, torch.device(device))


def _entries(mapping: Record | dict[Any, Any]) -> dict[Any, Any]:
    return mapping.entries if isinstance(mapping, Record) else mapping


def _state(module: Record) -> dict[str, Any]:
    persistent = module.kind.endswith("._reconstruct_persistent_obj")
    return _entries(_entries(module.arguments[0])["state"] if persistent else module.state)


def _tensors(module: Record, prefix: str, seen: set[Record]) -> Iterator[tuple[str, Tensor]]:
    if module in seen:
        return
    seen.add(module)
    state = _state(module)
    for name, tensor in (_entries(state["_parameters"]) | _entries(state["_buffers"])).items():
        if tensor is not None:
            yield prefix + name, as_tensor(tensor)
    for name, child in _entries(state["_modules"]).items():
        if child is not None:
            yield from _tensors(child, f"{prefix}{name}.", seen)


def _plain(value: Any, budget: Iterator[int]) -> Any:
    """Options as dicts, lists and numbers. The budget ends the walk of a file whose options contain each other."""
    next(budget)
    if isinstance(value, Record):
        if value.kind.startswith("omegaconf."):
            return _plain(_node_value(value), budget)
        if value.kind.endswith("multiarray.scalar"):
            return as_number(value)
        return _plain(value.entries, budget) if value.kind.endswith(("Dict", "dict")) else value.kind
    if isinstance(value, dict):
        return {key: _plain(child, budget) for key, child in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(child, budget) for child in value]
    return value


def _node_value(node: Record) -> Any:
    """What an OmegaConf node holds or refers to. A reference that leads nowhere stays as text."""
    value = node.state["_content"] if "_content" in node.state else node.state["_val"]
    reference = _REFERENCE.fullmatch(value) if isinstance(value, str) else None
    if reference is None:
        return value
    target = _root(node)
    for name in reference[1].split("."):
        children = target.state.get("_content")
        if not isinstance(children, dict) or name not in children:
            return value
        target = children[name]
    return target


def _root(node: Record) -> Record:
    parent = node.state.get("_parent")
    return node if parent is None else _root(parent)
