"""Which candidates are joint. Each rule returns their places in the joint spectrum."""

import numpy as np

from ajive_cli.choices import JOINT_RULES, implementation
from ajive_cli.linalg.source import Array
from ajive_cli.ranks.evidence import Evidence

_STRICT_DISAGREEMENT = 2
_CALIBRATED_FACTOR = 3
#: b_k² for a view whose every feature is signal: 30°. Taking its noise for 0 would let it share nothing.
_UNSEEN_NOISE = 0.25


def joint_components(evidence: Evidence, rule: str, given: int | None = None) -> Array:
    if given is not None or evidence.n_candidates == 0:
        return np.arange(given or 0)
    return implementation(JOINT_RULES, rule)(evidence)


def wedin(evidence: Evidence) -> Array:
    """Feng, Jiang, Hannig and Marron (2018): shared within the worst angle that the noise could cause."""
    return _tested(evidence, evidence.above(evidence.wedin_cutoff))


def calibrated(evidence: Evidence) -> Array:
    """`wedin`, less a tail that the views agree on much less than on their best component.

    Only the tail is trimmed: on real data the strongest component often has the largest disagreement.
    If instead it is shared exactly, the model fits these views, and the tail is held to the same standard.
    """
    if evidence.narrow_views and not evidence.above(evidence.signals.n_views).any():
        return _tested(evidence, evidence.above(evidence.wedin_cutoff - _UNSEEN_NOISE * evidence.narrow_views))
    kept = wedin(evidence)
    if not len(kept):
        return kept
    disagreement = evidence.disagreement[kept]
    factor = evidence.exact_limit if disagreement[0] <= evidence.exact_limit else _CALIBRATED_FACTOR
    limit = min(factor, _CALIBRATED_FACTOR) * max(1, disagreement.min())
    return kept[: np.flatnonzero(disagreement <= limit)[-1] + 1]


def strict(evidence: Evidence) -> Array:
    """Shared as exactly as the noise lets one tell."""
    return _tested(evidence, evidence.disagreement[: evidence.n_candidates] <= _STRICT_DISAGREEMENT)


def permutation(evidence: Evidence) -> Array:
    """More aligned than the views are with their samples shuffled."""
    return np.flatnonzero(evidence.beyond_chance(evidence.shuffle_cutoff) & evidence.in_every_view)


def _tested(evidence: Evidence, passed: Array) -> Array:
    """Those of `passed` that beat random directions and are signal in every view."""
    if passed.any():
        passed = passed & evidence.beyond_chance(evidence.random_cutoff) & evidence.in_every_view
    return np.flatnonzero(passed)
