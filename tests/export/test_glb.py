"""The file is read back here by the rules of glTF alone. tests/clients/ opens it in real programs."""

import io
import json
import struct
from dataclasses import replace

import numpy as np
import pytest
import torch
import trimesh
from scipy.spatial.transform import Rotation

from nerf_diffusion.animation.expression import NAMES, parse_expression
from nerf_diffusion.animation.pose import Angles, Pose
from nerf_diffusion.animation.rig import Rig
from nerf_diffusion.export.decimation import decimated
from nerf_diffusion.export.glb import glb
from nerf_diffusion.export.primitive import Primitive
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.mesh import Mesh, grid_mesh
from nerf_diffusion.geometry.surface import TexturedMesh
from nerf_diffusion.rendering.interpolation import interpolate_view
from tests.people import ball, ball_person

LAUGH = Pose(parse_expression("laugh"), head=Angles(20, -10, 5), eyes=(Angles(34), Angles(34)))
SHUT = Pose(parse_expression("neutral,eyeBlink=1"))


class File:
    def __init__(self, data):
        (length,) = struct.unpack_from("<I", data, 12)
        self.tree, self.buffer = json.loads(data[20 : 20 + length]), data[28 + length :]

    def stored(self, view, component):
        view = self.tree["bufferViews"][view]
        dtype = {5121: "u1", 5123: "u2", 5125: "u4", 5126: "f4"}[component]
        return np.frombuffer(self.buffer[view["byteOffset"] :][: view["byteLength"]], dtype)

    def values(self, index):
        accessor = self.tree["accessors"][index]
        if not (sparse := accessor.get("sparse")):
            return self.stored(accessor["bufferView"], accessor["componentType"]).reshape(accessor["count"], -1)
        dense, rows = np.zeros((accessor["count"], 3)), self.stored(*sparse["indices"].values())
        dense[rows] = self.stored(sparse["values"]["bufferView"], accessor["componentType"]).reshape(-1, 3)
        return dense

    def meshes(self, key=None):
        """By name: in the file's own pose, or at one key of its animation."""
        nodes = [dict(node) for node in self.tree["nodes"]]
        for channel in () if key is None else self.tree["animations"][0]["channels"]:
            sampler = self.tree["animations"][0]["samplers"][channel["sampler"]]
            track = self.values(sampler["output"]).reshape(len(self.values(sampler["input"])), -1)
            nodes[channel["target"]["node"]][channel["target"]["path"]] = track[key]
        (skin,), worlds = self.tree["skins"], {}
        for joint in skin["joints"]:
            local = np.eye(4)
            local[:3] = np.c_[Rotation.from_quat(nodes[joint]["rotation"]).as_matrix(), nodes[joint]["translation"]]
            worlds[joint] = worlds.get(joint, np.eye(4)) @ local
            worlds |= dict.fromkeys(nodes[joint].get("children", ()), worlds[joint])
        binds = self.values(skin["inverseBindMatrices"]).reshape(-1, 4, 4).swapaxes(1, 2)
        matrices = np.stack([worlds[joint] for joint in skin["joints"]]) @ binds
        return {node["name"]: self.posed(node, matrices) for node in nodes if "mesh" in node}

    def posed(self, node, matrices):
        mesh = self.tree["meshes"][node["mesh"]]
        (primitive,), weights = mesh["primitives"], node.get("weights", mesh.get("weights", ()))
        own = {name: self.values(index) for name, index in primitive["attributes"].items()}
        targets = [self.values(target["POSITION"]) for target in primitive.get("targets", ())]
        points = own["POSITION"] + sum(weight * target for weight, target in zip(weights, targets, strict=True))
        blended = np.einsum("vj,vjab->vab", own["WEIGHTS_0"], matrices[own["JOINTS_0"]])
        points = np.einsum("vab,vb->va", blended[:, :3, :3], points) + blended[:, :3, 3]
        faces = self.values(primitive["indices"]).reshape(-1, 3).astype("i4")
        return Mesh(torch.tensor(points).float(), torch.tensor(faces), torch.tensor(own["TEXCOORD_0"]))


@pytest.fixture(scope="module")
def rig(compact, seed_3):
    return Rig(compact.model.prior.person(seed_3.code))


def gap_m(meshes, surface):
    parts = {"head" if name == "solid" else name: part for name, part in surface.parts.items()}
    assert list(meshes) == list(parts)
    return max(
        (meshes[name].vertices[meshes[name].faces] - part.mesh.vertices[part.shown_faces]).abs().max()
        for name, part in parts.items()
    )


def test_the_file_rests_in_the_pose_and_plays_the_motion(rig):
    data = glb(rig, False, pose=LAUGH, motion=iter([SHUT, LAUGH, Pose()]), fps=10, loops=True)
    file = File(data)
    assert gap_m(file.meshes(), rig.posed(LAUGH)) < 1e-5 < 0.01 < gap_m(file.meshes(), rig.surface)
    for key, pose in enumerate([SHUT, LAUGH, Pose(), SHUT]):
        assert gap_m(file.meshes(key), rig.posed(pose)) < 1e-5
    times = file.values(file.tree["animations"][0]["samplers"][0]["input"])
    assert times.ravel() == pytest.approx([0, 0.1, 0.2, 0.3])
    assert file.tree["meshes"][0]["extras"]["targetNames"] == list(NAMES) and len(data) < 15e6
    names = [node["name"] for node in file.tree["nodes"]]
    assert len(set(names)) == len(names) and {"head", "Neck", "Head", "LeftEye", "RightEye"} < set(names)


def pixels_showing(meshes, names):
    opaque = {name: mesh for name, mesh in meshes.items() if name in ("head", *names)}
    flags = [torch.full((len(mesh.uv), 1), float(name in names)) for name, mesh in opaque.items()]
    views = (interpolate_view(list(opaque.values()), flags, Camera.orbit(yaw, 0, 1, 5), 512) for yaw in (-35, 0, 35))
    return sum(int((flag > 0.5).sum()) for flag, _ in views)


def test_lids_and_lips_still_close_at_the_smallest_budget(rig):
    full, light = (File(glb(rig, False, pose=LAUGH, motion=[SHUT], triangles=count)) for count in (None, 10_000))
    assert 9_990 < sum(len(mesh.faces) for mesh in light.meshes().values()) <= 10_000
    assert list(light.meshes()) == list(full.meshes())
    for inside in (["eyes"], ["teeth", "tongue", "mouth"]):
        opened, shut = (pixels_showing(full.meshes(key), inside) for key in (None, 0))
        assert pixels_showing(light.meshes(), inside) == pytest.approx(opened, rel=0.1)
        assert pixels_showing(light.meshes(0), inside) < shut + 0.02 * opened


def test_decimation_tears_no_seam_and_slides_no_texture():
    whole = ball((0, 0, 0), 0.09)
    (light,) = decimated([Primitive.of(TexturedMesh(whole, torch.ones(4, 2, 2)), None)], 500)
    assert len(light.faces) <= 500 and trimesh.Trimesh(light.positions, light.faces).is_watertight
    coarse = Mesh(*map(torch.from_numpy, (light.positions, light.faces, light.uv)))
    (before, _), (after, depth) = (interpolate_view([m], [m.uv], Camera.orbit(9, 0, 1, 9), 64) for m in (whole, coarse))
    assert depth.min() > 0 and (before - after).abs().amax(-1).quantile(0.95) < 0.01


def test_a_flat_sheet_keeps_the_vertices_that_a_shape_bends():
    steps = torch.linspace(0, 0.1, 21)
    points = torch.stack([*torch.meshgrid(steps, -steps, indexing="xy"), torch.zeros(21, 21)], dim=-1)
    offsets = np.zeros((21, 21, 1, 3), np.float32)
    offsets[7, 12, 0, 2] = 0.01
    sheet = Primitive.of(TexturedMesh(grid_mesh(points, (64, 64)), torch.ones(4, 2, 2)), None)
    (light,) = decimated([replace(sheet, offsets=offsets.reshape(-1, 1, 3))], 30)
    around = np.linalg.norm(light.positions - points[7, 12].numpy(), axis=1) < 0.008
    assert light.offsets.max() == offsets.max() and around.sum() >= 7
    assert trimesh.Trimesh(light.positions, light.faces).area == pytest.approx(0.01)


def test_a_surface_with_no_rig_is_a_statue_that_a_budget_also_holds():
    data = glb(ball_person().surface(), False, triangles=2000)
    meshes = trimesh.load(io.BytesIO(data), "glb").geometry
    assert list(meshes) == ["head", "hair", "clothes", "fringe", "visor"] and "skins" not in File(data).tree
    assert sum(len(mesh.faces) for mesh in meshes.values()) <= 2000
