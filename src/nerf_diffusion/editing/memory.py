"""Keep what was worked out about a person, since their next edit needs most of it again."""

from collections import deque
from collections.abc import Callable
from functools import wraps
from operator import is_
from typing import TypeVar, TypeVarTuple

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")

_KEPT = 2


def remembered(make: Callable[[*Arguments], Result]) -> Callable[[*Arguments], Result]:
    """Cache the latest results. Arguments are told apart by identity, since people and models have no hash."""
    kept: deque[tuple[tuple[*Arguments], Result]] = deque(maxlen=_KEPT)

    @wraps(make)
    def recalled(*arguments: *Arguments) -> Result:
        for known, result in kept.copy():
            if all(map(is_, known, arguments)):
                return result
        kept.append((arguments, result := make(*arguments)))
        return result

    return recalled
