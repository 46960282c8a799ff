"""What a user does on the page, and what they see."""

import io

import numpy as np
from PIL import Image
from playwright.sync_api import expect


def idle(page):
    expect(page.locator("#busy")).to_be_hidden()


def shown(page):
    """The viewer's picture, once the page is idle."""
    idle(page)
    return Image.open(io.BytesIO(page.locator("#view").screenshot())).convert("RGB")


def difference(picture, head, yaw=0, pitch=0, columns=slice(None), **view):
    """From the package's own rendering, in 255ths, leaving out the rows that hold labels."""
    expected = np.asarray(head.picture(yaw, pitch, picture.size, **view)).astype(int)
    return np.abs(np.asarray(picture) - expected)[40:-40, columns].mean()


def point(page, selector, x, y):
    """On the page, from shares of an element."""
    box = page.locator(selector).bounding_box()
    return box["x"] + x * box["width"], box["y"] + y * box["height"]


def drag(page, selector, start, end):
    start, end = point(page, selector, *start), point(page, selector, *end)
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end)
    page.mouse.up()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def say(page, prompt):
    page.fill("#prompt", prompt)
    page.press("#prompt", "Enter")


def ask_for(page, file):
    page.select_option("[name=file]", file)
    button(page, "Download").click()


def downloaded(page, file):
    """Its name and its bytes."""
    with page.expect_download() as download:
        ask_for(page, file)
    return download.value.suggested_filename, download.value.path().read_bytes()


def choose(page, name, content, selector="#file"):
    """A file's bytes, or a picture."""
    if isinstance(content, Image.Image):
        content.save(file := io.BytesIO(), "PNG")
        content = file.getvalue()
    page.set_input_files(selector, {"name": name, "mimeType": "application/octet-stream", "buffer": content})
