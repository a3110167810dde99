"""Algorithm 2 of Yang and Ma: one step of alternating least squares from the true shared basis."""

import numpy as np

from ajive_cli.estimators.least_squares import individual_step, shared_step
from ajive_cli.estimators.problem import Estimate, Problem


def estimate(problem: Problem) -> Estimate:
    assert problem.truth is not None
    signals = problem.signals
    own = [part.scores for part in individual_step(signals, problem.truth, problem.individual_ranks)]
    return Estimate(shared_step(signals, [np.ones(len(stack)) for stack in signals], own, problem.ajive_scores), None)
