"""Each view's noise level and signal-to-noise ratio."""

import numpy as np

from ajive_cli.linalg.source import Array
from ajive_cli.subspace.signals import Stack


def noise_sd(stack: Stack) -> Array:
    """σ, from what the signal leaves unexplained."""
    freedom = (stack.space.dimension - stack.rank) * (stack.n_features - stack.rank)
    # An estimated tail of the spectrum is less exact than this difference, unless the difference cancels.
    difference = stack.sum_of_squares - (stack.spectrum[:, : stack.rank] ** 2).sum(axis=1)
    squares = np.where(difference > 1e-6 * stack.sum_of_squares, difference, (stack.residual**2).sum(axis=1))
    return np.sqrt(squares / max(freedom, 1))


def noise_to_signal(stack: Stack) -> Array:
    """σ / σ_min, where σ_min is the weakest signal value less what noise adds to it; NaN without signal.

    A true value x shows as s² = (x² + σ²n)(x² + σ²d) / x².
    """
    if stack.rank == 0:
        return np.full(len(stack), np.nan)
    ratio = (noise_sd(stack) / stack.spectrum[:, stack.rank - 1]) ** 2
    n, d = stack.space.dimension, stack.n_features
    edge = ratio * np.sqrt(n * d)
    middle = np.maximum((1 - ratio * (n + d)) / 2, edge)
    return np.sqrt(ratio / (middle + np.sqrt(middle**2 - edge**2)))
