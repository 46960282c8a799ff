"""Sharpen the network's coarse masks against the photo, and free the outline of the background's colour."""

import cv2
import torch
from torch import Tensor

from nerf_diffusion.imaging.maps import blur, masked_blur, resize, signed_distance, smoothstep
from nerf_diffusion.priors.compact.plate import Attire

_WORK_SIZE = 256


def _unmixed(colour: Tensor, first: Tensor, second: Tensor, coarse: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each pixel's share of one region's local colour against another's, or `coarse` where they look alike.

    The regions are weights at the working size. Also returns both local colours.
    """
    small, size = resize(colour, _WORK_SIZE), colour.shape[-1]
    squares = resize(colour.square().sum(0, keepdim=True), _WORK_SIZE)
    moments = [masked_blur(torch.cat([small, squares]), region, 2) for region in (first, second)]
    spreads = [(each[3:] - each[:3].square().sum(0, keepdim=True)).clamp_min(0) for each in moments]
    contrast = (moments[0][:3] - moments[1][:3]).square().sum(0, keepdim=True)
    trust = resize(smoothstep(contrast / (spreads[0] + 3 * spreads[1] + 0.003), 0.5, 3), size)
    near, far = (resize(each[:3], size) for each in moments)
    share = ((colour - far) * (near - far)).sum(0, keepdim=True) / ((near - far).square().sum(0, keepdim=True) + 1e-4)
    return torch.lerp(coarse, smoothstep(share, 0.0, 0.85), trust), near, far


def _attached(matte: Tensor) -> Tensor:
    """1 near the largest piece of the matte. Loose specks are background that happens to look like the person."""
    _, pieces, measures, _ = cv2.connectedComponentsWithStats((matte[0] > 0.3).byte().numpy())
    largest = 1 + measures[1:, cv2.CC_STAT_AREA].argmax()
    return smoothstep(signed_distance(torch.from_numpy(pieces == largest))[None] / matte.shape[-1], 0.008, 0.002)


def _see_through(colour: Tensor, inside: Tensor, person: Tensor, hair: Tensor) -> Tensor:
    """1 where what was taken for hair is only wisps before a plain background. Masks are at the working size."""
    beyond, small = signed_distance(person[0] > 0.5)[None], resize(colour, _WORK_SIZE)
    wall = masked_blur(small, inside * (beyond > 8), 4)
    shows = resize(
        smoothstep((colour - resize(wall, colour.shape[-1])).abs().amax(0, keepdim=True), 0.14, 0.07), _WORK_SIZE
    )
    locks = inside * hair * (beyond < 0)
    # Hair of the wall's own colour cannot be told from it.
    distinct = smoothstep((shows * locks).sum() / locks.sum().clamp_min(1), 0.25, 0.15)
    hairy = blur(hair, 2)
    sparse = smoothstep(masked_blur(shows, inside * (beyond < 0) * hairy + 1e-4, 2.5), 0.15, 0.3) * smoothstep(
        hairy, 0.15, 0.4
    )
    # Higher up, shine on the hair is as pale as a wall.
    hanging = smoothstep(torch.linspace(0, 1, _WORK_SIZE)[:, None], 0.42, 0.48)
    return distinct * sparse * hanging * smoothstep(beyond, -26, -20) * inside


def refine(colour: Tensor, framed: Tensor, person: Tensor, hair: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The person's own colour, their matte and their hair, at the colour's size, from coarse chances."""
    size = colour.shape[-1]
    person, hair, inside = (resize(mask, _WORK_SIZE) for mask in (person, hair, framed))
    inside = (inside > 0.99).float()
    person = person * (1 - _see_through(colour, inside, person, hair))
    beyond = signed_distance(person[0] > 0.5)[None]
    # Stray hair reaches farther than a cheek or a shoulder is misplaced.
    hairy = smoothstep(blur(hair, 4), 0.03, 0.25)
    reach, inset = 2.5 + 6 * hairy, 2.5 + 2 * hairy
    coarse = smoothstep(resize(person, size), 0.3, 0.8)
    unmixed, near, far = _unmixed(colour, inside * (beyond < -inset), inside * (beyond > reach), coarse)
    surely, possibly = resize(
        torch.cat([smoothstep(beyond / inset, -0.7, -1.3), smoothstep(beyond / reach, 1.3, 0.7)]), size
    )
    matte = torch.maximum(unmixed * possibly, surely)
    matte = matte * _attached(matte)
    own = near + (colour - torch.lerp(far, near, matte)) * matte
    own = torch.lerp(own, colour, surely).clamp(0, 1)
    # Background that shows between locks would travel with the head.
    among_locks = resize(smoothstep(hair, 0.5, 0.8) * smoothstep(beyond, -16, -11), size)
    own = torch.lerp(own, near, among_locks * smoothstep(unmixed, 0.5, 0.2))

    share = (hair / person.clamp_min(0.05)).clamp_max(1)
    known = inside * (beyond < -1)
    share = torch.lerp(masked_blur(share, known, 1.5), share, known)
    coarse = resize(share, size)
    fine = _unmixed(own, known * (share > 0.85), known * (share < 0.1), smoothstep(coarse, 0.2, 0.8))[0]
    return own, matte, torch.maximum(fine * smoothstep(coarse, 0.03, 0.25), smoothstep(coarse, 0.7, 0.95))


def refine_attire(colour: Tensor, person: Tensor, attire: Attire) -> Attire:
    """Move the edges of clothes and beards, which are read a few centimetres at a time, to where the colour changes."""
    colour, person = resize(colour, _WORK_SIZE), smoothstep(resize(person, _WORK_SIZE), 0.8, 1)
    coarse = Attire.unpack(resize(attire.pack(), _WORK_SIZE))

    def sharpened(chance: Tensor) -> Tensor:
        fine = _unmixed(colour, person * (chance > 0.8), person * (chance < 0.15), smoothstep(chance, 0.35, 0.65))[0]
        return torch.maximum(fine * smoothstep(chance, 0.1, 0.3), smoothstep(chance, 0.7, 0.9))

    cloth = sharpened(torch.maximum(coarse.cloth, coarse.hat) * (1 - coarse.beard))
    return Attire(cloth, cloth * smoothstep(coarse.hat, 0.2, 0.5), coarse.peaked, sharpened(coarse.beard))
