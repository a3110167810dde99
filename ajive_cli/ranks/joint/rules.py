"""Which candidates are joint. Each rule returns their places in the joint spectrum."""

import numpy as np

from ajive_cli.linalg.source import Array
from ajive_cli.options.choices import JOINT_RULES, implementation
from ajive_cli.ranks.joint.candidates import Candidates
from ajive_cli.ranks.joint.curvature import without_curvature
from ajive_cli.ranks.joint.overlap import weakest_holds

#: The first test says whether there is anything at all, and the signal ranks were chosen with the same overlap in view.
_FIRST_LEVEL, _LATER_LEVEL = 0.01, 0.05
#: Standard normal scores: up to the first a view has no part in a candidate, and from the second it surely has.
_HOLD_RANGE = (0.5, 3)
_CALIBRATED_FACTOR = 3


def joint_components(candidates: Candidates, rule: str, given: int | None = None) -> Array:
    if given is not None or candidates.count == 0:
        return np.arange(given or 0)
    return implementation(JOINT_RULES, rule)(candidates)


def auto(candidates: Candidates) -> Array:
    """`calibrated` where the paper's model fits the spectra. Otherwise, all that every view shares beyond chance.

    Either way, a direction that is mostly one sample is no pattern across samples.
    """
    kept = calibrated(candidates) if candidates.has_gaps else _beyond_chance(candidates)
    space = candidates.signals.space
    # What the largest of a random direction's shares stays below, 999 times in 1,000.
    by_chance = 1 - (1e-3 / space.n_units) ** (2 / max(space.freedom - 1, 1))
    kept = kept[candidates.largest_unit_shares[kept] <= max(0.5, by_chance)]
    return without_curvature(candidates, kept) if candidates.of_counts else kept


def _beyond_chance(candidates: Candidates) -> Array:
    """The leading candidates while sharing is left, less those that some view has no part in."""
    passed = np.flatnonzero((candidates.p < _LATER_LEVEL) & (candidates.p[0] < _FIRST_LEVEL))
    if candidates.signals.n_views == 2 or not len(passed):
        return passed
    holds = weakest_holds(candidates.signals, candidates.bases, candidates.vectors[:, passed])
    # Nearly tied candidates mix, so whether each passes a cutoff can turn on one sample. Their shares add up steadily.
    count = round(np.interp(holds, _HOLD_RANGE, (0, 1)).sum())
    return np.sort(passed[np.argsort(-holds)[:count]])


def wedin(candidates: Candidates) -> Array:
    """Feng, Jiang, Hannig and Marron (2018): shared within the worst angle that the noise could cause."""
    return _tested(candidates, candidates.above(candidates.wedin_cutoff))


def calibrated(candidates: Candidates) -> Array:
    """`wedin`, less a tail that the views agree on much less than on their best component.

    Only the tail is trimmed: on real data the strongest component often has the largest disagreement.
    If instead it is shared exactly, the model fits these views, and the tail is held to the same standard.
    """
    if candidates.narrow_views and not candidates.above(candidates.signals.n_views).any():
        return _tested(candidates, candidates.within_noise)
    kept = wedin(candidates)
    if not len(kept):
        return kept
    disagreement = candidates.disagreement[kept]
    factor = candidates.exact_limit if disagreement[0] <= candidates.exact_limit else _CALIBRATED_FACTOR
    limit = min(factor, _CALIBRATED_FACTOR) * max(1, disagreement.min())
    return kept[: np.flatnonzero(disagreement <= limit)[-1] + 1]


def strict(candidates: Candidates) -> Array:
    """Shared as exactly as the noise lets one tell."""
    return _tested(candidates, candidates.nearly_exact)


def permutation(candidates: Candidates) -> Array:
    """More aligned than the views are with their samples shuffled."""
    return np.flatnonzero(candidates.beyond_chance(candidates.shuffle_cutoff) & candidates.in_every_view)


def _tested(candidates: Candidates, passed: Array) -> Array:
    """Those of `passed` that beat random directions and are signal in every view."""
    if passed.any():
        passed = passed & candidates.beyond_chance(candidates.random_cutoff) & candidates.in_every_view
    return np.flatnonzero(passed)
