"""The command line: parse, call, print. Nothing here loads torch before the flags have been checked."""

import signal
import sys
from collections.abc import Callable, Sequence

from cyclopts import App, CycloptsError, UnusedCliTokensError

from nerf_diffusion.cli import batch, check, dataset, edits, evaluate, generate, process, serve, train
from nerf_diffusion.errors import UserError
from nerf_diffusion.options import naming_flags, printable
from nerf_diffusion.storage import first_line

app = App(
    name="nerf-diffusion",
    help="""The same person from any camera, edited the same way in every view, from a seed or one photo.

    nerf-diffusion generate --seed 7 --prompt "pink hair" --out out/seed
    """,
    help_format="plaintext",  # the other formats are slow to import
)
_COMMANDS: tuple[Callable[..., None], ...] = (
    generate.generate,
    batch.batch,
    edits.edits,
    serve.serve,
    dataset.dataset,
    train.train,
    check.check,
    evaluate.evaluate,
)
for _order, _command in enumerate(_COMMANDS):
    app.command(_command, sort_key=_order)

_NO_MEMORY = ("out of memory", "can't allocate memory")


def run(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status. A problem that the user can fix gets one line on stderr."""
    try:
        with naming_flags():
            command, bound, _ = app.parse_args(arguments, print_error=False, exit_on_error=False)
            command(*bound.args, **bound.kwargs)
    except UnusedCliTokensError as error:
        return _fail(f"Unexpected {' '.join(error.unused_tokens or ())!r}: put quotes around a value with spaces.", 2)
    except CycloptsError as error:
        return _fail(f"{error} See --help.", 2)
    except UserError as error:
        return _fail(str(error), 1)
    except KeyboardInterrupt:
        return _fail("Interrupted.", 130)
    except (MemoryError, RuntimeError) as error:
        # torch has no one exception for this: its CPU allocator raises a plain RuntimeError.
        if isinstance(error, RuntimeError) and not any(text in str(error) for text in _NO_MEMORY):
            raise
        return _fail(f"Out of memory: try a smaller size or batch ({first_line(error)[:80]}).", 1)
    return 0


def _fail(message: str, status: int) -> int:
    print(f"Error: {printable(message)}", file=sys.stderr)
    return status


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C
    process.own(lambda: run(sys.argv[1:]))
