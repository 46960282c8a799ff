"""`nerf-diffusion serve`."""

from typing import Annotated

from nerf_diffusion.cli.flags import ModelFlags, flattened
from nerf_diffusion.errors import UserError
from nerf_diffusion.options import number
from nerf_diffusion.progress import silent


def serve(*, port: int = 7860, model: Annotated[ModelFlags | None, flattened("Model")] = None) -> None:
    """Open the studio: a page for trying photos and edits in the browser. Only this machine can reach it.

    Parameters
    ----------
    port
        The port on 127.0.0.1, or 0 for any free one.
    """
    number("port", port, 0, 65535)
    try:
        from nerf_diffusion.web.server import listen, run
    except ModuleNotFoundError as error:
        if error.name not in ("starlette", "uvicorn"):
            raise
        raise UserError('The studio needs the web extra: run pip install ".[web]" in the source folder.') from error
    from nerf_diffusion.cli.terminal import reporting

    with listen(port) as socket, reporting():
        studio = (model or ModelFlags()).open(silent)
        _ = studio.model.control  # loads now, so that the first edit is as quick as the rest
        print(f"The studio is at http://127.0.0.1:{socket.getsockname()[1]} (Ctrl-C stops it)", flush=True)
        run(studio, socket)
