"""A matrix's left singular vectors and its spectrum, by the route that suits its shape."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial

import numpy as np

from ajive_cli.linalg.dense import EPSILON, GRAM_RANGE, gram_spectrum, orthonormal, outside
from ajive_cli.linalg.krylov import SPARE, lanczos
from ajive_cli.linalg.matrix import FEATURES, SAMPLES, Matrix
from ajive_cli.linalg.source import Array
from ajive_cli.linalg.tile import Subtract
from ajive_cli.runtime import workers

#: How many leading vectors are needed, given the singular values.
Wanted = Callable[[Array], int]

_LONGEST_SHORT_SIDE = 2500
#: A sparse matrix's Gram matrix costs as much as a dense one's. Past this many flops, products are cheaper.
_MOST_SPARSE_FLOPS = 2e11
#: With more samples than features, all the vectors are as large as the data. Up to here they are kept anyway.
COMPLETE_CELLS = 4_000_000
_THREADED_FROM = 1000


@dataclass(frozen=True)
class Decomposition:
    #: Leading left singular vectors: at least the wanted ones, and all of them where that is cheap.
    basis: Array
    #: The non-zero singular values. On the iterative route, those past the wanted ones are estimates.
    spectrum: Array


def is_direct(matrix: Matrix) -> bool:
    """Whether the short side's Gram matrix is formed, rather than applied."""
    short, long = sorted(matrix.shape)
    affordable = not matrix.layout.sparse or short <= 256 or short * short * long <= _MOST_SPARSE_FLOPS
    return short <= _LONGEST_SHORT_SIDE and affordable


def nonzero(spectrum: Array, shape: tuple[int, int], rounding: float) -> Array:
    """The singular values that rounding cannot explain. `rounding` is the norm of the data's own."""
    top = spectrum[0] if len(spectrum) else 0
    return spectrum[spectrum > max(rounding, top * EPSILON * max(*shape, 4 * GRAM_RANGE))]


def decompose(
    matrix: Matrix, wanted: Wanted, rounding: float = 0, gram: Array | None = None, start: Array | None = None
) -> Decomposition:
    """Solve through the Gram matrix, in rounds.

    One round resolves the singular values within GRAM_RANGE of its largest. If smaller ones matter,
    the resolved part is subtracted from the data and the next round solves for the rest.
    `gram` is the samples' Gram matrix if it is known; `start` guesses the wanted vectors.
    """
    basis, found = np.zeros((matrix.shape[0], 0)), np.zeros(0)
    while True:
        more, values = _round(matrix, partial(_still_wanted, wanted, found), gram, start)
        more = orthonormal(outside(more, basis)) if len(found) else more
        values = values[: min(matrix.shape) - len(found)]
        whole = nonzero(np.concatenate([found, values]), matrix.shape, rounding)
        if len(whole) <= len(found) or _resolved(values, _still_wanted(wanted, found, values), start is None):
            spectrum = whole[: len(found) + len(_visible(values))]
            return Decomposition(np.hstack([basis, more])[:, : len(spectrum)], spectrum)
        resolved = min(more.shape[1], int((values * GRAM_RANGE > values[0]).sum()))
        basis, found = np.hstack([basis, more[:, :resolved]]), np.concatenate([found, values[:resolved]])
        matrix = matrix.then(Subtract(more[:, :resolved], matrix.transposed_times(more[:, :resolved])))
        gram = start = None


def _visible(values: Array) -> Array:
    """The values that a Gram matrix can tell from zero."""
    return values[values > values[:1] * np.sqrt(EPSILON * max(len(values), 64))]


def _still_wanted(wanted: Wanted, found: Array, values: Array) -> int:
    return max(0, wanted(np.concatenate([found, _visible(values)])) - len(found))


def _resolved(values: Array, count: int, whole_spectrum: bool) -> bool:
    """The wanted vectors need full accuracy; the bulk of the spectrum, which rank rules read, a few digits."""
    vectors_fine = values[min(max(count, 1), len(values)) - 1] * GRAM_RANGE > values[0]
    bulk_fine = not whole_spectrum or values[len(values) // 2] * 1e5 > values[0]
    return bool(vectors_fine and bulk_fine)


def _round(matrix: Matrix, wanted: Wanted, gram: Array | None, start: Array | None) -> tuple[Array, Array]:
    axis = matrix.short_axis
    if is_direct(matrix):
        gram = matrix.gram(axis) if gram is None or axis == FEATURES else gram
        with workers.current().threaded_blas() if len(gram) >= _THREADED_FROM else nullcontext():
            vectors, values = gram_spectrum(gram)
    else:
        if start is not None and axis == FEATURES:
            start = matrix.transposed_times(start)
        vectors, values = lanczos(partial(matrix.gram_times, axis=axis), matrix.shape[axis], wanted, start)
    if axis == SAMPLES:
        return vectors, values
    complete = is_direct(matrix) and matrix.shape[0] * matrix.shape[1] <= COMPLETE_CELLS
    count = min(len(_visible(values)), vectors.shape[1], len(values) if complete else wanted(values) + SPARE)
    return _tidied(matrix.times(vectors[:, :count] / values[:count])), values


def _tidied(vectors: Array) -> Array:
    """Nearly orthonormal columns made so, by Cholesky: QR's result at a fraction of its cost."""
    return vectors @ np.linalg.inv(np.linalg.cholesky(vectors.T @ vectors)).T
