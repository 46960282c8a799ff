"""Drawing and encoding free the GIL, so frames overlap on plain threads."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")

_MAX_THREADS = 8
_MAX_PIXELS_AT_ONCE = 4 * 2048**2


def in_order(work: Callable[[Item], Result], items: Iterable[Item], pixels: int) -> Generator[Result, None, None]:
    """`map` over pictures of so many pixels, on as many threads as torch uses. It runs only a few items ahead."""
    threads = max(1, min(torch.get_num_threads(), _MAX_THREADS, _MAX_PIXELS_AT_ONCE // pixels))
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
