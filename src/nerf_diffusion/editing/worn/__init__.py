"""The edits that are rigid meshes: glasses, hats, earrings, and a ponytail or a bun."""

from nerf_diffusion.editing.worn.dressing import dressed, without_removed
from nerf_diffusion.editing.worn.limits import PUT_ON, left_out

__all__ = ["PUT_ON", "dressed", "left_out", "without_removed"]
