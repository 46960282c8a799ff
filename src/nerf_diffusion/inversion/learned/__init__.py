"""Photos with StyleNeRF and EG3D (section 4.2): a projector trained on the prior's own samples, then refinement."""

from nerf_diffusion.inversion.learned.photo import invert, needs_projector
from nerf_diffusion.inversion.learned.projector import trained_steps
from nerf_diffusion.inversion.learned.training import DEFAULT_STEPS, train_projector

__all__ = ["DEFAULT_STEPS", "invert", "needs_projector", "train_projector", "trained_steps"]
