"""Segment Anything 2.1, at half its usual resolution, which is about the portraits' own."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.imaging.maps import signed_distance
from nerf_diffusion.perception.network import standardised

SIZE = 512
MASK_SIZE = SIZE // 4
_MODEL = "facebook/sam2.1-hiera-tiny"


class Segmenter:
    def __init__(self, device: str, dtype: torch.dtype) -> None:
        from transformers import Sam2Config, Sam2Model

        config = Sam2Config.from_pretrained(_MODEL)
        config.prompt_encoder_config.image_size = SIZE
        config.vision_config.backbone_feature_sizes = [[SIZE // stride] * 2 for stride in (4, 8, 16)]
        self.model = Sam2Model.from_pretrained(_MODEL, config=config, dtype=dtype).to(device).eval()

    @torch.no_grad()
    def embed(self, colour: Tensor) -> list[Tensor]:
        """A picture [3, SIZE, SIZE] to three feature maps, the finest first."""
        return self.model.get_image_embeddings(standardised(colour[None]).to(self.model.device, self.model.dtype))

    @torch.no_grad()
    def masks(self, embedding: Sequence[Tensor], points: Tensor, box: Tensor) -> tuple[Tensor, Tensor]:
        """Logits [3, MASK_SIZE, MASK_SIZE] of three candidates, and SAM's own scores.

        The points inside the thing [point, 2] and the corners of its box [2, 2] are in the picture's pixels.
        """
        device, dtype = self.model.device, self.model.dtype
        found = self.model(
            image_embeddings=[each.to(device, dtype) for each in embedding],
            input_points=points[None, None].to(device),
            input_labels=torch.ones(1, 1, len(points), dtype=torch.int, device=device),
            input_boxes=box.view(1, 1, 4).to(device),
        )
        return found.pred_masks[0, 0].float().cpu(), found.iou_scores[0, 0].float().cpu()

    def nearest(self, embedding: Sequence[Tensor], rough: Tensor) -> tuple[Tensor, float]:
        """The logits of the candidate most like a rough mask [MASK_SIZE, MASK_SIZE], and their overlap."""
        depth = -signed_distance(F.pad(rough, (1, 1, 1, 1)))[1:-1, 1:-1]
        places = (rough.nonzero().flip(1) + 0.5) * SIZE / MASK_SIZE
        deep = places[depth[rough] >= depth.max() / 2]
        points = deep[torch.linspace(0.1 * len(deep), 0.9 * len(deep), 3).long()]
        candidates, _ = self.masks(embedding, points, torch.stack([places.amin(0) - 2, places.amax(0) + 2]))
        overlaps = overlap(candidates > 0, rough)
        return candidates[overlaps.argmax()], float(overlaps.max())


def overlap(first: Tensor, second: Tensor) -> Tensor:
    """Intersection over union."""
    return (first & second).sum((-2, -1)) / (first | second).sum((-2, -1)).clamp_min(1)
