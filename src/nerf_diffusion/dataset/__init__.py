"""Many people from many cameras. A person's files depend on their seed and the settings, and on nothing else."""

from nerf_diffusion.dataset.run import write_dataset
from nerf_diffusion.dataset.settings import DatasetSettings

__all__ = ["DatasetSettings", "write_dataset"]
