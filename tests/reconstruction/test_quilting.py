"""What no view shows, on a known head that is painted with known patterns."""

from dataclasses import replace

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.head.parts import Materials, Person
from nerf_diffusion.imaging.maps import blur, luminance, resize
from nerf_diffusion.reconstruction.quilting import Quilt
from nerf_diffusion.reconstruction.rendered import observe_person
from nerf_diffusion.rendering.interpolation import interpolate_view, sample_view
from nerf_diffusion.rendering.raster import pictures

SIZE = 384


@settings(derandomize=True, max_examples=8, deadline=None)
@given(st.integers(0, 1000))
def test_each_place_takes_the_nearest_patch_at_its_true_size_and_angle(seed):
    random = torch.Generator().manual_seed(seed)
    steps = torch.arange(150) / 1000
    points = F.pad(torch.stack(torch.meshgrid(steps, steps, indexing="xy"), dim=-1), (0, 1))
    centres = points.view(-1, 3)[torch.randint(150**2, (40,), generator=random)]
    ways = F.pad(F.normalize(torch.randn(40, 2, generator=random)), (0, 1))
    normals = torch.tensor([0, 0, 1.0]).expand(40, 3)
    frames = torch.stack([ways / 0.04, torch.linalg.cross(ways, normals) / 0.012, normals], dim=1)
    ramp = torch.linspace(-1, 1, 200)
    patch = torch.stack([*torch.meshgrid(ramp, ramp, indexing="ij"), torch.zeros(200, 200), torch.ones(200, 200)], -1)
    detail = torch.zeros(3, 150, 150)
    Quilt(centres, frames, torch.zeros(40).long(), patch[None]).sew(points, torch.ones(150, 150).bool(), detail)

    local = torch.einsum("pij,hwpj->hwpi", frames, points[:, :, None] - centres)
    distances, nearest = local.norm(dim=-1).topk(2, largest=False)
    alone = (distances[..., 1] - distances[..., 0] > 0.3) & (distances[..., 0] < 1)
    expected = local[alone][torch.arange(alone.sum()), nearest[alone][:, 0], :2]
    assert alone.sum() > 2000 and (detail[:2, alone].T - expected).abs().max() < 0.03


def seen_from(person, yaw):
    camera = Camera.orbit(yaw, 0, 1, 2.3)
    meshes, maps = zip(*((part.mesh, part.materials) for part in person.opaque), strict=True)
    return pictures(person.surface(), [camera], SIZE)[0], Materials.unpack(sample_view(meshes, maps, camera, SIZE)[0])


@pytest.fixture(scope="module")
def reconstructor(compact):
    return compact.model.prior.reconstructor


@pytest.fixture(scope="module")
def person(reconstructor, seed_3):
    """Flat skin, striped hair, and a red and blue check whose collar is painted up both sides of a bare throat."""
    front = observe_person(Person.from_code(seed_3.code))
    size, parts = front.colour.shape[-1], front.parts
    x, y, _ = front.camera.points(torch.ones(size, size)).unbind(-1)
    neck = resize(
        torch.stack([(x.abs() > 0.042) & (y < -0.105), (x.abs() < 0.042) & (y > -0.2)]).float(), parts.skin.shape[-1]
    )
    moved = parts.skin * neck[0] - parts.clothes * neck[1]
    parts = replace(parts, skin=parts.skin - moved, clothes=parts.clothes + moved)
    squares = ((x * 300).sin() * (y * 300).sin() > 0).float()
    check = torch.stack([0.1 + 0.6 * squares, 0.1 + 0 * squares, 0.7 - 0.6 * squares])
    colour = torch.tensor([0.75, 0.55, 0.45])[:, None, None].expand(3, size, size)
    colour = colour.lerp(check, resize(parts.clothes, size)).lerp(
        0.3 + 0.1 * (x * 1500).sin(), resize(parts.hair, size)
    )
    return reconstructor.build(replace(front, colour=colour, parts=parts))


def test_a_pattern_keeps_both_its_colours_on_the_back(person):
    (red, _, blue), materials = seen_from(person, 180)
    redder = (red - blue)[materials.cloth[0] > 0.99]
    assert (redder > 0.25).float().mean() > 0.2 and (redder < -0.25).float().mean() > 0.2


def test_strands_hang_down_the_back(person):
    picture, materials = seen_from(person, 180)
    within = blur(materials.hair, 4)[0] > 0.99
    down, across = (each[within].abs().mean() for each in torch.gradient(luminance(picture)[0]))
    assert across > 0.01 and across > 1.5 * down


def test_a_collar_beside_a_bare_throat_does_not_stain_the_neck(person):
    skin, camera = person.skin, Camera.orbit(60, 0, 1, 2.3)
    places, _ = interpolate_view([skin.mesh], [torch.cat([skin.mesh.vertices, skin.mesh.normals], 1)], camera, SIZE)
    side = (places[..., 1] < -0.105) & (places[..., 3] > 0.7)
    cloth = Materials.unpack(sample_view([skin.mesh], [skin.materials], camera, SIZE)[0]).cloth[0]
    assert side.sum() > 100 and cloth[side].mean() < 0.02


def test_an_ear_that_was_not_seen_has_folds(person, reconstructor):
    skin, camera = person.skin, Camera.orbit(80, 0, 1, 4)
    ears = interpolate_view([skin.mesh], [reconstructor.template.ears[:, None]], camera, SIZE)[0][..., 0] > 0.9
    brightness = luminance(sample_view([skin.mesh], [skin.texture[:3]], camera, SIZE)[0])
    assert (brightness - blur(brightness, 4))[0, blur(ears[None].float(), 2)[0] > 0.95].std() > 0.035
