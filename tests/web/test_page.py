"""The page in headless Chromium."""

import threading
from dataclasses import replace

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from nerf_diffusion import Output, Settings
from nerf_diffusion.media.pictures import over
from tests.people import ball_person
from tests.stand_ins import discs
from tests.web.using import ask_for, button, choose, difference, downloaded, drag, idle, say, shown

HOLD_CLOCK = "(ms) => { const ask = requestAnimationFrame; requestAnimationFrame = (draw) => ask(() => draw(ms)) }"
TWO_FACES = (600, 400), (120, 250, 80), (400, 150, 200)


def test_turning_editing_comparing_and_downloading(visit, studio):
    studio.model.backbone.guidance = 20  # makes the random network's edit plain to see
    page, subject = visit(studio), studio.from_seed(7)
    before, after = studio.edit(subject), studio.edit(subject, "pink hair")
    drag(page, "#view", (0.75, 0.5), (0.5, 0.9))
    expect(page.locator("#angles")).to_have_text("yaw 35°, pitch 15°")
    picture = shown(page)
    assert difference(picture, before, 35, 15) < 1 and difference(picture, before) > 5

    page.dblclick("#view")
    button(page, "pink hair").click()
    expect(page.locator("#prompt")).to_have_value("pink hair")
    button(page, "Compare").click()
    expect(page.locator("#divider")).to_be_visible()
    drag(page, "#view", (0.5, 0.5), (0.375, 0.5))  # takes hold of the line, and not of the head
    picture, left, right = shown(page), slice(0, 170), slice(215, 256)
    assert difference(picture, before, columns=left) < 1 < difference(picture, after, columns=left)
    assert difference(picture, after, columns=right) < 1 < difference(picture, before, columns=right)

    say(page, "<img src=x> unknown")
    expect(page.get_by_role("alert")).to_contain_text("does not know")
    assert downloaded(page, "mesh") == ("seed-7-pink-hair.glb", after.glb())


def test_choosing_a_face_or_drawing_a_crop(visit, studio, red_faces):
    page = visit(studio)
    choose(page, "<b>me.png", photo := discs(*TWO_FACES))
    expect(page.locator("figcaption")).to_have_text("Face 1 of 2 is chosen.")
    assert difference(shown(page), studio.edit(studio.from_photo(photo, face=0))) < 1
    button(page, "Face 2").press("Enter")
    expect(page.locator("#notes")).to_contain_text("The face is small")
    expect(page.locator(".box[aria-pressed=true]:focus")).to_have_accessible_name("Face 2")
    assert difference(shown(page), studio.edit(studio.from_photo(photo, face=1))) < 1

    box = button(page, "Face 1").bounding_box()
    page.mouse.move(box["x"] + 40, box["y"] + 40)
    page.mouse.down()
    page.mouse.move(box["x"] + 52, box["y"] + 50, steps=3)  # a click that slips
    page.mouse.up()
    expect(page.locator("figcaption")).to_have_text("Face 1 of 2 is chosen.")
    expect(page.locator("#seed")).to_have_value("")

    choose(page, "<b>wall.png", discs((600, 400)), "#more-photos")
    expect(page.get_by_role("alert")).to_contain_text("No face was found in <b>wall.png")
    button(page, "Face 2").click()  # the good photo is still there, and still works
    expect(page.locator("#notes")).to_contain_text("The face is small")
    drag(page, "#spare .picker", (0.2, 0.1), (0.7, 0.9))
    expect(page.locator("#notes")).to_contain_text("Several balls")
    expect(page.locator("figcaption")).to_have_text(["Face 2 of 2 is chosen.", "Your box is chosen."])


def test_cancelling_keeps_the_head_that_was_shown(visit, studio, monkeypatch):
    page, resume, sample = visit(studio), threading.Event(), studio.model.prior.sample
    first = shown(page)
    monkeypatch.setattr(studio.model.prior, "sample", lambda *choice: resume.wait(30) and sample(*choice))
    button(page, "Random").click()
    button(page, "Cancel").click()
    resume.set()
    assert shown(page) == first
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(page.locator("#seed")).to_have_value("7")
    expect(button(page, "Undo")).to_be_disabled()
    button(page, "pink hair").click()
    expect(button(page, "pink hair")).to_have_attribute("aria-pressed", "true")
    assert downloaded(page, "mesh")[1] == studio.edit(studio.from_seed(7), "pink hair").glb()


def test_a_reload_or_back_keeps_the_photo_the_edits_and_undo(visit, studio, red_faces):
    page = visit(studio)
    choose(page, "Me at home.png", photo := discs(*TWO_FACES))
    button(page, "Face 2").click()
    say(page, "pink")
    button(page, "Another take").click()
    expect(page.locator("#take")).to_have_text(", take 2")
    second_take = studio.edit(studio.from_photo(photo, face=1), settings=Settings("pink", noise_seed=1)).glb()

    page.reload()
    expect(page.locator("#rows .phrase")).to_have_text("pink")
    page.goto("about:blank")
    page.go_back()
    expect(page.locator("#rows .phrase")).to_have_text("pink")
    expect(page.locator(".picker img")).to_have_js_property("naturalWidth", 600)
    assert downloaded(page, "mesh") == ("me-at-home-pink-take-2.glb", second_take)
    button(page, "Undo").click()
    expect(page.locator("#take")).to_be_empty()
    assert downloaded(page, "mesh")[1] != second_take

    # As if the server had been started again.
    page.evaluate("import('./api.js').then((api) => api.forgetUploads())")
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("no longer holds that photo")
    expect(page.locator("#seed")).to_have_value("7")
    expect(page.locator("#prompt")).to_have_value("pink")


def test_downloads_wait_for_the_edit_and_each_other_and_the_zip_opens_again(visit, studio, monkeypatch):
    monkeypatch.setattr("nerf_diffusion.api.output.DEFAULT_FRAMES", 2)
    page, resume, files = visit(studio), threading.Event(), []
    monkeypatch.setattr(studio.model.backbone, "screen", lambda _: resume.wait(30))
    page.on("download", lambda download: files.append(download))
    button(page, "pink hair").click()
    for file in ("mesh", "frames"):
        ask_for(page, file)
    with page.expect_download(lambda download: download.suggested_filename.endswith(".zip")):
        resume.set()
    assert [file.suggested_filename for file in files] == ["seed-7-pink-hair.glb", "seed-7-pink-hair-frames.zip"]
    mesh, archive = (file.path().read_bytes() for file in files)
    assert mesh == studio.edit(studio.from_seed(7), "pink hair").glb()

    button(page, "Random").click()
    button(page, "Clear").click()
    choose(page, "cut.zip", archive[:-40])
    expect(page.get_by_role("alert")).to_contain_text("cut.zip is damaged")
    choose(page, "whole.zip", archive)
    expect(page.locator("#saved-name")).to_have_text("Showing whole.zip")
    assert downloaded(page, "mesh") == ("head-pink-hair.glb", mesh)


def test_the_frame_and_its_background_are_those_of_the_frames(visit, compact, monkeypatch):
    code = replace(ball_person(hat_m=0.12), identity=None, expression=None).code()  # which has no rig
    monkeypatch.setattr(compact.model.prior, "sample", lambda *_: code)
    page, head = visit(compact), compact.edit(compact.from_seed(7))
    assert difference(shown(page), head) < 1
    choose(page, "sky.png", sky := Image.linear_gradient("L").convert("RGB"), "#backdrop")
    idle(page)
    button(page, "9:16").click()
    picture = shown(page)
    assert abs(picture.width / picture.height - 9 / 16) < 0.01 and difference(picture, head, background=sky) < 2


def test_the_built_in_model_is_edited_posed_and_played_as_in_the_frames(visit, built_in):
    page = visit(built_in)
    say(page, "Specs and a xylophone")
    expect(page.get_by_role("alert")).to_contain_text("'xylophone' is unknown")
    button(page, "Use it").click()
    page.get_by_label("Strength of glasses").select_option("Strong")
    page.get_by_label("Colour of thick glasses").fill("#b02424")
    expect(page.locator("#prompt")).to_have_value("thick red glasses")
    head = built_in.edit(built_in.from_seed(7), "thick red glasses")
    drag(page, "#view", (0.875, 0.5), (0.125, 0.5))
    assert difference(shown(page), head, 105) < 2

    page.click("#angles")
    page.get_by_label("Open mouth").fill("0.8")
    picture, mouth = shown(page), slice(220, 292)
    posed = difference(picture, head, columns=mouth, expression="jawOpen=0.8")
    assert posed < 2 and difference(picture, head, columns=mouth) > 3 * posed

    # Less motion was asked for, so it waited. Now it plays, with the page's clock held at a blink, 1000 loops on.
    page.evaluate(HOLD_CLOCK, 1000 * (1000 * 4 + 22 / 24))
    button(page, "Motion").click()
    picture = np.asarray(shown(page)).astype(int)
    shots = list(head.shots(Output(motion="idle", expression="jawOpen=0.8")))
    blink, later = (over(frame.rgba, (204,) * 3) for frame in head.render([shots[22], shots[70]], len(picture)))
    assert np.abs(picture - blink).mean() < 2 < np.abs(picture - later).mean()
