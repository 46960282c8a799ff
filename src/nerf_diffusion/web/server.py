"""The studio's routes, on loopback only."""

import asyncio
import mimetypes
import socket
import tempfile
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import IO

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

from nerf_diffusion.animation.expression import NAMES
from nerf_diffusion.api.output import MAX_PHOTOS
from nerf_diffusion.api.studio import Studio
from nerf_diffusion.errors import UserError
from nerf_diffusion.storage import first_line
from nerf_diffusion.web.jobs import Job, Reply, Worker
from nerf_diffusion.web.saved import MAX_ZIP_BYTES
from nerf_diffusion.web.tab import Tab
from nerf_diffusion.web.uploads import MAX_UPLOAD_BYTES
from nerf_diffusion.web.wish import Wish
from nerf_diffusion.web.wording import offers

MAX_WAITING_UPLOADS = 3
MAX_TABS = 8
IDLE_S = 30 * 60  # an open page reports every minute, unless the browser has put it to sleep
LEFT_S = 10 * 60  # a page cannot tell a closing tab from one that will reload or come back

_MAX_WISH_BYTES = 2**16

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
    kinds = {
        "photo": (Tab.add_photo, MAX_UPLOAD_BYTES),
        "background": (Tab.add_background, MAX_UPLOAD_BYTES),
        "motion": (Tab.add_motion, MAX_UPLOAD_BYTES),
        "saved": (Tab.add_saved, MAX_ZIP_BYTES),
    }

    def tab_of(request: Request) -> Tab:
        token = _token(request)
        tab = tabs.pop(token, Tab())
        tabs[token] = tab
        tab.expires = time.monotonic() + IDLE_S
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
                "offers": offers(),
                "listsEdits": studio.model.lists_edits,
                "shapes": NAMES,
                "maxPhotos": MAX_PHOTOS,
                "maxBytes": {kind: most for kind, (_, most) in kinds.items()},
            }
        )

    def upload_route(kind: str, add: Callable[[Tab, Studio, IO[bytes]], Reply], most_bytes: int) -> Route:
        async def upload(request: Request) -> ASGIApp:
            tab = tab_of(request)

            async def respond(scope: Scope, receive: Receive, send: Send) -> None:
                if uploads.locked():
                    raise HTTPException(429, "Other files are waiting their turn: try again in a moment.")
                async with uploads:
                    with tempfile.SpooledTemporaryFile(MAX_UPLOAD_BYTES) as file:  # only a large zip leaves memory
                        async for chunk in request.stream():
                            file.write(chunk)
                        file.seek(0)
                        await started(lambda studio: add(tab, studio, file))(scope, receive, send)

            return respond

        return Route(f"/api/{kind}", upload, methods=["POST"], max_body_size=most_bytes)

    async def preview(request: Request) -> Response:
        upload = tab_of(request).uploads.peek(request.path_params["id"])
        return Response(upload.preview, media_type="image/jpeg") if upload else Response(status_code=204)

    async def make(request: Request) -> Response:
        tab, body = tab_of(request), await request.body()
        return started(lambda studio: tab.make(studio, Wish.parse(body)))

    async def report(request: Request) -> Response:
        """That the page is still open, or that it is being left."""
        if tab := tabs.get(_token(request)):
            tab.expires = time.monotonic() + (LEFT_S if "leaving" in request.query_params else IDLE_S)
        return Response(status_code=204)

    async def forget(request: Request) -> Response:
        tabs.pop(_token(request), None)
        return Response(status_code=204)

    async def forget_expired_tabs() -> None:
        while True:
            await asyncio.sleep(LEFT_S / 10)
            for token in [token for token, tab in tabs.items() if tab.expires < time.monotonic()]:
                del tabs[token]

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        sweeper = asyncio.create_task(forget_expired_tabs())
        yield
        sweeper.cancel()
        await asyncio.to_thread(worker.close)

    routes = [
        Route("/api/model", describe),
        *(upload_route(kind, *how) for kind, how in kinds.items()),
        Route("/api/preview/{id}", preview),
        Route("/api/make", make, methods=["POST"]),
        Route("/api/tab", report, methods=["POST"]),
        Route("/api/tab", forget, methods=["DELETE"]),
        Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
    ]
    return Starlette(
        routes=routes,
        # A site that points its own name at 127.0.0.1 would otherwise count as the page's origin.
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])],
        exception_handlers={ClientDisconnect: lambda *_: Response(status_code=400)},  # an upload that was cancelled
        lifespan=lifespan,
        max_body_size=_MAX_WISH_BYTES,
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
