"""How far the shared basis is likely to be from the truth, and what would bring it closer."""

import math

import numpy as np

from ajive_cli.diagnostics.noise import noise_to_signal
from ajive_cli.estimators.expansion import Expansion, expansion
from ajive_cli.estimators.problem import Estimate
from ajive_cli.linalg.source import Array
from ajive_cli.model.record import ErrorRecord, Regime
from ajive_cli.ranks.joint.candidates import ROUNDING, Candidates


def error_report(candidates: Candidates, kept: Array, estimate: Estimate, theta: float, no_gap: bool) -> ErrorRecord:
    """`no_gap` says that the joint components were chosen against chance alone."""
    signals, rank = candidates.signals, len(kept)
    if rank == 0:
        return ErrorRecord(regime=Regime.NO_JOINT_STRUCTURE)
    n, views = signals.n_samples, signals.n_views
    ratio = float(np.sqrt(np.mean(np.concatenate([noise_to_signal(stack) for stack in signals]) ** 2)))
    first_order = second_order = None
    if theta > ROUNDING:
        first_order = ratio * math.sqrt(n / views + rank / (views * theta))
        second_order = ratio**2 * n / (theta * min(1, views * theta))
    disagree = not candidates.narrow_views and bool(candidates.disagreement[kept].min() > candidates.exact_limit)
    # The expansion describes a weighted stage 2 on complete views whose noise can be seen.
    blind = candidates.narrow_views or (disagree and ratio == 0)
    terms = expansion(signals, estimate.weighting) if estimate.weighting and not signals.ragged and not blind else None
    return ErrorRecord(
        estimate=terms.estimate if terms else None,
        first_order=first_order,
        second_order=second_order,
        minimax_rate=first_order,
        regime=Regime.NO_GAP if no_gap else _regime(candidates, kept, terms, ratio),
        views_disagree=disagree,
    )


def _regime(candidates: Candidates, kept: Array, terms: Expansion | None, noise: float) -> Regime:
    left_out = np.setdiff1d(np.arange(candidates.count), kept)
    if len(left_out) and candidates.disagreement[left_out[0]] <= 1 + 2 / np.sqrt(candidates.signals.n_views):
        return Regime.THETA_TOO_SMALL
    if candidates.narrow_views:
        return Regime.NOISE_UNKNOWN
    if noise == 0:
        return Regime.NOISELESS
    if terms is None:
        return Regime.NOT_ESTIMATED
    on_plateau = np.linalg.norm(terms.bias, 2) > np.linalg.norm(terms.variance, 2)
    return Regime.PLATEAU if on_plateau else Regime.MORE_VIEWS_HELP
