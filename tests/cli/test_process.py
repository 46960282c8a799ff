import gc
import os
import subprocess
import sys

from nerf_diffusion.imports import imported


def test_a_command_samples_without_diffusers_optional_libraries_and_leaves_them_importable():
    script = """
import atexit, sys
from nerf_diffusion.cli import process
from nerf_diffusion.cli.flags import ModelFlags

def command():
    atexit.register(print, "handlers ran", end="")
    assert ModelFlags(device="cpu").open(None).model.control.network
    assert not {"accelerate", "peft", "scipy.stats", "transformers"} & set(sys.modules)
    import scipy.cluster
    return 3

process.own(command)
"""
    buffered = os.environ | {"PYTHONUNBUFFERED": ""}
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=buffered)
    assert (ended.returncode, ended.stdout, ended.stderr) == (3, "handlers ran", "")


def test_an_import_pauses_the_collector_and_leaves_it_as_it_was(tmp_path, monkeypatch):
    (tmp_path / "watcher.py").write_text("import gc; collecting = gc.isenabled()")
    monkeypatch.syspath_prepend(tmp_path)
    assert not imported("watcher").collecting and gc.isenabled() and not gc.get_freeze_count()
