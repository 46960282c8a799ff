"""Progress and messages, on stderr."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from nerf_diffusion.options import printable
from nerf_diffusion.progress import Progress

_LINE_INTERVAL_S = 30


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        tqdm.write(prefix + printable(self.format(record)), file=sys.stderr)


class _Bar:
    """One bar at a time, for a terminal."""

    def __init__(self) -> None:
        self._bar: tqdm | None = None

    def __call__(self, stage: str, done: int, total: int) -> None:
        bar = self._bar
        if bar is None or (bar.desc, bar.total) != (stage, total) or done < bar.n:
            self.close()
            bar = self._bar = tqdm(desc=stage, total=total, initial=done, leave=False, miniters=1)
        bar.update(done - bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def _lines() -> Progress:
    """A line now and then, for a log file."""
    last = time.monotonic()

    def report(stage: str, done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last >= _LINE_INTERVAL_S:
            last = time.monotonic()
            print(f"{stage}: {done} of {total}", file=sys.stderr)

    return report


@contextmanager
def reporting() -> Iterator[Progress]:
    """Show the package's log messages, and yield a `progress` for the user to watch."""
    log, messages, bar = logging.getLogger("nerf_diffusion"), _Messages(), _Bar()
    log.setLevel(logging.INFO)
    log.addHandler(messages)
    try:
        yield bar if sys.stderr.isatty() else _lines()
    finally:
        bar.close()
        log.removeHandler(messages)
