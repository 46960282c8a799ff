import json
import tracemalloc

import pytest
import torch

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.media.cameras import save_landmarks, save_transforms

FRONT = Camera.orbit(0, 0, 1, 2)


def test_lenses_that_differ_are_written_with_their_frames(tmp_path):
    save_transforms(tmp_path / "t.json", [FRONT, Camera.orbit(0, 0, 2, 4)], (100, 50), [{}, {}], {})
    written = json.loads((tmp_path / "t.json").read_text())
    assert "fl_x" not in written and written["version"] == 2
    assert [(frame["fl_x"], frame["w"], frame["h"]) for frame in written["frames"]] == [(200, 100, 50), (400, 100, 50)]


def test_moving_landmarks_are_written_in_flat_memory(tmp_path):
    peaks = []
    for count in (20, 200):
        tracemalloc.start()
        moving = (torch.tensor([frame / 1000, 0.1, 0]).repeat(100, 1) for frame in range(count))
        save_landmarks(tmp_path / "l.json", moving, [FRONT] * count, 100)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    written = json.loads((tmp_path / "l.json").read_text())
    assert written["world_by_frame"][150][0] == [0.15, 0, 0.1] and written["pixels"][150][0] == pytest.approx([80, 30])
    assert peaks[1] < 2.5 * peaks[0] and [path.name for path in tmp_path.iterdir()] == ["l.json"]
