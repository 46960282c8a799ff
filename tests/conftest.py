"""Fixtures that several test folders share."""

import os
import sys
from functools import cache
from types import SimpleNamespace

import pytest
import torch
from PIL import Image

import nerf_diffusion
from tests import stand_ins

# The workers have a core each. The variable reaches the processes that tests start.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ["OMP_NUM_THREADS"] = "1"
    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def compact():
    """The built-in model, loaded once."""
    return nerf_diffusion.Studio(device="cpu")


@pytest.fixture(scope="session")
def seeded(compact):
    """`compact.from_seed`, which builds each head once."""
    return cache(compact.from_seed)


@pytest.fixture(scope="session")
def seed_3(seeded):
    """A subject with hair."""
    return seeded(3)


@pytest.fixture(scope="session")
def portrait(compact, seeded):
    """A picture of a face that is nobody's."""
    return compact.edit(seeded(1)).picture(size=640, background="#8a9bb0")


@pytest.fixture(scope="session")
def group(compact, seeded, portrait):
    """`portrait` on the right, and a smaller person on the left."""
    picture = Image.new("RGB", (1120, 640), "#8a9bb0")
    picture.paste(compact.edit(seeded(4)).picture(size=440, background="#8a9bb0"), (20, 200))
    picture.paste(portrait, (480, 0))
    return picture


@pytest.fixture
def studio():
    """A studio whose people are painted balls."""
    return nerf_diffusion.Studio(stand_ins.ball_model())


@pytest.fixture
def red_faces(monkeypatch):
    """Every red disc in a photo counts as a face."""
    finder = SimpleNamespace(find_faces=stand_ins.find_red_discs)
    monkeypatch.setitem(sys.modules, "nerf_diffusion.perception.finder", finder)
    monkeypatch.setattr("nerf_diffusion.perception.download.fetch_encoder", lambda progress: None)
    monkeypatch.setattr("nerf_diffusion.api.provenance.reader_hashes", lambda model: {})


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """Run a command line in an empty folder, in this process."""
    from nerf_diffusion.cli import run

    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        status = run(list(map(str, arguments)))
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return call


@pytest.fixture
def ball_command(command, monkeypatch):
    """`command`, with the model of balls in place of any other."""
    monkeypatch.setattr("nerf_diffusion.api.studio.load_model", stand_ins.ball_model)
    return command
