"""The two half-steps of alternating least squares, which `stacked`, `oracle` and `jive` are made of."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ajive_cli.linalg.decompose import is_direct
from ajive_cli.linalg.dense import outside, side_by_side
from ajive_cli.linalg.krylov import EXACT, TOLERANCE, lanczos
from ajive_cli.linalg.source import Array
from ajive_cli.subspace.individual import Individual, individual_parts
from ajive_cli.subspace.signals import Signals

#: A_kA_kᵀ · vectors, for each view of one stack.
Product = Callable[[Array], Array]


def tolerance_for(signals: Signals) -> float:
    """No view that was itself solved by iteration allows more digits than that gave."""
    return TOLERANCE if any(stack.matrix and not is_direct(stack.matrix) for stack in signals) else EXACT


def unit_norms(signals: Signals) -> list[Array]:
    """Weights that give each view unit Frobenius norm, so that its units do not matter."""
    return [1 / stack.sum_of_squares for stack in signals]


def individual_step(signals: Signals, scores: Array, ranks: Array) -> list[Individual]:
    return [individual_parts(stack, scores, ranks[stack.views]) for stack in signals]


def shared_product(
    products: Sequence[Product], weights: Sequence[Array], own: Sequence[Array], vectors: Array
) -> Array:
    """Σ w_k (I − P_k) A_kA_kᵀ (I − P_k) · vectors, where P_k projects on `own`."""
    product = np.zeros(vectors.shape)
    for gram_times, weight, basis in zip(products, weights, own, strict=True):
        product += np.tensordot(weight, outside(gram_times(outside(vectors, basis)), basis), 1)
    return product


def shared_step(signals: Signals, weights: Sequence[Array], own: Sequence[Array], start: Array) -> Array:
    """The leading left singular vectors of all the views side by side, each without its `own` part."""
    rank = start.shape[1]
    if signals.n_samples**2 <= 4 * signals.stacks[0].basis[0].size and all(b.matrix is None for b in signals):
        # The bases are square or nearly so, and multiplying them out costs no more than one product would.
        gram = np.zeros((signals.n_samples,) * 2)
        for stack, weight, basis in zip(signals, weights, own, strict=True):
            factor = side_by_side(outside(stack.factor * np.sqrt(weight)[:, None, None], basis))
            gram += factor @ factor.T
        return np.linalg.eigh(gram)[1][:, : -rank - 1 : -1]
    start = np.hstack([start, np.random.default_rng(0).standard_normal((len(start), rank + 2))])
    product = partial(shared_product, [stack.gram_times for stack in signals], weights, own)
    return lanczos(product, len(start), lambda _: rank, start, tolerance_for(signals)).vectors[:, :rank]
