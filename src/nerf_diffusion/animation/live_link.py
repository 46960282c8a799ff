"""Read the CSV file that the Live Link Face app records, also after a spreadsheet has saved it."""

import csv
import json
import logging
import math
import re
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import numpy as np

from nerf_diffusion.animation.expression import NAMES, spelling
from nerf_diffusion.errors import UserError

LONGEST_S = 600
_MOST_ROWS, _MOST_BYTES, _LONGEST_LINE = 120 * LONGEST_S + 1, 100_000_000, 100_000
_ANGLES = tuple(part + axis for part in ("Head", "RightEye", "LeftEye") for axis in ("Yaw", "Pitch", "Roll"))
_COLUMNS = {spelling(name): number for number, name in enumerate(NAMES + _ANGLES)}
_TIME, _COUNT = "timecode", "blendshapecount"
_SHAPE_RANGE, _ANGLE_RANGE = (-1, 2), (-math.pi, math.pi)  # a calibrated take strays a little outside 0 to 1
_EYE_SIGNS = (-1, -1, 1)  # the app's eyes turn right and down where its head turns left and up
_TIMECODE = re.compile(r"(\d{1,2}):([0-5]?\d):([0-5]?\d)[:;](\d{1,3}(?:[.,]\d+)?)", re.ASCII)
_TIMECODE_RATES, _USUAL_RATE = (24, 25, 30, 48, 50, 60, 100, 120), 60
_DAY_S = 86_400

_log = logging.getLogger(__name__)


def read_take(path: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray | None]:
    """Each row's seconds from the first, shapes [row, 52], head angles [row, 3] and, if any, eye angles [row, 2, 3]."""
    try:
        if not path.is_file():
            raise UserError(f"There is no file {path}: a motion is 'idle' or a Live Link Face CSV file.")
        if path.stat().st_size > _MOST_BYTES:
            raise _too_long(path)
        with path.open("rb") as file:
            encoding = json.detect_encoding(file.read(4))
        with path.open(encoding=encoding, errors="replace") as file:
            rows, clock, table = _table(path, _rows(path, file))
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from error
    angles = np.degrees(table[:, len(NAMES) :]).reshape(-1, 3, 3)
    eyes = angles[:, 1:] * _EYE_SIGNS if angles[:, 1:].any() else None
    return _seconds(path, rows, *clock.T), table[:, : len(NAMES)].clip(0, 1), angles[:, 0], eyes


def _rows(path: Path, file: TextIO) -> Iterator[tuple[int, list[str]]]:
    """The header and each row after it that is not blank, numbered as a spreadsheet shows them."""
    delimiter = ""
    for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), ""), 1):
        if number > 2 * _MOST_ROWS:
            raise _too_long(path)
        if not delimiter and _TIME not in spelling(line):
            continue
        split_at = delimiter or max(",;\t|", key=line.count)
        cells = [cell.strip() for cell in next(csv.reader([line], delimiter=split_at, skipinitialspace=True))]
        if any(cells) and (delimiter or _TIME in map(spelling, cells)):
            delimiter = split_at
            yield number, cells


def _table(path: Path, rows: Iterator[tuple[int, list[str]]]) -> tuple[array, np.ndarray, np.ndarray]:
    """Row numbers, timecodes as seconds and frames [row, 2], and the values of `_COLUMNS`."""
    _, header = next(rows, (0, []))
    names = [spelling(name) for name in header]
    columns = {place: _COLUMNS[name] for place, name in enumerate(names) if name in _COLUMNS}
    if not columns:
        raise UserError(f"{path} is not a Live Link Face take: it needs a Timecode column and ARKit's blendshapes.")
    timecodes = names.index(_TIME)
    used = [timecodes, *columns]
    if repeated := [header[place] for place in used if names.count(names[place]) > 1]:
        raise UserError(f"{path} has two columns named {repeated[0]:.40}.")
    if unknown := [header[place] for place, name in enumerate(names) if name not in ("", _TIME, _COUNT, *_COLUMNS)]:
        _log.warning(f"{path} has columns that are not Live Link's, which are left out: {', '.join(unknown)!r:.200}.")
    width, numbers, clock, values = max(used) + 1, array("i"), array("d"), array("f")
    for number, cells in rows:
        where = f"Row {number} of {path}"
        if len(numbers) == _MOST_ROWS:
            raise _too_long(path)
        if dict(zip(names, cells, strict=False)).get(_COUNT) == "0":  # the app saw no face
            continue
        if len(cells) < width or any(cells[len(header) :]):
            raise UserError(f"{where} is damaged: it has {len(cells)} cells, and the header has {len(header)}.")
        if not (timecode := _TIMECODE.fullmatch(cells[timecodes])):
            raise UserError(f"{where} is damaged: its Timecode is {cells[timecodes]!r:.40}, not like 13:05:59:30.125.")
        hours, minutes, seconds, frames = map(_number, timecode.groups())
        row = [0.0] * len(_COLUMNS)
        for place, column in columns.items():
            low, high = _SHAPE_RANGE if column < len(NAMES) else _ANGLE_RANGE
            row[column] = _number(cells[place])
            if not low <= row[column] <= high:
                wanted = "a number from 0 to 1" if column < len(NAMES) else "an angle in radians"
                raise UserError(f"{where} is damaged: its {header[place]:.40} is {cells[place]!r:.40}, not {wanted}.")
        numbers.append(number)
        clock.extend([(hours * 60 + minutes) * 60 + seconds, frames])
        values.extend(row)
    if not numbers:
        raise UserError(f"{path} has no rows with a face in them.")
    return numbers, np.asarray(clock).reshape(-1, 2), np.asarray(values).reshape(len(numbers), -1)


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan


def _seconds(path: Path, rows: array, seconds: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """The file does not say how many frames its timecode counts in a second, so the highest one tells."""
    rates = [rate for rate in _TIMECODE_RATES if rate > frames.max()]
    if not rates:
        raise UserError(f"Row {rows[frames.argmax()]} of {path} is damaged: its Timecode has frame {frames.max():g}.")
    rate = rates[0] if np.ptp(seconds) else max(rates[0], _USUAL_RATE)
    times_s = np.unwrap(seconds, period=_DAY_S) + frames / rate
    if (backwards := np.flatnonzero(np.diff(times_s) < 0)).size:
        before, after = rows[backwards[0]], rows[backwards[0] + 1]
        raise UserError(f"Row {after} of {path} is out of order: its Timecode is earlier than that of row {before}.")
    times_s -= times_s[0]
    if times_s[-1] > LONGEST_S:
        raise _too_long(path, f" at row {rows[times_s.searchsorted(LONGEST_S, 'right')]}")
    return times_s


def _too_long(path: Path, where: str = "") -> UserError:
    limits = f"{LONGEST_S // 60} minutes, 120 rows a second or {_MOST_BYTES // 10**6} MB"
    return UserError(f"{path} passes the limit of a take{where} ({limits}): cut it into shorter ones.")
