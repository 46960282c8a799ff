"""Principal components of evenly lit half faces."""

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import masked_blur, polygon, signed_distance, smoothstep
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.priors.compact.faces import EYE_TONE
from nerf_diffusion.priors.compact.warping import FACE_COLUMNS, FACE_ROWS, FRONT, SIZE
from nerf_diffusion.storage import write_tensors
from recipes.labels.face_mesh import average_face
from recipes.people import aligned
from recipes.people.teeth import mean_teeth
from recipes.workshop import Workshop

COMPONENTS = 110
_HUE_SHRINK = 3
_HUE_KEPT = 0.65  # the rest is mostly coloured light


class Regions:
    """Masks [1, rows, columns] over the average face."""

    def __init__(self, average: Tensor) -> None:
        flat = FRONT.project(average)

        def beyond(*loops: list[int]) -> Tensor:
            inside = torch.stack([polygon(flat[loop], SIZE) for loop in loops]).any(0)
            return signed_distance(inside)[None, FACE_ROWS, FACE_COLUMNS]

        outside, rows = beyond(anatomy.OVAL), torch.arange(FACE_ROWS.start, FACE_ROWS.stop)[:, None] / SIZE
        to_features = beyond(anatomy.RIGHT_EYE, anatomy.LEFT_EYE, anatomy.RIGHT_BROW, anatomy.LEFT_BROW, anatomy.LIPS)
        self.lower = smoothstep(rows - flat[anatomy.NOSE_TIP, 1], 0, 0.03)
        self.face = smoothstep(outside, 2 + 8 * self.lower, -22 + 14 * self.lower)
        self.features = smoothstep(to_features, 14, 4)
        # The eyes' own colour hardly follows the skin's.
        self.toned = 1 - 0.7 * smoothstep(beyond(anatomy.RIGHT_EYE, anatomy.LEFT_EYE), 1, -2.5)
        self.cheeks = (outside < -22) * (to_features > 14) * (1 - self.lower)

    def skin(self, tone: Tensor) -> Tensor:
        return torch.lerp(torch.tensor(EYE_TONE), tone[:, None, None], self.toned)


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum((-2, -1)) / weights.sum((-2, -1)).clamp_min(1)


def tones(faces: Tensor, regions: Regions) -> tuple[Tensor, Tensor]:
    """Each face's log colour [face, 3], and whether it is plainly lit and in full view."""
    small, cheeks = F.avg_pool2d(faces.float() / 255, 8), F.avg_pool2d(regions.cheeks, 8)
    colour, weights = log_colour(small[:, :3]), cheeks * small[:, 3:]
    tone = _mean(colour, weights)
    shading = colour - tone[..., None, None]
    harshness = _mean((shading - shading.mean(0)).square().mean(1, keepdim=True), weights)[:, 0].sqrt()
    warmth, green = tone[:, 0] - tone[:, 2], tone[:, 1] - (0.35 * tone[:, 0] + 0.65 * tone[:, 2])
    in_view = _mean(small[:, 3:], F.avg_pool2d(regions.features + regions.cheeks, 8))[:, 0] > 0.85
    return tone, in_view & (harshness < 0.3) & (warmth > 0.14) & (warmth < 1.0) & (green.abs() < 0.11)


def relit(face: Tensor, tone: Tensor, usual: Tensor, regions: Regions) -> Tensor:
    """How a face differs from the usual one, without its side light and with its harshness tamed."""
    known = face[3:] / 255 * smoothstep(regions.face, 0, 0.5)
    apart = log_colour(face[:3] / 255) - regions.skin(tone) - usual
    broad = masked_blur(apart, known * (1 - 0.9 * regions.features), 13)
    even = (broad + broad.flip(-1)) / 2
    detail = (apart - broad).clamp(-1.6, 0.9)
    roughness = _mean(detail.square(), regions.cheeks * known).mean().sqrt()
    detail = detail * torch.lerp(
        (0.085 / roughness).clamp_max(1), (0.16 / roughness).clamp_max(1).sqrt(), regions.features
    )
    # Beards are broad too, so more is kept low on the face.
    return (detail * known + even * (0.3 + 0.45 * regions.lower)) * regions.face


def _registered(faces: Tensor, usual: Tensor) -> Tensor:
    """Slide each face onto its own low-rank likeness, which lines up irises, brows and teeth (collection flow)."""
    brightness = faces.mean(1).flatten(1)
    torch.manual_seed(0)
    directions = torch.pca_lowrank(brightness, 8)[2]
    likenesses = (brightness @ directions @ directions.T).view(-1, *usual.shape[1:])
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    grid = np.indices(usual.shape[1:], np.float32)[::-1].transpose(1, 2, 0)
    for face, likeness in zip(faces, likenesses, strict=True):
        pair = [((each + usual.mean(0)).exp() * 150).clamp(0, 255).byte().numpy() for each in (likeness, face.mean(0))]
        places = grid + cv2.GaussianBlur(flow.calc(*pair, None).clip(-5, 5), (0, 0), 3)  # type: ignore[call-overload]
        moved = cv2.remap(
            (face + usual).permute(1, 2, 0).numpy(), places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
        )
        face.copy_(torch.from_numpy(moved).permute(2, 0, 1) - usual)
    return faces


def _usual(faces: Tensor, tone: Tensor, regions: Regions) -> Tensor:
    """The mean face with its ears and neck, about its own tone. Clothes are told from skin by their hue."""
    total, weights = torch.zeros(()), torch.zeros(())
    for face, own in zip(faces, tone, strict=True):
        apart = log_colour(face[:3] / 255) - regions.skin(own)
        skin = masked_blur(
            smoothstep((apart - apart.mean(0)).norm(dim=0, keepdim=True), 0.3, 0.15) * (apart.mean(0) > -1.2),
            face[3:] / 255,
            8,
        )
        weight = face[3:] / 255 * (skin**2 + 0.01)
        total, weights = total + apart * weight, weights + weight
    total, weights = total + total.flip(-1), weights + weights.flip(-1)
    mean, sure = total / weights.clamp_min(1e-3), smoothstep(weights, 8, 40)
    return torch.lerp(masked_blur(mean, sure, 8), mean, sure)


def _bytes(basis: Tensor) -> tuple[Tensor, Tensor]:
    steps = basis.abs().amax((1, 2, 3)) / 127
    return (basis / steps[:, None, None, None]).round().char(), steps


def _components(faces: Tensor, tone: Tensor, regions: Regions) -> dict[str, Tensor]:
    usual = _usual(faces, tone, regions)
    apart = _registered(
        torch.stack([relit(face, own, usual, regions) for face, own in zip(faces, tone, strict=True)]), usual
    )
    middle = apart.shape[-1] // 2
    halves = torch.stack([apart[..., middle:], apart[..., :middle].flip(-1)], dim=1).flatten(0, 1)
    mean = halves.mean(0)
    halves -= mean
    # Eyes, brows and lips decide the components; skin only follows along.
    emphasis = (0.45 + regions.features)[..., middle:]
    weighted = F.avg_pool2d(halves * emphasis, 2).flatten(1)
    codes = torch.linalg.eigh(weighted @ weighted.T)[1].flip(1)[:, :COMPONENTS] * len(halves) ** 0.5
    basis = (codes.T @ halves.flatten(1) / len(halves)).view(-1, *mean.shape)
    brightness = basis.mean(1, keepdim=True)
    shipped = {"usual_half": (usual[..., middle:] + mean).half(), "toned": regions.toned.half()}
    shipped["features"] = regions.features[..., middle:].half()
    shipped["brightness"], shipped["brightness_steps"] = _bytes(brightness)
    hue = (basis - brightness)[:, :2] * (_HUE_KEPT * (0.5 + 0.5 * regions.toned[..., middle:]))
    shipped["hue"], shipped["hue_steps"] = _bytes(F.avg_pool2d(hue, _HUE_SHRINK))
    return shipped


def publish(shop: Workshop) -> None:
    faces, average = aligned.load(shop)["face"], average_face(shop)
    regions = Regions(average)
    tone, plain = tones(faces, regions)
    tensors = _components(faces[plain], tone[plain], regions)
    tensors |= {"average": average, "triangles": aligned.triangulate(average), "teeth": mean_teeth(shop).half()}
    write_tensors(shop.weights / "prior" / "faces.safetensors", "faces", 1, tensors)
