"""The hard threshold of Gavish and Donoho (2014) for white noise of unknown level."""

from functools import lru_cache

import numpy as np

from ajive_cli.ranks.signal.scree import Scree


def choose(scree: Scree) -> int:
    beta = scree.aspect
    optimal = np.sqrt(2 * (beta + 1) + 8 * beta / (beta + 1 + np.sqrt(beta**2 + 14 * beta + 1)))
    threshold = optimal / np.sqrt(_marchenko_pastur_median(beta)) * np.median(scree.values)
    return int((scree.values > threshold).sum())


@lru_cache(maxsize=16)
def _marchenko_pastur_median(beta: float) -> float:
    """With x = 1 + β − 2√β·cos t, the density in t is proportional to sin² t / x, which is smooth."""
    edges = np.linspace(0, np.pi, 2001)
    middles = (edges[1:] + edges[:-1]) / 2
    mass = np.cumsum(np.sin(middles) ** 2 / (1 + beta - 2 * np.sqrt(beta) * np.cos(middles)))
    return float(1 + beta - 2 * np.sqrt(beta) * np.cos(np.interp(mass[-1] / 2, mass, edges[1:])))
