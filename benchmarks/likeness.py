"""Measure how the built-in model turns, how its seeds look and which forms of photo it takes. `gate.py` has likeness.

    python benchmarks/likeness.py DATA --out out/likeness [--parts turns seeds frechet forms]

DATA holds `portraits/{train,test,london}` and `forms`. A distance is Euclidean, between dlib ResNet embeddings. What is
measured on the real portraits alone is kept in the output folder and used again, so runs into one folder compare.
"""

import argparse
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from bench import Bench, distance, spread
from photo_forms import write_forms
from PIL import Image
from scipy.spatial.distance import cdist, pdist
from tqdm import tqdm

from nerf_diffusion import Photo
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.pose import similarity
from nerf_diffusion.geometry.records import BACKDROP
from nerf_diffusion.metrics.appearance import EYE_SPAN_PX, face_patch, sharpness
from nerf_diffusion.metrics.frechet import dinov2, frechet_distance
from nerf_diffusion.metrics.identity import Sighting, mean_distance
from nerf_diffusion.perception.crop import Crop

HELD_OUT_EVERY = 8
"""A training portrait whose sorted index is a multiple of this is left out of the seeds' training."""

_CROP_M, _CROP_PX = 0.28, 224
_LABELLER = Path(__file__).parents[1] / "recipes/labels/faces.py"


class Likeness(Bench):
    parts = ("turns", "seeds", "frechet", "forms")

    def __init__(self, arguments: argparse.Namespace) -> None:
        super().__init__(arguments)
        self.training = self.portraits("train")
        self.held_out = self.training[::HELD_OUT_EVERY]

    def kept(self, name: str, measure: Callable[[], dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
        path = self.arguments.out / f"{name}.npz"
        if not path.exists():
            np.savez(path, **measure())
        return dict(np.load(path))

    def turns(self) -> dict:
        """Target: the turn that landmarks show is 0.85 to 1.2 of that asked."""
        result = {}
        for name, paths in (("test", self.portraits("test")), ("london", self.portraits("london", "*_front.jpg"))):
            views = {25: [], 40: []}
            for head in filter(None, map(self.head, tqdm(self.chosen(paths), name))):
                for yaw, pictures in views.items():
                    pictures += [head.picture(-yaw), head.picture(yaw)]
            result[name] = {f"turn_{yaw}": spread(self.ratios(pictures, 2 * yaw)) for yaw, pictures in views.items()}
        return result | {"landmarks": "MediaPipe" if self.arguments.mediapipe else "the model's own reader"}

    def ratios(self, pictures: list[Image.Image], asked_deg: float) -> list[float]:
        """The turn measured between each two pictures, over the turn asked."""
        faces = self.mediapipe_points(pictures) if self.arguments.mediapipe else map(self.own_points, pictures)
        ratios, faces = [], iter(faces)
        for first, second in zip(faces, faces, strict=True):
            if first is None or second is None:
                ratios.append(np.nan)
                continue
            rotation = similarity(first, second)[0]
            ratios.append(np.degrees(np.arctan2(rotation[0, 2].item(), rotation[2, 2].item())) / asked_deg)
        return ratios

    def own_points(self, picture: Image.Image) -> torch.Tensor | None:
        """Landmarks as right, down and away."""
        from nerf_diffusion.perception.reader import read_face

        photo = Photo(picture)
        if not photo.faces:
            return None
        face = read_face(photo.image, photo.faces[0])
        return face.landmarks @ face.camera.to_head[:3, :3] * torch.tensor([1, -1, -1])

    def mediapipe_points(self, pictures: list[Image.Image]) -> list[torch.Tensor | None]:
        with tempfile.TemporaryDirectory() as folder:
            for index, picture in enumerate(pictures):
                picture.save(Path(folder, f"{index}.jpg"), quality=95)
            hair_model = next((self.data / "models").glob("*hair*.tflite"))
            subprocess.run([self.arguments.mediapipe, _LABELLER, folder, hair_model, folder], check=True)
            labels = [Path(folder, f"{index}.npz") for index in range(len(pictures))]
            return [torch.from_numpy(np.load(path)["points"]) if path.exists() else None for path in labels]

    def seeds(self) -> dict:
        """Targets: every face found; people >= 0.75 apart; none a training portrait; sharpness 0.85 to 1.3."""
        real = self.kept("portraits", self.measure_portraits)
        faces, sharp = [], []
        for seed in tqdm(range(self.arguments.limit or 100), "seeds"):
            picture = self.studio.edit(self.studio.from_seed(seed)).picture()
            faces.append(self.sight(picture))
            sharp.append(sharpness(face_patch(np.asarray(picture), faces[-1].eye_corners)))
        embeddings, held_out = np.stack([face.embedding for face in faces if face.found]), real["held_out"]
        trained = real["embeddings"][~held_out]
        # A portrait smaller than the measured patch would be enlarged, and so flatter the seeds.
        large = held_out & (real["spans"] >= EYE_SPAN_PX)
        return {
            "found": f"{len(embeddings)} of {len(faces)}",
            "between_people": mean_distance(embeddings),
            "pairs_taken_for_one_person": float((pdist(embeddings) < 0.6).mean()),
            "pairs_of_held_out_portraits": float((pdist(real["embeddings"][held_out]) < 0.6).mean()),
            "between_held_out_portraits": mean_distance(real["embeddings"][held_out]),
            "nearest_training_portrait": spread(cdist(embeddings, trained).min(1).tolist()),
            "nearest_for_held_out_portraits": spread(cdist(real["embeddings"][held_out], trained).min(1).tolist()),
            "sharpness_over_held_out": np.mean(sharp) / real["sharpness"][large].mean(),
            "sharpness_over_london": np.mean(sharp)
            / np.mean(list(map(self.sharpness, self.portraits("london", "*_front.jpg")))),
        }

    def sharpness(self, path: Path, face: Sighting | None = None) -> float:
        return sharpness(
            face_patch(np.asarray(Image.open(path).convert("RGB")), (face or self.sight(path)).eye_corners)
        )

    def measure_portraits(self) -> dict[str, np.ndarray]:
        rows = []
        for path in tqdm(self.training, "portraits"):
            if (face := self.sight(path)).found:
                span = np.linalg.norm(np.subtract(*face.eye_corners))
                rows.append((face.embedding, span, self.sharpness(path, face), path in self.held_out))
        columns = map(np.array, zip(*rows, strict=True))
        return dict(zip(("embeddings", "spans", "sharpness", "held_out"), columns, strict=True))

    def frechet(self) -> dict:
        """Seed k is seen through held-out portrait k's camera, and both are matted on grey within that photo's frame.

        The distance falls as sets grow, so the floor, between two halves of the portraits, goes with `seeds_to_half`.
        """
        crops, extractor = self.kept(f"held_out_crops_{self.arguments.limit or 'all'}", self.cut_portraits), dinov2()
        pictures = []
        for seed in tqdm(range(len(crops["pictures"])), "frechet"):
            focal, *centre = crops["lenses"][seed].tolist()
            camera = Camera(torch.from_numpy(crops["poses"][seed]), focal, tuple(centre))
            (frame,) = self.studio.edit(self.studio.from_seed(seed)).render([camera], _CROP_PX)
            pictures.append(on_grey(frame.rgba[..., :3], frame.rgba[..., 3] / 255 * crops["frames"][seed]))
        rows = [np.hstack(each[:10]) for each in (crops["pictures"], pictures)]
        Image.fromarray(np.vstack(rows)).save(self.arguments.out / "frechet.jpg")
        real, made = extractor.features(crops["pictures"]), extractor.features(pictures)
        return {
            "pictures": len(real),
            "seeds_to_held_out": frechet_distance(made, real),
            "seeds_to_half": frechet_distance(made[1::2], real[::2]),
            "floor": frechet_distance(real[1::2], real[::2]),
        }

    def cut_portraits(self) -> dict[str, np.ndarray]:
        """The photos' own pixels. Only the outline and the camera come from the model."""
        rows = []
        for path in tqdm(self.held_out[: self.arguments.limit], "held-out portraits"):
            if (head := self.head(path)) is None:
                continue
            photo, seen_from = Photo(path).image, head.subject.photo_camera
            crop = Crop.upright(seen_from, photo.width, _CROP_M)
            camera, cut = crop.camera(seen_from, photo.width), crop.cut(photo, _CROP_PX).permute(1, 2, 0).numpy()
            (frame,) = head.render([camera], _CROP_PX)
            inside = cut[..., 3] > 0.99
            picture = on_grey(cut[..., :3] * 255, frame.rgba[..., 3] / 255 * inside)
            rows.append((picture, inside, camera.to_head.numpy(), (camera.focal, *camera.centre)))
        return dict(zip(("pictures", "frames", "poses", "lenses"), map(np.array, zip(*rows, strict=True)), strict=True))

    def forms(self) -> dict:
        """Target: the front view from each form of a photo lies within 0.25 of the one from the clean photo."""
        portraits, distances = self.portraits("test", "faker*.jpg"), {}
        for path, other in list(zip(portraits, reversed(portraits), strict=True))[::3][: self.arguments.limit]:
            clean = self.view(self.head(path))
            with tempfile.TemporaryDirectory() as folder:
                forms = write_forms(Image.open(path), self.sight(path).eye_corners, Image.open(other), Path(folder))
                for form in tqdm(forms, path.stem):
                    distances.setdefault(form.name, []).append(distance(clean, self.view(self.head(form))))
        lossless = self.data / "forms/face_16bit.png"
        clean = self.view(self.head(lossless))
        for form in sorted(set(lossless.parent.glob("face*")) - {lossless}):
            distances[f"forms/{form.name}"] = [distance(clean, self.view(self.head(form)))]
        return {name: spread(values) for name, values in distances.items()}


def on_grey(colour: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    return (colour * alpha[..., None] + 255 * BACKDROP * (1 - alpha[..., None])).round().astype(np.uint8)


if __name__ == "__main__":
    parser = Likeness.parser(__doc__, "out/likeness")
    parser.add_argument("--mediapipe", help="the Python of the labelling environment, to measure turns independently")
    Likeness(parser.parse_args()).run()
