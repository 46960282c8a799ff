"""The page in headless Chromium."""

import io
import shutil
import threading

import numpy as np
import pytest
import trimesh
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.people import ball_person
from tests.stand_ins import discs

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM, args=["--disable-quic", "--enable-unsafe-swiftshader"]
        )


@pytest.fixture
def visit(browser, serve):
    """Open a studio's page. Afterwards, check that it raised nothing and asked no other server for anything."""
    page, addresses, requests, faults = browser.new_page(viewport={"width": 1100, "height": 682}), [], [], []
    page.on("request", lambda request: requests.append(request.url.removeprefix("blob:")))
    page.on("pageerror", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))

    def open_page(studio):
        addresses.append(serve(studio))
        page.goto(addresses[-1])
        expect(page.get_by_role("button", name="Mesh")).to_be_enabled()
        return page

    yield open_page
    page.close()
    assert not faults and all(url.startswith(tuple(addresses)) for url in requests)


def shown(page):
    """The viewer's picture, once the page is idle."""
    expect(page.locator("#busy")).to_be_hidden()
    return Image.open(io.BytesIO(page.locator("#view").screenshot())).convert("RGB")


def difference(picture, head, yaw=0, pitch=0, columns=slice(None)):
    """From the package's own rendering, in 255ths, leaving out the rows that hold labels."""
    expected = np.asarray(head.picture(yaw, pitch, picture.width)).astype(int)
    return np.abs(np.asarray(picture)[: picture.width] - expected)[40:-40, columns].mean()


def drag(page, selector, start, end):
    """Between two points, given as shares of an element."""
    box = page.locator(selector).bounding_box()
    start, end = ((box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in (start, end))
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    page.mouse.up()


def chip(page, name):
    return page.get_by_role("button", name=name, exact=True)


def downloaded(page, kind):
    with page.expect_download() as download:
        page.get_by_role("button", name=kind).click()
    return download.value.path().read_bytes()


def upload(page, photo):
    photo.save(file := io.BytesIO(), "PNG")
    page.set_input_files("#file", {"name": "<b>me.png", "mimeType": "image/png", "buffer": file.getvalue()})


def test_turning_editing_comparing_and_downloading(visit, studio):
    studio.model.backbone.guidance = 20  # makes the random network's edit plain to see
    page, subject = visit(studio), studio.from_seed(7)
    before, after = studio.edit(subject), studio.edit(subject, "glasses")
    drag(page, "#view", (0.75, 0.5), (0.5, 0.9))
    expect(page.locator("#angles")).to_have_text("yaw 35°, pitch 15°")
    picture = shown(page)
    assert difference(picture, before, 35, 15) < 1 and difference(picture, before) > 5

    page.dblclick("#view")
    page.get_by_role("button", name="glasses", exact=True).click()
    expect(page.locator("#prompt")).to_have_value("glasses")
    page.get_by_label("Compare before and after").check()
    picture, left, right = shown(page), slice(0, 250), slice(262, None)
    assert difference(picture, before, columns=left) < 1 < difference(picture, after, columns=left)
    assert difference(picture, after, columns=right) < 1 < difference(picture, before, columns=right)

    page.fill("#prompt", "<img src=x> unknown")
    page.press("#prompt", "Enter")
    expect(page.get_by_role("alert")).to_contain_text("does not know")
    with page.expect_download() as download:
        page.get_by_role("button", name="Mesh").click()
    assert download.value.suggested_filename == "head.glb" and download.value.path().read_bytes() == after.glb()


def test_choosing_a_face_or_drawing_a_crop(visit, studio, red_faces):
    page = visit(studio)
    upload(page, photo := discs((600, 400), (120, 250, 80), (400, 150, 200)))
    expect(page.locator("#photo-hint")).to_contain_text("Found 2 faces")
    assert difference(shown(page), studio.edit(studio.from_photo(photo, face=0))) < 1
    page.get_by_role("button", name="Face 2").click()
    expect(page.locator("#notes")).to_contain_text("The face is small")
    assert difference(shown(page), studio.edit(studio.from_photo(photo, face=1))) < 1

    box = page.get_by_role("button", name="Face 1").bounding_box()
    page.mouse.move(box["x"] + 40, box["y"] + 40)
    page.mouse.down()
    page.mouse.move(box["x"] + 52, box["y"] + 50, steps=3)  # a click that slips
    page.mouse.up()
    expect(page.locator("#notes")).to_be_empty()
    assert difference(shown(page), studio.edit(studio.from_photo(photo, face=0))) < 1
    expect(page.locator("#seed")).to_have_value("")

    upload(page, discs((600, 400)))
    expect(page.get_by_role("alert")).to_contain_text("No face was found")
    page.get_by_role("button", name="Face 2").click()  # the good photo is still there, and still works
    expect(page.locator("#notes")).to_contain_text("The face is small")
    drag(page, "#spare-picker", (0.2, 0.1), (0.7, 0.9))
    expect(page.locator("#notes")).to_contain_text("taken as a box around the head")
    expect(page.locator("#spare")).to_be_hidden()


def test_cancelling_keeps_the_head_that_was_shown(visit, studio, monkeypatch):
    page, resume, sample = visit(studio), threading.Event(), studio.model.prior.sample
    first = shown(page)
    monkeypatch.setattr(studio.model.prior, "sample", lambda *choice: resume.wait(30) and sample(*choice))
    page.get_by_role("button", name="Roll a new one").click()
    page.get_by_role("button", name="Cancel").click()
    resume.set()
    assert shown(page) == first
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(page.locator("#seed")).to_have_value("7")
    chip(page, "glasses").click()
    expect(chip(page, "glasses")).to_have_attribute("aria-pressed", "true")
    assert downloaded(page, "Mesh") == studio.edit(studio.from_seed(7), "glasses").glb()


def test_chips_follow_the_servers_reading_and_outlive_an_unknown_word(visit, compact):
    page = visit(compact)
    page.fill("#prompt", "Rose hair and specs")
    page.press("#prompt", "Enter")
    expect(page.locator("#edits [aria-pressed=true]")).to_have_text(["pink hair", "glasses"])
    page.fill("#prompt", "xylophone")
    page.press("#prompt", "Enter")
    expect(page.get_by_role("alert")).to_have_text("Cannot make this edit: 'xylophone' is unknown.")
    chip(page, "sunglasses").click()
    expect(page.locator("#prompt")).to_have_value("rose hair, sunglasses")
    expect(page.locator("#edits [aria-pressed=true]")).to_have_text(["pink hair", "sunglasses"])


def test_downloads_wait_for_the_edit_and_for_each_other(visit, studio, monkeypatch):
    monkeypatch.setattr("nerf_diffusion.api.output.DEFAULT_FRAMES", 2)
    page, resume, files = visit(studio), threading.Event(), []
    monkeypatch.setattr(studio.model.backbone, "screen", lambda _: resume.wait(30))
    page.on("download", lambda download: files.append(download))
    chip(page, "glasses").click()
    for name in ("Mesh", "Video"):
        page.get_by_role("button", name=name).click()
    with page.expect_download(lambda download: download.suggested_filename == "turntable.mp4"):
        resume.set()
    assert [file.suggested_filename for file in files] == ["head.glb", "turntable.mp4"]
    assert files[0].path().read_bytes() == studio.edit(studio.from_seed(7), "glasses").glb()


def test_a_tall_hat_is_framed_as_in_the_frames(visit, compact, monkeypatch):
    code = ball_person(hat_m=0.12).code()
    monkeypatch.setattr(compact.model.prior, "sample", lambda *_: code)
    assert difference(shown(visit(compact)), compact.edit(compact.from_seed(7))) < 1


def test_the_built_in_model_looks_as_it_does_in_the_frames(visit, compact, seeded):
    page = visit(compact)
    page.fill("#prompt", "pink hair, glasses")
    page.press("#prompt", "Enter")
    drag(page, "#view", (0.75, 0.5), (0.5, 0.5))
    picture = shown(page)
    head = compact.edit(seeded(7), "pink hair, glasses")
    assert difference(picture, head, 35) < 2
    for _ in range(2):
        drag(page, "#view", (0.875, 0.5), (0.125, 0.5))
    expect(page.locator("#angles")).to_have_text("yaw -115°, pitch 0°")
    assert difference(shown(page), head, -115) < 2
    assert "visor" in trimesh.load(io.BytesIO(head.glb()), "glb").geometry
