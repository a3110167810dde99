"""Stacked SVD: the leading left singular vectors of [A_1 … A_K]. Individual parts can mislead it even without noise."""

import numpy as np

from ajive_cli.estimators.least_squares import shared_step, unit_norms
from ajive_cli.estimators.problem import Estimate, Problem


def estimate(problem: Problem) -> Estimate:
    signals, weights = problem.signals, unit_norms(problem.signals)
    nothing = [np.zeros((len(stack), stack.n_samples, 0)) for stack in signals]
    scores = shared_step(signals, weights, nothing, problem.ajive_scores)
    return Estimate(scores, [weight[:, None, None] * scores for weight in weights])
