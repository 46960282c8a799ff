"""Which priors take photos, and how many. Importing this loads no network."""

from nerf_diffusion.errors import UserError
from nerf_diffusion.model import Model
from nerf_diffusion.options import option
from nerf_diffusion.priors.base import PhotoReader


def check_takes_photos(model: Model, count: int) -> None:
    """Raise UserError unless the model's prior can make one person from so many photos."""
    prior = model.prior
    if isinstance(prior, PhotoReader):
        return
    from nerf_diffusion.inversion.learned import needs_projector

    if not needs_projector(prior):
        raise UserError(f"The prior {prior.name} cannot read photos, since it has no `from_photos`: start from a seed.")
    if count > 1:
        raise UserError(f"The prior {prior.name} reads one photo, not {count}: give one {option('photo')}.")
