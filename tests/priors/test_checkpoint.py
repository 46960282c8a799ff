"""Opening a .pkl runs nothing from it, and every bad one is refused in a line that names the cause."""

import contextlib
import io
import pickle
from pathlib import Path

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from nerf_diffusion.errors import UserError
from nerf_diffusion.priors.loading import load_prior, locate_prior
from nerf_diffusion.priors.published.checkpoint import read_checkpoint
from nerf_diffusion.priors.published.generator import Aggregated
from tests.published import BUNDLED, contents, write_checkpoint

SMALL = (BUNDLED / "stylenerf_narrow_headcfg.pkl").read_bytes()


class Call:
    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


def refusal(path):
    with pytest.raises(UserError) as caught:
        load_prior(path)
    assert "\n" not in str(caught.value)
    assert str(path) in str(caught.value)
    return str(caught.value)


def test_a_call_in_the_file_is_not_made_and_does_not_stop_it_loading(tmp_path):
    mark = tmp_path / "mark"
    pickle.loads(pickle.dumps(Call(open, str(mark), "w"))).close()
    mark.unlink()  # so pickle itself would have made it
    options, tensors = contents("stylenerf_narrow_headcfg")
    path = write_checkpoint(tmp_path / "a.pkl", options | {"extra": Call(open, str(mark), "w")}, tensors)
    assert load_prior(path).name == "StyleNeRF"
    assert not mark.exists()


def test_a_call_inside_a_tensors_bytes_is_not_made(tmp_path):
    mark, generator = tmp_path / "mark", torch.nn.Module()
    storage = Call(torch.storage._load_from_bytes, pickle.dumps(Call(open, str(mark), "w")))
    generator._buffers["weight"] = Call(torch._utils._rebuild_tensor_v2, storage, 0, (1,), (1,), False, {})
    (tmp_path / "a.pkl").write_bytes(pickle.dumps({"G_ema": generator}))
    assert "damaged" in refusal(tmp_path / "a.pkl")
    assert not mark.exists()


def test_tensors_keep_their_values_whatever_their_type_and_strides(tmp_path):
    whole = torch.arange(24.0).view(2, 3, 4)
    tensors = {"a.turned": whole.permute(2, 0, 1), "a.part": whole[1, 1:], "b": whole.half(), "c": torch.tensor(7)}
    read = read_checkpoint(write_checkpoint(tmp_path / "a.pkl", {}, tensors))[1].tensors
    torch.testing.assert_close(read, {name: tensor.float() for name, tensor in tensors.items()})


def test_references_between_options_are_followed():
    options = contents("stylenerf_narrow")[0]
    assert options["mapping_kwargs"]["num_layers"] == 8


def zipped():
    file = io.BytesIO()
    torch.save({}, file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (SMALL[:100], "truncated"),
        (SMALL[: len(SMALL) // 2], "truncated"),
        (SMALL[:-1], "truncated"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", "Git LFS pointer"),
        (b"<!DOCTYPE html><html>", "web page"),
        (b"\xff\xd8\xff\xe0", "not a StyleNeRF or EG3D"),
        (zipped(), "torch.save"),
        (pickle.dumps([1, 2]), "no generator named G_ema"),
        (pickle.dumps({"G_ema": 3}), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_named_for_what_they_are(tmp_path, data, cause):
    (tmp_path / "a.pkl").write_bytes(data)
    assert cause in refusal(tmp_path / "a.pkl").removeprefix(str(tmp_path))


@pytest.mark.parametrize(
    ("group", "name", "value"),
    [
        ("foreground_kwargs", "positional_encoding", "triplane"),
        ("foreground_kwargs", "use_viewdirs", True),
        ("background_kwargs", "final_sigmoid_act", True),
        ("upsampler_kwargs", "upsample_mode", "liif"),
        ("upsampler_kwargs", "use_noise", True),
        ("camera_kwargs", "depth_transform", "LogWarp"),
        ("camera_kwargs", "fov", "${nowhere}"),
        ("renderer_kwargs", "n_ray_samples", 10**9),
    ],
)
def test_an_unsupported_option_is_named(tmp_path, group, name, value):
    options, tensors = contents("stylenerf_narrow_headcfg")
    options["synthesis_kwargs"][group][name] = value
    assert f"{name}={value!r}" in refusal(write_checkpoint(tmp_path / "a.pkl", options, tensors))


@pytest.mark.parametrize(
    ("name", "tensor", "cause"),
    [
        ("synthesis.b128.conv1.bias", None, "lacks the tensor synthesis.b128.conv1.bias"),
        ("synthesis.b128.conv1.bias", torch.zeros(3), "has the shape [3]"),
        ("mapping.w_avg", torch.full((48,), torch.nan), "not finite"),
        ("synthesis.alpha", torch.tensor(0.4), "progressive training"),
        ("synthesis.fg_nerf.fc_in.weight", None, "neither StyleNeRF nor EG3D"),
    ],
)
def test_a_wrong_tensor_is_named(tmp_path, name, tensor, cause):
    options, tensors = contents("stylenerf_narrow_headcfg")
    assert cause in refusal(write_checkpoint(tmp_path / "a.pkl", options, tensors | {name: tensor}))


def test_options_that_contain_themselves_are_refused(tmp_path):
    options = {}
    options["a"] = options["b"] = options
    assert "damaged" in refusal(write_checkpoint(tmp_path / "a.pkl", options, {}))


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.randoms(use_true_random=False))
def test_damaged_bytes_raise_nothing_but_a_user_error(tmp_path_factory, random):
    data = bytearray(SMALL)
    for _ in range(6):
        data[random.randrange(len(data))] = random.randrange(256)
    path = tmp_path_factory.getbasetemp() / "damaged.pkl"
    path.write_bytes(data)
    with contextlib.suppress(UserError):
        assert load_prior(path).name == "StyleNeRF"


def test_only_a_hub_address_is_downloaded(monkeypatch, tmp_path):
    asked = []
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *address: asked.append(address) or "cached.pkl")
    assert "There is no prior" in refusal("models/ffhq_512.pkl")
    assert locate_prior("owner/repository:ffhq_512.pkl") == Path("cached.pkl")
    assert asked == [("owner/repository", "ffhq_512.pkl")]


@pytest.mark.parametrize("option", [{"sigma_type": "exp_truncated"}, {"white_background": True}])
def test_a_stylenerf_that_composites_in_another_way_is_refused(tmp_path, option):
    options, tensors = contents("stylenerf_narrow_headcfg")
    options["synthesis_kwargs"]["renderer_kwargs"] |= option
    assert next(iter(option)) in refusal(write_checkpoint(tmp_path / "a.pkl", options, tensors))


def test_eg3ds_planes_lie_where_its_file_says(tmp_path):
    options, tensors = contents("eg3d_narrow")
    assert options.pop("plane_axes")[18:] == [0, 0, 1, 1, 0, 0, 0, 1, 0]
    snapshot = pickle.loads(write_checkpoint(path := tmp_path / "a.pkl", options, tensors).read_bytes())
    snapshot["G_ema"].renderer = torch.nn.Module()
    snapshot["G_ema"].renderer.plane_axes = torch.eye(3)[torch.tensor([[0, 1, 2], [0, 2, 1], [2, 1, 0]])]
    path.write_bytes(pickle.dumps(snapshot, protocol=4))
    usual, tuned = load_prior(BUNDLED / "eg3d_narrow.pkl"), load_prior(path)
    point = torch.tensor([1.0, 2, 3])
    assert [(point @ prior.generator.onto_planes)[2].tolist() for prior in (usual, tuned)] == [[3, 1], [3, 2]]
    assert usual.options_hash != tuned.options_hash


def test_a_backdrop_at_the_end_of_stylenerfs_field_is_not_head():
    prior = load_prior(BUNDLED / "stylenerf_narrow_headcfg.pkl")
    generator, ones = prior.generator, torch.ones(1, 8, 8)
    last_sample = generator.far - (generator.far - generator.near) / (generator.samples - 1)  # that has a thickness
    for depth, alpha in ((1.0, 1), (1.07, 1), (last_sample, 0)):
        generator.aggregate = lambda *_, depth=depth: Aggregated(ones, ones.expand(3, 8, 8), depth * ones, ones)
        assert prior.render(prior.sample(0), [prior.camera(0, 0)], 8).alpha.mean() == pytest.approx(alpha, abs=0.01)
