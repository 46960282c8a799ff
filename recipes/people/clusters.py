"""Groups of portraits, each large enough that its mean is nobody in particular."""

import torch
from scipy.cluster.vq import kmeans2
from torch import Tensor

_HUE_EMPHASIS = 2.5


def clusters(points: Tensor, count: int, smallest: int) -> Tensor:
    """Each point's group, numbered from 0. Groups that are too small are shared out among the others."""
    labels = torch.from_numpy(kmeans2(points.double().numpy(), count, iter=40, minit="points", seed=0)[1]).long()
    while True:
        names, labels, sizes = labels.unique(return_inverse=True, return_counts=True)
        if sizes.min() >= smallest:
            return labels
        distances = torch.cdist(points, torch.stack([points[labels == name].mean(0) for name in range(len(names))]))
        distances[:, sizes.argmin()] = torch.inf
        labels = torch.where(labels == sizes.argmin(), distances.argmin(1), labels)


def root(covariance: Tensor) -> Tensor:
    """The symmetric matrix that gives white noise this covariance."""
    strengths, directions = torch.linalg.eigh(covariance)
    return directions * strengths.clamp_min(0).sqrt() @ directions.T


def colour_mixture(colours: Tensor, count: int, smallest: int) -> tuple[Tensor, Tensor]:
    """A Gaussian for each group of log colours [group, 4, 3], as its mean over its `root`, and each colour's group."""
    lightness = colours.mean(1, keepdim=True)
    group = clusters(lightness + _HUE_EMPHASIS * (colours - lightness), count, smallest)
    members = (colours[group == each] for each in range(int(group.max()) + 1))
    return torch.stack([torch.cat([own.mean(0, keepdim=True), root(own.T.cov())]) for own in members]), group


def leading(values: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Unit-variance codes, and the principal components that they weigh."""
    left, strengths, right = torch.linalg.svd(values - values.mean(0), full_matrices=False)
    return left[:, :count] * len(values) ** 0.5, (strengths[:, None] * right)[:count] / len(values) ** 0.5
