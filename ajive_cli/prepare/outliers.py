"""Each feature's robust centre and spread, and the cells that lie far outside them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ajive_cli.linalg.matrix import FEATURES, Matrix
from ajive_cli.linalg.source import Array
from ajive_cli.linalg.tile import Tile

#: In robust standard deviations: where values are clipped to choose the rank, and where residuals are distrusted.
_CLIP, _DISTRUST = 3, 4
_MAD_TO_SD = 1.4826


@dataclass(frozen=True)
class Spread:
    median: Array
    #: Infinite for a feature whose MAD is 0, as mutation calls' is: such a feature is left alone.
    deviation: Array
    #: For each sample, the share of its cells that lie beyond the clipping points.
    sample_shares: Array

    @property
    def limits(self) -> Array:
        return _DISTRUST * self.deviation

    @property
    def outlying_share(self) -> float:
        return float(self.sample_shares.mean())

    def winsorise(self, tile: Tile) -> Tile:
        """Clip to the median ± 3 deviations, with the median in the gaps."""
        median, reach = self.median[tile.columns], _CLIP * self.deviation[tile.columns]
        values = np.clip(tile.dense(), median - reach, median + reach)
        # A sample that is clipped nearly everywhere would still make a component of its own.
        wild = self.sample_shares[tile.rows, None] > 0.5
        return tile.holding(np.where(np.isnan(values) | wild, median, values))


def feature_spread(matrix: Matrix) -> Spread:
    medians, deviations, counts = zip(*matrix.map(_tile_spread, FEATURES, dense=True), strict=True)
    return Spread(np.concatenate(medians), np.concatenate(deviations), sum(counts) / matrix.shape[1])


def outlying_cells(matrix: Matrix, fitted: Callable[[Tile], Array], spread: Spread) -> Array:
    """Rows of (sample, feature, residual in robust standard deviations), by sample."""
    find = partial(_tile_outliers, fitted, spread.deviation, np.arange(matrix.shape[0]))
    cells = np.vstack(list(matrix.map(find, dense=True)))
    return cells[np.lexsort((cells[:, 1], cells[:, 0]))]


def _tile_spread(tile: Tile) -> tuple[Array, Array, Array]:
    features = np.ascontiguousarray(tile.dense().T)
    median = _row_medians(features)
    distances = np.abs(features - median[:, None])
    deviation = _MAD_TO_SD * _row_medians(distances)
    deviation[deviation == 0] = np.inf
    return median, deviation, (distances > _CLIP * deviation[:, None]).sum(axis=0)


def _row_medians(values: Array) -> Array:
    """np.nanmedian, but by one vectorised sort, which puts NaN last."""
    ordered, counts = np.sort(values, axis=1), (~np.isnan(values)).sum(axis=1)
    rows = np.arange(len(values))
    return (ordered[rows, (counts - 1) // 2] + ordered[rows, counts // 2]) / 2


def _tile_outliers(fitted: Callable[[Tile], Array], deviation: Array, samples: Array, tile: Tile) -> Array:
    residuals = (tile.dense() - fitted(tile)) / deviation[tile.columns]
    rows, columns = np.nonzero(np.abs(residuals) > _DISTRUST)
    return np.column_stack([samples[tile.rows][rows], columns + tile.columns.start, residuals[rows, columns]])
