"""Stage 2 with each direction weighted by how reliable it is.

E[Ũ_kŨ_kᵀ] shrinks signal direction i by a_ki. Where those differ, the true shared space is no longer an
eigenspace of the sum, and more views do not help. Weights near 1/a_ki undo that; each view's share v_k
is then inverse to its variance, as in a meta-analysis.
"""

from collections.abc import Sequence

import numpy as np

from ajive_cli.estimators.ajive import weighted_estimate
from ajive_cli.estimators.expansion import expansion
from ajive_cli.estimators.problem import Estimate, Problem, Weighting
from ajive_cli.linalg.dense import outside
from ajive_cli.linalg.source import Array
from ajive_cli.ranks.joint.candidates import ROUNDING, direction_shares
from ajive_cli.subspace.joint import as_scores, directions
from ajive_cli.subspace.signals import Signals, Stack

_LEAST_RELIABILITY = 0.3
#: Undoing the bias costs variance. With this many effective views, half of it is undone.
_HALF_CORRECTION_VIEWS = 5
#: The correction starts where it moves the basis by two standard errors.
_SIGNIFICANCE = 4


def estimate(problem: Problem) -> Estimate:
    signals, start = problem.signals, problem.ajive_scores
    excess = _excess_variance(signals, start)
    first = _weighted(signals, _view_shares(signals, start, excess), 0, start)
    shares = _view_shares(signals, first.vectors, excess)
    uncorrected = _weighted(signals, shares, 0, first.vectors)
    effective_views = 1 / sum((share**2).sum() for share in shares)
    power = effective_views / (effective_views + _HALF_CORRECTION_VIEWS)
    power *= _evidence_of_bias(signals, uncorrected, _weighted(signals, shares, power, uncorrected.vectors))
    return weighted_estimate(signals, _weighted(signals, shares, power, uncorrected.vectors) if power else uncorrected)


def _weighted(signals: Signals, shares: Sequence[Array], power: float, near: Array) -> Weighting:
    """Stage 2 with weights v_k · a_ki^(−power)."""
    weights = [share[:, None] * _shrinkage(stack) ** -power for stack, share in zip(signals, shares, strict=True)]
    bases = [stack.signal * np.sqrt(weight)[:, None, :] for stack, weight in zip(signals, weights, strict=True)]
    found = directions(signals, bases, shares)
    # Weighting can reorder the spectrum, so follow the components rather than their places.
    overlap = ((near.T @ found.vectors) ** 2).sum(axis=0) * (found.spectrum > 1e-6)
    return Weighting(found, np.sort(np.argsort(-overlap)[: near.shape[1]]), weights, shares)


def _evidence_of_bias(signals: Signals, uncorrected: Weighting, corrected: Weighting) -> float:
    """From 0 to 1, a James–Stein factor: the share of the correction's effect that its added variance does not explain.

    Where the views' biases cancel, correcting only lifts weak individual directions towards the joint ones.
    """
    before, after = (as_scores(weighting.vectors, signals) for weighting in (uncorrected, corrected))
    added = np.trace(expansion(signals, corrected).variance - expansion(signals, uncorrected).variance)
    return float(np.clip(1 - _SIGNIFICANCE * added / max((outside(after, before) ** 2).sum(), 1e-300), 0, 1))


def _reliability(stack: Stack) -> Array:
    return np.maximum(stack.reliability, _LEAST_RELIABILITY)


def _shrinkage(stack: Stack) -> Array:
    """How far E[ŨŨᵀ] lifts each true direction above the directions of pure noise."""
    reliability = _reliability(stack)
    lift = reliability - (1 - reliability) / max(stack.n_samples - stack.rank, 1)
    return np.maximum(lift, _LEAST_RELIABILITY / 2)


def _view_shares(signals: Signals, scores: Array, excess: float) -> list[Array]:
    """v_k, from each view's variance: its noise's, plus the disagreement that noise does not explain."""
    precisions = [1 / (_noise_variance(stack, scores) + excess + ROUNDING) for stack in signals]
    total = sum(map(np.sum, precisions))
    return [precision / total for precision in precisions]


def _noise_variance(stack: Stack, scores: Array) -> Array:
    reliability = _reliability(stack)
    return (direction_shares(stack, scores).mean(axis=2) * (1 - reliability) / reliability).sum(axis=1)


def _excess_variance(signals: Signals, scores: Array) -> float:
    """A moment estimate of the variance between views, from how far AJIVE's scores lie outside each of them.

    Two standard errors are taken off, so that chance does not even out the weights of a clean and a noisy view.
    """
    views, freedom = signals.n_views, scores.shape[1] * signals.stacks[0].space.dimension
    misses: Sequence[Array] = [
        1 - ((stack.signal.mT @ stack.own_directions(scores)) ** 2).sum(axis=1).mean(axis=1) for stack in signals
    ]
    observed = sum(map(np.sum, misses)) / (views - 1)
    expected = sum(_noise_variance(stack, scores).sum() for stack in signals) / views
    return max(0.0, float(observed - expected * (1 + 2 * np.sqrt(2 / freedom))))
