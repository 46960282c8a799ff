"""What `Head.save` writes, read back by other libraries and checked against the ball's own geometry."""

import io
import json
import math
import resource
import tracemalloc
from dataclasses import replace

import av
import numpy as np
import pytest
import torch
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from nerf_diffusion import Output, Settings, Studio, UserError
from nerf_diffusion.geometry.surface import Layer
from tests.fakes import RADIUS_M
from tests.stand_ins import ball_model, contents

SIZE = 95


@pytest.fixture(scope="module")
def head():
    studio = Studio(ball_model())
    return studio.edit(studio.from_seed(3))


@pytest.fixture(scope="module")
def result(head, tmp_path_factory):
    folder = tmp_path_factory.mktemp("result") / "a: é%d"
    everything = {"mesh": True, "gif": True, "webp": True, "depth": True}
    head.save(folder, Output(yaw=[-30, 0, 20], pitch=[0, 0, 10], size=SIZE, background="transparent", **everything))
    return folder


def pixels(path, mode=None):
    return np.asarray(Image.open(path).convert(mode)).astype(int)


def project(transforms, frame, world):
    to_world = np.array(frame["transform_matrix"])
    x, y, z = ((world - to_world[:3, 3]) @ to_world[:3, :3]).T
    return transforms["cx"] - transforms["fl_x"] * x / z, transforms["cy"] + transforms["fl_y"] * y / z


def test_run_json_lists_exactly_the_files(result):
    listed = json.loads((result / "run.json").read_text())["files"]
    assert sorted(listed) == sorted(name for name, data in contents(result).items() if data is not None)
    assert {"images/0002.png", "turntable.mp4", "sheet.jpg", "transforms.json", "subject.safetensors"} < set(listed)


def test_cameras_have_z_up_and_the_promised_signs(result):
    transforms = json.loads((result / "transforms.json").read_text())
    _, front, turned = transforms["frames"]
    assert np.allclose(front["transform_matrix"], [[1, 0, 0, 0], [0, 0, -1, -1], [0, 1, 0, 0], [0, 0, 0, 1]])
    across, down = project(transforms, turned, np.array([0, -RADIUS_M, 0]))
    assert across < SIZE / 2 - 5, "positive yaw turns the nose to the picture's left"
    assert down > SIZE / 2 + 3, "positive pitch raises the camera"
    landmarks = json.loads((result / "landmarks.json").read_text())
    assert np.allclose(landmarks["world"][1], [0, -0.08, 0.06])
    assert np.allclose(
        np.transpose(project(transforms, turned, np.array(landmarks["world"]))), landmarks["pixels"][2], atol=0.02
    )


def test_video_and_animations_show_the_frames(result, head):
    expected = [np.asarray(head.picture(*angles, SIZE)).astype(int) for angles in ((-30, 0), (0, 0), (20, 10))]
    with av.open(f"file:{result / 'turntable.mp4'}") as video:
        assert "trainedAlgorithmicMedia" in video.metadata["comment"]
        shown = {"mp4": [frame.to_ndarray(format="rgb24")[:SIZE, :SIZE] for frame in video.decode()]}
    for kind in ("gif", "webp"):
        animation, shown[kind] = Image.open(result / f"turntable.{kind}"), []
        for index in range(animation.n_frames):
            animation.seek(index)
            grey = Image.new("RGBA", animation.size, "#cccccc")
            shown[kind].append(np.asarray(Image.alpha_composite(grey, animation.convert("RGBA")))[..., :3])
    for kind, frames in shown.items():
        assert np.abs(np.array(frames) - expected).mean() < 3, kind
    assert np.abs(pixels(result / "sheet.jpg") - np.hstack(expected)).mean() < 3


def test_every_picture_is_marked_as_generated(result):
    marked = [data for name, data in contents(result).items() if name.endswith(("png", "jpg", "gif", "webp", "glb"))]
    assert len(marked) == 13 and all(b"/trainedAlgorithmicMedia" in data for data in marked)


def test_transparent_frames_have_alpha(result):
    alpha = pixels(result / "images/0001.png")[..., 3]
    radius = 3.6 * SIZE * math.tan(math.asin(RADIUS_M))
    assert alpha[0, 0] == 0 and alpha.sum() / 255 == pytest.approx(math.pi * radius**2, rel=0.01)


def test_the_mesh_overlays_the_frames(result):
    (mesh,) = trimesh.load(io.BytesIO((result / "head.glb").read_bytes()), "glb", process=False).geometry.values()
    assert mesh.volume == pytest.approx(4 / 3 * math.pi * RADIUS_M**3, rel=0.02), "closed, and facing outward"
    colours = trimesh.visual.uv_to_color(mesh.visual.uv, mesh.visual.material.baseColorTexture)[:, :3]
    world = mesh.vertices[:, [0, 2, 1]] * (1, -1, 1)
    transforms = json.loads((result / "transforms.json").read_text())
    for frame in transforms["frames"]:
        facing = world @ np.array(frame["transform_matrix"])[:3, 2] > 0.05
        across, down = project(transforms, frame, world[facing])
        seen = pixels(result / frame["file_path"])[down.astype(int), across.astype(int), :3]
        assert np.median(np.abs(seen - colours[facing])) <= 3


def test_the_mesh_keeps_only_what_shows_of_see_through_layers(head):
    solid, lens = head.surface.solid, torch.zeros(4, 49, 65)
    lens[:, 20:28, 28:38] = 0.6
    layered = Studio(head.model).edit(head.subject)
    layered.surface = replace(head.surface, fringe=Layer(solid.points, lens * 0), visor=Layer(solid.points * 1.1, lens))
    meshes = trimesh.load(io.BytesIO(layered.glb()), "glb").geometry
    assert list(meshes) == ["head", "visor"] and meshes["visor"].visual.material.alphaMode == "BLEND"
    assert meshes["visor"].vertices[:, 2].min() > 0.08


def test_a_view_does_not_depend_on_the_others_or_on_threads(head, tmp_path, monkeypatch):
    head.save(tmp_path / "one", Output(yaw=20, size=64, background="navy"))
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    head.save(tmp_path / "many", Output(yaw=[-20, -10, 0, 10, 20, 30], size=64, background="navy"))
    assert (tmp_path / "one/images/0000.png").read_bytes() == (tmp_path / "many/images/0004.png").read_bytes()
    assert tuple(pixels(tmp_path / "one/images/0000.png")[0, 0]) == (0, 0, 128)


def test_memory_is_flat_in_frames(head, tmp_path, monkeypatch):
    monkeypatch.setattr("nerf_diffusion.rendering.raster.SAMPLES_ACROSS", 1)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 1)
    peaks = []
    for frames in (10, 50):
        tracemalloc.start()
        head.save(tmp_path / str(frames), Output(frames=frames, size=256))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 10 * 256 * 256 * 3, "forty more frames may not take the room of ten"


@pytest.mark.parametrize("limit", [2_000, 25_000], ids=["a frame", "the video"])
def test_a_full_disk_gets_one_line_and_keeps_the_earlier_result(head, tmp_path, monkeypatch, limit):
    monkeypatch.setattr("nerf_diffusion.rendering.raster.SAMPLES_ACROSS", 1)
    head.save(tmp_path, Output(frames=1, size=32))
    before, limits = contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limits[1]))
    try:
        with pytest.raises(UserError, match=r"^Cannot write .*: File too large\.$"):
            head.save(tmp_path, Output(frames=60, size=128, fps=2), overwrite=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == before


def test_progress_can_cancel(studio, tmp_path):
    def progress(stage, done, total):
        if done == 2:
            raise KeyboardInterrupt

    studio.progress = progress
    with pytest.raises(KeyboardInterrupt):
        studio.edit(studio.from_seed(0)).save(tmp_path / "out", Output(size=32))
    assert not contents(tmp_path)


@pytest.mark.parametrize("consistency", ["baked", "paper"])
def test_run_json_reproduces_an_edit(studio, tmp_path, consistency):
    asked = Settings(consistency=consistency, noise_seed=4, guidance=20)
    studio.edit(studio.from_seed(5), "pink", asked).save(tmp_path / "first", Output(frames=2, size=48))
    run = json.loads((tmp_path / "first/run.json").read_text())
    assert run["settings"]["steps"] == 3 and run["model"]["parts"]["backbone"]["fingerprint"]
    subject = studio.from_file(tmp_path / "first/subject.safetensors")
    studio.edit(subject, settings=Settings(**run["settings"])).save(tmp_path / "again", Output(**run["output"]))
    assert contents(tmp_path / "again") == contents(tmp_path / "first")
    assert np.abs(pixels(tmp_path / "first/images/0000.png") - studio.edit(subject).picture(size=48)).mean() > 1


@settings(derandomize=True, deadline=None)
@given(st.integers(8, 500), st.floats(1, 90), st.floats(0, 30))
def test_the_loop_is_closed_and_in_range(frames, yaw_limit, pitch_limit):
    angles = np.array(Output(frames=frames).angles(yaw_limit, pitch_limit))
    assert len(angles) == frames and (np.abs(angles) <= (yaw_limit, pitch_limit)).all() and not angles[0].any()
    steps = np.linalg.norm(angles - np.roll(angles, 1, axis=0), axis=1)
    assert steps[0] <= steps[1:].max() + 1e-9, "the last frame leads into the first"
