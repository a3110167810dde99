"""Algorithm 1 of Yang and Ma: the leading left singular vectors of the stacked score bases."""

import numpy as np

from ajive_cli.estimators.problem import Estimate, Problem, Weighting
from ajive_cli.signals import Signals
from ajive_cli.stage_two import as_scores


def estimate(problem: Problem) -> Estimate:
    signals = problem.signals
    weights, shares = (
        [np.ones(shape(batch)) for batch in signals] for shape in (lambda b: (len(b), b.rank), len)
    )
    return weighted_estimate(signals, Weighting(problem.directions, problem.kept, weights, shares))


def weighted_estimate(signals: Signals, weighting: Weighting) -> Estimate:
    """The scores satisfy λu = Σ Ũ_k diag(w_k) Ũ_kᵀu, and Ũ_k = A_kA_kᵀŨ_k S_k⁻²."""
    vectors = weighting.directions.vectors[:, weighting.kept]
    readout = []
    for batch, weights in zip(signals, weighting.weights, strict=True):
        factors = weights / batch.spectrum[:, : batch.rank] ** 2
        readout.append(batch.signal @ (factors[..., None] * (batch.signal.mT @ batch.own_rows(vectors))))
    return Estimate(as_scores(vectors, signals), readout, weighting)
