"""JIVE (Lock, Hoadley, Marron and Nobel 2013): alternating least squares from AJIVE's answer, to convergence."""

from collections.abc import Sequence

import numpy as np

from ajive_cli.estimators.least_squares import individual_step, require_whole_views, shared_product, unit_norms
from ajive_cli.estimators.problem import Estimate, Problem
from ajive_cli.linalg.dense import orthonormal, outside
from ajive_cli.linalg.source import Array
from ajive_cli.stages.signals import Batch

_MOST_STEPS = 5000
_TOLERANCE = 1e-10


def estimate(problem: Problem) -> Estimate:
    """Each half-step is one round of subspace iteration, which lowers the same objective and has the same limit."""
    require_whole_views(problem.signals)
    signals, weights, scores = problem.signals, unit_norms(problem.signals), problem.ajive_scores
    parts = individual_step(signals, scores, problem.individual_ranks)
    ranks = problem.individual_ranks.copy()
    for batch, part in zip(signals, parts, strict=True):
        ranks[batch.views] = part.ranks
    own, change = [part.scores for part in parts], np.inf
    for _ in range(_MOST_STEPS):
        moved = orthonormal(shared_product(signals, weights, own, scores))
        scores, change = moved, float(np.linalg.norm(outside(moved, scores)))
        own = [_own_step(batch, basis, scores) for batch, basis in zip(signals, own, strict=True)]
        if change < _TOLERANCE:
            break
    scores = scores @ np.linalg.eigh(scores.T @ shared_product(signals, weights, own, scores))[1][:, ::-1]
    parts = individual_step(signals, scores, ranks)
    readout: Sequence[Array] = [
        weight[:, None, None] * _readout(batch, part.scores, part.values, scores)
        for batch, weight, part in zip(signals, weights, parts, strict=True)
    ]
    return Estimate(scores, readout, individual_ranks=ranks, converged=change < _TOLERANCE)


def _own_step(batch: Batch, own: Array, scores: Array) -> Array:
    if own.shape[2] == 0:
        return own
    return orthonormal(outside(batch.gram_times(outside(own, scores)), scores)) * own.any(axis=1, keepdims=True)


def _readout(batch: Batch, own: Array, values: Array, scores: Array) -> Array:
    """Û − Û_k S⁻² Û_kᵀA_kA_kᵀÛ: A_kA_kᵀ times this is (I − P_k)A_kA_kᵀÛ, up to a part along Û."""
    inverse = np.divide(1, values**2, out=np.zeros_like(values), where=values > 0)
    return scores - own @ (inverse[..., None] * (own.mT @ batch.gram_times(scores)))
