"""The first photo downloads the photo reader: here into an empty cache, from a stand-in for the hub on localhost."""

import hashlib
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from huggingface_hub import constants
from playwright.sync_api import expect

from nerf_diffusion.perception.download import fetch_encoder
from tests.stand_ins import discs
from tests.web.using import button, choose

FILES = {"config.json": b"{}", "model.safetensors": bytes(range(256)) * 20_000}
STALLS_AT = 3_000_000


@pytest.fixture
def hub(red_faces, monkeypatch, tmp_path):
    """It stalls part of the way through the weights, until it is told to resume."""
    state = SimpleNamespace(resume=threading.Event(), asked=[])

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            state.asked.append(self.path)
            whole = FILES[self.path.rpartition("/")[2]]
            start = int(self.headers.get("Range", "bytes=0-")[6:-1])
            self.send_response(206 if start else 200)
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("ETag", hashlib.sha256(whole).hexdigest())
            self.send_header("Content-Length", len(whole) - start)
            self.end_headers()
            return whole[start:]

        def do_GET(self):
            content = self.do_HEAD()
            with suppress(ConnectionError):  # a download that was cancelled
                self.wfile.write(content[:STALLS_AT])
                if content[STALLS_AT:] and state.resume.wait(60):
                    self.wfile.write(content[STALLS_AT:])

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        for name, value in {
            "ENDPOINT": address,
            "HUGGINGFACE_CO_URL_TEMPLATE": address + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_TELEMETRY": True,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
            "DOWNLOAD_CHUNK_SIZE": 1_000_000,
        }.items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("nerf_diffusion.perception.download.fetch_encoder", fetch_encoder)
        threading.Thread(target=server.serve_forever).start()
        yield state
        state.resume.set()
        server.shutdown()


def test_it_shows_its_progress_can_be_cancelled_and_happens_once(visit, studio, hub, tmp_path):
    page, photo = visit(studio), discs((600, 400), (400, 150, 200))
    choose(page, "me.png", photo)
    expect(page.locator("#doing")).to_contain_text("Downloading the photo reader")
    expect(page.locator("#progress")).to_have_js_property("value", 3 / 88)
    button(page, "Cancel").click()
    button(page, "pink hair").click()  # the studio is free, though the connection still stalls
    expect(page.locator("#rows .phrase")).to_have_text("pink hair")
    assert not list(tmp_path.rglob("model.safetensors"))

    hub.resume.set()
    choose(page, "me.png", photo)
    expect(page.get_by_alt_text("me.png")).to_be_visible()
    assert {name: (fetch_encoder() / name).read_bytes() for name in FILES} == FILES
    hub.asked.clear()
    choose(page, "again.png", photo)
    expect(page.get_by_alt_text("again.png")).to_be_visible()
    assert not hub.asked
