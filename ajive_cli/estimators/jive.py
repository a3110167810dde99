"""JIVE (Lock, Hoadley, Marron and Nobel 2013): alternating least squares from AJIVE's answer, to convergence."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from ajive_cli.estimators import coordinates
from ajive_cli.estimators.least_squares import Product, individual_step, shared_product, tolerance_for, unit_norms
from ajive_cli.estimators.problem import Estimate, Problem
from ajive_cli.linalg.dense import orthonormal, outside, rotated_to
from ajive_cli.linalg.krylov import EXACT
from ajive_cli.linalg.source import Array
from ajive_cli.subspace.signals import Stack

#: The second where each step passes over the data.
_MOST_STEPS, _MOST_PASSING_STEPS = 5000, 500
_STEPS_MIXED, _CELLS_MIXED = 8, 4_000_000


def estimate(problem: Problem) -> Estimate:
    signals, weights, scores = problem.signals, unit_norms(problem.signals), problem.ajive_scores
    parts = individual_step(signals, scores, problem.individual_ranks)
    ranks = problem.individual_ranks.copy()
    for stack, part in zip(signals, parts, strict=True):
        ranks[stack.views] = part.ranks
    state, products = [scores, *(part.scores for part in parts)], [stack.gram_times for stack in signals]
    if coordinates.suits(signals):
        frame = coordinates.Coordinates(signals)
        state, converged = _settled(frame.products, weights, list(map(frame.of, state)), EXACT, _MOST_STEPS)
        state = [_tidied(frame.over_samples(part)) for part in state]
    else:
        most = _MOST_PASSING_STEPS if any(stack.matrix for stack in signals) else _MOST_STEPS
        state, converged = _settled(products, weights, state, max(tolerance_for(signals) / 10, EXACT), most)
    scores, *own = state
    scores = scores @ np.linalg.eigh(scores.T @ shared_product(products, weights, own, scores))[1][:, ::-1]
    readout: Sequence[Array] = [
        weight[:, None, None] * _readout(stack, basis, scores)
        for stack, weight, basis in zip(signals, weights, own, strict=True)
    ]
    return Estimate(scores, readout, individual_ranks=ranks, converged=converged)


def history_bytes(cells: int) -> int:
    """What the iteration holds at most, for scores of so many cells in all."""
    return 8 * 5 * max(cells, min(_STEPS_MIXED * cells, _CELLS_MIXED))


def _settled(
    products: Sequence[Product], weights: Sequence[Array], state: list[Array], tolerance: float, most: int
) -> tuple[list[Array], bool]:
    """The joint scores, then each stack's own; and whether they stopped moving.

    Each half-step is one round of subspace iteration, which lowers the same objective and has the same limit.
    """
    mixer = _Anderson()
    for _ in range(most):
        scores, *own = state
        moved = rotated_to(orthonormal(shared_product(products, weights, own, scores)), scores)
        if np.linalg.norm(moved - scores) < tolerance:
            return state, True
        moved_own = [_own_step(product, basis, moved) for product, basis in zip(products, own, strict=True)]
        state = list(map(_tidied, mixer.next(state, [moved, *moved_own])))
    return state, False


class _Anderson:
    """Anderson acceleration: the mix of the last few steps' outcomes whose moves most nearly cancel."""

    def __init__(self) -> None:
        self._steps: deque[tuple[Array, Array]] = deque()

    def next(self, state: Sequence[Array], outcome: Sequence[Array]) -> list[Array]:
        before, after = (np.concatenate([part.ravel() for part in parts]) for parts in (state, outcome))
        # A growing move means that the iteration is leaving a saddle, to which mixing would draw it back.
        if self._steps and np.linalg.norm(after - before) > np.linalg.norm(self._steps[-1][1]):
            self._steps.clear()
        self._steps.append((after, after - before))
        if len(self._steps) > np.clip(_CELLS_MIXED // len(after), 1, _STEPS_MIXED):
            self._steps.popleft()
        outcomes, moves = (np.array(column) for column in zip(*self._steps, strict=True))
        changes = np.diff(moves, axis=0)
        mixed = after - np.linalg.lstsq(changes @ changes.T, changes @ moves[-1])[0] @ np.diff(outcomes, axis=0)
        pieces = np.split(mixed, np.cumsum([part.size for part in outcome])[:-1])
        return [piece.reshape(part.shape) for piece, part in zip(pieces, outcome, strict=True)]


def _own_step(gram_times: Product, own: Array, scores: Array) -> Array:
    """Turned to face the last step's, so that successive steps can be mixed."""
    if own.shape[2] == 0:
        return own
    used = own.any(axis=1, keepdims=True)
    return rotated_to(orthonormal(outside(gram_times(outside(own, scores)), scores)) * used, own) * used


def _tidied(basis: Array) -> Array:
    return orthonormal(basis) * basis.any(axis=-2, keepdims=True)


def _readout(stack: Stack, own: Array, scores: Array) -> Array:
    """Û − Û_k (Û_kᵀGÛ_k)⁻¹ Û_kᵀGÛ, for G = A_kA_kᵀ. G times this is (I − P_k)GÛ, up to a part along Û."""
    if own.shape[2] == 0:
        return np.broadcast_to(scores, (len(stack), *scores.shape))
    image = stack.gram_times(own)
    return scores - own @ (np.linalg.pinv(own.mT @ image, hermitian=True) @ (image.mT @ scores))
