"""Components against sample annotations, by rank tests: scores are often skewed, and covariates more so."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import chdtrc, ndtr, stdtr

from ajive_cli.analysis.multiple_testing import benjamini_hochberg
from ajive_cli.linalg.source import Array
from ajive_cli.model.result import Result, numbered
from ajive_cli.samples.annotations import Covariate

_LEAST_SAMPLES = 4
COLUMNS = ("component", "covariate", "test", "effect", "p", "q")


@dataclass(frozen=True)
class Associations:
    table: dict[str, Any]
    #: Covariates that no test suits.
    skipped: Sequence[str]


def associations(result: Result, covariates: Sequence[Covariate]) -> Associations:
    rows = []
    for names, samples, scores in _score_blocks(result):
        order = np.argsort(scores, axis=0)
        for covariate in covariates:
            values = covariate.values[samples]
            known = ~np.isnan(values)
            if _testable(values[known], covariate.levels is not None):
                test, effects, p = _test(
                    _subset_ranks(scores, order, known), values[known], covariate.levels is not None
                )
                rows += [(name, covariate.name, test, *pair) for name, *pair in zip(names, effects, p, strict=True)]
    places = {name: place for place, name in enumerate(dict.fromkeys(row[0] for row in rows))}
    rows.sort(key=lambda row: places[row[0]])
    columns: list[Any] = [[row[index] for row in rows] for index in range(5)]
    effect, p = np.array(columns[3], dtype=float), np.array(columns[4], dtype=float)
    table = dict(zip(COLUMNS, [*columns[:3], effect, p, benjamini_hochberg(p)], strict=True))
    tested = set(table["covariate"])
    return Associations(table, [covariate.name for covariate in covariates if covariate.name not in tested])


def _score_blocks(result: Result) -> Iterator[tuple[list[str], Array, Array]]:
    """Names, samples and scores of the components, in blocks that share their samples."""
    if result.joint_rank:
        yield numbered("joint", result.joint_rank), np.arange(len(result.samples)), result.joint_scores
    for name, column in zip(numbered("partial", result.partial_scores.shape[1]), result.partial_scores.T, strict=True):
        yield [name], np.flatnonzero(~np.isnan(column)), column[~np.isnan(column), None]
    for view in result.views.values():
        if rank := view.individual_scores.shape[1]:
            yield numbered(f"{view.name}:individual", rank), view.rows, view.individual_scores


def _testable(values: Array, grouped: bool) -> bool:
    """Text with a different value for most samples is an identifier, not a grouping."""
    distinct = len(np.unique(values))
    return len(values) >= _LEAST_SAMPLES and distinct > 1 and (not grouped or distinct <= len(values) / 2)


def _test(ranks: Array, values: Array, grouped: bool) -> tuple[str, Array, Array]:
    n, ranks = len(values), ranks - (len(values) + 1) / 2
    spread = np.maximum((ranks**2).sum(axis=0), 1e-300)
    _, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
    if not grouped:
        other = (np.cumsum(sizes) - (sizes - 1) / 2)[codes] - (n + 1) / 2
        rho = other @ ranks / np.sqrt(spread * (other @ other))
        return ("spearman", rho, 2 * stdtr(n - 2, -np.abs(rho) * np.sqrt((n - 2) / np.maximum(1 - rho**2, 1e-300))))
    sums = np.array([np.bincount(codes, column) for column in ranks.T]).T
    if len(sizes) == 2:
        z = np.maximum(np.abs(sums[1]) - 0.5, 0) / np.sqrt(spread * sizes.prod() / (n * (n - 1)))
        return "mann-whitney", 2 * sums[1] / sizes.prod(), 2 * ndtr(-z)
    explained = (sums**2 / sizes[:, None]).sum(axis=0) / spread
    return "kruskal-wallis", explained, chdtrc(len(sizes) - 1, (n - 1) * explained)


def _subset_ranks(scores: Array, order: Array, known: Array) -> Array:
    """Each column's mid-ranks among the `known` rows, from the order of all its rows."""
    ranks = np.empty(scores.shape)
    for column, (own, rows) in enumerate(zip(scores.T, order.T, strict=True)):
        rows = rows[known[rows]]
        starts = np.flatnonzero(np.append(True, np.diff(own[rows]) > 1e-13))
        sizes = np.diff(np.append(starts, len(rows)))
        ranks[rows, column] = np.repeat(starts + (sizes + 1) / 2, sizes)
    return ranks[known]
