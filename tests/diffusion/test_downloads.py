"""Fetching published models. No test here reaches a hub."""

import json
import os
import re
import socket
import subprocess
import sys
from types import SimpleNamespace

import pytest
import torch
from huggingface_hub import constants
from huggingface_hub.utils import filter_repo_objects

from nerf_diffusion.diffusion import downloads
from nerf_diffusion.diffusion.any_prompt import DEPTH_CONTROLNET, IP_ADAPTER, PublishedParts
from nerf_diffusion.diffusion.stable import controlnet_download, pipeline_download
from nerf_diffusion.errors import UserError

REVISION = "a" * 40


@pytest.fixture
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    return tmp_path


def test_offline_the_message_names_every_model_and_the_size(empty_cache):
    with pytest.raises(UserError, match=r"v1-5, lllyasviel/\S+, h94/IP-Adapter \(about 9.5 GB, once\).*connection"):
        PublishedParts("sd15", DEPTH_CONTROLNET, IP_ADAPTER, torch.device("cpu"), "float32").load_backbone()


def test_offline_what_is_cached_still_opens(empty_cache):
    repository = empty_cache / "models--some--one"
    (snapshot := repository / "snapshots" / REVISION).mkdir(parents=True)
    (snapshot / "diffusion_pytorch_model.safetensors").touch()
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(snapshot.name)
    assert downloads.fetch(controlnet_download("some/one")) == [downloads.Fetched(snapshot, None, REVISION)]


class Hub:
    """Lists files with their gigabytes, and notes what is asked for and what had been said by then."""

    def __init__(self, folder, caplog):
        self.folder, self.caplog, self.cached, self.fetched = folder, caplog, set(), []
        self.files = {"unet/diffusion_pytorch_model.non_ema.safetensors": 100, "v1-5-pruned.safetensors": 100}
        for stem, size in (("unet/diffusion_pytorch_model", 3), ("text_encoder/model", 1)):
            self.files |= {f"{stem}.safetensors": size, f"{stem}.fp16.safetensors": size / 2, f"{stem}.bin": 100}
        (folder / "unet").mkdir(parents=True)
        index = {"unet": ["diffusers", "UNet"], "text_encoder": ["transformers", "CLIP"], "safety_checker": [None] * 2}
        (folder / "model_index.json").write_text(json.dumps(index))
        self.configure(in_channels=4)

    def configure(self, **unet):
        (self.folder / "unet/config.json").write_text(json.dumps({"out_channels": 4} | unet))

    def __call__(self, source, allow_patterns, dry_run=False, revision=None, local_files_only=False):
        names = list(filter_repo_objects(self.files, allow_patterns=allow_patterns))
        if dry_run:
            return [
                SimpleNamespace(filename=name, file_size=self.files[name] * 1e9, will_download=name not in self.cached)
                for name in names
            ]
        self.fetched += [(name, revision, self.caplog.text) for name in names]
        return self.folder


@pytest.fixture
def hub(monkeypatch, caplog, tmp_path):
    monkeypatch.setattr(downloads, "snapshot_download", hub := Hub(tmp_path / REVISION, caplog))
    return hub


@pytest.mark.parametrize(("halves", "variant", "size"), [(False, None, "4.0"), (True, "fp16", "2.0")])
def test_the_size_of_just_what_is_needed_is_announced_first(hub, halves, variant, size):
    (fetched,) = downloads.fetch(pipeline_download("a/backbone", halves))
    assert (fetched.variant, fetched.revision, len(hub.fetched)) == (variant, REVISION, 2)
    for name, revision, said in hub.fetched:
        assert ("fp16" in name) == halves and revision == REVISION and f"Downloading {size} GB" in said


def test_whole_precision_in_the_cache_is_not_fetched_again_in_half(hub):
    hub.cached = {name for name in hub.files if "fp16" not in name}
    assert downloads.fetch(pipeline_download("a/backbone", halves=True))[0].variant is None and not hub.fetched


def test_a_backbone_that_cannot_work_is_refused_before_its_weights_are_fetched(hub):
    hub.configure(in_channels=9)
    with pytest.raises(UserError, match="inpainting"):
        downloads.fetch(pipeline_download("a/backbone"))
    hub.configure(in_channels=4)
    hub.files = {name: size for name, size in hub.files.items() if not name.startswith("text_encoder/model.")}
    with pytest.raises(UserError, match=r"no text_encoder/model\.safetensors"):
        downloads.fetch(pipeline_download("a/backbone"))
    assert not hub.fetched


@pytest.mark.parametrize("scheme", ["socks5", "socks"])
def test_a_socks_proxy_that_does_not_answer_gets_one_line(scheme, tmp_path):
    with socket.socket() as ours:  # bound and not listening, so it refuses
        ours.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{ours.getsockname()[1]}"
        plain = {name: value for name, value in os.environ.items() if not re.search("proxy|^HF_", name, re.I)}
        proxied = {"ALL_PROXY": f"{scheme}://{address}", "HF_ENDPOINT": f"http://{address}", "HF_HOME": str(tmp_path)}
        script = (
            "from nerf_diffusion import UserError\nfrom nerf_diffusion.diffusion.downloads import Download, fetch\n"
            "try: fetch(Download('some/one', (), list, 1))\nexcept UserError as error: print(error)"
        )
        result = subprocess.run([sys.executable, "-c", script], env=plain | proxied, capture_output=True, text=True)
    assert result.returncode == 0 and result.stdout.startswith("Cannot download") and result.stdout.count("\n") == 1
