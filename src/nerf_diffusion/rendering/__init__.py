"""Draw meshes, and carry pictures back onto them."""
