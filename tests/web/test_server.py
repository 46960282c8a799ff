import io
import json
import mimetypes
import tempfile
import threading
import time
import zipfile

import httpx2
import pytest

from nerf_diffusion import Output, UserError
from nerf_diffusion.web import server
from tests.stand_ins import contents, discs

pytestmark = pytest.mark.usefixtures("red_faces")


class Tab:
    def __init__(self, address, letter="a"):
        self.http = httpx2.Client(base_url=address, headers={"X-Tab": letter * 32}, trust_env=False, timeout=60)

    def job(self, path, **request):
        """The last message, and the file after it."""
        reply = io.BytesIO(self.http.post(path, **request).raise_for_status().content)
        return next(message for message in map(json.loads, reply) if "stage" not in message), reply.read()

    def upload(self):
        discs((300, 200), (100, 100, 120)).save(file := io.BytesIO(), "PNG")
        return self.job("/api/photo", content=file.getvalue())[0]["result"]["id"]

    def holds(self, photo):
        return "result" in self.job("/api/make", json={"photos": [{"id": photo}]})[0]


def test_a_photo_belongs_to_its_tab_until_that_closes(serve, studio):
    address = serve(studio)
    first, second = Tab(address), Tab(address, "b")
    photo = first.upload()
    assert first.holds(photo) and not second.holds(photo)
    first.http.delete("/api/tab")
    assert not first.holds(photo)


def test_old_and_idle_tabs_are_forgotten(serve, studio, monkeypatch):
    monkeypatch.setattr(server, "MAX_TABS", 1)
    monkeypatch.setattr(server, "IDLE_S", 0.3)
    monkeypatch.setattr(server, "LEFT_S", 0.3)
    address = serve(studio)
    first, second = Tab(address), Tab(address, "b")
    photo = first.upload()
    second.upload()
    assert not first.holds(photo)
    photo = first.upload()
    time.sleep(0.5)
    assert not first.holds(photo)


def test_a_page_that_was_left_is_forgotten_unless_it_comes_back(serve, studio, monkeypatch):
    monkeypatch.setattr(server, "LEFT_S", 1)
    address = serve(studio)
    closed, reloaded = Tab(address), Tab(address, "b")
    photos = closed.upload(), reloaded.upload()
    for tab in (closed, reloaded):
        tab.http.post("/api/tab?leaving")
    reloaded.http.post("/api/tab")
    time.sleep(1.5)
    assert not closed.holds(photos[0]) and reloaded.holds(photos[1])
    assert not closed.http.get(f"/api/preview/{photos[1]}").content


def test_only_the_page_itself_is_served(serve, studio, monkeypatch):
    monkeypatch.setattr(server, "MAX_UPLOAD_BYTES", 1000)
    http = Tab(serve(studio)).http
    assert "default-src 'self'" in http.get("/").headers["Content-Security-Policy"]
    assert http.get("/", headers={"Host": "elsewhere.example"}).status_code == 400
    assert http.post("/api/make", json={"seed": 1}, headers={"X-Tab": ""}).status_code == 403
    assert http.post("/api/photo", content=bytes(1001)).status_code == 413
    assert http.post("/api/photo", content=iter([bytes(600)] * 2)).status_code == 413


def test_bad_requests_get_plain_words(serve, studio):
    tab = Tab(serve(studio))
    assert "is damaged, or is not a JPEG" in tab.job("/api/photo", content=b"words")[0]["error"]
    for wish, message in (
        ([], "did not understand"),
        ({"seed": 1, "file": "../run.json"}, "did not understand"),
        ({"seed": 1, "prompt": 3}, "did not understand"),
        ({"seed": "one"}, "did not understand"),
        ({"seed": 1, "tweaks": [{"slot": "hat", "colour": "red"}]}, "did not understand"),
        ({"seed": 1, "background": __file__}, "no longer holds that background"),
        ({"seed": 1, "motion": __file__}, "no longer holds that recording"),
        ({"seed": 1, "file": "video", "camera": "fixed"}, "Nothing would move"),
        ({"seed": 1, "file": "frames", "size": 4096}, "too many for one file"),
        ({"seed": -1}, "The seed must be"),
        ({"seed": 1, "prompt": "unknown"}, "does not know"),
    ):
        assert message in tab.job("/api/make", json=wish)[0]["error"]


def test_downloads_are_the_commands_files_and_leave_nothing(serve, studio, tmp_path, monkeypatch):
    monkeypatch.setattr("nerf_diffusion.api.output.DEFAULT_FRAMES", 2)
    studio.edit(studio.from_seed(1), "pink").save(tmp_path / "expected", Output(gif=True))
    expected = contents(tmp_path / "expected")
    monkeypatch.setattr(tempfile, "tempdir", str(temporary := tmp_path / "temporary"))
    temporary.mkdir()
    tab = Tab(serve(studio))
    kinds = ("video", "gif", "frames")
    video, gif, frames = (tab.job("/api/make", json={"seed": 1, "prompt": "pink", "file": kind})[1] for kind in kinds)
    assert (video, gif) == (expected["turntable.mp4"], expected["turntable.gif"])
    assert zipfile.ZipFile(io.BytesIO(frames)).read("images/0001.png") == expected["images/0001.png"]
    assert not contents(temporary)


def test_dropping_the_connection_stops_the_job(serve, studio, monkeypatch):
    from nerf_diffusion.api import views

    drawn, dropped, draw = [], threading.Event(), views.draw

    def slow(*arguments):
        drawn.append(dropped.wait(30))
        time.sleep(0.02)
        return draw(*arguments)

    monkeypatch.setattr(views, "draw", slow)
    tab = Tab(serve(studio))
    with tab.http.stream("POST", "/api/make", json={"seed": 1, "file": "video"}) as reply:
        assert json.loads(next(reply.iter_lines())) == {"stage": "Rendering", "done": 0, "total": 48}
    dropped.set()
    assert "result" in tab.job("/api/make", json={"seed": 1})[0] and len(drawn) < 48


def test_it_listens_on_loopback_and_names_a_busy_port():
    with server.listen(0) as listener:
        host, port = listener.getsockname()
        assert host == "127.0.0.1"
        with pytest.raises(UserError, match=rf"port {port} \(Address already in use\).*--port"):
            server.listen(port)


def test_messages_name_no_flag_and_quote_no_library(serve, compact):
    tab = Tab(serve(compact))
    discs((300, 200)).save(file := io.BytesIO(), "JPEG")
    assert tab.job("/api/photo", content=file.getvalue()[:900])[0]["error"] == "That file is damaged or cut short."
    assert (
        tab.job("/api/make", json={"seed": 1, "prompt": "xylophone"})[0]["error"]
        == "Cannot make this edit: 'xylophone' is unknown."
    )


def test_only_a_few_uploads_may_wait(serve, studio, monkeypatch):
    monkeypatch.setattr(server, "MAX_WAITING_UPLOADS", 1)
    resume = threading.Event()
    monkeypatch.setattr("nerf_diffusion.perception.download.fetch_encoder", lambda _: resume.wait(30))
    tab = Tab(serve(studio))
    discs((300, 200)).save(file := io.BytesIO(), "PNG")
    with tab.http.stream("POST", "/api/photo", content=file.getvalue()) as first:
        assert tab.http.post("/api/photo", content=file.getvalue()).status_code == 429
        resume.set()
        first.read()
    assert tab.upload()


def test_scripts_are_served_as_scripts_whatever_the_system_says(serve, studio):
    mimetypes.add_type("text/plain", ".js")
    assert Tab(serve(studio)).http.get("/studio.js").headers["Content-Type"].startswith("text/javascript")
