"""The first pass over a view: each feature's moments, the gaps, a fingerprint and, where it can, the Gram matrix."""

from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from ajive_cli.frozen import Frozen
from ajive_cli.linalg.decompose import is_large_and_single
from ajive_cli.linalg.dense import EPSILON, single_range, suits_single, unit_columns
from ajive_cli.linalg.matrix import FEATURES, SAMPLES, Matrix, tile_gram
from ajive_cli.linalg.source import Array
from ajive_cli.linalg.tile import Tile
from ajive_cli.prepare.cells import refuse_infinities
from ajive_cli.prepare.recipe import Standardise

#: They find the largest eigenvalue roughly, which is enough to choose a precision.
_POWER_STEPS = 8
#: A sum of squares about 0 may be so many times the one about the mean, which then keeps twelve digits.
_MOST_CANCELLED = 2000


class Moments(Frozen):
    """For each feature, over its observed cells."""

    count: Array
    mean: Array
    #: Sum of squares about the mean.
    squares: Array
    #: Sum of the values under fixed pseudo-random weights.
    sketch: Array

    @property
    def constant(self) -> Array:
        return self.squares <= self.count * (8 * EPSILON * self.mean) ** 2

    @property
    def raw_squares(self) -> Array:
        return self.squares + self.count * self.mean**2

    @property
    def deviation(self) -> Array:
        """Infinite for a constant feature, so that dividing by it leaves 0."""
        return np.where(self.constant, np.inf, np.sqrt(self.squares / np.maximum(self.count - 1, 1)))

    def standardiser(self, centre: bool, scale: bool) -> Standardise:
        size = len(self.count)
        return Standardise(self.mean if centre else np.zeros(size), self.deviation if scale else np.ones(size))

    def of(self, features: Array) -> "Moments":
        if len(features) == len(self.count):
            return self
        return Moments(self.count[features], self.mean[features], self.squares[features], self.sketch[features])

    def absorb(self, part: "Moments", columns: slice) -> None:
        """Add further samples of some features (Chan's update, which a large mean does not hurt)."""
        shift = part.mean - self.mean[columns]
        share = part.count / np.maximum(self.count[columns] + part.count, 1)
        self.squares[columns] += part.squares + shift * share * self.count[columns] * shift
        self.mean[columns] += shift * share
        self.count[columns] += part.count
        self.sketch[columns] += part.sketch


class Survey(Frozen):
    moments: Moments
    #: For each sample, its missing cells, and its sum with the features' means in their place.
    gaps: Array
    sums: Array
    lowest: float
    highest: float
    #: The samples' Gram matrix after standardising, with means in the gaps, if it was asked for.
    gram: Array | None
    rows: Array | slice
    columns: slice
    #: Whether single precision served for that.
    single: bool = False


def survey(matrix: Matrix, gram_of: tuple[bool, bool] | None = None) -> Survey:
    """Look at every cell once. `gram_of` is (centre, scale), and asks for the Gram matrix of that view."""
    n, d = matrix.shape
    single = gram_of is not None and is_large_and_single(matrix)
    measure = partial(_measure, sketch_weights(n), gram_of, np.float32 if single else np.float64)
    if single and not matrix.steps:
        matrix = matrix.in_single_precision()
    parts = matrix.map(measure, FEATURES, dense=True) if gram_of else matrix.map(measure)
    moments, gaps, gram = Moments(*np.zeros((4, d))), np.zeros(n, dtype=int), np.zeros((n, n)) if gram_of else None
    sums, lowest, highest = np.zeros(n), np.inf, -np.inf
    with np.errstate(over="ignore", invalid="ignore"):
        for part in parts:
            moments.absorb(part.moments, part.columns)
            gaps[part.rows] += part.gaps
            sums[part.rows] += part.sums
            lowest, highest = min(lowest, part.lowest), max(highest, part.highest)
            if gram is not None and part.gram is not None:
                gram += part.gram
        if single and gram is not None and gram_of and gram_of[0]:
            # The means were rounded too.
            gram -= gram.mean(axis=0)
            gram -= gram.mean(axis=1, keepdims=True)
    if single and gram is not None and not _survives_single_precision(gram):
        gram, single = None, False
    return Survey(moments, gaps, sums, lowest, highest, gram, slice(0, n), slice(0, d), single)


@np.errstate(over="ignore", invalid="ignore")
def _survives_single_precision(gram: Array) -> bool:
    """Cholesky's method tells whether all eigenvalues pass a floor, in an eighth of the time that they take."""
    image = gram[np.argmax(gram.diagonal())]
    for _ in range(_POWER_STEPS):
        image = gram @ unit_columns(image[:, None])[:, 0]
    top = np.linalg.norm(image)
    if not suits_single(np.sqrt([top]), len(gram)):
        return False
    try:
        # The constant vector, which centring leaves with no variance, is given some.
        np.linalg.cholesky(gram + top / len(gram) - top / single_range(len(gram)) ** 2 * np.eye(len(gram)))
    except np.linalg.LinAlgError:
        return False
    return True


@lru_cache(maxsize=2)
def sketch_weights(count: int) -> Array:
    """Fixed weights in [−½, ½). Stored fingerprints depend on them, so they come from integers alone."""
    mixed = np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    return (mixed >> np.uint64(11)) / 2.0**53 - 0.5


# Values near 1e±150 overflow here. The caller sees that in the extremes, and looks again in other units.
@np.errstate(over="ignore", invalid="ignore")
def _measure(weights: Array, gram_of: tuple[bool, bool] | None, precision: type, tile: Tile) -> Survey:
    n, d = tile.values.shape
    count, gaps = np.full(d, float(n)), np.zeros(n, dtype=int)
    extremes, weights = tile.extremes(), weights[tile.rows]
    unseen, for_gram, tile = np.zeros(d), tile, tile.in_precision(np.float64)
    if not np.isfinite(extremes).all():
        refuse_infinities(tile)
        extremes, missing = tile.extremes(past_gaps=True), np.isnan(tile.stored)
        pattern = tile.storing(missing).values
        count, gaps = count - pattern.sum(axis=0), pattern.sum(axis=1)
        means = _filled(tile, missing, np.zeros(d)).transposed().times(np.ones((n, 1)))[:, 0] / np.maximum(count, 1)
        for_gram = tile = _filled(tile, missing, means)
        unseen = means * (weights @ pattern)
    mean, squares = _moments(tile)
    moments = Moments(count, mean, squares, tile.transposed().times(weights[:, None])[:, 0] - unseen)
    gram = None
    if gram_of:
        centre, scale = gram_of
        values = for_gram.centred(mean, precision) if centre else for_gram
        gram = tile_gram((values.divided(moments.deviation) if scale else values).in_precision(precision), SAMPLES)
    return Survey(moments, gaps, tile.times(np.ones((d, 1)))[:, 0], *extremes, gram, tile.rows, tile.columns)


def _filled(tile: Tile, missing: Array, values: Array) -> Tile:
    """With one value for each feature in the gaps. A sparse tile stays sparse."""
    stored = np.where(missing, tile.spread(values, FEATURES) + tile.subtracted(), tile.stored)
    return replace(tile.storing(stored), left=tile.left, right=tile.right)


def _moments(tile: Tile) -> tuple[Array, Array]:
    """Each feature's mean, and its sum of squares about that."""
    n, plain = tile.values.shape[0], tile.holding(tile.values).transposed()
    mean, raw_squares = plain.times(np.ones(n)) / n, plain.row_squares()
    squares = raw_squares - n * mean**2
    # That difference loses its digits where a feature is far from 0.
    if len(far := np.flatnonzero(squares < raw_squares / _MOST_CANCELLED)):
        mean[far], squares[far] = _exact_moments(tile.holding(tile.values[:, far]).dense())
    if tile.left is not None and tile.right is not None:
        left = tile.left - tile.left.mean(axis=0)
        squares += (tile.right * (tile.right @ (left.T @ left) - 2 * (tile.values.T @ left))).sum(axis=1)
        mean -= tile.right @ tile.left.mean(axis=0)
    return mean, np.maximum(squares, 0)


def _exact_moments(values: Array) -> tuple[Array, Array]:
    ones = np.ones(len(values))
    mean = ones @ values / len(ones)
    centred = values - mean
    # What the first mean missed by rounding; without it a constant feature would seem to vary.
    leftover = ones @ centred / len(ones)
    return mean + leftover, np.einsum("ij,ij->j", centred, centred) - len(ones) * leftover**2
