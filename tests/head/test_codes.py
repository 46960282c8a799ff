"""Storing a person, and refusing a file that would crash the rasteriser."""

from dataclasses import replace

import pytest
import torch

from nerf_diffusion import UserError
from nerf_diffusion.head.parts import Person
from nerf_diffusion.storage import read_tensors, write_tensors
from tests.people import ball_person
from tests.test_stored import FROM_PHOTO

PERSON = replace(ball_person(), worn={"hat": ball_person(hat_m=0.03).hair})
CODE = PERSON.code()


def test_a_person_comes_back_from_their_code():
    person, again = PERSON, Person.from_code(CODE)
    assert list(again.surface().parts) == ["solid", "hair", "clothes", "hat", "fringe", "visor"]
    for before, after in zip(person.surface().parts.values(), again.surface().parts.values(), strict=True):
        assert torch.equal(before.mesh.vertices, after.mesh.vertices) and torch.equal(before.mesh.uv, after.mesh.uv)
        assert (before.texture - after.texture).abs().max() < 0.51 / 255
        assert (before.materials - after.materials).abs().max() < 0.51 / 255
    assert torch.equal(person.identity, again.identity) and len(CODE["skin.texture"]) == 3


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("skin.faces", lambda faces: faces + 1),
        ("hair.faces", lambda faces: faces - 1),
        ("hair.faces", lambda faces: faces[:0]),
        ("hair.faces", lambda faces: faces.float()),
        ("clothes.uv", lambda uv: uv[1:]),
        ("clothes.uv", lambda uv: uv * torch.nan),
        ("fringe.vertices", lambda vertices: vertices * 100),
        ("skin.texture", lambda texture: texture[:2]),
        ("skin.texture", lambda texture: texture[:, :, :1].expand(-1, -1, 5000)),
        ("glasses.materials", lambda _: None),
        ("worn.hat.faces", lambda faces: faces + 1),
        ("worn.hat.uv", lambda _: None),
        ("skin.vertices", lambda _: None),
        ("landmarks", lambda landmarks: landmarks[1:]),
        ("identity", lambda identity: identity / 0),
    ],
)
def test_a_damaged_code_is_refused(name, damage):
    code = {key: value for key, value in (CODE | {name: damage(CODE[name])}).items() if value is not None}
    with pytest.raises(UserError, match=f"damaged: its {name.replace('.', ' ')}"):
        Person.from_code(code)


@pytest.mark.parametrize(
    "damage", [{"radius": torch.full((9, 9), torch.nan)}, {"texture": torch.zeros(3, 8, 8)}, {"hair": torch.zeros(0)}]
)
def test_a_damaged_version_1_code_is_refused(compact, damage):
    with pytest.raises(UserError, match="damaged"):
        Person.from_code({**compact.from_file(FROM_PHOTO).code, **damage})


def test_a_version_1_scarf_is_not_taken_for_hair(compact):
    code = dict(compact.from_file(FROM_PHOTO).code)
    scarf = code["hair"].clone()
    scarf[..., :30] = 0  # the side of a scarf is often taken for hair
    hairs = (Person.from_code(code | {"cloth": cloth}).skin.materials[0] for cloth in (code["cloth"], scarf))
    assert [bool(hair.any()) for hair in hairs] == [True, False]


def test_a_file_is_small_and_its_pictures_are_checked(compact, seed_3, tmp_path):
    seed_3.save(path := tmp_path / "subject")
    assert path.stat().st_size < 0.6 * sum(tensor.nbytes for tensor in seed_3.code.values())
    tensors, content = read_tensors(path, "subject", 2)
    name, (channels, height, width) = next(iter(content["pictures"].items()))
    for shape, data in (
        ((channels, width + 1, height), tensors[f"code.{name}"]),
        ((4, 50_000, 50_000), tensors[f"code.{name}"]),
        ((channels, height, width), tensors[f"code.{name}"][:100]),
        ((channels, height, width), torch.ones(9)),
    ):
        write_tensors(path, "subject", 2, tensors | {f"code.{name}": data}, content | {"pictures": {name: shape}})
        with pytest.raises(UserError, match="damaged"):
            compact.from_file(path)
