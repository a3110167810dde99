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
    """The scores satisfy λu = Σ Ũ_k diag(w_k) Ũ_kᵀu, and Ũ_k = A_kA_kᵀŨ_k S_k⁻²."""
    vectors = weighting.vectors
    readout = []
    for stack, weights in zip(signals, weighting.weights, strict=True):
        factors = weights / stack.spectrum[:, : stack.rank] ** 2
        readout.append(stack.signal @ (factors[..., None] * (stack.signal.mT @ stack.own_rows(vectors))))
    return Estimate(as_scores(vectors, signals), readout, weighting)
