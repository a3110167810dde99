"""Filling gaps from a low-rank fit: the one formula that the fit's own gaps and new samples' gaps share."""

from dataclasses import dataclass

import numpy as np

from ajive_cli.linalg.source import Array
from ajive_cli.linalg.tile import Tile


@dataclass(frozen=True)
class Fill:
    """L + gain · (x − L) in the trusted cells and L in the others, where L = scores · loadingsᵀ."""

    scores: Array
    loadings: Array
    #: For each feature, the largest residual that is trusted; None for any.
    limits: Array | None = None
    gain: float = 1.0

    def fitted(self, tile: Tile) -> Array:
        return self.scores[tile.rows] @ self.loadings[tile.columns].T

    def __call__(self, tile: Tile) -> Tile:
        fit = self.fitted(tile)
        residual = tile.dense() - fit
        trusted = np.abs(residual) <= (np.inf if self.limits is None else self.limits[tile.columns])
        # fmax and fmin turn NaN into 0 several times as fast as a masked assignment does.
        residual = np.fmax(residual, 0) + np.fmin(residual, 0)
        residual *= trusted if self.gain == 1 else trusted * self.gain
        return tile.holding(np.add(fit, residual, out=fit))


def signal_share(squares: Array, noise_level: float) -> Array:
    """Of each component's sum of squares, the share that is not noise. Only that share goes into the gaps."""
    return np.maximum(0, 1 - noise_level / np.maximum(squares, 1e-300))
