"""Rank tests of scores against one covariate: scores are often skewed, and covariates more so.

Large-sample p values can be absurdly small on a handful of samples. There the p value is the share of the ways to
deal the samples to the covariate's values that give as large an effect.
"""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy import stats
from scipy.special import gammaln

from ajive_cli.analysis.outcome import Outcome
from ajive_cli.linalg.source import Array

#: Up to this many ways are all counted, on up to this many samples.
_MOST_WAYS, _MOST_SAMPLES_COUNTED = 50_000, 40
#: Up to this many samples, that many ways are drawn at random if there are more.
_FEW_SAMPLES = 12

#: From the centred ranks' sum in each group (groups × columns), the groups' sizes, and the ranks' sum of squares.
Effect = Callable[[Array, Array, Array], Array]


def rank_test(ranks: Array, values: Array, grouped: bool) -> Outcome:
    """`ranks` are those of the scores, samples × columns, and `values` are numbers or, if `grouped`, codes."""
    _, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
    name, effect_of, large_sample_p = _test_for(grouped, len(sizes))
    centred = ranks - (len(ranks) + 1) / 2
    sums = np.array([np.bincount(codes, column) for column in centred.T]).T
    effect = effect_of(sums, sizes, np.maximum((centred**2).sum(axis=0), 1e-300))
    log_ways = gammaln(len(ranks) + 1) - gammaln(sizes + 1).sum()
    if len(ranks) <= _FEW_SAMPLES or (len(ranks) <= _MOST_SAMPLES_COUNTED and log_ways <= math.log(_MOST_WAYS)):
        null = _null_effects(effect_of, tuple(sizes.tolist()))
        p = np.maximum(len(null) - np.searchsorted(null, np.abs(effect) - 1e-12), 1) / len(null)
    else:
        varies, p = centred.any(axis=0), np.ones(len(effect))
        p[varies] = np.maximum(large_sample_p(ranks[:, varies], codes), np.exp(-log_ways))
    return Outcome(name, effect, p)


def _test_for(grouped: bool, groups: int) -> tuple[str, Effect, Callable[[Array, Array], Array]]:
    if not grouped:
        return "spearman", _correlation, _spearman_p
    if groups == 2:
        return "mann-whitney", _rank_biserial, _mann_whitney_p
    return "kruskal-wallis", _share_between_groups, _kruskal_wallis_p


def _correlation(sums: Array, sizes: Array, squares: Array) -> Array:
    covariate = np.cumsum(sizes) - (sizes - 1) / 2 - (sizes.sum() + 1) / 2
    return covariate @ sums / np.sqrt(squares * (sizes @ covariate**2))


def _rank_biserial(sums: Array, sizes: Array, squares: Array) -> Array:
    return 2 * sums[1] / sizes.prod()


def _share_between_groups(sums: Array, sizes: Array, squares: Array) -> Array:
    return (sums**2 / sizes[:, None]).sum(axis=0) / squares


def _spearman_p(ranks: Array, codes: Array) -> Array:
    return stats.pearsonr(ranks, stats.rankdata(codes)[:, None]).pvalue


def _mann_whitney_p(ranks: Array, codes: Array) -> Array:
    return stats.mannwhitneyu(*_by_group(ranks, codes), method="asymptotic").pvalue


def _kruskal_wallis_p(ranks: Array, codes: Array) -> Array:
    return stats.kruskal(*_by_group(ranks, codes)).pvalue


def _by_group(ranks: Array, codes: Array) -> list[Array]:
    return np.split(ranks[np.argsort(codes)], np.cumsum(np.bincount(codes))[:-1])


@lru_cache(maxsize=64)
def _null_effects(effect_of: Effect, sizes: tuple[int, ...]) -> Array:
    """The sizes of the effects that chance gives scores without ties, ascending."""
    centred = np.arange(sum(sizes)) - (sum(sizes) - 1) / 2

    starts = np.cumsum(sizes) - sizes

    def statistic(*groups: Array, axis: int) -> Array:
        sums = np.add.reduceat(np.concatenate(groups, axis), starts, axis)
        return effect_of(sums.reshape(-1, len(sizes)).T, np.array(sizes), centred @ centred).reshape(sums.shape[:-1])

    # SciPy deals only into groups of two or more. Otherwise it reorders all the ranks, which takes more ways.
    data, kind = (np.split(centred, starts[1:]), "independent") if min(sizes) > 1 else ([centred], "pairings")
    found = stats.permutation_test(
        data, statistic, permutation_type=kind, vectorized=True, n_resamples=_MOST_WAYS, rng=0
    )
    return np.sort(np.abs(found.null_distribution))
