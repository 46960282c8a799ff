"""Learn a metric between faces. No two portraits show one person, so each is compared with altered copies of itself."""

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry.pose import solve_pose
from nerf_diffusion.imaging.maps import resize
from nerf_diffusion.perception.crop import Crop
from nerf_diffusion.perception.identity import SIZE, face_crop, for_identity, pooled
from nerf_diffusion.perception.network import Encoder, on_grey
from nerf_diffusion.seeds import generator
from nerf_diffusion.storage import write_tensors
from recipes.labels.face_mesh import average_face, mirror_order
from recipes.perception.parser.train import relit
from recipes.workshop import Workshop

_COMPONENTS, _DIMENSIONS = 160, 48
_STRANGERS_CAUGHT = 0.8
_INNER_LIPS, _MOUTH_CORNERS = [13, 14], [61, 291]


@torch.no_grad()
def _describe(shop: Workshop) -> tuple[Tensor, Tensor]:
    """Features [portrait, 2, feature] of a face and of its mirror image in another light; its pose and expression."""
    average, mirror, encoder = average_face(shop), mirror_order(shop), Encoder().to(shop.device, shop.dtype)
    features, nuisances = [], []
    for index, portrait in enumerate(shop.portraits):
        photo, draw = portrait.photo(), generator("identity", index)
        camera, landmarks = solve_pose(portrait.points() / photo.width, average)
        crop = Crop.upright(camera, photo.width, 0.24, landmarks.mean(0))
        near = crop.camera(camera, photo.width)
        face, points = face_crop(on_grey(crop.cut(photo, 192)), near.project(landmarks)[:, :2], near.focal)
        softened = resize(resize(face.flip(2), int(torch.randint(SIZE // 2, SIZE + 1, (), generator=draw))), SIZE)
        pair = torch.cat([for_identity(face), for_identity(relit(softened[None], draw)[0])])
        direct, mirrored = encoder(pair.to(shop.device, shop.dtype)).float().cpu()
        twins = torch.stack([1 - points[mirror, 0], points[mirror, 1]], dim=1)
        features.append(torch.stack([pooled(direct, points), pooled(mirrored, twins)]))
        yaw, pitch = camera.angles_deg
        gaps = [float(landmarks[ends].diff(dim=0).norm()) for ends in (_INNER_LIPS, _MOUTH_CORNERS)]
        nuisances.append([abs(yaw), yaw**2, pitch, *gaps, portrait.has("glasses")])
    return torch.stack(features), torch.tensor(nuisances)


def train(shop: Workshop) -> None:
    """Linear discriminant analysis, in which what pose, expression and glasses explain counts as noise too."""
    features, nuisances = _describe(shop)
    mean = features.mean((0, 1))
    basis = torch.linalg.svd(features.mean(1) - mean, full_matrices=False).Vh[:_COMPONENTS].T
    reduced = (features - mean) @ basis
    people, changes = reduced.mean(1), reduced[:, 0] - reduced[:, 1]
    causes = F.normalize(nuisances - nuisances.mean(0), dim=0)
    explained = causes @ torch.linalg.lstsq(causes, people).solution
    noise = changes.T @ changes + 30 * explained.T @ explained
    strengths, axes = torch.linalg.eigh(noise)
    whitening = axes / (strengths + 0.5 * strengths.median()).sqrt()
    projection = whitening @ torch.linalg.svd(people @ whitening, full_matrices=False).Vh[:_DIMENSIONS].T
    embedded = F.normalize(reduced[:, 0] @ projection, dim=1)
    threshold = (embedded @ embedded.T).flatten().quantile(_STRANGERS_CAUGHT)
    projection = basis @ projection
    tensors = {"mean": mean, "projection": (projection / projection.abs().max()).half(), "threshold": threshold}
    write_tensors(shop.weights / "identity.safetensors", "identity", 1, tensors)
