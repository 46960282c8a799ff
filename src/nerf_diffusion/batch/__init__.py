"""One result for each photo in a folder. Importing this does not load torch."""

from nerf_diffusion.batch.run import BatchReport, write_batch

__all__ = ["BatchReport", "write_batch"]
