"""Encode the scenes once, train the head on them, and solve for the rest of the face mesh."""

import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from torch import Tensor

from nerf_diffusion.head import anatomy
from nerf_diffusion.perception.landmarks import levelled
from nerf_diffusion.perception.network import Encoder, Head
from nerf_diffusion.seeds import generator
from nerf_diffusion.storage import atomic_file, write_tensors
from recipes.fitting import fit
from recipes.labels.face_mesh import average_face, mirror_order
from recipes.perception.projector.scenes import Scenes
from recipes.workshop import Workshop

SCENES = {"close": 5200, "wide": 2000}
STEPS = 3000
_SHARD = 400


def _mesh(shop: Workshop) -> dict[str, Tensor]:
    return {"landmarks": average_face(shop), "mirror": mirror_order(shop)}


@torch.no_grad()
def encode(shop: Workshop) -> None:
    scenes, encoder = Scenes(shop.portraits, _mesh(shop)), Encoder().to(shop.device)
    for kind, count in SCENES.items():
        for first in range(0, count, _SHARD):
            path = shop.build / "scenes" / f"{kind}-{first:05}.safetensors"
            if path.exists():
                continue
            made = [vars(getattr(scenes, kind)(index)) for index in range(first, first + _SHARD)]
            shard = {
                name: torch.stack([scene[name] for scene in made]) for name in made[0] if made[0][name] is not None
            }
            with shop.autocast():
                features = [encoder(part.to(shop.device)).half().cpu() for part in shard["colour"].split(4)]
            shard["features"] = torch.cat(features).permute(0, 2, 3, 1).contiguous()
            shard["colour"] = (shard["colour"] * 255).round().byte()
            with atomic_file(path) as partial:
                save_file(shard, partial)


def _batch(shards: list[dict[str, Tensor]], count: int, draw: torch.Generator, device: str) -> dict[str, Tensor]:
    picks = torch.randint(len(shards) * _SHARD, (count,), generator=draw).tolist()
    return {name: torch.stack([shards[i // _SHARD][name][i % _SHARD] for i in picks]).to(device) for name in shards[0]}


def _centres(count: int, like: Tensor) -> Tensor:
    places = (torch.arange(count).to(like) + 0.5) / count
    return torch.stack(torch.meshgrid(places, places, indexing="xy"))


def _finding_losses(found: Tensor, faces: Tensor) -> dict[str, Tensor]:
    widths = faces[:, :, 2, None, None].clamp_min(1e-4)
    ways = (faces[:, :, :2, None, None] - _centres(found.shape[-1], found)) / widths[:, :, None]
    reach = ways.norm(dim=2) / (0.25 + 0.02 / widths) + 1e3 * (widths < 1e-3)
    distance, nearest = reach.min(1, keepdim=True)
    boxes = torch.cat([ways, (widths * found.shape[-1]).log()[:, :, None].expand_as(ways[:, :, :1])], dim=2)
    wanted = boxes.take_along_dim(nearest[:, :, None], dim=1)[:, 0]
    near = (distance < 1.3) / (distance < 1.3).sum((2, 3), keepdim=True).clamp_min(1)
    # Patches at the edge of a face's middle count neither way.
    counted = (distance > 1.6) * 0.05 + (distance < 1) * near * 2
    presence = F.binary_cross_entropy_with_logits(found[:, :1], (distance < 1).float(), counted, reduction="sum")
    return {"presence": presence / len(found), "box": ((found[:, 1:] - wanted).abs() * near).sum() / len(found)}


def _mesh_regression(shop: Workshop, parts: dict[str, Tensor]) -> Tensor:
    """Ridge regression from levelled keypoints to all the points, with depth."""
    faces = torch.stack([portrait.points() for portrait in shop.portraits])
    faces = torch.cat([faces, faces[:, parts["mirror"]] * torch.tensor([-1, 1, 1])])
    frames = [levelled(face[anatomy.KEYPOINTS, :2], parts["landmarks"]) for face in faces]
    targets = torch.stack([frame.from_photo(face) for frame, face in zip(frames, faces, strict=True)]).double() - 0.5
    inputs = F.pad(targets[:, anatomy.KEYPOINTS, :2].flatten(1), (0, 1), value=1)
    # The penalty is the variance of the head's own error, about half a millimetre.
    penalty = torch.eye(inputs.shape[1]).double() * len(inputs) * (0.0005 / anatomy.FACE_WIDTH_M) ** 2
    return torch.linalg.solve(inputs.T @ inputs + penalty, inputs.T @ targets.flatten(1)).float()


def train(shop: Workshop) -> None:
    shards = {kind: [load_file(path) for path in sorted(shop.build.glob(f"scenes/{kind}-*"))] for kind in SCENES}
    torch.manual_seed(0)
    head = Head().to(shop.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def losses(step: int) -> dict[str, Tensor]:
        draw = generator("projector", step)
        close, wide = _batch(shards["close"], 12, draw, shop.device), _batch(shards["wide"], 6, draw, shop.device)
        features = torch.cat([close["features"], wide["features"]]).permute(0, 3, 1, 2).float()
        kept = torch.rand(*features.shape[:2], 1, 1, generator=draw).to(features) > 0.15
        colour = (close["colour"] / 255).contiguous(memory_format=torch.channels_last)
        with shop.autocast():
            trunk = head.trunk(features.mul_(kept / 0.85))
            found, reading = head.faces(trunk), head.read(trunk[: len(colour)], colour)
        where = (close["keypoints"] * 2 - 1).flatten(0, 1)[:, None, None]
        likelihood = reading.heat.flatten(2).log_softmax(-1).view(-1, 1, *reading.heat.shape[2:])
        return {
            **_finding_losses(found, torch.cat([close["faces"], wide["faces"]])),
            "heat": -0.3 * F.grid_sample(likelihood, where, padding_mode="border", align_corners=False).mean(),
            "points": 50 * ((reading.keypoints - close["keypoints"]).norm(dim=-1) / close["faces"][:, :1, 2]).mean(),
            "masks": 8
            * F.binary_cross_entropy_with_logits(reading.masks, close["masks"][:, :2], close["masks"][:, 2:]),
        }

    fit(head, losses, STEPS, 4e-3, shop.build / "projector.pt", shop.dtype)
    parts = _mesh(shop)
    tensors = {f"head.{name}": value.half() if value.ndim > 1 else value for name, value in head.state_dict().items()}
    tensors |= {"average": parts["landmarks"], "mesh": _mesh_regression(shop, parts)}
    write_tensors(shop.weights / "projector.safetensors", "projector", 1, tensors)
