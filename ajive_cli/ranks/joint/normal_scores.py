"""A positive statistic, as a standard normal score against its mean and variance by chance."""

import numpy as np

from ajive_cli.linalg.source import Array


def normal_scores(observed: Array, mean: Array, variance: Array) -> Array:
    """By Wilson and Hilferty's cube root, for a gamma variable with these moments. −∞ where chance has no say."""
    usable = (mean > 1e-12) & (variance > 1e-12 * mean**2)
    mean = np.where(usable, mean, 1)
    spread = np.where(usable, variance, 1) / mean**2 / 9
    return np.where(usable, (np.cbrt(observed / mean) - 1 + spread) / np.sqrt(spread), -np.inf)
