"""The studio's routes, on loopback only."""

import asyncio
import mimetypes
import socket
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from nerf_diffusion.api.studio import Studio
from nerf_diffusion.diffusion.compact.vocabulary import EDITS
from nerf_diffusion.errors import UserError
from nerf_diffusion.storage import first_line
from nerf_diffusion.web.jobs import Job, Worker
from nerf_diffusion.web.tab import Tab, Wish

MAX_UPLOAD_BYTES = 64 * 2**20
MAX_WAITING_UPLOADS = 3
MAX_TABS = 8
IDLE_S = 30 * 60

_HEADERS = [
    ("Content-Security-Policy", "default-src 'self'; img-src 'self' blob:; base-uri 'none'; frame-ancestors 'none'"),
    ("X-Content-Type-Options", "nosniff"),
    ("Cache-Control", "no-store"),
]


def _token(request: Request) -> str:
    """A tab's secret. Another site cannot send this header without a CORS permission, which is never given."""
    token = request.headers.get("X-Tab", "")
    if len(token) < 32:
        raise HTTPException(403, "Open the studio's page to use it.")
    return token


def create_app(studio: Studio) -> Starlette:
    worker, uploads = Worker(studio), asyncio.Semaphore(MAX_WAITING_UPLOADS)
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry can say text/plain, which browsers refuse to run
    mimetypes.add_type("text/css", ".css")
    tabs: dict[str, Tab] = {}  # least recently used first

    def tab_of(request: Request) -> Tab:
        token = _token(request)
        tab = tabs.pop(token, Tab())
        tabs[token] = tab
        tab.last_used = time.monotonic()
        if len(tabs) > MAX_TABS:
            del tabs[next(iter(tabs))]
        return tab

    def started(job: Job) -> Response:
        return StreamingResponse(worker.stream(job), media_type="application/octet-stream")

    async def describe(_: Request) -> Response:
        prior = studio.model.prior
        front = prior.camera(0, 0)
        return JSONResponse(
            {
                "camera": {"toHead": front.to_head.tolist(), "centre": front.centre},
                "range": {"yaw": prior.camera_range.yaw_deg, "pitch": prior.camera_range.pitch_deg},
                "edits": [{"name": name, "group": edit.group} for name, edit in EDITS.items()],
                "maxUploadBytes": MAX_UPLOAD_BYTES,
            }
        )

    async def upload(request: Request) -> ASGIApp:
        tab, keep = tab_of(request), request.query_params.get("keep")

        async def respond(scope: Scope, receive: Receive, send: Send) -> None:
            if uploads.locked():
                raise HTTPException(429, "Other photos are waiting their turn: try again in a moment.")
            async with uploads:
                data = await request.body()
                await started(lambda studio: tab.upload(studio, data, keep))(scope, receive, send)

        return respond

    async def make(request: Request) -> Response:
        tab, body = tab_of(request), await request.body()
        return started(lambda studio: tab.make(studio, Wish.parse(body)))

    async def forget(request: Request) -> Response:
        tabs.pop(_token(request), None)
        return Response(status_code=204)

    async def forget_idle_tabs() -> None:
        while True:
            await asyncio.sleep(IDLE_S / 30)
            for token in [token for token, tab in tabs.items() if time.monotonic() - tab.last_used > IDLE_S]:
                del tabs[token]

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        sweeper = asyncio.create_task(forget_idle_tabs())
        yield
        sweeper.cancel()
        await asyncio.to_thread(worker.close)

    routes = [
        Route("/api/model", describe),
        Route("/api/photo", upload, methods=["POST"]),
        Route("/api/make", make, methods=["POST"]),
        Route("/api/tab", forget, methods=["DELETE"]),
        Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
    ]
    return Starlette(
        routes=routes,
        # A site that points its own name at 127.0.0.1 would otherwise count as the page's origin.
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])],
        exception_handlers={ClientDisconnect: lambda *_: Response(status_code=400)},  # an upload that was cancelled
        lifespan=lifespan,
        max_body_size=MAX_UPLOAD_BYTES,
    )


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = first_line(error).partition(" (")[0]
        raise UserError(f"Cannot listen on port {port} ({cause}): choose another with --port.") from error


def create_server(studio: Studio) -> uvicorn.Server:
    app = create_app(studio)
    return uvicorn.Server(uvicorn.Config(app, log_level="warning", headers=_HEADERS, timeout_graceful_shutdown=1))


def run(studio: Studio, listener: socket.socket) -> None:
    """Serve until Ctrl-C."""
    with suppress(KeyboardInterrupt):
        create_server(studio).run([listener])
