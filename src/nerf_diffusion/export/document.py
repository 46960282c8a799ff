"""Assemble a binary glTF 2.0 file: a JSON tree, and the one buffer that it points into."""

import json
import struct
from typing import Any

import numpy as np

VERTICES, INDICES = 34962, 34963
"""What a buffer view is bound as."""

_COMPONENTS = {"uint8": 5121, "uint16": 5123, "uint32": 5125, "float32": 5126}
_TYPES = {(): "SCALAR", (2,): "VEC2", (3,): "VEC3", (4,): "VEC4", (4, 4): "MAT4"}


class Document:
    """Each method returns the index of what it added."""

    def __init__(self, **tree: Any) -> None:
        self.tree, self._buffer = tree, bytearray()

    def add(self, kind: str, **entry: Any) -> int:
        self.tree.setdefault(kind, []).append(entry)
        return len(self.tree[kind]) - 1

    def view(self, data: bytes, **more: int) -> int:
        start = len(self._buffer)
        self._buffer += _padded(data, b"\0")
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(data), **more)

    def accessor(self, values: np.ndarray, bounded: bool = False, **view: int) -> int:
        """Positions and times must be `bounded`."""
        return self.add("accessors", bufferView=self.view(values.tobytes(), **view), **_described(values, bounded))

    def sparse_accessor(self, values: np.ndarray) -> int:
        """Stores only the rows that are not zero, or the first if all are, since glTF wants at least one."""
        moved = np.flatnonzero(values.any(axis=1)) if values.any() else [0]
        rows: np.ndarray = np.array(moved, np.uint16 if len(values) < 2**16 else np.uint32)
        sparse = {
            "count": len(rows),
            "indices": {"bufferView": self.view(rows.tobytes()), "componentType": _COMPONENTS[rows.dtype.name]},
            "values": {"bufferView": self.view(values[rows].tobytes())},
        }
        return self.add("accessors", sparse=sparse, **_described(values, bounded=True))

    def to_bytes(self) -> bytes:
        tree = self.tree | {"buffers": [{"byteLength": len(self._buffer)}]}
        text = _padded(json.dumps(tree, separators=(",", ":"), allow_nan=False).encode(), b" ")
        chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self._buffer), b"BIN\0")
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks) + len(self._buffer)) + chunks + self._buffer


def _described(values: np.ndarray, bounded: bool) -> dict[str, Any]:
    rows = values.reshape(len(values), -1)
    bounds = {"min": rows.min(0).tolist(), "max": rows.max(0).tolist()} if bounded else {}
    return {
        "componentType": _COMPONENTS[values.dtype.name],
        "type": _TYPES[values.shape[1:]],
        "count": len(rows),
        **bounds,
    }


def _padded(data: bytes, filler: bytes) -> bytes:
    return data + filler * (-len(data) % 4)
