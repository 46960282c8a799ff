"""The range that a seed keeps to, so that none scowls, squints, has glowing eyes or has skin of no human colour."""

import torch
from torch import Tensor

from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import polygon
from nerf_diffusion.priors.compact.faces import Faces
from nerf_diffusion.priors.compact.warping import FACE_COLUMNS, FACE_ROWS, FRONT, SIZE, grid_mm

_IRIS_MM = 5
# The shares of the evenly lit portraits that lie below each end of a range.
_QUANTILES = {
    "lift of the mouth": (0.2, 0.97),
    "width of the mouth": (0.04, 0.98),
    "opening of the eyes": (0.12, 0.99),
    "height of the brows": (0.04, 0.99),
    "iris over skin": (0.0, 0.75),
    "lightness": (0.01, 0.88),
    "warmth over darkness": (0.3, 0.75),
}


def _irises(faces: Faces) -> Tensor:
    """How much each component lightens them."""
    eye = polygon(FRONT.project(faces.weights["average"][anatomy.LEFT_EYE]), SIZE)
    x, y = torch.broadcast_tensors(*grid_mm(SIZE))
    iris = eye & (torch.hypot(x - x[eye].mean(), y - y[eye].mean()) < _IRIS_MM)
    half = iris[FACE_ROWS, SIZE // 2 : FACE_COLUMNS.stop]
    return faces.weights["brightness"][:, 0, half].float().mean(1) * faces.weights["brightness_steps"]


def limits(codes: Tensor, even: Tensor, faces: Faces, shapes: Tensor) -> dict[str, Tensor]:
    """For `within_limits`. `codes` begin with a face's and a shape's, and end with the skin's lightness and warmth."""
    irises, (x, y, _) = _irises(faces), shapes.view(len(shapes), -1, 3).unbind(-1)
    axes = torch.eye(codes.shape[1])
    face, shape, lightness, warmth = axes[: len(irises)], axes[len(irises) :][: len(shapes)], axes[-2], axes[-1]
    mouth, eye = anatomy.MOUTH, anatomy.LEFT_EYE

    def beyond(measure: Tensor) -> Tensor:
        """What the skin's lightness does not explain."""
        covariance = (codes[even] @ torch.stack([measure, lightness], dim=1)).T.cov()
        return measure - lightness * covariance[0, 1] / covariance[1, 1]

    named = {
        "lift of the mouth": (y[:, mouth[0]] - y[:, mouth[5]]) @ shape,
        "width of the mouth": (x[:, mouth[10]] - x[:, mouth[0]]) @ shape,
        "opening of the eyes": (y[:, eye[4]] - y[:, eye[12]]) @ shape,
        "height of the brows": (y[:, anatomy.LEFT_BROW].mean(1) - y[:, eye].mean(1)) @ shape,
        "iris over skin": beyond(irises @ face),
        "lightness": lightness,
        "warmth over darkness": beyond(warmth),
    }
    measures = torch.stack([named[name] / (codes @ named[name]).std() for name in _QUANTILES], dim=1)
    ranges = [
        values.quantile(torch.tensor(ends))
        for values, ends in zip((codes[even] @ measures).T, _QUANTILES.values(), strict=True)
    ]
    along = measures.T @ codes.T.cov()
    corrections = torch.linalg.solve(along @ measures, along)
    return {"measures": measures, "ranges": torch.stack(ranges, dim=1), "corrections": corrections.contiguous()}
