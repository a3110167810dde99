"""Every component against every sample annotation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from ajive_cli.analysis.multiple_testing import false_discovery_rates
from ajive_cli.analysis.rank_tests import rank_test
from ajive_cli.linalg.source import Array
from ajive_cli.model.covariates import Covariate
from ajive_cli.model.result import Result, numbered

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
        # Copies of a sample differ in their scores by rounding, and must tie.
        scores = scores.round(13)
        all_ranks = stats.rankdata(scores, axis=0)
        for covariate in covariates:
            values, grouped = covariate.values[samples], covariate.levels is not None
            known = ~np.isnan(values)
            if _testable(values[known], grouped):
                ranks = all_ranks if known.all() else stats.rankdata(scores[known], axis=0)
                found = rank_test(ranks, values[known], grouped)
                rows += [
                    (name, covariate.name, found.test, *pair)
                    for name, *pair in zip(names, found.effect, found.p, strict=True)
                ]
    places = {name: place for place, name in enumerate(dict.fromkeys(row[0] for row in rows))}
    rows.sort(key=lambda row: places[row[0]])
    columns: list[Any] = [[row[index] for row in rows] for index in range(5)]
    effect, p = np.array(columns[3], dtype=float), np.array(columns[4], dtype=float)
    table = dict(zip(COLUMNS, [*columns[:3], effect, p, false_discovery_rates(p)], strict=True))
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
