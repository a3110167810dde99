"""Small dense algebra. Every function takes one matrix or a stack of them."""

import math
from contextlib import suppress

import numpy as np

from ajive_cli.linalg.source import Array
from ajive_cli.linalg.tall import combined, inner, over_stack

EPSILON = float(np.finfo(float).eps)
#: A Gram matrix squares the condition number. Within this ratio of s₁, its vectors are still good to 1e-9.
GRAM_RANGE = 500.0
#: Rows from which Cholesky's way to an orthonormal basis is several times as fast as Householder's.
_TALL = 2000


def single_range(short_side: int) -> float:
    """GRAM_RANGE in single precision, and to 1e-5. The rounding of a smaller Gram matrix evens out less."""
    return min(100, 4 * short_side**0.5)


def suits_single(values: Array, short_side: int) -> bool:
    """Whether these singular values lie close enough together, and their squares far enough from its limits."""
    return bool(1e-10 < values[0] < 1e10 and values[0] < single_range(short_side) * values[-1])


def gram_spectrum(gram: Array) -> tuple[Array, Array]:
    """Eigenvectors of a Gram matrix and the square roots of its eigenvalues, largest first."""
    values, vectors = over_stack(np.linalg.eigh, gram)
    return vectors[..., ::-1], np.sqrt(np.maximum(values[..., ::-1], 0))


def left_singular(matrices: Array, exact: int, keep: int | None = None) -> tuple[Array, Array]:
    """The first `keep` left singular vectors and all singular values, the first `exact` to full accuracy.

    A Gram matrix gives them two or three times as fast as the SVD, which is kept for when it cannot.
    """
    n, d = matrices.shape[-2:]
    if 0 < exact < min(n, d):
        vectors, values = gram_spectrum(matrices @ matrices.mT if n <= d else inner(matrices, matrices))
        if (values[..., exact - 1] * GRAM_RANGE > values[..., 0]).all():
            vectors = vectors[..., :keep]
            if n > d:
                floor = np.sqrt(EPSILON) * values[..., :1]
                vectors = combined(matrices, vectors / np.maximum(values[..., :keep], floor)[..., None, :])
            return vectors, values
    vectors, values, _ = np.linalg.svd(matrices, full_matrices=False)
    return vectors[..., :keep], values


def orthonormal(vectors: Array) -> Array:
    """Gram–Schmidt, in effect: each column keeps its direction as far as the earlier ones allow."""
    if vectors.shape[-2] >= _TALL and vectors.shape[-1]:
        with suppress(np.linalg.LinAlgError):
            nearly = by_cholesky(vectors)
            error = np.abs(inner(nearly, nearly) - np.eye(vectors.shape[-1])).max()
            if error < 1e-6:
                return nearly if error < 50 * EPSILON else by_cholesky(nearly)
    basis, triangle = np.linalg.qr(vectors)
    return basis * np.where(np.diagonal(triangle, axis1=-2, axis2=-1) < 0, -1, 1)[..., None, :]


def by_cholesky(vectors: Array) -> Array:
    """`orthonormal`, for columns that are nearly so. Of others it loses the square of their condition number."""
    return combined(vectors, straightening(vectors))


def straightening(vectors: Array) -> Array:
    """The upper triangle that makes these columns orthonormal."""
    return np.linalg.inv(np.linalg.cholesky(inner(vectors, vectors))).mT


def column_space(matrix: Array) -> Array:
    """An orthonormal basis of one matrix's columns, which need not be independent.

    Leading columns that share no row, as those of groups do, are only scaled: a design may have thousands.
    """
    count = _disjoint_columns(matrix)
    lengths = np.sqrt(np.einsum("ij,ij->j", matrix, matrix))
    floor = 1e-10 * lengths.max(initial=0)
    used = np.flatnonzero(lengths[:count] > floor)
    groups = matrix[:, used] / lengths[used]
    if count == matrix.shape[1]:
        return groups
    rest = _span(outside(matrix[:, count:], groups), floor)
    return np.hstack([groups, orthonormal(outside(rest, groups))])


def _disjoint_columns(matrix: Array) -> int:
    """How many come before the first that is a row's second."""
    later = matrix != 0
    if later.size:
        later[np.arange(len(later)), later.argmax(axis=1)] = False
    return int(np.argmax(np.append(later.any(axis=0), True)))


def _span(matrix: Array, floor: float) -> Array:
    """Nearly orthonormal columns for the directions whose singular values pass `floor`."""
    if len(matrix) >= _TALL:
        # Where each direction is plainly there or plainly not, the Gram matrix tells which, many times as fast.
        axes, values = gram_spectrum(inner(matrix, matrix))
        clear = values > max(values[0] / GRAM_RANGE, floor)
        if np.linalg.norm(matrix @ axes[:, ~clear]) <= floor:
            return matrix @ (axes[:, clear] / values[clear])
    vectors, values, _ = np.linalg.svd(matrix, full_matrices=False)
    return vectors[:, values > floor]


def median(values: Array) -> float:
    """Of one vector without gaps. NumPy's takes ten times as long on a short one, which tells with many views."""
    ordered = np.sort(values)
    return float(ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2


def unit_columns(vectors: Array) -> Array:
    """Columns of zeros stay so."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-2, keepdims=True), 1e-300)


def group_sums(values: Array, groups: Array, count: int) -> Array:
    """A row for each of `count` groups: the sum of the rows that `groups` assigns to it."""
    columns = values.reshape(len(values), math.prod(values.shape[1:])).T
    sums = np.array([np.bincount(groups, column, count) for column in columns]).reshape(len(columns), count)
    return sums.T.reshape(count, *values.shape[1:])


def inverse_root(gram: Array) -> Array:
    """G^−½, which makes columns with the Gram matrix G orthonormal and turns each as little as possible."""
    squares, axes = np.linalg.eigh(gram)
    usable = squares > 1e-12 * squares[..., -1:]
    return axes * np.where(usable, np.maximum(squares, 1e-300) ** -0.5, 0)[..., None, :] @ axes.mT


def outside(vectors: Array, basis: Array) -> Array:
    """What is left of `vectors` outside the span of an orthonormal `basis`."""
    return combined(basis, inner(basis, vectors), taken_from=vectors)


def side_by_side(stack: Array) -> Array:
    """A stack of matrices as one: [M₁ M₂ …]."""
    return stack.transpose(1, 0, 2).reshape(stack.shape[1], len(stack) * stack.shape[2])


def signs(scores: Array) -> Array:
    """The factors that make each column's largest entry positive."""
    largest = np.take_along_axis(scores, np.abs(scores).argmax(axis=-2, keepdims=True), axis=-2)
    return np.where(largest < 0, -1.0, 1.0)


def rotated_to(vectors: Array, target: Array) -> Array:
    """`vectors` rotated within their span to lie closest to `target` (Procrustes)."""
    left, _, right = np.linalg.svd(vectors.mT @ target, full_matrices=False)
    return vectors @ (left @ right)


def principal_angles(first: Array, second: Array) -> Array:
    """In radians, smallest first. Small angles come from their sines, where a cosine has no digits left."""
    if first.shape[-1] < second.shape[-1]:
        first, second = second, first
    overlap = inner(first, second)
    cosines = np.linalg.svd(overlap, compute_uv=False)
    sines = np.linalg.svd(combined(first, overlap, taken_from=second), compute_uv=False)[..., ::-1]
    return np.arctan2(sines, cosines)


def subspace_distance(first: Array, second: Array) -> float:
    """‖P − Q‖ for the projections on two orthonormal bases; 1 if their ranks differ."""
    if first.shape[1] != second.shape[1]:
        return 1.0
    return float(np.sin(principal_angles(first, second)).max(initial=0))


def random_frames(rng: np.random.Generator, shape: tuple[int, ...], avoiding: Array | None = None) -> Array:
    """Uniformly random orthonormal columns, orthogonal to the orthonormal columns of `avoiding`."""
    draws = rng.standard_normal(shape)
    return orthonormal(draws if avoiding is None else outside(draws, avoiding))


def misalignment(bases: Array, count: int) -> float:
    """θ = 1 − ‖(1/K) Σ U_kU_kᵀ‖, for K = `count` orthonormal bases side by side."""
    gram = bases @ bases.T if len(bases) < bases.shape[1] else inner(bases, bases)
    return max(0.0, 1 - float(np.linalg.eigvalsh(gram).max(initial=0)) / count)
