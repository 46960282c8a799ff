"""The edits that are rigid meshes: glasses, hats, earrings, and a ponytail or a bun."""

from nerf_diffusion.editing.worn.dressing import dressed, left_out, without_removed

__all__ = ["dressed", "left_out", "without_removed"]
