"""The page in headless Firefox, over WebDriver BiDi. Playwright sends commands that Firefox's ESR lacks."""

import base64
import io
import json
import os
import re
import shutil
import subprocess

import pytest
from PIL import Image
from websockets.sync.client import connect

from tests.web.using import difference

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
pytestmark = pytest.mark.skipif(FIREFOX is None, reason="Firefox is not installed")

PREFERENCES = {
    "ui.prefersReducedMotion": 1,
    "webgl.force-enabled": True,
    "network.dns.disabled": True,
    "dom.ipc.processPrelaunch.enabled": False,
}
WITHOUT_A_DISPLAY = {"EGL_PLATFORM": "surfaceless", "MOZ_WEBGL_FORCE_EGL": "1"}
UNTIL = """new Promise((resolve, reject) => {
    setInterval(() => document.querySelector(%r) && requestAnimationFrame(resolve), 50);
    setTimeout(() => reject(document.body.innerText), 60000);
})"""


@pytest.fixture
def firefox(tmp_path):
    """A function that sends one command for the open tab, and gives its result."""
    lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in PREFERENCES.items())
    (tmp_path / "user.js").write_text("\n".join(lines))
    command = [FIREFOX, "--headless", "--profile", tmp_path, "--remote-debugging-port=0", "about:blank"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | WITHOUT_A_DISPLAY) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line)))
            with connect(f"{address}/session", proxy=None, max_size=None, open_timeout=60) as socket:

                def send(method, **parameters):
                    socket.send(json.dumps({"id": 1, "method": method, "params": parameters}))
                    reply = json.loads(socket.recv(120))
                    assert reply["type"] == "success" and "exceptionDetails" not in reply["result"], reply
                    return reply["result"]

                send("session.new", capabilities={})
                tab = send("browsingContext.getTree")["contexts"][0]["context"]
                yield lambda method, **more: send(method, context=tab, target={"context": tab}, **more)
        finally:
            process.terminate()


def test_an_edit_outlives_a_reload_and_looks_as_in_the_frames(firefox, serve, built_in):
    def run(script):
        return firefox("script.evaluate", expression=script, awaitPromise=True)["result"]

    firefox("browsingContext.setViewport", viewport={"width": 1218, "height": 900})
    firefox("browsingContext.navigate", url=serve(built_in), wait="complete")
    run(UNTIL % "#download:enabled")
    run("Object.assign(document.querySelector('#prompt'), { value: 'glasses, laugh' }).form.requestSubmit()")
    run(UNTIL % "#rows li")
    firefox("browsingContext.reload", wait="complete")
    run(UNTIL % "#rows li")
    assert run("document.querySelector('#no-viewer').textContent")["value"] == ""
    view = {"type": "element", "element": run("document.querySelector('#view')")}
    picture = Image.open(io.BytesIO(base64.b64decode(firefox("browsingContext.captureScreenshot", clip=view)["data"])))
    assert difference(picture.convert("RGB"), built_in.edit(built_in.from_seed(7), "glasses, laugh")) < 2
