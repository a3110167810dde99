"""Stage 3: what is left of each view's signal once the shared directions are taken out."""

from collections.abc import Sequence

import numpy as np

from ajive_cli.frozen import Frozen
from ajive_cli.linalg.decompose import Wanted, decompose
from ajive_cli.linalg.dense import EPSILON, GRAM_RANGE, left_singular, orthonormal, outside
from ajive_cli.linalg.known import Product
from ajive_cli.linalg.krylov import EXACT, SPARE, lanczos
from ajive_cli.linalg.matrix import Matrix
from ajive_cli.linalg.source import Array
from ajive_cli.subspace.signals import Stack

#: In an array of individual ranks: count the singular values above the view's threshold.
AUTO = -1
#: Stored vectors from which a full eigendecomposition is the slower way. Such a view is alone in its stack.
_LANCZOS_FROM = 300


class Individual(Frozen):
    """Û_k for the views of one stack. A view of lower rank than the others has columns of zeros at the end."""

    scores: Array
    values: Array
    ranks: Array
    #: Of the stack's matrix, as far as the solve gave them. They spare the loadings a pass.
    products: Sequence[Product] = ()


def individual_parts(stack: Stack, shared: Array, ranks: Array) -> Individual:
    """Leading left singular vectors of A_k − QQᵀA_k, for the orthonormal Q = `shared` over the stack's samples."""
    most = int(np.where(ranks == AUTO, stack.rank, ranks).max())
    own_shared = orthonormal(stack.to_own(shared)) if stack.reweighted else shared
    products: Sequence[Product] = ()
    if most == 0 or shared.shape[1] == 0:
        vectors, values = stack.basis[..., :most], stack.spectrum[:, :most]
    elif stack.matrix is None:
        vectors, values = _from_summary(stack, own_shared, int(ranks.max()), most)
    else:
        vectors, values, products = _from_data(stack, stack.matrix, own_shared, int(ranks[0]), most)
    ranks = np.where(ranks == AUTO, (values > stack.threshold[:, None]).sum(axis=1), ranks)
    wanted = np.arange(ranks.max()) < ranks[:, None]
    vectors = orthonormal(outside(stack.from_own(vectors[..., : ranks.max()]), shared))
    return Individual(vectors * wanted[:, None, :], values[:, : ranks.max()] * wanted, ranks, products)


def _from_summary(stack: Stack, shared: Array, rank: int, most: int) -> tuple[Array, Array]:
    """Work in the coordinates of the stored basis U and of Q's part outside it, where A is diagonal."""
    basis, spectrum = stack.basis, stack.spectrum[:, : stack.basis.shape[2]]
    inside, needed = basis.mT @ shared, max(1, stack.rank - shared.shape[1], rank)
    taken = inside * spectrum[..., None]
    large = spectrum.shape[1] > max(_LANCZOS_FROM, 24 * most) and stack.rank > 0
    if large and spectrum[0, most] * GRAM_RANGE > spectrum[0, 0]:
        right, values = _by_lanczos(spectrum[0], taken[0], stack.threshold[0], rank, most)
    else:
        coordinates = np.concatenate([inside, np.linalg.qr(shared - basis @ inside, mode="r")], axis=1)
        core, diagonal = -coordinates @ taken.mT, np.arange(spectrum.shape[1])
        core[:, diagonal, diagonal] += spectrum
        right, values = left_singular(core.mT, exact=needed, keep=most)
    return outside(basis @ (right * spectrum[..., None]), shared), values[:, :most]


def _by_lanczos(spectrum: Array, taken: Array, threshold: float, rank: int, most: int) -> tuple[Array, Array]:
    """Leading eigenvectors of S² − TTᵀ, which is cheap to apply. Only the wanted ones are converged."""
    squares = spectrum[:, None] ** 2
    if rank == AUTO:
        # By Sylvester's law of inertia, each eigenvalue above 1 here takes one value from above the threshold.
        lost = (np.linalg.eigvalsh(taken.T @ (taken / (squares - threshold**2))) > 1).sum()
        rank = int((spectrum > threshold).sum() - lost)
    start = np.eye(len(spectrum), most + 2)
    found = lanczos(
        lambda block: squares * block - taken @ (taken.T @ block), len(spectrum), lambda _: rank, start, EXACT
    )
    return found.vectors[None, :, :rank], found.values[None, :rank]


def _from_data(
    stack: Stack, matrix: Matrix, shared: Array, rank: int, most: int
) -> tuple[Array, Array, Sequence[Product]]:
    """Stage 1 again, on the view with the shared part subtracted. If it can, that goes on where stage 1 stopped."""
    threshold, spectrum, explored = stack.threshold[0], stack.spectrum[0], matrix.known.explored

    def wanted(values: Array) -> int:
        return min(most, int((values > threshold).sum())) if rank == AUTO else rank

    # Taking out r directions leaves the ith value at least as large as the (i + r)th was.
    reach = most + shared.shape[1]
    seen = 0 if explored is None else min(len(explored.projected), len(spectrum))
    goes_on = reach < seen and spectrum[reach] * GRAM_RANGE > spectrum[0]
    part = matrix.part_along(shared)
    rest = (matrix if goes_on else matrix.afresh()).without(part)
    start = rest.known.explored or _guess(stack, shared, wanted)
    found = decompose(rest, wanted, 4 * GRAM_RANGE * EPSILON * spectrum[0], start=start)
    count = min(most, found.basis.shape[1])
    lacking = ((0, 0), (0, most - count))
    vectors, values = np.pad(found.basis[:, :count], lacking), np.pad(found.spectrum[None, :count], lacking)
    products = [part.beside(own) for own in found.products] or [part]
    return vectors[None], values, products if goes_on else ()


def _guess(stack: Stack, shared: Array, wanted: Wanted) -> Array:
    """The answer that the stored basis gives."""
    guesses, values = _from_summary(stack, shared, 1, stack.basis.shape[2])
    return orthonormal(guesses[0, :, : wanted(values[0]) + SPARE])
