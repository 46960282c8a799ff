"""Importing diffusers takes seconds, so it is put off until a model is needed."""

from nerf_diffusion.imports import imported


def import_diffusers() -> None:
    """What the built-in models use of it."""
    imported("nerf_diffusion.diffusion.control")
