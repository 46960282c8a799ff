"""How the side of a head usually looks, from portraits that are turned far enough to show an ear."""

import torch
from torch import Tensor

from nerf_diffusion.geometry.mesh import neighbour_mean
from nerf_diffusion.geometry.pose import solve_pose
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.rig import body_share
from nerf_diffusion.head.template import Template, load_template
from nerf_diffusion.imaging.maps import luminance, resize, smoothstep
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.perception.face import FaceBox
from nerf_diffusion.perception.observe import observe
from nerf_diffusion.reconstruction.fit import fit
from nerf_diffusion.reconstruction.outlines import at
from nerf_diffusion.reconstruction.volumes import VolumeModel
from nerf_diffusion.rendering.interpolation import depth_map
from nerf_diffusion.storage import write_tensors
from recipes.workshop import Portrait, Workshop

_YAWS_DEG, _MOST = (22, 70), 150
_LEAST_EAR = 0.001  # of the crop
_NAPE_M = (-0.06, -0.02)  # hair below this hangs there, and does not grow there
_SMOOTHING, _PULL = 150, 6  # rounds, and the number of portraits that a vertex's neighbours count as


def _sides(portrait: Portrait, template: Template, volumes: VolumeModel) -> Tensor | None:
    """For each vertex, sums and weights [vertex, 2, 2] of its log brightness beside the face's, and of hair."""
    points = portrait.points()
    x, y, _ = points.mean(0).tolist()
    seen = observe(portrait.photo(), FaceBox(x, y, float(torch.dist(*points[anatomy.BEFORE_EARS]))))[0]
    if (seen.parts.ears * resize(seen.matte, seen.parts.ears.shape[-1])).mean() < _LEAST_EAR:
        return None
    fitted = fit([seen], template, volumes.body_turns)
    (view,) = fitted.views
    skin = view.pose(template.mesh(template.vertices(fitted.shape, view.expression)), body_share(template.neutral))
    projected, masks = view.camera.project(skin.vertices), view.masks
    depth = at(depth_map([skin], view.camera, 1024)[None], projected)[0]
    maps = torch.cat([masks.matte * masks.known, masks.parts.skin + masks.parts.ears, masks.parts.hair])
    person, bare, hair = at(maps, projected)
    shown = person * smoothstep(view.facing(skin)[:, 0], 0.1, 0.4) * (projected[:, 2] - depth < 0.003)
    light = log_colour(luminance(at(seen.colour, projected)))[0]
    light = light - (light * shown * bare).sum() / (shown * bare).sum()
    return (
        torch.stack([torch.stack([light * bare, bare], -1), torch.stack([hair, hair + bare], -1)], 1)
        * shown[:, None, None]
    )


def _folds(template: Template) -> Tensor:
    """No two ears are alike, so a mean has no folds. The template's own give them back, as log brightness."""
    own = around = (0.15 + 0.85 * template.shade[:, None]).log()
    for _ in range(40):
        around = neighbour_mean(around, template.faces.long())
    return (own - around)[:, 0]


def learn(shop: Workshop) -> None:
    folder = shop.weights / "head"
    template, volumes = load_template(folder), VolumeModel(folder)
    average = template.landmarks(template.neutral)
    yaws = [abs(solve_pose(each.points() / 512, average)[0].angles_deg[0]) for each in shop.portraits]
    turned = [
        each
        for yaw, each in sorted(zip(yaws, shop.portraits, strict=True), key=lambda pair: -pair[0])
        if _YAWS_DEG[0] < yaw < _YAWS_DEG[1] and not any(map(each.has, ("glasses", "hat", "occluded")))
    ]
    totals = torch.stack([sums for each in turned[:_MOST] if (sums := _sides(each, template, volumes)) is not None])
    print(f"appearance: {len(totals)} portraits show an ear", flush=True)
    sums, weights = (totals.sum(0) + totals.sum(0)[template.mirror]).unbind(-1)
    means = sums / weights.clamp_min(1)
    # What few portraits show follows its neighbours.
    for _ in range(_SMOOTHING):
        means = (sums + _PULL * neighbour_mean(means, template.faces.long())) / (weights + _PULL)
    light, hair = means.T.contiguous()
    tensors = {"light": light + _folds(template), "hair": hair * smoothstep(template.neutral[:, 1], *_NAPE_M)}
    write_tensors(folder / "appearance.safetensors", "appearance", 1, tensors)
