"""Which of the compact model's edits have nothing to work on, because the hair is missing or the face is covered."""

from collections.abc import Mapping

from nerf_diffusion.diffusion.compact.vocabulary import EDITS
from nerf_diffusion.editing.transfer import HAIR, material_shares
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.regions import LEAST_HAIR_M2
from nerf_diffusion.imaging.maps import sample_image
from nerf_diffusion.priors.base import Code, Prior
from nerf_diffusion.rendering.interpolation import sample_view

_SIZE = 128
_CHEEKS = anatomy.RIGHT_CHEEK + anatomy.LEFT_CHEEK
_PLACES = {
    "lips": ("mouth", anatomy.LIPS),
    "expression": ("mouth", anatomy.LIPS),
    "facial hair": ("mouth", anatomy.LIPS),
    "cheeks": ("cheeks", _CHEEKS),
    "freckles": ("cheeks", _CHEEKS),
    "eyes": ("eyes", anatomy.RIGHT_EYE + anatomy.LEFT_EYE),
    "face": ("face", anatomy.LIPS + anatomy.NOSE + _CHEEKS),
}
"""What each group of edits needs to see. The others work on whatever shows."""


def left_out(prior: Prior, code: Code, edits: Mapping[str, str]) -> dict[str, str]:
    """`edits` maps the user's phrases to listed edits. Returns a note for each phrase that cannot be honoured."""
    surface, landmarks, front = prior.surface(code), prior.landmarks(code), prior.camera(0, 0)
    shares, depth = sample_view(surface.occluders, list(map(material_shares, surface.opaque.values())), front, _SIZE)
    hair_m2 = (shares[HAIR] * (depth / front.focal / _SIZE) ** 2).sum()
    covered = (1 - shares.sum(0, keepdim=True)) * (depth > 0)
    notes = {}
    for phrase, name in edits.items():
        group = EDITS[name].group
        if group == "hair" and hair_m2 < LEAST_HAIR_M2:
            notes[phrase] = f"Too little hair shows, so {phrase!r} was left out: the head is bald or covered."
        elif group in _PLACES and landmarks is not None:
            place, points = _PLACES[group]
            if sample_image(covered, front.project(landmarks[points])[None]).mean() > 0.5:
                notes[phrase] = f"Something covers the {place}, so {phrase!r} was left out."
    return notes
