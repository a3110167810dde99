"""How far the shared basis is likely to be from the truth, and what would bring it closer."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ajive_cli.diagnostics.noise import noise_to_signal
from ajive_cli.estimators.problem import Estimate, Weighting
from ajive_cli.linalg.source import Array
from ajive_cli.ranks.evidence import ROUNDING, Evidence, direction_shares
from ajive_cli.signals import Signals

_LEAST_RELIABILITY = 0.05
#: Views disagree by more than noise explains if no joint component comes this near to a disagreement of 1.
_EXACT_DISAGREEMENT = 1.5


@dataclass(frozen=True)
class Expansion:
    """tan² of the error, as r × r matrices: the part that averages out over views, and the part that does not."""

    variance: Array
    bias: Array

    @property
    def estimate(self) -> float:
        squared_tangent = np.linalg.norm(self.variance + self.bias, 2)
        return float(np.sqrt(squared_tangent / (1 + squared_tangent)))


def expansion(signals: Signals, weighting: Weighting) -> Expansion:
    """First-order perturbation of the leading eigenspace of Σ Ũ_k diag(w_k) Ũ_kᵀ. It has no fitted constant."""
    found = weighting.directions
    others = np.setdiff1d(np.flatnonzero(found.spectrum > 1e-9), weighting.kept)
    joint, rest = found.vectors[:, weighting.kept], found.vectors[:, others]
    pairs = list(zip(signals, weighting.weights, weighting.shares, strict=True))
    level = sum((direction_shares(batch, joint).mean(axis=2) * weights).sum() for batch, weights, _ in pairs)
    gaps = np.maximum(level - found.spectrum[others], ROUNDING * level)
    untouched = signals.batches[0].dimension - len(others) - joint.shape[1]
    variance, bias = np.zeros((joint.shape[1],) * 2), np.zeros((len(others), joint.shape[1]))
    for batch, weights, shares in pairs:
        reliability = np.maximum(batch.reliability, _LEAST_RELIABILITY)
        on_joint, on_rest = batch.signal.mT @ joint, batch.signal.mT @ rest
        reach = untouched / level**2 + (np.maximum(1 - (on_rest**2).sum(axis=1), 0) / gaps**2).sum(axis=1)
        spread = (
            reach[:, None]
            / max(batch.dimension - batch.rank, 1)
            * weights**2
            * (1 - reliability)
            / reliability
        )
        variance += np.tensordot(on_joint * spread[..., None], on_joint, ((0, 1), (0, 1)))
        shrinkage = shares[:, None] - weights * reliability
        bias += np.tensordot(on_rest * shrinkage[..., None], on_joint, ((0, 1), (0, 1)))
    bias /= gaps[:, None]
    return Expansion(variance, bias.T @ bias)


def error_report(evidence: Evidence, kept: Array, estimate: Estimate, theta: float) -> dict[str, Any]:
    signals, rank = evidence.signals, len(kept)
    report: dict[str, Any] = dict.fromkeys(("estimate", "first_order", "second_order", "minimax_rate"))
    if rank == 0:
        return report | {"regime": "no_joint_structure", "views_disagree": False}
    n, views = signals.n_samples, signals.n_views
    ratio = float(np.sqrt(np.mean(np.concatenate([noise_to_signal(batch) for batch in signals]) ** 2)))
    if theta > ROUNDING:
        report["first_order"] = report["minimax_rate"] = ratio * np.sqrt(n / views + rank / (views * theta))
        report["second_order"] = ratio**2 * n / (theta * min(1, views * theta))
    disagree = bool(evidence.disagreement[kept].min() > _EXACT_DISAGREEMENT + 6 / np.sqrt(n))
    # The expansion describes a weighted stage 2 on complete views whose noise can be seen.
    blind = disagree and ratio == 0
    terms = (
        expansion(signals, estimate.weighting)
        if estimate.weighting and not signals.ragged and not blind
        else None
    )
    report["estimate"] = terms.estimate if terms else None
    return report | {"regime": _regime(evidence, kept, terms, ratio), "views_disagree": disagree}


def _regime(evidence: Evidence, kept: Array, terms: Expansion | None, noise: float) -> str:
    left_out = np.setdiff1d(np.arange(evidence.n_candidates), kept)
    if len(left_out) and evidence.disagreement[left_out[0]] <= 1 + 2 / np.sqrt(evidence.signals.n_views):
        return "theta_too_small"
    if noise == 0:
        return "noiseless"
    on_plateau = terms and np.linalg.norm(terms.bias, 2) > np.linalg.norm(terms.variance, 2)
    return "plateau" if on_plateau else "more_views_help"
