"""Tests of scores against one covariate that allow for other covariates, and for samples that share a subject.

What the others explain is taken out of the scores, which are then ranked: they are often skewed.
"""

import numpy as np
from scipy import stats
from scipy.special import betaincc

from ajive_cli.analysis.outcome import Outcome
from ajive_cli.analysis.rank_tests import rank_test
from ajive_cli.linalg.dense import column_space, group_sums, outside, unit_columns
from ajive_cli.linalg.source import Array

#: A covariate that keeps less of its length than this is explained by the others.
_LEAST_LEFT = 1e-6
#: Cells in one covariate's design.
_MOST_CELLS = 50_000_000


def tested_by_design(
    scores: Array, values: Array, grouped: bool, others: Array, subjects: Array | None
) -> Outcome | None:
    """`others` is a design with no constant. None if nothing of the covariate is left to test."""
    if subjects is not None:
        _, firsts, subjects = np.unique(subjects, return_index=True, return_inverse=True)
        if (values == values[firsts][subjects]).all():
            # It describes the subjects, so they are the units, and each counts once.
            scores, others, values, subjects = _means(scores, subjects), _means(others, subjects), values[firsts], None
    if not testable(values, grouped):
        return None
    if subjects is None and not others.shape[1]:
        return rank_test(ranked(scores), values, grouped)
    return _regression(scores, values, grouped, others, subjects)


def testable(values: Array, grouped: bool) -> bool:
    """Text with a different value for most samples is an identifier, not a grouping."""
    distinct = len(np.unique(values))
    return len(values) >= 4 and distinct > 1 and (not grouped or distinct <= len(values) / 2)


def ranked(scores: Array) -> Array:
    """Copies of a sample differ in their scores by rounding, and must tie."""
    return stats.rankdata(scores.round(13), axis=0)


def _regression(scores: Array, values: Array, grouped: bool, others: Array, subjects: Array | None) -> Outcome | None:
    levels = np.unique(values)
    if grouped and len(levels) * len(values) > _MOST_CELLS:
        return None
    raw = (values[:, None] == levels[1:]).astype(float) if grouped else values[:, None]
    raw = unit_columns(raw - raw.mean(axis=0))
    within = subjects is not None and (_means(raw, subjects)[subjects] ** 2).sum() <= raw.shape[1] / 2
    blocks = subjects if within and subjects is not None else np.zeros(len(values), dtype=int)

    def centred(columns: Array) -> Array:
        return columns - _means(columns, blocks)[blocks]

    nuisance = _basis(centred(unit_columns(others)))
    if not _basis(outside(centred(raw), nuisance)).shape[1]:
        return None
    own = outside(centred(raw if grouped else unit_columns(ranked(values[:, None]))), nuisance)
    basis, ranks = _basis(own), unit_columns(outside(centred(ranked(outside(centred(scores), nuisance))), nuisance))
    width = basis.shape[1]
    freedom = len(values) - blocks.max() - 1 - nuisance.shape[1] - width
    if freedom < 1 or not width:
        return None
    explained = np.minimum(((basis.T @ ranks) ** 2).sum(axis=0), 1)
    effect = unit_columns(own)[:, 0] @ ranks if own.shape[1] == 1 else explained
    if subjects is not None and (p := _between_clusters(basis, ranks, subjects)) is not None:
        return Outcome("clustered", effect, p)
    if subjects is not None and not within:
        return None
    return Outcome("regression", effect, betaincc(width / 2, freedom / 2, explained))


def _between_clusters(basis: Array, ranks: Array, subjects: Array) -> Array | None:
    """Hotelling's test that the subjects' own effects have mean 0. In a paired design it is the paired t test.

    None if there are too few subjects for it.
    """
    count, width = int(subjects.max()) + 1, basis.shape[1]
    informative = int((np.bincount(subjects, (basis**2).sum(axis=1)) > _LEAST_LEFT**2).sum())
    if informative < width + 2:
        return None
    effects = (group_sums(basis * own[:, None], subjects, count) for own in ranks.T)
    shares = np.array([(column_space(own).sum(axis=0) ** 2).sum() / informative for own in effects])
    return betaincc(width / 2, (informative - width) / 2, np.minimum(shares, 1))


def _means(values: Array, groups: Array) -> Array:
    sizes = np.bincount(groups)
    return group_sums(values, groups, len(sizes)) / sizes[:, None]


def _basis(columns: Array) -> Array:
    """Of columns that had unit length before something was taken out of them."""
    vectors, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return vectors[:, lengths > _LEAST_LEFT]
