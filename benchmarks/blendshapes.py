"""Print MediaPipe's blendshapes for pictures, as JSON. It runs in an environment that has `mediapipe`.

python benchmarks/blendshapes.py face_landmarker.task PICTURES.npy
"""

import json
import sys

import mediapipe
import numpy as np
from mediapipe.tasks.python import BaseOptions, vision

if __name__ == "__main__":
    options = vision.FaceLandmarkerOptions(BaseOptions(model_asset_path=sys.argv[1]), output_face_blendshapes=True)
    with vision.FaceLandmarker.create_from_options(options) as landmarker:
        pictures = (mediapipe.Image(mediapipe.ImageFormat.SRGB, picture) for picture in np.load(sys.argv[2]))
        found = [landmarker.detect(picture).face_blendshapes for picture in pictures]
    print(json.dumps([{shape.category_name: shape.score for shape in faces[0]} if faces else {} for faces in found]))
