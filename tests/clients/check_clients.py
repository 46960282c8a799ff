"""Open head.glb in real clients, and compare their pictures with the package's frames.

    pytest -n0 -s tests/clients/check_clients.py --basetemp client-pictures

It needs Blender, Chromium and npm, with which it installs three.js and Khronos's validator. The pictures stay in
client-pictures/work0. Plain `pytest` does not run it.
"""

import base64
import json
import os
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from nerf_diffusion.animation.expression import parse_expression
from nerf_diffusion.animation.motion import load_motion
from nerf_diffusion.animation.pose import Angles, Pose
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.media.pictures import over
from nerf_diffusion.rendering.raster import draw

HERE, SIZE, GREY = Path(__file__).parent, 512, (204, 204, 204)
CAMERA = Camera.orbit(15, 5, 1, 3)
IDLE = list(load_motion("idle").poses(24))
BLINK = max(range(len(IDLE)), key=lambda frame: IDLE[frame].blink)
RELAXED, LAUGH = (Pose(parse_expression(name)) for name in ("neutral", "laugh"))
SHAPES = {"jawOpen": 0.6, "eyeBlinkLeft": 1, "browInnerUp": 0.8}
SHAPED = Pose(RELAXED.expression | parse_expression(SHAPES))

# What a client is told to do, and the pose that should come of it. A turn is about the upright axis, in degrees.
JOBS = {
    "as-opened": ({"file": "laugh.glb"}, LAUGH),
    "shapes": ({"file": "laugh.glb", "shapes": SHAPES}, SHAPED),
    "neck": (
        {"file": "laugh.glb", "shapes": {}, "turns": {"Neck": 10, "Head": 15}},
        Pose(RELAXED.expression, head=Angles(25)),
    ),
    "eyes": ({"file": "laugh.glb", "shapes": {}, "turns": {"RightEye": 20, "LeftEye": 20}}, None),
    "motion": ({"file": "idle.glb", "seconds": BLINK / 24}, IDLE[BLINK]),
    "10000-triangles": ({"file": "light.glb", "shapes": SHAPES}, SHAPED),
}
VIEW = {"size": 2 * SIZE, "camera": CAMERA.to_head.tolist(), "focal": CAMERA.focal}


@pytest.fixture(scope="module")
def head(compact, seed_3):
    """From a photo, so that it has stray hair."""
    photo = compact.edit(seed_3).picture(size=768, background="#8a9bb0")
    return compact.edit(compact.from_photo(photo), "glasses, hoop earrings")


@pytest.fixture(scope="module")
def work(compact, head, tmp_path_factory):
    folder = shutil.copytree(HERE, tmp_path_factory.mktemp("work"), dirs_exist_ok=True)
    subprocess.run([shutil.which("npm"), "install", "--silent", "--ignore-scripts"], cwd=folder, check=True)
    (folder / "laugh.glb").write_bytes(head.glb(expression="laugh"))
    (folder / "idle.glb").write_bytes(head.glb(motion="idle"))
    (folder / "light.glb").write_bytes(head.glb(triangles=10_000))
    statue = compact.edit(compact.from_file(HERE.parent / "stored/subject-1.safetensors"))
    (folder / "statue.glb").write_bytes(statue.glb(triangles=10_000))
    (folder / "jobs.json").write_text(json.dumps({name: job | VIEW for name, (job, _) in JOBS.items()}))
    return folder


@pytest.fixture(scope="module")
def blender(work):
    # Debian's Blender takes its Python from the PATH, where this project's environment comes first.
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"} | {"PATH": os.defpath}
    command = [shutil.which("blender"), "--background", "--python-exit-code", "1", "--python", work / "in_blender.py"]
    subprocess.run(command, cwd=work, env=environment, check=True, stdout=subprocess.DEVNULL)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def three(work):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=work)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with sync_playwright() as playwright:
            flags = ["--disable-quic", "--enable-unsafe-swiftshader"]
            page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags).new_page()
            page.goto(f"http://127.0.0.1:{server.server_port}/three.html")
            for name, (job, _) in JOBS.items():
                address = page.evaluate("job => picture(job)", job | VIEW)
                (work / f"three-{name}.png").write_bytes(base64.b64decode(address.partition(",")[2]))
        server.shutdown()


def with_eyeballs_turned(rig, degrees):
    """A `Pose` would move the lids too."""
    eyes, turn = rig.surface.extras["eyes"], Camera.orbit(degrees, 0, 1, 1).to_head[:3, :3]
    centres = rig.joints[3 + (eyes.mesh.vertices[:, 0] > 0)]
    return rig.surface.with_parts({"eyes": eyes.moved(centres + (eyes.mesh.vertices - centres) @ turn.T)})


@pytest.mark.parametrize("file", ["laugh.glb", "idle.glb", "light.glb", "statue.glb"])
def test_the_validator_has_no_error_or_warning(work, file):
    report = json.loads(subprocess.check_output(["node", "validate.cjs", file], cwd=work))
    assert report["numErrors"] == report["numWarnings"] == 0, report["messages"][:5]


@pytest.mark.parametrize("name", JOBS)
@pytest.mark.parametrize("client", ["blender", "three"])
def test_a_client_draws_what_the_frames_show(request, head, work, client, name):
    request.getfixturevalue(client)
    rig = head.rig
    expected = rig.posed(pose) if (pose := JOBS[name][1]) else with_eyeballs_turned(rig, 20)
    ours, unposed = (over(draw(surface, CAMERA, SIZE).rgba, GREY) for surface in (expected, rig.surface))
    Image.fromarray(ours).save(work / f"ours-{name}.png")
    theirs = over(np.asarray(Image.open(work / f"{client}-{name}.png").reduce(2)), GREY)
    error, movement = (np.abs(ours.astype(int) - other).mean(2) for other in (theirs, unposed))
    moved = movement > 16
    print(
        f"\n{client} {name}: {error.mean():.2f} in all, {error[moved].mean():.1f} of {movement[moved].mean():.0f} moved"
    )
    assert error.mean() < (3 if JOBS[name][0]["file"] == "light.glb" else 1), "decimation slides fine texture a little"
    # Blender blends in linear light, so the lenses' glare hides more of the eyes there.
    assert moved.sum() > 100 and error[moved].mean() < movement[moved].mean() / 3
