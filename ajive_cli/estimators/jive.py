"""JIVE (Lock, Hoadley, Marron and Nobel 2013): alternating least squares from AJIVE's answer, to convergence."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from ajive_cli.estimators.least_squares import individual_step, shared_product, unit_norms
from ajive_cli.estimators.problem import Estimate, Problem
from ajive_cli.linalg.dense import orthonormal, outside, rotated_to
from ajive_cli.linalg.source import Array
from ajive_cli.subspace.signals import Stack

_MOST_STEPS = 5000
_TOLERANCE = 1e-10
_STEPS_MIXED, _CELLS_MIXED = 8, 4_000_000


def estimate(problem: Problem) -> Estimate:
    """Each half-step is one round of subspace iteration, which lowers the same objective and has the same limit."""
    signals, weights, scores = problem.signals, unit_norms(problem.signals), problem.ajive_scores
    parts = individual_step(signals, scores, problem.individual_ranks)
    ranks = problem.individual_ranks.copy()
    for stack, part in zip(signals, parts, strict=True):
        ranks[stack.views] = part.ranks
    own, change, mixer = [part.scores for part in parts], np.inf, _Anderson()
    for _ in range(_MOST_STEPS):
        moved = rotated_to(orthonormal(shared_product(signals, weights, own, scores)), scores)
        moved_own = [_own_step(stack, basis, moved) for stack, basis in zip(signals, own, strict=True)]
        change = float(np.linalg.norm(moved - scores))
        if change < _TOLERANCE:
            break
        scores, *own = map(_tidied, mixer.next([scores, *own], [moved, *moved_own]))
    scores = scores @ np.linalg.eigh(scores.T @ shared_product(signals, weights, own, scores))[1][:, ::-1]
    readout: Sequence[Array] = [
        weight[:, None, None] * _readout(stack, basis, scores)
        for stack, weight, basis in zip(signals, weights, own, strict=True)
    ]
    return Estimate(scores, readout, individual_ranks=ranks, converged=change < _TOLERANCE)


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


def _own_step(stack: Stack, own: Array, scores: Array) -> Array:
    """Turned to face the last step's, so that successive steps can be mixed."""
    if own.shape[2] == 0:
        return own
    used = own.any(axis=1, keepdims=True)
    return rotated_to(orthonormal(outside(stack.gram_times(outside(own, scores)), scores)) * used, own) * used


def _tidied(basis: Array) -> Array:
    return orthonormal(basis) * basis.any(axis=-2, keepdims=True)


def _readout(stack: Stack, own: Array, scores: Array) -> Array:
    """Û − Û_k (Û_kᵀGÛ_k)⁻¹ Û_kᵀGÛ, for G = A_kA_kᵀ. G times this is (I − P_k)GÛ, up to a part along Û."""
    if own.shape[2] == 0:
        return np.broadcast_to(scores, (len(stack), *scores.shape))
    image = stack.gram_times(own)
    return scores - own @ (np.linalg.pinv(own.mT @ image, hermitian=True) @ (image.mT @ scores))
