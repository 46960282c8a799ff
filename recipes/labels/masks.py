"""The labeller's masks, with its known mistakes taken out."""

import cv2
import numpy as np
from PIL import Image

from nerf_diffusion.head import anatomy
from recipes.workshop import Portrait


def mask_picture(portrait: Portrait) -> Image.Image:
    """The person in red, and their hair in green."""
    labels = np.load(portrait.labels)
    points, hair = labels["points"][:, :2], labels["hair"].copy()
    matte = cv2.fillPoly(np.maximum(labels["matte"], hair), [points[anatomy.OVAL].round().astype(np.int32)], 255)
    # The hair model takes beards for hair.
    jaw, nose = points[anatomy.OVAL[9:28]], points[anatomy.NOSE_TIP]
    if portrait.has("beard"):
        jaw = jaw + (jaw - nose) * (0.1 + 0.6 * np.sin(np.linspace(0, np.pi, len(jaw)))[:, None] ** 3)
    else:
        jaw = nose + (jaw - nose) * 0.85
    lower_face = cv2.fillPoly(np.zeros_like(hair), [np.vstack([jaw, nose]).round().astype(np.int32)], 255)
    hair = hair * (1 - cv2.GaussianBlur(lower_face, (0, 0), len(hair) / 100) / 255)
    return Image.fromarray(np.stack([matte, hair.astype(np.uint8), np.zeros_like(matte)], axis=-1))
