"""Measure the rig: what a tracker reads from it, likeness, tears and speed.

    python benchmarks/animation.py DATA --mediapipe PYTHON [--parts blendshapes identity smiles tears speed]

DATA holds `portraits/{test,london_sides}`, `motion/live_link_face.csv` and `models/face_landmarker.task`. PYTHON has
`mediapipe`, and `speed` needs what `mesa.py` does. A distance is Euclidean, between dlib ResNet embeddings.
"""

import json
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import torch
from bench import Bench, distance, spread
from tears import faults

from nerf_diffusion import Head
from nerf_diffusion.animation.expression import NAMES, Expression, parse_expression, shape_numbers
from nerf_diffusion.animation.motion import load_motion
from nerf_diffusion.animation.pose import Pose
from nerf_diffusion.api.threads import in_order
from nerf_diffusion.media.pictures import over
from nerf_diffusion.rendering.raster import draw

GROUPS = {
    "jaw": ["jawOpen"],
    "blinks": ["eyeBlink"],
    "smile": ["mouthSmile"],
    "pucker": ["mouthPucker"],
    "brows down": ["browDown"],
    "inner brows up": ["browInnerUp"],
    "outer brows up": ["browOuterUp"],
}
_SIZE, _GREY, _TRACKED_FPS, _YAWS, _TIMED_FRAMES = 512, (204, 204, 204), 5, (-35, 0, 35), 120


class Animation(Bench):
    parts = ("blendshapes", "identity", "smiles", "tears", "speed")

    @cached_property
    def heads(self) -> dict[str, Head]:
        """Four test portraits and two seeds."""
        photos = self.chosen(self.portraits("test", "faker*.jpg")[::3])
        heads = {path.stem: self.head(path) for path in photos}
        return heads | {f"seed {seed}": self.studio.edit(self.studio.from_seed(seed)) for seed in (10, 11)}

    def take(self, fps: float) -> Iterator[Pose]:
        return load_motion(self.data / "motion/live_link_face.csv").poses(fps)

    def tracked(self, head: Head, poses: list[Pose]) -> dict[str, float]:
        """For each group of shapes, the correlation between what was asked and what MediaPipe reads."""
        camera = self.studio.model.prior.camera(0, 0)
        with tempfile.NamedTemporaryFile(suffix=".npy") as file:
            np.save(file.name, [over(draw(head.rig.posed(pose), camera, _SIZE).rgba, _GREY) for pose in poses])
            script, model = Path(__file__).with_name("blendshapes.py"), self.data / "models/face_landmarker.task"
            done = subprocess.run([self.arguments.mediapipe, script, model, file.name], capture_output=True, check=True)
        asked, read = (
            np.array([[values.get(name, missing) for name in NAMES] for values in frames])
            for frames, missing in (([pose.expression.values for pose in poses], 0), (json.loads(done.stdout), np.nan))
        )
        columns = {group: shape_numbers(*shapes) for group, shapes in GROUPS.items()}
        return {name: np.corrcoef(asked[:, own].mean(1), read[:, own].mean(1))[0, 1] for name, own in columns.items()}

    def blendshapes(self) -> dict:
        """Target: 0.85 or more over the take. It hardly moves the jaw or the lips, so each shape is swept too."""
        sweep = [
            Pose(parse_expression({"neutral": 1, shapes[0]: value}))
            for shapes in GROUPS.values()
            for value in (0.2, 0.4, 0.6, 0.8)
        ]
        result = {}
        for name, poses in (("take", list(self.take(_TRACKED_FPS))), ("sweep", sweep)):
            rows = [self.tracked(head, poses) for head in self.heads.values()]
            result[name] = {group: spread([row[group] for row in rows]) for group in GROUPS}
        return result

    def identity(self) -> dict:
        """Target: within 0.4 of neutral. `own` is the rig at the photo's expression, against the head without a rig."""
        distances = defaultdict(list)
        for head in self.heads.values():
            neutral = self.sight(head.picture(expression="neutral"))
            for expression in ("jawOpen=0.6", "eyes closed"):
                moved = self.sight(head.picture(expression=f"neutral,{expression}"))
                distances[expression].append(distance(neutral, moved))
            distances["own"].append(distance(self.view(head), self.sight(head.picture(expression="tongueOut=0"))))
        return {name: spread(values) for name, values in distances.items()}

    def smiles(self) -> dict:
        """Target: a neutral photo that is made to smile is nearer to the person's smiling photo than it was."""
        distances = defaultdict(list)
        for path in self.chosen(self.portraits("london_sides", "*_smiling_front.jpg")):
            head, smiling = self.head(path.with_name(path.name.replace("smiling", "neutral"))), self.head(path)
            theirs = dict(zip(NAMES, smiling.rig.weights(Pose()).tolist(), strict=True))
            expressions = {name: name for name in ("", "smile", "mouthSmile=0.5")} | {"the photo's weights": theirs}
            for name, expression in expressions.items():
                distances[name].append(distance(self.sight(path), self.sight(head.picture(expression=expression))))
        before = distances.pop("")
        nearer = {name: {"nearer": int(np.less(values, before).sum())} for name, values in distances.items()}
        return {"neutral": spread(before)} | {name: spread(values) | nearer[name] for name, values in distances.items()}

    def tears(self) -> dict:
        """Target: none. For each fault, the pictures that have it and the most pixels in one, at 0.5 mm a pixel."""
        alone = [Pose(Expression({name: 1}, relaxed=1)) for name in NAMES if name != "tongueOut"]
        result = {}
        for name, poses in (("take", list(self.take(self.arguments.fps))), ("each shape at 1", alone)):
            found = [faults(head.rig, pose, yaw) for head in self.heads.values() for pose in poses for yaw in _YAWS]
            counts = Counter(fault for each in found for fault, pixels in each.items() if pixels)
            worst = {fault: [counts[fault], max(each[fault] for each in found)] for fault in found[0]}
            result[name] = {"pictures": len(found)} | worst
        return result

    def speed(self) -> dict:
        """Targets: 100 frames a second on two cores, and twice Mesa's rate. Each frame is posed, and then drawn."""
        from mesa import Mesa

        torch.set_num_threads(2)
        rig, camera = next(iter(self.heads.values())).rig, self.studio.model.prior.camera(10, 0)
        poses = [replace(pose, head=pose.head._replace(yaw=5)) for pose in self.take(3)][:_TIMED_FRAMES]

        def timed(frames: Callable[[], Iterator]) -> dict[str, float]:
            runs = []
            for _ in range(3):
                wall, processor = time.perf_counter(), time.process_time()
                count = sum(1 for _ in frames())
                runs.append((count / (time.perf_counter() - wall), 1000 * (time.process_time() - processor) / count))
            return dict(zip(("frames_a_second", "cpu_ms_a_frame"), np.round(max(runs), 1), strict=True))

        ours = draw(rig.posed(poses[0]), camera, _SIZE).rgba
        result = {
            "triangles": sum(len(part.shown_faces) for part in rig.surface.parts.values()),
            "ours": timed(lambda: in_order(lambda pose: draw(rig.posed(pose), camera, _SIZE), poses, _SIZE)),
        }
        torch.set_num_threads(1)  # Mesa has threads of its own
        modes = {"2 by 2 samples, as ours": {"factor": 2}, "4 multisamples": {"multisamples": 4}, "no antialiasing": {}}
        for name, mode in modes.items():
            mesa = Mesa(rig.surface, camera, _SIZE, **mode)
            apart = np.abs(mesa.draw(rig.posed(poses[0])) - ours * 1.0)[ours[..., 3] == 255].mean()
            frames = partial(lambda mesa: (mesa.draw(rig.posed(pose)) for pose in poses), mesa)
            result[f"Mesa, {name}"] = timed(frames) | {"levels_from_ours": round(apart, 2)}
        return result | {"renderer": mesa.gl.info["GL_RENDERER"]}


if __name__ == "__main__":
    parser = Animation.parser(__doc__, "out/animation")
    parser.add_argument("--mediapipe", help="the Python of an environment that has it")
    parser.add_argument("--fps", type=float, default=30, help="how often the take is checked for tears")
    Animation(parser.parse_args()).run()
