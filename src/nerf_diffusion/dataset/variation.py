"""What differs between one person's views. Each thing has draws of its own, so asking for one changes no other."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch

from nerf_diffusion.animation.expression import Expression, parse_expression
from nerf_diffusion.animation.pose import Angles, Pose
from nerf_diffusion.api.head import Head
from nerf_diffusion.api.output import Output
from nerf_diffusion.api.shots import Shot
from nerf_diffusion.dataset.pictures import Pictures
from nerf_diffusion.dataset.settings import RANDOM_COLOURS, DatasetSettings
from nerf_diffusion.geometry.camera import Camera

# Shapes that a face makes together. An expression is one line from each group, since any 52 numbers are a grimace.
_MOUTHS = (
    "mouthSmile=1,cheekSquint=0.5,mouthDimple=0.3",
    "mouthSmile=1,cheekSquint=0.6,jawOpen=0.4,mouthUpperUp=0.4,mouthLowerDown=0.3",
    "mouthSmileLeft=1,mouthDimpleLeft=0.5,mouthLeft=0.3",
    "mouthSmileRight=1,mouthDimpleRight=0.5,mouthRight=0.3",
    "jawOpen=0.8",
    "jawOpen=0.35,mouthFunnel=0.8",
    "jawOpen=0.2,mouthStretch=0.6,mouthLowerDown=0.5",
    "mouthPucker=1",
    "mouthFrown=0.9,mouthShrugLower=0.5",
    "mouthPress=0.8,mouthRollLower=0.4,mouthRollUpper=0.3",
    "noseSneer=0.8,mouthUpperUp=0.6",
    "cheekPuff=0.8,mouthPucker=0.3",
)
_LIDS = ("", "", "", "eyeWide=1", "eyeSquint=1", "eyeBlink=1", "eyeBlinkLeft=1", "eyeBlinkRight=1")
_BROWS = ("", "browDown=1", "browInnerUp=1", "browInnerUp=1,browOuterUp=1", "browOuterUpLeft=1", "browOuterUpRight=1")


@dataclass(frozen=True)
class Variation:
    dataset: DatasetSettings  # with its yaw and pitch ranges filled in
    pictures: Pictures | None

    def output(self, seed: int) -> Output:
        dataset = self.dataset
        assert dataset.yaw_range and dataset.pitch_range
        draws = random.Random(f"cameras {dataset.camera_seed} {seed}")
        views = [
            [_within(span, draws) for span in (dataset.yaw_range, dataset.pitch_range)] for _ in range(dataset.views)
        ]
        yaws, pitches = zip(*sorted(views), strict=True)  # sorted, so that the video sweeps across
        output = Output(
            yaw=yaws, pitch=pitches, size=dataset.size, mesh=dataset.mesh, triangles=dataset.triangles, depth=True
        )
        varies = self.pictures or dataset.background == RANDOM_COLOURS
        return output if varies else replace(output, background=dataset.background)

    def shots(self, head: Head, seed: int) -> list[Shot]:
        shots = head.shots(self.output(seed))
        return [self._varied(shot, f"{self.dataset.camera_seed} {seed} {view}") for view, shot in enumerate(shots)]

    def _varied(self, shot: Shot, key: str) -> Shot:
        def draws(what: str) -> random.Random:
            return random.Random(f"{what} {key}")

        dataset, camera, pose, background = self.dataset, shot.camera, shot.pose, shot.background
        if dataset.fov_range:
            camera = _with_fov(camera, _within(dataset.fov_range, draws("lens")))
        if dataset.roll_range:
            camera = _rolled(camera, _within(dataset.roll_range, draws("roll")))
        if dataset.needs_rig:  # so that part masks and pictures are of the same meshes
            pose = pose or Pose()
            if dataset.expression_range:
                drawn = _expression(dataset.expression_range, draws("expression"))
                pose = replace(pose, expression=drawn | pose.expression)
            if dataset.gaze_yaw_range or dataset.gaze_pitch_range:
                spans = {"gaze yaw": dataset.gaze_yaw_range, "gaze pitch": dataset.gaze_pitch_range}
                gaze = Angles(*(_within(span or (0, 0), draws(what)) for what, span in spans.items()))
                pose = replace(pose, eyes=(gaze, gaze))
        if self.pictures:
            background = self.pictures.at(draws("background").random())
        elif dataset.background == RANDOM_COLOURS:
            background = f"#{_below(256**3, draws('background')):06x}"
        return replace(shot, camera=camera, pose=pose, background=background)


def _within(span: Sequence[float], draws: random.Random) -> float:
    """Python promises the same numbers for a seed in every release only of `random()`."""
    return span[0] + (span[1] - span[0]) * draws.random()


def _below(count: int, draws: random.Random) -> int:
    return int(count * draws.random())


def _expression(strengths: Sequence[float], draws: random.Random) -> Expression:
    values: dict[str, float] = {}
    for group in (_MOUTHS, _LIDS, _BROWS):
        shapes, strength = parse_expression(group[_below(len(group), draws)]), _within(strengths, draws)
        values |= {name: strength * value for name, value in shapes.values.items()}
    return Expression(values, relaxed=True)


def _with_fov(camera: Camera, fov_deg: float) -> Camera:
    """The camera moves so that the head keeps its size, and only the perspective changes."""
    focal, to_head = 1 / (2 * math.tan(math.radians(fov_deg) / 2)), camera.to_head.clone()
    to_head[:3, 3] *= focal / camera.focal
    return replace(camera, to_head=to_head, focal=focal)


def _rolled(camera: Camera, roll_deg: float) -> Camera:
    """Positive roll turns the picture clockwise."""
    cos, sin = math.cos(math.radians(roll_deg)), math.sin(math.radians(roll_deg))
    about_axis = torch.block_diag(torch.tensor([[cos, -sin], [sin, cos]]), torch.eye(2))
    return replace(camera, to_head=camera.to_head @ about_axis)
