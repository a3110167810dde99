"""Each view's noise level and signal-to-noise ratio."""

import numpy as np

from ajive_cli.linalg.source import Array
from ajive_cli.stages.signals import Batch


def noise_sd(batch: Batch) -> Array:
    """σ, from what the signal leaves unexplained."""
    freedom = (batch.dimension - batch.rank) * (batch.n_features - batch.rank)
    # An estimated tail of the spectrum is less exact than this difference, unless the difference cancels.
    difference = batch.sum_of_squares - (batch.spectrum[:, : batch.rank] ** 2).sum(axis=1)
    squares = np.where(difference > 1e-6 * batch.sum_of_squares, difference, (batch.residual**2).sum(axis=1))
    return np.sqrt(squares / max(freedom, 1))


def noise_to_signal(batch: Batch) -> Array:
    """σ / σ_min, where σ_min is the weakest signal value less what noise adds to it; NaN without signal.

    A true value x shows as s² = (x² + σ²n)(x² + σ²d) / x².
    """
    if batch.rank == 0:
        return np.full(len(batch), np.nan)
    ratio = (noise_sd(batch) / batch.spectrum[:, batch.rank - 1]) ** 2
    n, d = batch.dimension, batch.n_features
    edge = ratio * np.sqrt(n * d)
    middle = np.maximum((1 - ratio * (n + d)) / 2, edge)
    return np.sqrt(ratio / (middle + np.sqrt(middle**2 - edge**2)))
