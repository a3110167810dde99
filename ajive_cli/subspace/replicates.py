"""Samples that are near copies of each other in every view, as technical replicates are.

Chance aligns the views as if each such group were one sample. So are the two samples of a pair whose mean was removed,
which are each other's opposite.
"""

import math
from collections.abc import Sequence

import numpy as np

from ajive_cli.linalg.source import Array
from ajive_cli.model.summary import ViewSummary

#: All pairs are compared, so larger cohorts are not searched.
MOST_SAMPLES = 5000
#: A design with replicates shows in many samples. A few pairs must be closer, or they may only be of one kind.
_LEAST_COSINE, _DESIGNED_SHARE, _LEAST_LONE_COSINE = 0.5, 0.2, 0.8
#: Larger groups, or fewer in all, are kinds of sample and not copies of one.
_LARGEST_GROUP, _FEWEST_GROUPS = 12, 8
#: Components stronger than this one are cut down to it, so that samples of one kind do not look alike.
_LEVELLED = 20
_ROWS_AT_ONCE = 256


class _Likeness:
    """How alike one view finds pairs of samples."""

    def __init__(self, summary: ViewSummary, cohort_size: int) -> None:
        values = np.minimum(summary.spectrum, summary.spectrum[min(_LEVELLED, len(summary.spectrum) // 8)])
        rows = summary.space.embedded(summary.basis * (values / values[0]), cohort_size)
        self.directions = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)
        shares = (values / values[0]) ** 2
        #: Unrelated samples reach a cosine c with a probability of about (1 − c²)^(dimensions / 2).
        self.dimensions = max(shares.sum() ** 2 / (shares**2).sum() - 1, 0.1)

    def close_pairs(self) -> Array:
        n = len(self.directions)
        least = max(_LEAST_COSINE, math.sqrt(max(0, 1 - (_LARGEST_GROUP / n) ** (2 / self.dimensions))))
        directions, pairs = self.directions.astype(np.float32), []
        for start in range(0, n, _ROWS_AT_ONCE):
            close = np.abs(directions[start : start + _ROWS_AT_ONCE] @ directions.T) > min(least, 0.9999)
            close[close.sum(axis=1) > 4 * _LARGEST_GROUP] = False
            pairs.append(np.argwhere(close) + np.array([start, 0]))
        found = np.vstack(pairs)
        return found[found[:, 0] < found[:, 1]]

    def cosines(self, pairs: Array) -> Array:
        """NaN where the view lacks one of the two."""
        first, second = self.directions[pairs[:, 0]], self.directions[pairs[:, 1]]
        held = first.any(axis=1) & second.any(axis=1)
        return np.where(held, np.abs(np.einsum("ij,ij->i", first, second)), np.nan)


def replicate_units(summaries: Sequence[ViewSummary], cohort_size: int) -> Array | None:
    """For each sample a number that its copies share; None if there are none. The bases must be complete."""
    if not summaries or not 2 * _FEWEST_GROUPS <= cohort_size <= MOST_SAMPLES:
        return None
    pairs, surprise, lowest = None, np.zeros(0), np.zeros(0)
    for summary in sorted(summaries, key=lambda summary: (-summary.space.size, -len(summary.spectrum))):
        likeness = _Likeness(summary, cohort_size)
        if pairs is None:
            pairs = likeness.close_pairs()
            surprise, lowest = np.zeros(len(pairs)), np.ones(len(pairs))
        cosines = likeness.cosines(pairs)
        surprise -= likeness.dimensions / 2 * np.log(np.maximum(1 - np.nan_to_num(cosines) ** 2, 1e-4))
        lowest = np.fmin(lowest, cosines)
        alike = lowest >= _LEAST_COSINE
        pairs, surprise, lowest = pairs[alike], surprise[alike], lowest[alike]
        if not len(pairs):
            return None
    assert pairs is not None
    copies = surprise > math.log(100 * cohort_size**2)
    if len(np.unique(pairs[copies])) < _DESIGNED_SHARE * cohort_size:
        copies &= lowest >= _LEAST_LONE_COSINE
    return _groups(pairs[copies], cohort_size)


def _groups(pairs: Array, size: int) -> Array | None:
    """The small connected groups."""
    labels = np.arange(size)
    for _ in range(_LARGEST_GROUP):
        lower = labels[pairs].min(axis=1, initial=size)
        np.minimum.at(labels, pairs.ravel(), np.repeat(lower, 2))
    unsettled = labels[pairs][np.ptp(labels[pairs], axis=1) > 0] if len(pairs) else []
    large = (np.bincount(labels)[labels] > _LARGEST_GROUP) | np.isin(labels, unsettled)
    distinct, units = np.unique(np.where(large, size + np.arange(size), labels), return_inverse=True)
    return units if _FEWEST_GROUPS <= len(distinct) < size else None
