"""What a tab makes of the page's requests, with no server between."""

import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from nerf_diffusion import Output, Settings, UserError
from nerf_diffusion.animation.expression import NAMES
from nerf_diffusion.prompts.catalogue import CATALOGUE
from nerf_diffusion.web import saved, uploads
from nerf_diffusion.web.tab import Tab
from nerf_diffusion.web.wish import Tweak, Wish
from nerf_diffusion.web.wording import tweaked
from tests.stand_ins import contents, discs


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def make(tab, studio, **wish):
    return tab.make(studio, Wish.parse(json.dumps(wish).encode()))


def reopened(studio, content):
    """Its edit, and its unedited mesh."""
    opened = (tab := Tab()).add_saved(studio, io.BytesIO(content))[0]
    return opened["edit"], make(tab, studio, saved=opened["id"], file="mesh")[1]


@pytest.fixture
def result(studio, tmp_path):
    studio.edit(studio.from_seed(1), settings=Settings("pink", noise_seed=3)).save(tmp_path, Output(frames=1, size=16))
    return {name: content for name, content in contents(tmp_path).items() if content}


@pytest.mark.parametrize(
    ("prompt", "tweak", "expected"),
    [
        ("Rose hair and specs", Tweak("sunglasses"), "rose hair, sunglasses"),
        ("dye my hair pink, cap", Tweak("pink hair"), "cap"),
        ("pink hair, cap", Tweak("bald"), "bald, cap"),
        ("bald, cap", Tweak("pink hair"), "pink hair, cap"),
        ("lipstick, keep my hair", Tweak(slot="haircut"), "lipstick"),
        ("lipstick, keep my eyebrows", Tweak(slot="lips", strength=0.5), "subtle lipstick, keep my eyebrows"),
        ("cap", Tweak(slot="hat", colour="#123456"), "#123456 cap"),
    ],
)
def test_a_click_rewrites_the_prompt(prompt, tweak, expected):
    assert tweaked(prompt, [tweak], lists_edits=True) == expected


def test_every_example_can_be_clicked_on_and_off():
    for example in (example for offer in CATALOGUE for example in offer.examples):
        assert [tweaked("", [Tweak(example)] * clicks, lists_edits=True) for clicks in (1, 2)] == [example, ""]


def test_an_edit_sends_only_what_it_changed(built_in):
    tab = Tab()
    first = make(tab, built_in, seed=1)[0]
    held = [name for name, _ in first["arrays"]]
    second, sent = make(tab, built_in, seed=1, prompt="glasses, wink", held=held)
    assert len(sent) == sum(size for _, size in second["arrays"])
    assert not {name for name, _ in second["arrays"]}.intersection(held)
    before, after = ([layer["arrays"]["texels"] for layer in made["layers"]] for made in (first, second))
    assert after[0] != before[0] and after[2] == before[2]  # the frames shade the skin, and not the clothes
    known = {*held, *(name for name, _ in second["arrays"])}
    assert all(known.issuperset(layer["arrays"].values()) for layer in second["layers"])
    assert ["colour" in row for row in second["rows"]] == [True, False] and not second["can"]["retake"]


def test_small_talk_is_told_to_the_page(compact):
    assert make(Tab(), compact, seed=1, prompt="a cap for my podcast")[0]["small_talk"] == ("podcast",)


def test_a_saved_head_opens_even_if_it_was_zipped_again(studio, result):
    mesh, edit = studio.edit(studio.from_seed(1)).glb(), {"prompt": "pink", "noise_seed": 3}
    again = {f"me/{name}": content for name, content in result.items()} | {"__MACOSX/me/._subject.safetensors": b"x"}
    opened = reopened(studio, zipped(again))
    assert edit.items() <= opened[0].items() and opened[1] == mesh
    assert reopened(studio, make(Tab(), studio, seed=1, prompt="pink", file="subject")[1]) == ({}, mesh)


def test_damaged_and_oversized_zips_are_refused(studio, result, monkeypatch):
    subject, whole = result["subject.safetensors"], zipped(result)
    monkeypatch.setattr(saved, "MAX_UPLOAD_BYTES", len(subject))
    swollen = zipped({"subject.safetensors": bytes(len(subject) + 1)})
    size = (len(subject) + 1).to_bytes(4, "little")
    for content, message in (
        (whole[:-30], "damaged, cut short"),
        (swollen, "subject.safetensors is over"),
        (swollen.replace(size, (9).to_bytes(4, "little")), "damaged, cut short"),  # it understates its size
        (zipped(result, zipfile.ZIP_BZIP2), "unusual way"),
        (zipped({}), "holds no subject"),
        (zipped({f"{name}/subject.safetensors": subject for name in "ab"}), "more than one"),
        (zipped(result | {"run.json": b"[]"}), "run.json is damaged"),
        (subject[:-1], r"^That file is damaged"),
    ):
        with pytest.raises(UserError, match=message):
            reopened(studio, content)


def test_a_zip_with_any_byte_changed_opens_whole_or_is_refused(studio, result):
    whole = zipped({name: result[name] for name in ("subject.safetensors", "run.json")})
    for place in [*range(4, 60), *range(len(whole) - 160, len(whole))]:
        changed = bytearray(whole)
        changed[place] ^= 0xFF
        try:
            subject, edit = saved.open_saved(io.BytesIO(changed))
        except UserError:
            continue
        assert subject.data == result["subject.safetensors"] and edit.get("prompt", "pink") == "pink"


def test_the_options_of_a_download_reach_its_files(studio, red_faces):
    tab, asked = Tab(), {"seed": 1, "size": [32, 48], "zoom": 2, "background": "#102030", "yaw": 20, "pitch": 5}
    name, picture = make(tab, studio, **asked, file="picture", name="../..")
    expected = studio.edit(studio.from_seed(1)).picture(20, 5, (32, 48), "#102030", zoom=2)
    assert name == {"name": "seed-1.png"} and np.array_equal(Image.open(io.BytesIO(picture)), expected)
    archive = zipfile.ZipFile(io.BytesIO(make(tab, studio, **asked, file="frames", camera="fixed", depth=True)[1]))
    assert np.array_equal(Image.open(archive.open("images/0000.png")), expected)
    assert "depth/0000.png" in archive.namelist()
    assert make(tab, studio, **asked, file="webm")[1].startswith(b"\x1aE\xdf\xa3")

    discs((5000, 300), (200, 150, 200)).save(file := io.BytesIO(), "PNG")
    photo = tab.add_photo(studio, io.BytesIO(file.getvalue()))[0]["id"]
    name, edited = make(tab, studio, photos=[{"id": photo}], name="../Zoë", file="in-photo")
    assert name == {"name": "zoë-in-photo.png"} and Image.open(io.BytesIO(edited)).size == (5000, 300)


def test_a_recording_is_played_and_a_long_one_is_refused(built_in):
    def recording(end):
        rows = [["Timecode", *NAMES], ["00:00:00:00.000", *[0] * 52], [end, *(int(n == "jawOpen") for n in NAMES)]]
        return io.BytesIO("\n".join(",".join(map(str, row)) for row in rows).encode())

    tab = Tab()
    scene, sent = make(tab, built_in, seed=1, motion=tab.add_motion(built_in, recording("00:00:01:00.000"))[0]["id"])
    file = io.BytesIO(sent)
    arrays = {name: file.read(size) for name, size in scene["arrays"]}
    weights = np.frombuffer(arrays[scene["others"]["weights"]], np.float32).reshape(-1, 52)
    assert np.allclose(weights[1:, NAMES.index("jawOpen")], np.linspace(0, 1, 25), atol=1e-4)
    with pytest.raises(UserError, match="lasts 61 seconds"):
        tab.add_motion(built_in, recording("00:01:01:00.000"))


def test_the_least_recently_used_upload_goes_first(monkeypatch):
    monkeypatch.setattr(uploads, "MAX_HELD_BYTES", 25)
    held, upload = uploads.Uploads(), uploads.Upload(bytes(10))
    first, second = held.add(upload), held.add(replace(upload))
    held.use(first, "photo")
    third = held.add(replace(upload))
    assert [bool(held.peek(name)) for name in (first, second, third)] == [True, False, True]
