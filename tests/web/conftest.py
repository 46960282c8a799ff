import shutil
import threading
from contextlib import ExitStack, contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from nerf_diffusion.web.server import create_server, listen

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
# The stage is then 512 px wide. A head that moves would keep the software renderer busy.
DESKTOP = {"viewport": {"width": 1218, "height": 800}, "reduced_motion": "reduce"}

expect.set_options(timeout=60_000)


@contextmanager
def serving(studio):
    with listen(0) as listener:
        server = create_server(studio)
        thread = threading.Thread(target=server.run, args=([listener],))
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def serve():
    """Start a real server for a studio on a free port, and give its address."""
    with ExitStack() as stack:
        yield lambda studio: stack.enter_context(serving(studio))


@pytest.fixture
def built_in(compact, seed_3, monkeypatch):
    """The built-in model, for which every seed gives one head that is built already."""
    monkeypatch.setattr(compact.model.prior, "sample", lambda *_: seed_3.code)
    return compact


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        flags = ["--disable-quic", "--enable-unsafe-swiftshader", "--disable-gpu-compositing"]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@pytest.fixture
def visit(browser, serve):
    """Open a studio's page. Afterwards, check that it raised nothing and asked no other server for anything."""
    pages, addresses, requests, faults = [], [], [], []

    def open_page(studio, **device):
        pages.append(page := browser.new_page(**DESKTOP | device))
        page.on("request", lambda request: requests.append(request.url.removeprefix("blob:")))
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        addresses.append(serve(studio))
        page.goto(addresses[-1])
        expect(page.locator("#download")).to_be_enabled()
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not faults and all(url.startswith(tuple(addresses)) for url in requests)
