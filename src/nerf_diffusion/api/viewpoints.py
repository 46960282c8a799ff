"""The cameras of a result: the prior's own, with one lens for each subject."""

from dataclasses import replace

import numpy as np
import torch
import torch.nn.functional as F

from nerf_diffusion.api.output import Output
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.errors import UserError
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.surface import Surface
from nerf_diffusion.head.rig import body_share
from nerf_diffusion.options import option
from nerf_diffusion.priors.base import Prior
from nerf_diffusion.rendering.interpolation import interpolate_texture

_STEP_DEG = 15
_FILLED = 0.97  # of the way to the frame's edge. The rest is for views between the steps, and for what an edit moves.
_FRINGE_TEXELS = (96, 96)


def view_angles(prior: Prior, settings: Settings, output: Output) -> list[tuple[float, float]]:
    """Each view's yaw and pitch. Raises UserError for any outside the model's range."""
    whole, learned = prior.camera_range, prior.camera_range.learned
    angles = output.angles(whole.yaw_deg, whole.pitch_deg)
    if settings.consistency == "paper" and not all(learned.holds(*pair) for pair in angles):
        raise UserError(
            f"Paper mode's networks know views within {learned.yaw_deg:g} degrees of yaw and {learned.pitch_deg:g} "
            f"of pitch: for the others, use {option('consistency', 'baked')}."
        )
    return angles


def fitting_zoom(prior: Prior, surface: Surface) -> float:
    """What to multiply the focal length by, at most 1, so that no view in range cuts the hair or the headwear.

    What lies on the shoulders may leave the frame, as they do. A head of one piece keeps the prior's lens.
    """
    if surface.hair is None:
        return 1.0
    points = surface.hair.mesh.vertices
    if (fringe := surface.fringe) is not None:
        places, used = interpolate_texture(fringe.mesh, fringe.mesh.vertices, _FRINGE_TEXELS)
        shown = F.adaptive_max_pool2d(fringe.texture[3:], _FRINGE_TEXELS)[0] > 0.5
        points = torch.cat([points, places[used & shown]])
    points = points[body_share(points)[:, 0] < 1]
    if not len(points):
        return 1.0
    yaws, pitches = (
        np.linspace(-limit, limit, int(2 * limit / _STEP_DEG) + 2)
        for limit in (prior.camera_range.yaw_deg, prior.camera_range.pitch_deg)
    )
    reach = _FILLED
    for camera in (prior.camera(yaw, pitch) for yaw in yaws for pitch in pitches):
        (left, top), (right, _) = (end[:2].tolist() for end in camera.project(points).aminmax(dim=0))
        across, down = camera.centre
        reach = max(reach, 1 - left / across, 1 - top / down, (right - across) / (1 - across))
    return _FILLED / reach


def zoomed(camera: Camera, zoom: float) -> Camera:
    return replace(camera, focal=camera.focal * zoom)
