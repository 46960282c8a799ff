"""Run the model's work one job at a time, and stream each job's progress to the page that asked for it.

A reply is lines of JSON: any number of {"stage", "done", "total"}, and then either {"error"} or {"result"}. The bytes
of a file follow the result. A page cancels a job by dropping the connection.
"""

import asyncio
import json
import logging
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any

from nerf_diffusion.api.studio import Studio
from nerf_diffusion.errors import UserError
from nerf_diffusion.progress import silent

Reply = tuple[dict[str, Any], bytes]
Job = Callable[[Studio], Reply]

_log = logging.getLogger(__name__)


def _line(**content: Any) -> bytes:
    return json.dumps(content).encode() + b"\n"


class Worker:
    """The one thread that touches the model."""

    def __init__(self, studio: Studio) -> None:
        self._studio = studio.reporting_to(silent)
        self._thread = ThreadPoolExecutor(1, "studio")
        self._turn = asyncio.Lock()

    async def stream(self, job: Job) -> AsyncIterator[bytes]:
        loop, abandoned = asyncio.get_running_loop(), threading.Event()
        lines: asyncio.Queue[bytes | None] = asyncio.Queue()

        def progress(stage: str, done: int, total: int) -> None:
            if abandoned.is_set():
                raise CancelledError
            loop.call_soon_threadsafe(lines.put_nowait, _line(stage=stage, done=done, total=total))

        def work() -> bytes:
            self._studio.progress = progress  # also for the heads that earlier jobs made
            try:
                result, file = job(self._studio)
            except UserError as error:
                if error.args[1:]:  # they name options or quote a library, which mean nothing on the page
                    _log.info(error)
                return _line(error=error.args[0])
            except CancelledError:
                return b""
            except Exception:
                _log.exception("The studio could not finish a job.")
                return _line(error="Something went wrong. The terminal that runs the studio has the details.")
            return _line(result=result) + file

        def finished(_: object) -> None:
            self._turn.release()
            lines.put_nowait(None)

        # Jobs wait here and not in the thread's own queue, where one that is cancelled would keep its upload.
        await self._turn.acquire()
        outcome = loop.run_in_executor(self._thread, work)
        outcome.add_done_callback(finished)
        try:
            while line := await lines.get():
                yield line
            yield outcome.result()
        finally:
            abandoned.set()

    def close(self) -> None:
        """Wait for the job in hand, so that it clears its temporary files away."""
        self._thread.shutdown(cancel_futures=True)
