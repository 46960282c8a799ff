"""The first photo's download reports its progress, and can be cancelled even while it stalls."""

import threading

import pytest

from nerf_diffusion.perception import download


def test_a_stalled_download_shows_its_megabytes_and_can_be_cancelled(monkeypatch):
    resume, stopped, reports = threading.Event(), threading.Event(), []

    def stalling(repository, name, tqdm_class):
        with tqdm_class(total=88e6, initial=0) as bar:
            bar.update(30e6)
            resume.wait(30)
            with pytest.raises(download.CancelledError):
                bar.update(1e6)
            stopped.set()

    def progress(*report):
        reports.append(report)
        if report[1]:
            raise KeyboardInterrupt

    monkeypatch.setattr(download, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(download, "hf_hub_download", stalling)
    with pytest.raises(KeyboardInterrupt):
        download.fetch_encoder(progress)
    assert reports[-1][0].startswith("Downloading") and reports[-1][1:] == (30, 88) and not stopped.is_set()
    resume.set()
    assert stopped.wait(30)
