"""Which candidates are joint. Each rule returns their places in the joint spectrum."""

import numpy as np

from ajive_cli.linalg.source import Array
from ajive_cli.options.choices import JOINT_RULES, implementation
from ajive_cli.ranks.joint.candidates import Candidates

_STRICT_DISAGREEMENT = 2
_CALIBRATED_FACTOR = 3
#: b_k² for a view whose every feature is signal: 30°. Taking its noise for 0 would let it share nothing.
_UNSEEN_NOISE = 0.25


def joint_components(candidates: Candidates, rule: str, given: int | None = None) -> Array:
    if given is not None or candidates.count == 0:
        return np.arange(given or 0)
    return implementation(JOINT_RULES, rule)(candidates)


def wedin(candidates: Candidates) -> Array:
    """Feng, Jiang, Hannig and Marron (2018): shared within the worst angle that the noise could cause."""
    return _tested(candidates, candidates.above(candidates.wedin_cutoff))


def calibrated(candidates: Candidates) -> Array:
    """`wedin`, less a tail that the views agree on much less than on their best component.

    Only the tail is trimmed: on real data the strongest component often has the largest disagreement.
    If instead it is shared exactly, the model fits these views, and the tail is held to the same standard.
    """
    if candidates.narrow_views and not candidates.above(candidates.signals.n_views).any():
        return _tested(candidates, candidates.above(candidates.wedin_cutoff - _UNSEEN_NOISE * candidates.narrow_views))
    kept = wedin(candidates)
    if not len(kept):
        return kept
    disagreement = candidates.disagreement[kept]
    factor = candidates.exact_limit if disagreement[0] <= candidates.exact_limit else _CALIBRATED_FACTOR
    limit = min(factor, _CALIBRATED_FACTOR) * max(1, disagreement.min())
    return kept[: np.flatnonzero(disagreement <= limit)[-1] + 1]


def strict(candidates: Candidates) -> Array:
    """Shared as exactly as the noise lets one tell."""
    return _tested(candidates, candidates.disagreement[: candidates.count] <= _STRICT_DISAGREEMENT)


def permutation(candidates: Candidates) -> Array:
    """More aligned than the views are with their samples shuffled."""
    return np.flatnonzero(candidates.beyond_chance(candidates.shuffle_cutoff) & candidates.in_every_view)


def _tested(candidates: Candidates, passed: Array) -> Array:
    """Those of `passed` that beat random directions and are signal in every view."""
    if passed.any():
        passed = passed & candidates.beyond_chance(candidates.random_cutoff) & candidates.in_every_view
    return np.flatnonzero(passed)
