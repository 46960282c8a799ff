import json
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
import trimesh
from PIL import Image

from nerf_diffusion.prompts.catalogue import CATALOGUE
from tests.published import tiny_eg3d
from tests.stand_ins import contents, discs

TINY = ("--frames=1", "--size=32")


def angles(folder):
    frames = json.loads((folder / "transforms.json").read_text())["frames"]
    return [(frame["yaw_deg"], frame["pitch_deg"]) for frame in frames]


@pytest.mark.parametrize("yaw", [["--yaw=-20,0,20"], ["--yaw", "-20,0,20"]])
def test_chosen_angles(ball_command, tmp_path, yaw):
    result = ball_command("generate", "--seed", 7, "--out", "a", *yaw, "--pitch", "-5", "--size", 33)
    assert (result.status, result.out, result.err) == (0, "Wrote 3 frames to a\n", "")
    assert angles(tmp_path / "a") == [(-20, -5), (0, -5), (20, -5)]
    assert Image.open(tmp_path / "a/images/0002.png").size == (33, 33)


def test_a_result_can_be_replaced_from_its_own_subject(ball_command, tmp_path):
    ball_command("generate", "--seed=7", "--truncation=0.5", "--out=.", "--frames=4", "--swing=10", "--size=32")
    assert angles(tmp_path) == [(0, 0), (10, 0), (0, 0), (-10, 0)]
    first, again = contents(tmp_path), ("generate", "--subject=subject.safetensors", "--out=.", *TINY)
    assert "--overwrite" in ball_command(*again).err and contents(tmp_path) == first
    assert ball_command(*again, "--overwrite").status == 0
    assert contents(tmp_path / "images") == {"0000.png": first["images/0000.png"]}


def test_a_blend_ends_at_the_second_person(ball_command, tmp_path):
    ball_command("generate", "--seed=2", "--out=two", *TINY)
    for name, second in (("a", "--blend-seed=2"), ("b", "--blend-subject=two/subject.safetensors")):
        ball_command("generate", "--seed=1", second, "--share=1", "--out", name, *TINY)
        assert contents(tmp_path / name / "images") == contents(tmp_path / "two/images")


def test_a_published_prior_gives_every_file(command, tmp_path):
    prior = ("--prior", tiny_eg3d(tmp_path / "tiny.pkl"))
    assert command("generate", *prior, "--seed=1", "--blend-seed=2", "--mesh", "--depth", "--out=a", *TINY).err == ""
    assert len(trimesh.load(tmp_path / "a/head.glb").geometry["head"].faces) > 100
    assert command("generate", *prior, "--subject=a/subject.safetensors", "--out=b", *TINY).status == 0
    assert contents(tmp_path / "b/images") == contents(tmp_path / "a/images")


def test_photo_warnings_go_to_stderr(ball_command, red_faces, tmp_path):
    discs((600, 400), (120, 250, 110), (400, 150, 200)).save(tmp_path / "two.png")
    result = ball_command("generate", "--photo=two.png", "--out=a", *TINY)
    assert result.status == 0 and result.err.startswith("Warning: Found 2 faces") and result.err.count("\n") == 1
    for name, choice in (("b", "--face=1"), ("c", "--crop=40,170,200,330")):
        assert ball_command("generate", "--photo=two.png", choice, "--out", name, *TINY).err == ""
        assert json.loads((tmp_path / name / "transforms.json").read_text())["photo_view"]["cx"] == pytest.approx(120)


def test_several_photos_are_all_read_and_all_protected(ball_command, red_faces, tmp_path):
    discs((600, 400), (120, 250, 110), (400, 150, 200)).save(tmp_path / "two.png")
    result = ball_command("generate", "--photo=two.png", "--photo", "two.png", "--face=1", "--face=0", "--out=a", *TINY)
    chosen = json.loads((tmp_path / "a/run.json").read_text())["subject"]
    assert (result.err, chosen["photo"]["face"], chosen["other_photos"][0]["face"]) == (
        "Warning: Several balls.\n",
        1,
        0,
    )
    again = ball_command("generate", "--photo=two.png", "--photo=a/photo_view.png", "--out=a", "--overwrite")
    assert again.status == 1 and "photo_view.png" in again.err and "input" in again.err


def test_an_orbit(command, seed_3, tmp_path):
    seed_3.save(tmp_path / "subject")
    assert command("generate", "--subject=subject", "--orbit", "--frames=3", "--size=32", "--out=a").status == 0
    assert angles(tmp_path / "a") == [(0, 0), (120, 0), (-120, 0)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "exactly one of --seed"),
        ("--seed=1 --photo=blank.png", "exactly one of --seed"),
        ("--seed=1 --colour=red", "--colour"),
        ("--seed=one", "--seed"),
        ("--seed=-1", "--seed must be"),
        ("--seed=1 --yaw=0,80", "Yaw 80 is outside this model's range of -45 to 45"),
        ("--seed=1 --pitch=-16", "Pitch -16 is outside"),
        ("--seed=1 --yaw=0,nan", "finite"),
        ("--seed=1 --yaw=1,,2", "commas"),
        ("--seed=1 --yaw=0 --frames=2", "not both"),
        ("--seed=1 --orbit", "--orbit needs a whole head"),
        ("--seed=1 --orbit --swing=10", "takes no --yaw or --swing"),
        ("--photo=blank.png " * 7, "from 1 to 6 photos"),
        ("--photo=blank.png --photo=", "--photo needs a path"),
        ("--seed=1 --frames=0", "from 1 to 10000"),
        ("--seed=1 --size=100000", "from 16 to 4096"),
        ("--seed=1 --size=512x", "1080x1920"),
        ("--seed=1 --size=512x8", "from 16 to 4096"),
        ("--seed=1 --zoom=0", "--zoom must be"),
        ("--seed=1 --in-photo", "needs --photo"),
        ("--seed=1 --background=photo", "no photo to take"),
        ("--seed=1 --triangles=20000", "give --mesh"),
        ("--seed=1 --expression=jawOpn=1", "jawOpen"),
        ("--seed=1 --expression=jawOpen=1", "has no rig"),
        ("--seed=1 --motion=idle", "has no rig"),
        ("--seed=1 --eye-contact", "has no rig"),
        ("--seed=1 --motion=idle --yaw=0,9", "one --yaw"),
        ("--seed=1 --motion=missing.csv", "missing.csv"),
        ("--seed=1 --background=nope", "nope"),
        ("--seed=1 --background=#ff000080", "opaque"),
        ("--seed=1 --mesh --consistency=paper", "--consistency baked"),
        ("--seed=1 --prompt=xylophone", "xylophone"),
        ("--seed=1 --prompt pink hair", "Unexpected 'hair': put quotes"),
        ("--seed=1 --face=1", "need --photo"),
        ("--seed=1 --share=0.5", "--blend-seed"),
        ("--photo=blank.png --truncation=0.5", "needs --seed"),
        ("--photo=missing\nline.jpg", "No such file"),
        ("--photo=blank.png", "No face"),
        ("--subject=", "--subject needs a path"),
        ("--seed=1 --prompt=tan --guidance=50", "--guidance must be"),
        ("--seed=1 --strength=0.5", "give a --prompt"),
        ("--subject=blank.png", "damaged, or is not"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(ball_command, red_faces, tmp_path, arguments, message):
    discs((64, 64)).save(tmp_path / "blank.png")
    result = ball_command("generate", "--out=new/out", *filter(None, arguments.split(" ")))
    assert result.status in (1, 2) and not result.out
    assert result.err.startswith("Error: ") and message in result.err and result.err.count("\n") == 1
    assert list(contents(tmp_path)) == ["blank.png"]


def test_running_out_of_memory_gets_one_line(ball_command, monkeypatch):
    for allocate in (torch.empty, np.empty):
        monkeypatch.setattr("nerf_diffusion.api.views.draw", lambda *_, allocate=allocate: allocate(2**56))
        assert ball_command("generate", "--seed=1", "--out=a").err.startswith("Error: Out of memory")


def test_a_terminal_gets_a_bar_and_a_log_gets_lines(ball_command, monkeypatch):
    monkeypatch.setattr("nerf_diffusion.cli.terminal._LINE_INTERVAL_S", 0)
    assert ball_command("generate", "--seed=1", "--out=a", *TINY).err == "Rendering: 0 of 1\nRendering: 1 of 1\n"
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert ball_command("generate", "--seed=1", "--out=b", *TINY).err.startswith("\rRendering:   0%|")


def test_edits_lists_every_edit(command):
    listing = " ".join(command("edits").out.split())
    assert all(f"{each.title} (from {each.maker}) {', '.join(each.examples)}" in listing for each in CATALOGUE)


def test_help_and_refusals_load_nothing_heavy(tmp_path):
    names = ("generate", "batch", "edits", "serve", "dataset", "train", "check", "evaluate")
    helped = [["--help"], ["edits"], ["edits", "--prompt=tan"], *([name, "--help"] for name in names)]
    refused = [["nope"], ["train", "--nope"], ["generate", "--out=a", "--seed=1", "--prompt=xylophone"]]
    script = f"""
import sys
from nerf_diffusion.cli import run
assert not any(map(run, {helped})) and all(map(run, {refused}))
assert not {{"numpy", "torch"}} & set(sys.modules)
assert run(["generate", "--out=a", "--photo=missing.jpg"]) and "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, stdout=subprocess.DEVNULL)


def test_terminating_a_run_keeps_the_earlier_result(ball_command, tmp_path, pytestconfig):
    ball_command("generate", "--seed=1", "--out=.", *TINY)
    before = contents(tmp_path)
    start = [sys.executable, "-m", "tests.stand_ins", "generate", "--seed=2", "--frames=2000", "--overwrite"]
    with subprocess.Popen([*start, "--out", tmp_path], cwd=pytestconfig.rootpath, stderr=subprocess.PIPE) as process:
        while process.poll() is None and not (tmp_path / ".result.partial/new/images/0002.png").exists():
            time.sleep(0.01)
        process.send_signal(signal.SIGTERM)
        assert (process.stderr.read(), process.wait()) == (b"Error: Interrupted.\n", 130)
    assert contents(tmp_path) == before


def test_the_reading_is_printed_and_kept(command, tmp_path):
    prompt = "--prompt=A woman with specs and navy hair, for my podcast"
    assert command("edits", prompt).out == "Read as: navy hair, glasses\nTaken as small talk: podcast\n"
    refused = command("edits", "--prompt=xylophone")
    assert refused.status == 1 and "'xylophone'" in refused.err and "--model sd15" in refused.err
    assert command("generate", "--seed=0", prompt, "--out=a", *TINY).out.startswith("Read as: navy hair, glasses\n")
    run = json.loads((tmp_path / "a/run.json").read_text())
    assert run["reading"] == ["navy hair", "glasses"] and len(run["software"]["code_hash"]) == 64
    assert run["small_talk"] == ["podcast"]
    assert {"head_hash", "people_hash"} < run["model"]["parts"]["prior"].keys()
    assert len(run["model"]["parts"]["control"]["fingerprint"]) == 64


@pytest.mark.parametrize(
    "person",
    [
        "--subject=a/subject.safetensors --blend-seed=3",
        "--seed=3 --blend-subject=./a/../a/subject.safetensors",
        "--photo=a/images/0000.png",
    ],
)
def test_a_result_never_replaces_its_own_input(ball_command, tmp_path, person):
    ball_command("generate", "--seed=1", "--out=a", *TINY)
    before = contents(tmp_path)
    result = ball_command("generate", *person.split(), "--out=a", "--overwrite", *TINY)
    assert result.status == 1 and "is an input" in result.err and contents(tmp_path) == before


def test_a_tilde_is_the_home_folder_once(ball_command, monkeypatch, tmp_path):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    assert ball_command("generate", "--seed=1", "--out=~/a", *TINY).status == 0
    assert ball_command("generate", "--subject=~/a/subject.safetensors", "--out=~/b", *TINY).status == 0
    assert ball_command("dataset", "--identities=1", "--views=1", "--size=32", "--out=~/c").status == 0
    assert [path.name for path in tmp_path.iterdir()] == ["home"] and len(list(tmp_path.glob("home/*"))) == 3
    ball_command("generate", "--seed=1", "--out=./~", *TINY)
    assert (tmp_path / "~/run.json").exists()


@pytest.mark.parametrize(
    "line",
    [
        "generate --seed=1 --out=",
        "generate --seed=1 --out=a --prior=",
        "generate --seed=1 --out=a --model=",
        "dataset --identities=1 --views=1 --out=",
        "train --steps=1 --out=",
        "check --out=",
        "evaluate --out=",
        "evaluate --out=a --real=",
    ],
)
def test_an_empty_path_is_refused(command, tmp_path, line):
    result = command(*line.split())
    assert result.status == 1 and f"{line.split()[-1][:-1]} needs a path" in result.err and not contents(tmp_path)


def test_a_video_and_a_pdf_are_called_that(ball_command, tmp_path):
    ball_command("generate", "--seed=1", "--out=a", *TINY)
    discs((64, 64)).save(tmp_path / "scan.jpg", "PDF")
    for file, kind in (("a/turntable.mp4", "a video"), ("scan.jpg", "a PDF")):
        assert f"is {kind}, not a photo" in ball_command("generate", "--photo", file, "--out=b").err


@pytest.mark.parametrize(
    "flags", ["--noise-seed=2", "--steps=2", "--precision=float16", "--prompt=tan --guidance=1 --saturated"]
)
def test_a_flag_that_changes_nothing_gets_a_note(ball_command, flags):
    result = ball_command("generate", "--seed=1", "--out=a", *flags.split(), *TINY)
    flag = flags.split()[-1].partition("=")[0]
    assert (
        result.status == 0 and result.err.startswith(f"Warning: {flag} changes nothing") and result.err.count("\n") == 1
    )
