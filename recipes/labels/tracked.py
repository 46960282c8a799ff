"""Add steadier points, and hands, to the labels of `faces.py`. In its environment: `tracked.py PORTRAITS OUT`."""

import sys
from pathlib import Path
from typing import Any

import mediapipe as mp
import numpy as np
from PIL import Image


def _tracked(mesh: Any, pixels: np.ndarray) -> np.ndarray:
    """As in a still video: each look is cropped by the one before, which is better than by the detector."""
    mesh.reset()
    for _ in range(3):
        faces = mesh.process(pixels).multi_face_landmarks
    if not faces:
        return np.full((468, 3), np.nan, np.float32)
    height, width = pixels.shape[:2]
    return np.array([(p.x * width, p.y * height, p.z * width) for p in faces[0].landmark[:468]], np.float32)


def label(portraits: Path, out: Path) -> None:
    mesh = mp.solutions.face_mesh.FaceMesh(refine_landmarks=True)
    hands = mp.solutions.hands.Hands(static_image_mode=True, model_complexity=0)
    for path in sorted(out.glob("*.npz")):
        pixels = np.asarray(Image.open(portraits / f"{path.stem}.jpg").convert("RGB"))
        joints = [(p.x, p.y, 0) for hand in hands.process(pixels).multi_hand_landmarks or () for p in hand.landmark]
        added = {
            "tracked": _tracked(mesh, pixels),
            "mirrored": _tracked(mesh, pixels[:, ::-1].copy()),
            "hands": (np.reshape(joints, (-1, 21, 3)) * [*pixels.shape[1::-1], 0]).astype(np.float32),
        }
        with (partial := path.with_suffix(".partial")).open("wb") as file:
            np.savez(file, **{**np.load(path), **added})
        partial.replace(path)


if __name__ == "__main__":
    label(*map(Path, sys.argv[1:]))
