"""A matrix's left singular vectors and its spectrum, by the route that suits its shape.

Every route solves the eigenproblem of the short side's Gram matrix: directly if that side is short enough, and by
Lanczos iteration otherwise. A Gram matrix squares the condition number, so one solve, or *round*, is accurate only for
singular values within GRAM_RANGE of its largest. Nearly all data needs one round. Where smaller values matter, the
accurate components are subtracted from the data, and another round solves for the rest.
"""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import numpy as np

from ajive_cli.frozen import Frozen
from ajive_cli.linalg.dense import EPSILON, GRAM_RANGE, orthonormal, outside, straightening
from ajive_cli.linalg.known import Explored, Product
from ajive_cli.linalg.krylov import BEYOND, EXACT, SPARE, TOLERANCE, Solution, lanczos
from ajive_cli.linalg.matrix import FEATURES, SAMPLES, Matrix
from ajive_cli.linalg.source import Array
from ajive_cli.linalg.tall import combined
from ajive_cli.runtime import workers

#: How many leading vectors are needed, given the singular values.
Wanted = Callable[[Array], int]
#: A guess at the wanted left vectors, or an earlier solve to go on from.
Start = Array | Explored | None

_CHEAP_GRAM, _LONGEST_SHORT_SIDE = 256, 2500
#: A sparse matrix's Gram matrix costs as much as a dense one's. Past this many flops, products are cheaper.
_MOST_SPARSE_FLOPS = 2e11
#: All the products of an iterative solve take as long as this many for each stored value. The second take no time.
_FLOPS_A_VALUE, _FEW_FLOPS = 10_000, 1e10
#: With more samples than features, all the vectors are as large as the data. Up to here they are kept anyway.
_COMPLETE_CELLS = 4_000_000
_THREADED_FROM = 1000
_SINGLE_FROM = 8_000_000
#: Vectors that one round finds only to subtract them.
_MOST_PEELED = 400
_BULK_RANGE = 1e5


class Decomposition(Frozen):
    #: Leading left singular vectors: at least the wanted ones, and all of them where that is cheap.
    basis: Array
    #: The non-zero singular values. On the iterative route, those past the wanted ones are estimates.
    spectrum: Array
    #: What the solve leaves to know of a matrix whose basis is truncated, if one round was enough.
    explored: Explored | None = None
    products: Sequence[Product] = ()


def is_direct(matrix: Matrix) -> bool:
    """Whether the short side's Gram matrix is formed, rather than applied."""
    short, long = sorted(matrix.shape)
    if not matrix.layout.sparse or short <= _CHEAP_GRAM:
        return short <= _LONGEST_SHORT_SIDE
    flops = short * short * long
    # A wide view gets its whole basis for these, and so is worth more of them.
    iterating = max(_FEW_FLOPS, _FLOPS_A_VALUE * matrix.cells) if matrix.short_axis == FEATURES else np.inf
    return short <= _LONGEST_SHORT_SIDE and flops <= min(_MOST_SPARSE_FLOPS, iterating)


def gives_whole_basis(matrix: Matrix) -> bool:
    return is_direct(matrix) and (matrix.short_axis == SAMPLES or matrix.shape[0] * matrix.shape[1] <= _COMPLETE_CELLS)


def is_large_and_single(matrix: Matrix) -> bool:
    """Such a view has its Gram matrix made in the precision that it is stored in, at twice the speed."""
    return matrix.cells >= _SINGLE_FROM and matrix.glimpse().dtype == np.float32


def is_worth_keeping(matrix: Matrix) -> bool:
    """A truncated basis takes many passes, which hurt if each decompresses the view or checks a sparse one."""
    return matrix.layout.grain != (1, 1) and not gives_whole_basis(matrix)


def keeping_gram(matrix: Matrix) -> Matrix:
    """A tall view's Gram matrix serves stage 3 too."""
    worth_it = is_direct(matrix) and not gives_whole_basis(matrix) and matrix.known.feature_gram is None
    return matrix.knowing(feature_gram=matrix.gram(FEATURES)) if worth_it else matrix


def nonzero(spectrum: Array, shape: tuple[int, int], rounding: float) -> Array:
    """The singular values that rounding cannot explain. `rounding` is the norm of the data's own."""
    return spectrum[spectrum > _floor(spectrum, shape, rounding)]


def _floor(spectrum: Array, shape: tuple[int, int], rounding: float) -> float:
    top = spectrum[0] if len(spectrum) else 0
    return max(rounding, top * EPSILON * max(*shape, 4 * GRAM_RANGE))


def decompose(
    matrix: Matrix, wanted: Wanted, rounding: float = 0, gram: Array | None = None, start: Start = None
) -> Decomposition:
    """`gram` is the samples' Gram matrix if it is known.

    From a start, only the wanted values are found. Otherwise the whole spectrum is, since rank rules read its bulk.
    """
    nothing = np.zeros((matrix.shape[0], 0)), np.zeros(0)
    peeled = _Peeled(*nothing, min(matrix.shape), wanted, reads_bulk=start is None, floor=rounding)
    while True:
        found = _round(matrix, peeled.vectors_needed, gram, start)
        vectors = orthonormal(outside(found.basis, peeled.basis)) if peeled.count else found.basis
        values = found.spectrum[: peeled.remaining]
        spectrum = nonzero(np.concatenate([peeled.values, values]), matrix.shape, rounding)
        only_rounding_left = len(spectrum) <= peeled.count
        if only_rounding_left or peeled.is_last_round(values):
            spectrum = spectrum[: peeled.count + len(_visible(values))]
            if not peeled.count:
                return replace(found, basis=vectors[:, : len(spectrum)], spectrum=spectrum)
            return Decomposition(np.hstack([peeled.basis, vectors])[:, : len(spectrum)], spectrum)
        converged = len(values) if is_direct(matrix) else peeled.vectors_needed(values)
        accurate = vectors[:, : min(converged, _in_range(values))]
        peeled = peeled.with_more(accurate, values[: accurate.shape[1]], _floor(spectrum, matrix.shape, rounding))
        if peeled.remaining == 0:
            return Decomposition(peeled.basis, peeled.values)
        # What is left is too small to be told from the rounding of the first Gram matrix.
        matrix = matrix.afresh()
        matrix = matrix.without(matrix.part_along(accurate))
        gram = start = None


class _Peeled(Frozen):
    """The components that earlier rounds found and subtracted. Its methods take the values of the present round."""

    basis: Array
    values: Array
    #: How many singular values the matrix has in all.
    short_side: int
    wanted: Wanted
    reads_bulk: bool
    #: Smaller values are rounding. That differs from one product to the next, so their vectors would never converge.
    floor: float

    @property
    def count(self) -> int:
        return len(self.values)

    @property
    def remaining(self) -> int:
        return self.short_side - self.count

    def with_more(self, vectors: Array, values: Array, floor: float) -> "_Peeled":
        basis, values = np.hstack([self.basis, vectors]), np.concatenate([self.values, values])
        return replace(self, basis=basis, values=values, floor=floor)

    def hides_bulk(self, values: Array) -> bool:
        """Whether the middle of the spectrum lies too far below its top to be known to a few digits."""
        return self.reads_bulk and bool(values[self.remaining // 2] * _BULK_RANGE <= values[0])

    def vectors_needed(self, values: Array) -> int:
        """The wanted ones, and those that must be subtracted to uncover the bulk."""
        still_wanted = self.wanted(np.concatenate([self.values, _visible(values)])) - self.count
        needed = max(still_wanted, min(_in_range(values), _MOST_PEELED) if self.hides_bulk(values) else 0)
        return min(needed, int((values > self.floor).sum()))

    def is_last_round(self, values: Array) -> bool:
        return not self.hides_bulk(values) and min(self.vectors_needed(values), len(values)) <= _in_range(values)


def short_side(matrix: Matrix, wanted: Wanted, gram: Array | None = None, start: Start = None) -> Solution:
    """Singular vectors over the matrix's short side, and the singular values, from one Gram problem."""
    axis = matrix.short_axis
    if not is_direct(matrix):
        return _iterated(matrix, wanted, start, TOLERANCE)
    if start is not None and matrix.known.feature_gram is not None and matrix.shape[1] >= _THREADED_FROM:
        return _iterated(matrix, wanted, start, EXACT)
    gram = matrix.gram(axis) if gram is None or axis == FEATURES else gram
    with workers.current().threaded_blas() if len(gram) >= _THREADED_FROM else nullcontext():
        return Solution.of_gram(gram)


def refine(matrix: Matrix, start: Array, tolerance: float) -> Decomposition:
    """The leading vectors near `start`, as many as it has, where a few digits will do."""
    if min(matrix.shape) <= _CHEAP_GRAM:
        return decompose(matrix, lambda values: min(start.shape[1], len(values)), start=start)
    solved = _iterated(matrix, lambda _: start.shape[1], start, tolerance)
    values = _visible(solved.values)[: start.shape[1]]
    vectors = solved.vectors[:, : len(values)]
    return Decomposition(vectors if matrix.short_axis == SAMPLES else orthonormal(matrix.times(vectors)), values)


def _iterated(matrix: Matrix, wanted: Wanted, start: Start, tolerance: float) -> Solution:
    axis = matrix.short_axis
    if isinstance(start, np.ndarray) and axis == FEATURES:
        start = matrix.transposed_times(start)
    # The solver asks only for what has not been explored.
    product = partial(matrix.knowing(explored=None).gram_times, axis=axis)
    return lanczos(product, matrix.shape[axis], wanted, start, tolerance)


def _round(matrix: Matrix, wanted: Wanted, gram: Array | None, start: Start) -> Decomposition:
    solved = short_side(matrix, wanted, gram, start)
    values, whole = solved.values, gives_whole_basis(matrix)
    needed = len(values) if whole else wanted(values)
    explored = None if whole else solved.explored.first(needed + BEYOND)
    if matrix.short_axis == SAMPLES:
        return Decomposition(solved.vectors, values, explored)
    count = min(len(_visible(values)), solved.vectors.shape[1], needed + SPARE * (start is None))
    nearly = matrix.times(solved.vectors[:, :count] / values[:count])
    triangle = straightening(nearly)
    basis = combined(nearly, triangle)
    if explored is None:
        return Decomposition(basis, values)
    # For U = AV, AᵀU is the Gram matrix times V, which the solver has.
    sure = min(count, _in_range(values))
    images = explored.first(sure).image() @ (triangle[:sure, :sure] / values[:sure, None])
    return Decomposition(basis, values, explored, [Product(basis[:, :sure], images)])


def _visible(values: Array) -> Array:
    """The values that a Gram matrix can tell from zero."""
    return values[values > values[:1] * np.sqrt(EPSILON * max(len(values), 64))]


def _in_range(values: Array) -> int:
    """How many have vectors that a Gram matrix gives to full accuracy."""
    return int((values * GRAM_RANGE > values[0]).sum())
