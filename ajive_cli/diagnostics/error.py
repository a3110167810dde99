"""How far the shared basis is likely to be from the truth, and what would bring it closer."""

from typing import Any

import numpy as np

from ajive_cli.diagnostics.noise import noise_to_signal
from ajive_cli.estimators.expansion import Expansion, expansion
from ajive_cli.estimators.problem import Estimate
from ajive_cli.linalg.source import Array
from ajive_cli.ranks.joint.candidates import ROUNDING, Candidates


def error_report(candidates: Candidates, kept: Array, estimate: Estimate, theta: float) -> dict[str, Any]:
    signals, rank = candidates.signals, len(kept)
    report: dict[str, Any] = dict.fromkeys(("estimate", "first_order", "second_order", "minimax_rate"))
    if rank == 0:
        return report | {"regime": "no_joint_structure", "views_disagree": False}
    n, views = signals.n_samples, signals.n_views
    ratio = float(np.sqrt(np.mean(np.concatenate([noise_to_signal(stack) for stack in signals]) ** 2)))
    if theta > ROUNDING:
        report["first_order"] = report["minimax_rate"] = ratio * np.sqrt(n / views + rank / (views * theta))
        report["second_order"] = ratio**2 * n / (theta * min(1, views * theta))
    disagree = not candidates.narrow_views and bool(candidates.disagreement[kept].min() > candidates.exact_limit)
    # The expansion describes a weighted stage 2 on complete views whose noise can be seen.
    blind = candidates.narrow_views or (disagree and ratio == 0)
    terms = expansion(signals, estimate.weighting) if estimate.weighting and not signals.ragged and not blind else None
    report["estimate"] = terms.estimate if terms else None
    return report | {"regime": _regime(candidates, kept, terms, ratio), "views_disagree": disagree}


def _regime(candidates: Candidates, kept: Array, terms: Expansion | None, noise: float) -> str:
    left_out = np.setdiff1d(np.arange(candidates.count), kept)
    if len(left_out) and candidates.disagreement[left_out[0]] <= 1 + 2 / np.sqrt(candidates.signals.n_views):
        return "theta_too_small"
    if candidates.narrow_views:
        return "noise_unknown"
    if noise == 0:
        return "noiseless"
    on_plateau = terms and np.linalg.norm(terms.bias, 2) > np.linalg.norm(terms.variance, 2)
    return "plateau" if on_plateau else "more_views_help"
