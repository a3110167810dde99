"""Transforms of counts and intensities, each a step of a recipe. All keep a sparse view sparse."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from ajive_cli.linalg.matrix import FEATURES, SAMPLES, Matrix
from ajive_cli.linalg.source import Array
from ajive_cli.linalg.tile import Subtract, Tile
from ajive_cli.prepare.cells import refuse, refuse_infinities
from ajive_cli.prepare.recipe import FittedStep


class AsGiven(FittedStep):
    name = "none"

    def apply(self, matrix: Matrix) -> Matrix:
        return matrix


class Log1p(FittedStep):
    """ln(1 + x)"""

    name = "log1p"

    def apply(self, matrix: Matrix) -> Matrix:
        return matrix.then(_Log())


class LogCpm(FittedStep):
    """ln(1 + 10⁶ x / the sample's total)"""

    name = "log-cpm"
    whole_samples = True

    def apply(self, matrix: Matrix) -> Matrix:
        return matrix.then(_Log(_over(1e6, _totals(matrix, SAMPLES)[0])))


class Clr(FittedStep):
    """ln(1 + x), less its mean over the sample."""

    name = "clr"
    whole_samples = True

    def apply(self, matrix: Matrix) -> Matrix:
        logged = matrix.then(_Log())
        totals, counts = _totals(logged, SAMPLES)
        return logged.then(Subtract(_over(totals, counts)[:, None], np.ones((matrix.shape[1], 1))))


@dataclass(frozen=True)
class Tfidf(FittedStep):
    """ln(1 + 10⁴ · x / the sample's total / the feature's mean), as in Signac."""

    name = "tfidf"
    whole_samples = True
    #: The inverse of each feature's mean.
    transform_weights: Array

    @classmethod
    def learn(cls, training: Matrix) -> Self:
        totals, counts = _totals(training, FEATURES)
        return cls(_over(counts, totals))

    def apply(self, matrix: Matrix) -> Matrix:
        return matrix.then(_Log(_over(1e4, _totals(matrix, SAMPLES)[0]), self.transform_weights))


@dataclass(frozen=True)
class _Log:
    sample_factors: Array | None = None
    feature_factors: Array | None = None

    def __call__(self, tile: Tile) -> Tile:
        values = _checked(tile).stored
        if self.sample_factors is not None:
            values = values * tile.spread(self.sample_factors[tile.rows], SAMPLES)
        if self.feature_factors is not None:
            values = values * tile.spread(self.feature_factors[tile.columns], FEATURES)
        return tile.storing(np.log1p(values))


def _checked(tile: Tile) -> Tile:
    negative = tile.stored < 0
    if negative.any():
        complaint = "--transform is for values of 0 or more. Write --transform NAME=... for just the views of counts."
        refuse(tile, negative, complaint)
    return tile


def _totals(matrix: Matrix, axis: int) -> tuple[Array, Array]:
    """For each sample or each feature, the sum of its observed cells and their number."""
    sums, counts = np.zeros(matrix.shape[axis]), np.full(matrix.shape[axis], float(matrix.shape[1 - axis]))
    for place, part, gaps in matrix.map(partial(_tile_totals, axis)):
        sums[place] += part
        counts[place] -= gaps
    return sums, counts


def _tile_totals(axis: int, tile: Tile) -> tuple[Array | slice, Array, Array | int]:
    refuse_infinities(_checked(tile))
    place, gaps = (tile.rows, tile.columns)[axis], np.isnan(tile.stored)
    if not gaps.any():
        return place, tile.values.sum(axis=1 - axis), 0
    sums, counts = (tile.storing(part).values.sum(axis=1 - axis) for part in (np.nan_to_num(tile.stored), gaps))
    return place, sums, counts


def _over(numerator: Array | float, denominator: Array) -> Array:
    return numerator / np.where(denominator > 0, denominator, np.inf)
