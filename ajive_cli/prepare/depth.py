"""What sequencing depth alone does to log-normalised counts.

Dividing by a sample's total evens out the mean of its counts, but not the mean of their logarithms: a shallow sample
has more zeros, and so lower logs. That is alike in all of a cell's assays, and passes for a joint component. Under
Poisson sampling it is a smooth function of the sample's depth and the feature's mean, so a few columns express it and
a sparse view stays sparse.
"""

import math

import numpy as np

from ajive_cli.linalg.source import Array

#: Between the nodes of the interpolation, in natural logs of depth and of the mean count.
_DEPTH_STEP, _MEAN_STEP = math.log(2), 0.05
#: A sample further than this from the typical depth, by ratio, is corrected as one at it.
_FARTHEST = 1024
#: Above this mean the Poisson distribution is narrow, and a Taylor series serves.
_MOST_SUMMED = 100


def depth_effect(depths: Array, means: Array) -> tuple[Array, Array]:
    """Factors of E ln(1 + x/depth) less its value at depth 1, where x is Poisson with the mean depth · `means`.

    The nodes are fixed, so a sample's correction does not depend on the samples that come with it.
    """
    counted = depths > 0
    nodes, weights = _cubic_weights(np.log(np.clip(depths[counted], 1 / _FARTHEST, _FARTHEST)) / _DEPTH_STEP)
    left = np.zeros((len(depths), len(nodes) + 1))
    left[counted, :-1], left[~counted, -1] = weights, 1
    used = left.any(axis=0)
    expected = np.zeros((len(means), used.sum()))
    if (means > 0).any():
        places = np.log(means[means > 0]) / _MEAN_STEP
        below, beyond = np.divmod(places - math.floor(places.min()), 1)
        grid = np.exp(np.arange(math.floor(places.min()), math.floor(places.max()) + 3) * _MEAN_STEP)
        tables = [_expected_log(math.exp(node * _DEPTH_STEP), grid) for node in nodes]
        # An empty sample's logs are all 0, which the last column stands for.
        table = np.column_stack([*tables, np.zeros(len(grid))])[:, used] - _expected_log(1, grid)[:, None]
        rows = below.astype(int)
        expected[means > 0] = table.take(rows, axis=0) + beyond[:, None] * np.diff(table, axis=0).take(rows, axis=0)
    return left[:, used], expected


def _cubic_weights(places: Array) -> tuple[Array, Array]:
    """The whole numbers around `places`, and for each place Lagrange's weights on the four nearest."""
    below = np.floor(places).astype(int)
    nodes, t = np.arange(below.min(initial=0) - 1, below.max(initial=0) + 3), places - below
    four = [-t * (t - 1) * (t - 2) / 6, (t * t - 1) * (t - 2) / 2, -t * (t + 1) * (t - 2) / 2, t * (t * t - 1) / 6]
    weights = np.zeros((len(places), len(nodes)))
    np.put_along_axis(weights, below[:, None] - nodes[0] + np.arange(-1, 3), np.column_stack(four), axis=1)
    return nodes, weights


def _expected_log(depth: float, means: Array) -> Array:
    rates, counts = depth * means, np.arange(1, 2 * _MOST_SUMMED)
    expected = np.log1p(means) - rates / (2 * (depth + rates) ** 2)
    low = rates[rates <= _MOST_SUMMED, None]
    chances = np.exp(counts * np.log(low) - low - np.cumsum(np.log(counts)))
    expected[rates <= _MOST_SUMMED] = chances @ np.log1p(counts / depth)
    return expected
