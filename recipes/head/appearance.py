"""How the side of a head usually looks, from portraits that are turned far enough to show an ear."""

import torch
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.mesh import neighbour_mean
from nerf_diffusion.geometry.pose import solve_pose
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.rig import body_share
from nerf_diffusion.head.template import Template, load_template
from nerf_diffusion.imaging.maps import luminance, resize, smoothstep
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.perception.face import FaceBox
from nerf_diffusion.perception.observation import Observation
from nerf_diffusion.perception.observe import observe
from nerf_diffusion.reconstruction.fit import fit
from nerf_diffusion.reconstruction.outlines import at
from nerf_diffusion.reconstruction.volumes import VolumeModel
from nerf_diffusion.rendering.interpolation import depth_map
from nerf_diffusion.storage import write_tensors
from recipes.head.ears import average_ear, near_ear
from recipes.workshop import Portrait, Workshop

_YAWS_DEG, _MOST = (22, 70), 150
_LEAST_EAR, _LEAST_BEARD = 0.001, 0.003  # of the crop
_NAPE_M = (-0.06, -0.02)  # hair below this hangs there, and does not grow there
_KEY_YAWS_DEG, _KEY_PITCHES_DEG, _AMBIENT = range(-75, 76, 15), (35, 50, 65), 0.4
_CLEARANCE_M, _SHADOW_ROUNDS, _JAW_M, _JAW_GAIN = 0.001, 100, (-0.02, -0.045), 1.5
_SMOOTHING, _PULL = 150, 6  # rounds, and the number of portraits that a vertex's neighbours count as


def _with_ear(portrait: Portrait) -> Observation | None:
    points = portrait.points()
    x, y, _ = points.mean(0).tolist()
    seen = observe(portrait.photo(), FaceBox(x, y, float(torch.dist(*points[anatomy.BEFORE_EARS]))))[0]
    return seen if (seen.parts.ears * resize(seen.matte, seen.parts.ears.shape[-1])).mean() >= _LEAST_EAR else None


def _sides(seen: Observation, template: Template, volumes: VolumeModel) -> Tensor:
    """Sums and weights [vertex, 3, 2] of the log brightness beside the face's, of hair and of a beard."""
    fitted = fit([seen], template, volumes.body_turns)
    (view,) = fitted.views
    skin = view.pose(template.mesh(template.vertices(fitted.shape, view.expression)), body_share(template.neutral))
    projected, masks = view.camera.project(skin.vertices), view.masks
    depth = at(depth_map([skin], view.camera, 1024)[None], projected)[0]
    maps = torch.cat(
        [masks.matte * masks.known, masks.parts.skin + masks.parts.ears, masks.parts.hair, masks.parts.beard]
    )
    person, bare, hair, beard = at(maps, projected)
    shown = person * smoothstep(view.facing(skin)[:, 0], 0.1, 0.4) * (projected[:, 2] - depth < 0.003)
    light = log_colour(luminance(at(seen.colour, projected)))[0]
    light = light - (light * shown * bare).sum() / (shown * bare).sum()
    bearded = seen.parts.beard.mean() >= _LEAST_BEARD
    sums, weights = (
        torch.stack([light * bare, hair, beard * bearded]),
        torch.stack([bare, hair + bare, (beard + bare) * bearded]),
    )
    return (torch.stack([sums, weights]) * shown).permute(2, 1, 0)


def _jaw_shadow(template: Template) -> Tensor:
    """No two jaws are alike, so a mean has no edge there. Light from above gives it back, as log brightness."""
    mesh = template.mesh(template.neutral)
    lit = torch.zeros(len(mesh.vertices))
    for camera in (Camera.orbit(yaw, pitch, 1, 2) for yaw in _KEY_YAWS_DEG for pitch in _KEY_PITCHES_DEG):
        projected = camera.project(mesh.vertices + _CLEARANCE_M * mesh.normals)
        depth = depth_map([mesh], camera, 768)[None]
        reached = projected[:, 2] < at(depth.where(depth > 0, 2), projected)[0] + _CLEARANCE_M
        lit += reached * (mesh.normals @ camera.to_head[:3, 2]).clamp_min(0)
    own = around = (_AMBIENT + lit / lit.max()).log()[:, None]
    for _ in range(_SHADOW_ROUNDS):
        around = neighbour_mean(around, template.faces.long())
    shadow = (_JAW_GAIN * (own - around)[:, 0]).clamp_max(0)
    return (
        shadow
        * smoothstep(template.neutral[:, 1], *_JAW_M)
        * (1 - template.inner)
        * (1 - body_share(template.neutral)[:, 0])
    )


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
    each = ((_sides(seen, template, volumes), near_ear(seen)) for seen in map(_with_ear, turned[:_MOST]) if seen)
    totals, ears = map(torch.stack, zip(*each, strict=True))
    print(f"appearance: {len(totals)} portraits show an ear", flush=True)
    sums, weights = (totals.sum(0) + totals.sum(0)[template.mirror]).unbind(-1)
    means = sums / weights.clamp_min(1)
    # What few portraits show follows its neighbours.
    for _ in range(_SMOOTHING):
        means = (sums + _PULL * neighbour_mean(means, template.faces.long())) / (weights + _PULL)
    light, hair, beard = means.T.contiguous()
    tensors = {
        "light": light + _jaw_shadow(template),
        "hair": hair * smoothstep(template.neutral[:, 1], *_NAPE_M),
        "beard": beard,
        "ear": average_ear(ears, template).contiguous(),
    }
    write_tensors(folder / "appearance.safetensors", "appearance", 1, tensors)
