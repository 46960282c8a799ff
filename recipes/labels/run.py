"""Run the labellers. The two releases of MediaPipe that they need cannot share an environment."""

import subprocess
import sys
from pathlib import Path

from recipes.workshop import Workshop

_HERE = Path(__file__).parent


def _python_with(folder: Path, *requirements: str) -> Path:
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    python = folder / "bin" / "python"
    subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True)
    return python


def label(shop: Workshop) -> None:
    portraits, out = shop.shared / "portraits/train", shop.build / "labels"
    older = _python_with(shop.build / "mediapipe-bundled", "mediapipe==0.10.21")
    subprocess.run(
        [older, _HERE / "faces.py", portraits, shop.shared / "models/hair_segmentation.tflite", out], check=True
    )
    subprocess.run([older, _HERE / "tracked.py", portraits, out], check=True)
    current = _python_with(shop.build / "mediapipe-current", "mediapipe", "pillow")
    subprocess.run([current, _HERE / "hair.py", portraits, out], check=True)
