"""Stage 2 with each direction weighted by how reliable it is.

E[Ũ_kŨ_kᵀ] shrinks signal direction i by a_ki. Where those differ, the true shared space is no longer an
eigenspace of the sum, and more views do not help. Weights near 1/a_ki undo that; each view's share v_k
is then inverse to its variance, as in a meta-analysis.
"""

from collections.abc import Sequence

import numpy as np

from ajive_cli.estimators.ajive import weighted_estimate
from ajive_cli.estimators.problem import Estimate, Problem, Weighting
from ajive_cli.linalg.source import Array
from ajive_cli.ranks.evidence import ROUNDING, direction_shares
from ajive_cli.signals import Batch, Signals
from ajive_cli.stage_two import as_scores, directions

_ROUNDS = 3
_LEAST_RELIABILITY = 0.3
#: Undoing the bias costs variance. With this many effective views, half of it is undone.
_HALF_CORRECTION_VIEWS = 5


def estimate(problem: Problem) -> Estimate:
    signals, scores = problem.signals, problem.ajive_scores
    for _ in range(_ROUNDS):
        shares = _view_shares(signals, scores, problem.ajive_scores)
        effective_views = 1 / sum((share**2).sum() for share in shares)
        power = effective_views / (effective_views + _HALF_CORRECTION_VIEWS)
        weights = [
            share[:, None] * _shrinkage(batch) ** -power for batch, share in zip(signals, shares, strict=True)
        ]
        bases = [
            batch.signal * np.sqrt(weight)[:, None, :] for batch, weight in zip(signals, weights, strict=True)
        ]
        found = directions(signals, bases, shares)
        # Weighting can reorder the spectrum, so follow the components rather than their places.
        overlap = ((scores.T @ found.vectors) ** 2).sum(axis=0) * (found.spectrum > 1e-6)
        kept = np.sort(np.argsort(-overlap)[: scores.shape[1]])
        scores = as_scores(found.vectors[:, kept], signals)
    return weighted_estimate(signals, Weighting(found, kept, weights, shares))


def _reliability(batch: Batch) -> Array:
    return np.maximum(batch.reliability, _LEAST_RELIABILITY)


def _shrinkage(batch: Batch) -> Array:
    """How far E[ŨŨᵀ] lifts each true direction above the directions of pure noise."""
    reliability = _reliability(batch)
    lift = reliability - (1 - reliability) / max(batch.n_samples - batch.rank, 1)
    return np.maximum(lift, _LEAST_RELIABILITY / 2)


def _view_shares(signals: Signals, scores: Array, even_scores: Array) -> list[Array]:
    """v_k, from each view's variance: its noise's, plus the disagreement that noise does not explain."""
    noise = [_noise_variance(batch, scores) for batch in signals]
    excess = _excess_variance(signals, even_scores)
    precisions = [1 / (variance + excess + ROUNDING) for variance in noise]
    return [precision / sum(map(np.sum, precisions)) for precision in precisions]


def _noise_variance(batch: Batch, scores: Array) -> Array:
    reliability = _reliability(batch)
    return (direction_shares(batch, scores).mean(axis=2) * (1 - reliability) / reliability).sum(axis=1)


def _excess_variance(signals: Signals, scores: Array) -> float:
    """A moment estimate of the variance between views, from how far AJIVE's scores lie outside each of them.

    Two standard errors are taken off, so that chance does not even out the weights of a clean and a noisy view.
    """
    views, freedom = signals.n_views, scores.shape[1] * signals.batches[0].dimension
    misses: Sequence[Array] = [
        1 - ((batch.signal.mT @ batch.own_directions(scores)) ** 2).sum(axis=1).mean(axis=1)
        for batch in signals
    ]
    observed = sum(map(np.sum, misses)) / (views - 1)
    expected = sum(_noise_variance(batch, scores).sum() for batch in signals) / views
    return max(0.0, float(observed - expected * (1 + 2 * np.sqrt(2 / freedom))))
