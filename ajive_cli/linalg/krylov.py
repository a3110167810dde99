"""Block Lanczos for the leading eigenvectors of a Gram operator, and an outline of the rest of its spectrum."""

from collections.abc import Callable

import numpy as np

from ajive_cli.errors import DataError
from ajive_cli.linalg.dense import EPSILON, gram_spectrum, orthonormal, outside
from ajive_cli.linalg.source import Array

#: A sparse product costs half as much a vector in blocks of this width as singly.
BLOCK = 16
#: Blocks in the basis before it is compressed to its best vectors.
CYCLE = 24
#: Steps before the quadrature of the spectrum is trusted.
_LEAST_STEPS = 10
_MOST_STEPS = 2000
#: Bound on the sine of each wanted vector's angle to the true leading subspace.
TOLERANCE = 1e-7
#: Unconverged vectors returned after the wanted ones; they give the gap, and good starts.
SPARE = 10


def lanczos(
    product: Callable[[Array], Array],
    size: int,
    wanted: Callable[[Array], int],
    start: Array | None = None,
    tolerance: float = TOLERANCE,
) -> tuple[Array, Array]:
    """Leading eigenvectors of a positive semidefinite operator, and square roots of its eigenvalues.

    `wanted` says, from the values so far, how many vectors must converge. From a random start the values
    are all `size` of them, the unresolved ones by stochastic Lanczos quadrature. From `start` they are
    only the leading ones.
    """
    rng = np.random.default_rng(0)
    if size <= 4 * BLOCK:
        return gram_spectrum(product(np.eye(size)))
    block = orthonormal(rng.standard_normal((size, BLOCK)) if start is None else start)
    width = block.shape[1]
    basis = np.empty((size, min(size, CYCLE * BLOCK + 2 * width)), order="F")
    projected = np.zeros((0, 0))
    outline, restarted, settled = None, False, -1
    for step in range(1, _MOST_STEPS):
        used = len(projected) + block.shape[1]
        basis[:, len(projected) : used] = block
        image = product(np.ascontiguousarray(block))
        coupling = basis[:, :used].T @ image
        projected = _bordered(projected, coupling)
        remainder = image - basis[:, :used] @ coupling
        rotation, values = gram_spectrum(projected)
        if start is None and not restarted:
            outline = _quadrature(values, (rotation[:width] ** 2).sum(axis=0) * size / width, size)
        spectrum = values if outline is None else _merged(values, outline)
        count = wanted(spectrum)
        residuals = _column_norms(remainder, rotation[used - block.shape[1] :, :count])
        converged = count < used and _small(residuals, values**2, tolerance)
        ready = start is not None or (step >= _LEAST_STEPS and count == settled)
        if used == size or (converged and ready):
            return basis[:, :used] @ rotation[:, : count + SPARE], values if used == size else spectrum
        settled = count
        block = _next_block(remainder[:, : size - used], basis[:, :used], values[0] ** 2, rng)
        if used + block.shape[1] > basis.shape[1]:
            kept = min(used, count + CYCLE * BLOCK // 3)
            best = basis[:, :used] @ rotation[:, :kept]
            basis = np.empty((size, min(size, kept + 2 * CYCLE * BLOCK // 3 + 2 * width)), order="F")
            basis[:, :kept], projected, restarted = best, np.diag(values[:kept] ** 2), True
    raise DataError("The leading singular vectors did not converge. Give smaller ranks with --signal-ranks.")


def _bordered(projected: Array, coupling: Array) -> Array:
    old = len(projected)
    return np.block([[projected, coupling[:old]], [coupling.T]])


def _column_norms(tall: Array, mixing: Array) -> Array:
    """Norms of the columns of ``tall · mixing``."""
    return np.sqrt(np.maximum(np.einsum("ij,ij->j", mixing, tall.T @ tall @ mixing), 0))


def _small(residuals: Array, eigenvalues: Array, tolerance: float) -> bool:
    """A vector's error is at most its residual over its gap; ties and rounding set the floors."""
    count = len(residuals)
    gaps = np.maximum(eigenvalues[:count] - eigenvalues[count], 1e-4 * eigenvalues[:count])
    return bool((residuals <= tolerance * gaps + 100 * EPSILON * eigenvalues[0]).all())


def _next_block(remainder: Array, basis: Array, top: float, rng: np.random.Generator) -> Array:
    """The next directions. Where the operator has none left to give, random ones take their place."""
    block, triangle = np.linalg.qr(remainder)
    spent = np.abs(np.diagonal(triangle)) <= 100 * EPSILON * top
    block[:, spent] = rng.standard_normal((len(block), spent.sum()))
    if spent.any():
        block = orthonormal(outside(block, basis))
    return orthonormal(outside(block, basis))


def _quadrature(nodes: Array, weights: Array, size: int) -> Array:
    """`size` values with the distribution that the Ritz values and their weights describe.

    A node's weight estimates how many true values it stands for. Leading nodes that stand for about one
    are taken as they are; the rest of the spectrum is read off the cumulated weights.
    """
    single = int(np.argmax(np.append(weights, np.inf) > 3))
    if single == len(nodes):
        return np.pad(nodes, (0, size - single))
    rest = weights[single:] * (size - single) / weights[single:].sum()
    tail = np.interp(np.arange(size - single) + 0.5, np.cumsum(rest) - rest / 2, nodes[single:])
    return np.concatenate([nodes[:single], tail])


def _merged(ritz_values: Array, outline: Array) -> Array:
    """Ritz values are lower bounds, and exact where they have converged."""
    spectrum = outline.copy()
    spectrum[: len(ritz_values)] = np.maximum(ritz_values, outline[: len(ritz_values)])
    return spectrum
