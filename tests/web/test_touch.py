"""The page on a phone, in headless Chromium."""

import threading

from playwright.sync_api import expect

from tests.stand_ins import discs
from tests.web.using import button, choose, point, say

PHONE = {"viewport": {"width": 390, "height": 700}, "has_touch": True, "is_mobile": True}
# Each target that is showing and under 44 px either way. A checkbox's target is its label.
SMALL_TARGETS = """() => [...document.querySelectorAll("button, select, input, summary, [role=slider]")]
    .map((each) => (each.type === "checkbox" ? each.closest("label") : each))
    .filter((each) => each.checkVisibility() && Math.min(each.offsetWidth, each.offsetHeight) < 44)
    .map((each) => each.outerHTML)"""


def test_a_phone_keeps_the_head_in_view_and_two_fingers_only_zoom(visit, studio, red_faces, monkeypatch):
    page, resume = visit(studio, **PHONE), threading.Event()
    screen = page.context.new_cdp_session(page)

    def touch(kind, **fingers):
        places = {int(name[1]): point(page, "#view", x, 0.4) for name, x in fingers.items()}
        points = [{"id": finger, "x": x, "y": y} for finger, (x, y) in places.items()]
        screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})

    touch("Start", f1=0.4)
    touch("Start", f1=0.4, f2=0.6)
    touch("Move", f1=0.3, f2=0.7)
    touch("End", f2=0.7)
    touch("Move", f1=0.1)  # the finger that lifts last
    touch("End")
    touch("Start", f1=0.6)
    touch("Move", f1=0.5)
    touch("End")
    expect(page.locator("#angles")).to_have_text("yaw 14°, pitch 0°, 2.0×")  # noqa: RUF001

    choose(page, "me.png", discs((600, 400), (120, 250, 40), (400, 150, 200)))
    button(page, "Face 2").tap()
    expect(button(page, "Face 2")).to_have_attribute("aria-pressed", "true")
    monkeypatch.setattr(studio.model.backbone, "screen", lambda _: resume.wait(30))
    button(page, "pink hair").tap()
    for name in ("#view", "#progress", "#cancel"):
        expect(page.locator(name)).to_be_in_viewport(ratio=0.99)
    resume.set()
    button(page, "Compare").tap()
    expect(page.locator("#divider")).to_be_visible()
    say(page, "unknown")
    for name in ("#view", "#error"):
        expect(page.locator(name)).to_be_in_viewport(ratio=0.99)
    assert page.evaluate("scrollY") > 300 and page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.evaluate(SMALL_TARGETS) == []
