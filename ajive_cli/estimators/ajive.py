"""Algorithm 1 of Yang and Ma: the leading left singular vectors of the stacked score bases."""

import numpy as np

from ajive_cli.estimators.problem import Estimate, Problem, Weighting
from ajive_cli.subspace.joint import as_scores
from ajive_cli.subspace.signals import Signals


def estimate(problem: Problem) -> Estimate:
    weights = [np.ones((len(stack), stack.rank)) for stack in problem.signals]
    shares = [np.ones(len(stack)) for stack in problem.signals]
    return weighted_estimate(problem.signals, Weighting(problem.directions, problem.kept, weights, shares))


def weighted_estimate(signals: Signals, weighting: Weighting) -> Estimate:
    """The scores satisfy λu = Σ Ũ_k diag(w_k) Ũ_kᵀu, so each view's term is its share of the readout."""
    vectors = weighting.vectors
    readout = [
        stack.preimage(weights[..., None] * (stack.signal.mT @ stack.own_rows(vectors)))
        for stack, weights in zip(signals, weighting.weights, strict=True)
    ]
    return Estimate(as_scores(vectors, signals), readout, weighting)
