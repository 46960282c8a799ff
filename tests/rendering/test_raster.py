"""The rasteriser against an analytic sphere, and against rays cast one by one."""

import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.geometry.surface import Layer, Surface, TexturedMesh
from nerf_diffusion.imaging.maps import fill
from nerf_diffusion.rendering.interpolation import depth_map, texel_points
from nerf_diffusion.rendering.kernels import compiled
from nerf_diffusion.rendering.projection import Lift, Visibility
from nerf_diffusion.rendering.raster import draw, pictures

RADIUS, SIZE = 0.1, 128


def colour_at(points):
    return 0.5 + 4 * points


def sphere():
    around, down = torch.meshgrid(
        torch.linspace(-torch.pi, torch.pi, 193), torch.linspace(0, torch.pi, 97), indexing="xy"
    )
    points = RADIUS * torch.stack([down.sin() * around.sin(), down.cos(), down.sin() * around.cos()], dim=-1)
    return Layer(points, F.pad(colour_at(points), (0, 1), value=1).permute(2, 0, 1))


@settings(derandomize=True, deadline=None, max_examples=12)
@given(st.floats(-180, 180), st.floats(-60, 60), st.floats(0.6, 1.5))
def test_depth_colour_and_outline_are_the_spheres(yaw, pitch, distance):
    camera = Camera.orbit(yaw, pitch, distance, 2.5)
    rays = camera.rays(SIZE)
    a, b = rays.square().sum(-1), rays @ camera.position
    root = b**2 - a * (distance**2 - RADIUS**2)
    depth, inside = (-b - root.clamp_min(0).sqrt()) / a, root > 0.002

    frame = draw(Surface(sphere()), camera, SIZE)
    rgba = torch.from_numpy(frame.rgba) / 255
    assert (torch.from_numpy(frame.depth) - depth)[inside].abs().max() < 2e-4
    assert (rgba[..., :3] - colour_at(camera.points(depth)))[inside].abs().max() < 2.5 / 255
    disc = torch.pi * (2.5 * SIZE) ** 2 * RADIUS**2 / (distance**2 - RADIUS**2)
    assert abs(rgba[..., 3].sum() / disc - 1) < 0.005


def test_a_see_through_layer_is_blended_in_front_and_hidden_behind():
    def pane(z):
        corners = torch.tensor([[[-0.2, 0.23, z], [0.2, 0.23, z]], [[-0.2, -0.2, z], [0.2, -0.2, z]]])
        return Layer(corners, torch.tensor([1, 0, 0, 0.5])[:, None, None].expand(4, 2, 2))

    camera = Camera.orbit(0, 0, 1, 2.5)
    bare, before, behind = (
        draw(Surface(sphere(), layer), camera, SIZE).rgba / 1 for layer in (None, pane(0.15), pane(-0.15))
    )
    assert abs(before[64, 70] - (bare[64, 70] / 2 + [127.5, 0, 0, 127.5])).max() < 2
    assert (behind[64, 70] == bare[64, 70]).all() and behind[64, 108].tolist() == [255, 0, 0, 128]


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(0, 2**31), st.floats(-180, 180))
def test_any_triangles_in_any_parts_are_hit_where_rays_hit_them(seed, yaw):
    corners = 0.25 * (torch.rand(12, 3, 3, generator=torch.Generator().manual_seed(seed)) - 0.5)
    camera, faces = Camera.orbit(yaw, 20, 1, 3), torch.arange(12).view(4, 3).int()
    meshes = [Mesh(some.reshape(12, 3), faces, torch.full((12, 2), 0.5)) for some in corners.chunk(3)]
    skin, hair, clothes = (
        TexturedMesh(mesh, F.pad(colour, (0, 1), value=1)[:, None, None])
        for mesh, colour in zip(meshes, torch.eye(3), strict=True)
    )

    # Solve camera + depth * ray = corner + b * edge + c * edge for every ray and triangle.
    rays, edges = camera.rays(48).view(-1, 1, 3, 1), (corners[:, 1:] - corners[:, :1]).mT
    system = torch.cat([rays.expand(-1, 12, 3, 1), -edges.expand(len(rays), 12, 3, 2)], -1).double()
    depth, b, c = torch.linalg.solve(system, (corners[:, 0] - camera.position).double()[None, ..., None])[
        ..., 0
    ].unbind(-1)
    hit = (b > 0) & (c > 0) & (b + c < 1) & (system.det() < 0)
    nearest, face = depth.where(hit, torch.inf).min(1)

    assert ((depth_map(meshes, camera, 48).flatten() - nearest.nan_to_num(posinf=0)).abs() > 1e-4).sum() <= 2
    drawn = torch.from_numpy(draw(Surface(skin, hair=hair, clothes=clothes), camera, 48).rgba).view(-1, 4)
    pure = (drawn[:, :3].amax(1) == 255) & (drawn[:, 3] == 255)
    assert torch.equal(drawn[pure, :3].argmax(1), face[pure] // 4) and hit.any(1)[pure].all()


def test_every_texel_has_a_place_and_its_own_where_a_face_uses_it():
    corners = torch.tensor([[0.25, 0.25], [0.25, 0.75], [0.75, 0.25], [0.75, 0.75]])
    square = Mesh(F.pad(corners, (0, 1)), torch.tensor([[0, 1, 2], [3, 2, 1]]).int(), corners)
    points, centres = texel_points(square, (8, 16)), (torch.arange(16) + 0.5) / 16
    assert points[..., 0].allclose(centres.clamp(4.5 / 16, 11.5 / 16).expand(8, 16))


def test_only_faces_with_something_on_them_are_shown():
    texture = torch.zeros(4, 41, 41)
    texture[3, 5, 35] = 1
    patch = Layer(torch.rand(5, 5, 3), texture)
    assert patch.shown_faces.tolist() == [[3, 8, 4], [9, 4, 8]]


def test_lifting_views_gives_back_the_texture():
    layer, cameras = sphere(), [Camera.orbit(yaw, 0, 1, 2.5) for yaw in (-35, 0, 35)]
    lift = Lift(layer.points, [Visibility([layer.mesh], camera) for camera in cameras])
    front, back = layer.points[..., 2] > 0.05, layer.points[..., 2] < -0.07
    assert lift.seen[0][front].min() > 0.99 and lift.seen[0][back].max() == 0
    lifted = fill(lift(pictures(Surface(layer), cameras, 256)), lift.seen)
    assert (lifted - layer.texture[:3])[:, front].abs().max() < 0.01


def test_it_compiles_where_no_cache_can_be_written(monkeypatch):
    monkeypatch.setattr("numba.core.caching.CacheImpl._locator_classes", [])
    assert compiled(lambda value: value + 1)(1) == 2


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.integers(2, 40), st.integers(2, 40), st.integers(1, 700), st.integers(1, 70))
def test_a_texture_of_any_size_fills_a_frame_of_any_shape(rows, columns, width, height):
    texture = F.pad(
        torch.rand(3, rows, columns, generator=torch.Generator().manual_seed(rows)), (0,) * 5 + (1,), value=1
    )
    camera = Camera(Camera.orbit(0, 0, 1, 1).to_head, 1, (0.5, height / width / 2))
    uv = torch.tensor([[0.0, 0], [1, 0], [0, 1], [1, 1]])
    corners = F.pad((uv - 0.5) * torch.tensor([1, -height / width]), (0, 1))
    square = TexturedMesh(Mesh(corners, torch.tensor([[0, 2, 1], [3, 1, 2]]).int(), uv), texture)
    factor = min(max(round(1024 / max(width, height)), 2), 8)
    wanted = F.avg_pool2d(F.interpolate(texture[None], (height * factor, width * factor), mode="bilinear"), factor)[0]
    drawn = torch.from_numpy(draw(Surface(square), camera, width, height).rgba).permute(2, 0, 1) / 255
    assert (drawn - wanted).abs().max() < 4 / 255


def test_faces_behind_the_camera_or_at_no_place_leave_the_rest_alone():
    layer, camera = sphere(), Camera.orbit(0, 0, 1, 2.5)
    vertices = torch.tensor([[0, 0, 2], [0, 1, 2], [1, 0, 2], [0, 0, 1], [torch.inf, 0, 0], [torch.nan] * 3])
    faces = torch.tensor([[0, 1, 2], [0, 2, 1], [0, 1, 3], [3, 4, 5], [5, 4, 3]]).int()
    wild = TexturedMesh(Mesh(vertices, faces, torch.full((6, 2), 9.0)), torch.ones(4, 2, 2))
    assert (draw(Surface(layer, hair=wild), camera, 64).rgba == draw(Surface(layer), camera, 64).rgba).all()
