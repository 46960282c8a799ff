"""PatchMatch (Barnes et al. 2009), and the vote that lays the matched patches.

Images are float32 [height, width, 4]: colour, and a measure of texture. A patch is named by its top left pixel, where
`means` holds its mean. `matches` [row, column, 2] holds the source of each patch on a grid, or -1 if none is sought.
"""

import numpy as np

from nerf_diffusion.imaging.compiling import compiled

PATCH, STRIDE = 8, 2
_CHANNELS, _COLOURS = 4, 3
_MOST_SHIFT = np.float32(0.04)  # by which a patch's colour may be changed to fit
_SHIFT_COST = np.float32(0.1)  # against that of leaving it as it is
_WINDOW = np.outer(*[np.hanning(PATCH + 2)[1:-1]] * 2).astype(np.float32)


@compiled
def _misfit(values: np.ndarray, means: np.ndarray, y: int, x: int, v: int, u: int) -> np.float32:
    """The mean squared difference of two patches, in an image of flattened rows."""
    total = np.float32(0)
    for row in range(PATCH):
        for index in range(PATCH * _CHANNELS):
            first = values[np.uint64(y + row), np.uint64(x * _CHANNELS) + np.uint64(index)]
            total += (first - values[np.uint64(v + row), np.uint64(u * _CHANNELS) + np.uint64(index)]) ** 2
    total /= np.float32(PATCH**2)
    for channel in range(_COLOURS):
        gap = abs(means[y, x, channel] - means[v, u, channel])
        shift = min(gap, _MOST_SHIFT)
        total -= shift * (gap + gap - shift - _SHIFT_COST * shift)
    return total


@compiled
def search(
    image: np.ndarray, means: np.ndarray, prices: np.ndarray, travel: np.ndarray, matches: np.ndarray, seed: int
) -> np.ndarray:
    """One pass that improves `matches`, backward for an odd seed. Returns their costs.

    A source's price multiplies its misfit, or bars it if it is 0. Each pixel down and across to it adds `travel`.
    """
    np.random.seed(seed)
    (rows, columns, _), (height, width) = matches.shape, prices.shape
    values, costs, step = image.reshape(len(image), -1), np.zeros((rows, columns), np.float32), 1 - 2 * (seed % 2)
    tries = 3 + int(np.log2(max(height, width)))
    for number in range(rows * columns):
        row, column = divmod(number if step > 0 else rows * columns - 1 - number, columns)
        y, x = row * STRIDE, column * STRIDE
        for attempt in range(tries if matches[row, column, 0] >= 0 else 0):
            v, u = matches[row, column, 0], matches[row, column, 1]
            if attempt in (1, 2):  # what a neighbour found
                down, across = step * (attempt == 1), step * (attempt == 2)
                if not (0 <= row - down < rows and 0 <= column - across < columns):
                    continue
                v, u = matches[row - down, column - across, 0], matches[row - down, column - across, 1]
                v, u = (v + down * STRIDE if v >= 0 else -1), u + across * STRIDE
            elif attempt:
                reach = max(height, width) >> (attempt - 3)
                v, u = v + np.random.randint(-reach, reach + 1), u + np.random.randint(-reach, reach + 1)
            if 0 <= v < height and 0 <= u < width and prices[v, u]:
                cost = _misfit(values, means, y, x, v, u) * prices[v, u]
                cost += travel[0] * abs(y - v) + travel[1] * abs(x - u)
                if attempt == 0 or cost < costs[row, column]:
                    costs[row, column], matches[row, column, 0], matches[row, column, 1] = cost, v, u
    return costs


@compiled
def vote(image: np.ndarray, means: np.ndarray, matches: np.ndarray, trust: np.ndarray, hole: np.ndarray) -> None:
    """Give each pixel of the hole the weighted mean of the patches that lie over it."""
    sums, weights = np.zeros_like(image), np.zeros(hole.shape, np.float32)
    shifts = np.zeros(_CHANNELS, np.float32)
    for row, column in np.ndindex(trust.shape):
        y, x, v, u = row * STRIDE, column * STRIDE, matches[row, column, 0], matches[row, column, 1]
        if v < 0:
            continue
        for channel in range(_COLOURS):
            shifts[channel] = min(max(means[y, x, channel] - means[v, u, channel], -_MOST_SHIFT), _MOST_SHIFT)
        for down in range(PATCH):
            for across in range(PATCH):
                weight, i, j = trust[row, column] * _WINDOW[down, across], np.uint64(y + down), np.uint64(x + across)
                weights[i, j] += weight
                for channel in range(_CHANNELS):
                    value = image[np.uint64(v + down), np.uint64(u + across), channel] + shifts[channel]
                    sums[i, j, channel] += weight * value
    for y, x in np.ndindex(hole.shape):
        if hole[y, x] and weights[y, x] > 0:
            for channel in range(_CHANNELS):
                image[y, x, channel] = sums[y, x, channel] / weights[y, x]
