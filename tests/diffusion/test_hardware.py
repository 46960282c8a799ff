"""Choosing a device, on a stand-in for a machine with two cards."""

import pytest
import torch

from nerf_diffusion.diffusion.hardware import pick_device
from nerf_diffusion.errors import UserError


@pytest.fixture
def cards(monkeypatch):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda check_available: torch.device("cuda"))
    monkeypatch.setattr(torch.accelerator, "device_count", lambda: 2)
    monkeypatch.setattr(torch, "ones", lambda *_, **__: torch.zeros(1))


def test_a_card_that_cannot_run_a_kernel_is_not_the_default(cards, monkeypatch, caplog):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    assert pick_device(None).type == "cuda"
    monkeypatch.setattr(torch, "ones", no_kernel)
    assert pick_device(None).type == "cpu" and "no kernel image" in caplog.text
    with pytest.raises(UserError, match="cannot run"):
        pick_device("cuda")


def test_under_torchrun_each_process_takes_its_own_card(cards, monkeypatch):
    monkeypatch.setenv("LOCAL_RANK", "1")
    assert pick_device(None).index is None
    monkeypatch.setenv("TORCHELASTIC_RUN_ID", "none")
    assert [pick_device(name).index for name in (None, "cuda", "cuda:0")] == [1, 1, 0]
