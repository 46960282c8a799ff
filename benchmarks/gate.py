"""The gate for any change to the built-in head: sheets to look at, and figures against true shapes and real photos.

    python benchmarks/gate.py DATA --out out/gate [--parts test cases seeds shape sides strangers detail floats]

DATA holds `portraits/{test,london_sides}`, `cases` and `heads/valid`. They may accept or reject a change, but no value
may be fitted to them. But for `strangers`, it uses the public API and the GLB alone, so with PYTHONPATH set it measures
another checkout. A distance is Euclidean, between dlib ResNet embeddings.
"""

import ast
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from bench import Bench, distance, spread
from PIL import Image, ImageDraw, ImageOps
from torch import Tensor
from tqdm import tqdm
from true_shape import TrueBust

import nerf_diffusion
from nerf_diffusion import Head, Photo, UserError

SIDES_DEG = ((0, 0), (-35, 0), (35, 0), (-90, 0), (135, 25), (180, 0))
BUSTS = ("Asian_F_1", "Black_M_1", "Hispanic_F_1", "MENA_M_2", "White_F_2")
SEEDS = 32

_ROWS = 6
_GREY = "#cccccc"
_PLAIN_FLOATS, _EPSILON = (0, 0.5, 1, 2), 1e-4


def float_literals(source: str) -> int:
    """Inside functions, but for the plainest and for epsilons."""
    functions = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef | ast.Lambda))
    constants = {node for function in functions for node in ast.walk(function) if isinstance(node, ast.Constant)}
    return sum(type(n.value) is float and n.value not in _PLAIN_FLOATS and n.value > _EPSILON for n in constants)


class Gate(Bench):
    parts = ("test", "cases", "seeds", "shape", "sides", "strangers", "detail", "floats")

    def row(self, name: str, photo: Image.Image | None, head: Head | None) -> Image.Image:
        """The photo, if any, and the head from six sides."""
        size = self.arguments.size
        cells = [ImageOps.pad(photo.convert("RGB"), (size, size), color=_GREY)] if photo else []
        cells += [self.from_side(head, *angles) if head else Image.new("RGB", (size, size)) for angles in SIDES_DEG]
        row = Image.fromarray(np.hstack(cells))
        ImageDraw.Draw(row).text((4, 4), name, "white", stroke_width=1, stroke_fill="black")
        return row

    def from_side(self, head: Head, yaw: float, pitch: float) -> Image.Image:
        size = self.arguments.size
        try:
            return head.picture(yaw, pitch, size, _GREY)
        except UserError:  # past the model's range, which `render` does not check
            (frame,) = head.render([self.studio.model.prior.camera(yaw, pitch)], size)
            behind = Image.new("RGBA", (size, size), _GREY)
            return Image.alpha_composite(behind, Image.fromarray(frame.rgba)).convert("RGB")

    def save(self, name: str, rows: list[Image.Image]) -> None:
        for start in range(0, len(rows), _ROWS):
            Image.fromarray(np.vstack(rows[start : start + _ROWS])).save(self.out / f"{name}_{start // _ROWS}.png")

    def photo_sheets(self, name: str, paths: list[Path]) -> Iterable[tuple[Path, Head | None]]:
        rows = []
        for path in tqdm(self.chosen(paths), name):
            rows.append(self.row(path.stem, Photo(path).image, head := self.head(path)))
            yield path, head
        self.save(name, rows)

    def test(self) -> dict:
        """Sheets of the test portraits, and the distance from each to its own views."""
        distances, notes = defaultdict(list), {}
        for path, head in self.photo_sheets("test", self.portraits("test")):
            notes[path.stem] = _notes(head)
            for yaw in (0, -25, 25):
                distances[f"photo_to_{abs(yaw)}_deg"].append(distance(self.sight(path), self.view(head, yaw)))
        return {name: spread(values) for name, values in distances.items()} | {"notes": _any(notes)}

    def cases(self) -> dict:
        paths = sorted(path for path in (self.data / "cases").glob("*.jpg") if path.stem != "today")
        return {"notes": _any({path.stem: _notes(head) for path, head in self.photo_sheets("cases", paths)})}

    def seeds(self) -> dict:
        seeds = [int(path.stem[5:]) for path in self.chosen([Path(f"seed_{seed}") for seed in range(SEEDS)])]
        heads = ((seed, self.studio.edit(self.studio.from_seed(seed))) for seed in tqdm(seeds, "seeds"))
        self.save("seeds", [self.row(f"seed {seed}", None, head) for seed, head in heads])
        return {"drawn": len(seeds)}

    def shape(self) -> dict:
        """From the true surface to ours: on the face, and on the sides, the back and the neck."""
        paths = sorted((self.data / "heads/valid").glob("*.npz"))
        errors, rows = {}, []
        for path in tqdm(self.chosen([path for path in paths if self.arguments.only or path.stem in BUSTS]), "shape"):
            bust = TrueBust(path)
            head = self.head(photo := bust.photo())
            errors[path.stem] = bust.errors_mm(head) if head else dict.fromkeys(("face_mm", "elsewhere_mm"), np.nan)
            rows.append(self.row(path.stem, photo, head))
        self.save("shape", rows)
        means = {name: spread([each[name] for each in errors.values()]) for name in ("face_mm", "elsewhere_mm")}
        return means | {"each": {name: np.round(list(each.values()), 1).tolist() for name, each in errors.items()}}

    def sides(self) -> dict:
        """Real people, from the front and from both three-quarter sides. They are measured and never drawn."""
        figures = defaultdict(list)
        reach = self.studio.model.prior.camera_range
        limits = np.array([reach.yaw_deg, reach.pitch_deg])
        for front in tqdm(self.chosen(self.portraits("london_sides", "*_neutral_front.jpg")), "sides"):
            head, front_face = self.head(front), self.sight(front)
            for yaw in (0, -25, 25):
                figures[f"front_to_{abs(yaw)}_deg"].append(distance(front_face, self.view(head, yaw)))
            sides = sorted(front.parent.glob(front.name.replace("front", "*_3quarter")))
            for side, other in zip(sides, reversed(sides), strict=True):
                side_head, side_face = self.head(side), self.sight(side)
                figures["real_front_to_real_side"].append(distance(front_face, side_face))
                figures["side_made_front_to_real_front"].append(distance(front_face, self.view(side_head)))
                made = {"front_turned_to_real_side": head, "with_other_side_to_real_side": self.head([front, other])}
                # The photos' angles are not calibrated, so they are read from the side photo's own fit.
                angles = side_head and np.clip(side_head.subject.photo_camera.angles_deg, -limits, limits).tolist()
                figures["side_yaw_deg"].append(abs(angles[0]) if angles else np.nan)
                for name, each in made.items():
                    figures[name].append(distance(side_face, angles and self.view(each, *angles)))
        return {name: spread(values) for name, values in figures.items()}

    def strangers(self) -> dict:
        """How often a neutral front and another photo get the warning that they show different people."""
        from nerf_diffusion.perception.identity import embedding, seem_different
        from nerf_diffusion.perception.observe import observe

        def read(path: Path) -> Tensor:
            photo = Photo(path)
            return embedding(observe(photo.image.convert("RGBA"), photo.faces[0])[0])

        fronts = self.chosen(self.portraits("london_sides", "*_neutral_front.jpg"))
        firsts, same, figures = [read(front) for front in fronts], np.eye(len(fronts), dtype=bool), {}
        for kind in tqdm(("neutral_left_3quarter", "neutral_right_3quarter", "smiling_front"), "strangers"):
            seconds = [read(front.with_name(front.name.replace("neutral_front", kind))) for front in fronts]
            warned = np.array([[seem_different(first, second) for second in seconds] for first in firsts])
            figures[kind] = {"strangers_caught": warned[~same].mean().round(3), "false_alarms": warned[same].mean()}
        return figures

    def detail(self) -> dict:
        """The mean absolute Laplacian from the brows to the mouth, drawn as the photo shows it, over the photo's."""
        path = self.data / "cases/sharp.jpg"
        photo, head = np.asarray(Photo(path).image.convert("RGB")), self.head(path)
        if head is None:
            return {"kept": np.nan}
        (frame,) = head.render([head.subject.photo_camera], len(photo))
        (left, top), (right, _) = self.sight(path).eye_corners.astype(int)
        face = np.s_[top - (right - left) // 4 : top + right - left, left:right, :3]
        Image.fromarray(np.hstack([photo[face], frame.rgba[face]])).save(self.out / "detail.png")
        real, made = (
            np.abs(cv2.Laplacian(cv2.cvtColor(each[face], cv2.COLOR_RGB2GRAY), cv2.CV_32F)).mean()
            for each in (photo, frame.rgba)
        )
        return {"kept": round(float(made / real), 3)}

    def floats(self) -> dict:
        root = Path(nerf_diffusion.__file__).parent
        counts = Counter({str(p.relative_to(root)): float_literals(p.read_text("utf-8")) for p in root.rglob("*.py")})
        return {"count": counts.total(), "most": dict(counts.most_common(12))}


def _notes(head: Head | None) -> list[str]:
    return list(head.subject.notes) if head else ["refused"]


def _any(notes: dict[str, list[str]]) -> dict[str, list[str]]:
    return {name: own for name, own in notes.items() if own}


if __name__ == "__main__":
    parser = Gate.parser(__doc__, "out/gate")
    parser.add_argument("--size", type=int, default=288, help="of each view on the sheets")
    Gate(parser.parse_args()).run()
