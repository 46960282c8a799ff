"""The head between two others."""

from dataclasses import replace

import torch
from torch import Tensor

from nerf_diffusion.geometry import capsule
from nerf_diffusion.geometry.interpolation import interpolate
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import blur, resize_grid, sample_grid, smoothstep
from nerf_diffusion.priors.compact.continuation import unlike_skin
from nerf_diffusion.priors.compact.head import Head
from nerf_diffusion.priors.compact.shape import face_region


def _slid(head: Head, landmarks: Tensor, like: Head) -> Head:
    """With its features moved to where `landmarks` have them, so that nothing shows twice, at the sizes of `like`."""
    own, wanted = (capsule.locate(each[anatomy.KEYPOINTS])[0] for each in (head.landmarks, landmarks))
    grid = capsule.coordinates(129, 129)
    slide = (interpolate(wanted, own - wanted, grid, {0.06: 1.0}) + grid).permute(2, 0, 1)

    def moved(maps: Tensor, sized: Tensor) -> Tensor:
        return sample_grid(maps, resize_grid(slide, sized.shape[-2:]).permute(1, 2, 0))

    return replace(
        head,
        radius=moved(head.radius[None], like.radius)[0],
        texture=moved(head.texture, like.texture),
        hair=moved(head.hair, like.hair),
        cloth=moved(head.cloth, like.hair),
        landmarks=landmarks,
    )


def _outside(head: Head, size: torch.Size) -> Tensor:
    return resize_grid(face_region(head.landmarks, 256)[None], size)


def _skin(head: Head) -> Tensor:
    return sample_grid(head.texture, capsule.locate(head.landmarks)[0][None]).median(-1, keepdim=True).values + 0.01


def _toned(head: Head, skin: Tensor) -> Tensor:
    """Its texture with another colour of skin."""
    own, (hair, cloth) = _skin(head), (resize_grid(mask, head.texture.shape[1:]) for mask in (head.hair, head.cloth))
    face = smoothstep(_outside(head, hair.shape[1:]), 0.004, -0.004)
    bare = (1 - hair) * torch.maximum(face, smoothstep(cloth, 0.9, 0.5) * (1 - unlike_skin(blur(head.texture, 3), own)))
    return head.texture * (skin / own) ** bare


def blended(first: Head, second: Head, share: float) -> Head:
    """Faces and skin colours mix. Hair and clothes would show through each other, so the nearer person's are kept."""
    landmarks, skin = (
        torch.lerp(first.landmarks, second.landmarks, share),
        torch.lerp(_skin(first), _skin(second), share),
    )
    nearer, farther = (first, second) if share <= 0.5 else (second, first)
    kept, other = _slid(nearer, landmarks, nearer), _slid(farther, landmarks, nearer)
    hair = blur(torch.maximum(kept.hair, other.hair), 3)
    face = smoothstep(_outside(kept, hair.shape[1:]), 0, -0.02) * smoothstep(hair, 0.3, 0.02) * min(share, 1 - share)
    texture = torch.lerp(_toned(kept, skin), _toned(other, skin), resize_grid(face, kept.texture.shape[1:]))
    radius = torch.lerp(kept.radius, other.radius, blur(resize_grid(face, kept.radius.shape), 2)[0])
    roots = capsule.locate(nearer.fringe_points)[0]
    grown = sample_grid(radius[None], roots)[0] - sample_grid(nearer.radius[None], roots)[0]
    fringe_points = nearer.fringe_points + capsule.rays(roots)[1] * grown[..., None]
    return replace(kept, radius=radius, texture=texture, fringe_points=fringe_points)
