"""The angles of a result's views, and whether a model and a subject can give what is asked."""

from nerf_diffusion.api.backgrounds import PHOTO
from nerf_diffusion.api.output import Output
from nerf_diffusion.api.subject import Subject
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.errors import UserError
from nerf_diffusion.model import Model
from nerf_diffusion.options import option
from nerf_diffusion.priors.base import InParts, Prior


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


def check_shows(model: Model, settings: Settings, output: Output) -> None:
    """Raise UserError unless the model can make all of `output`, before any person is made."""
    output.check(settings.consistency)
    for name in ("expression", "motion", "eye_contact"):
        if getattr(output, name) and not isinstance(model.prior, InParts):
            raise UserError(f"The prior {model.prior.name} has no rig, so {option(name)} needs the built-in one.")
    view_angles(model.prior, settings, output)


def check_has_photo(subject: Subject, output: Output) -> None:
    """Raise UserError if `output` needs more of a photo than the subject has."""
    if output.in_photo and (subject.photo is None or subject.photo_camera is None):
        raise UserError(
            "There is no photo to put this edit in.",
            f"{option('in_photo')} needs {option('photo')}: a seed, a blend and a subject file have none.",
        )
    _ = output.background == PHOTO and subject.backdrop
