"""From a fit to a finding: annotations, features, gene sets and samples. Each gives one table."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import numpy as np

from ajive_cli.analysis.columns import FEATURES, SETS
from ajive_cli.analysis.reopening import data_at_hand, reopened
from ajive_cli.analysis.scores import Block, score_blocks
from ajive_cli.api.arguments import as_frame, as_result, as_study, joined, notify, running, views_with_data
from ajive_cli.api.public import public
from ajive_cli.api.types import Names, PathLike, PerView, Shaped, Table, Views
from ajive_cli.errors import DataError, UsageError, counted, few
from ajive_cli.model.result import Result
from ajive_cli.options.groups import AssociationOptions, ReadOptions, Resources
from ajive_cli.output import csv_text
from ajive_cli.prepare.prepared import Prepared
from ajive_cli.readers import in_encoding
from ajive_cli.readers.gene_sets import read_gene_sets
from ajive_cli.samples.annotations import Roster

if TYPE_CHECKING:
    import pandas as pd

    from ajive_cli.analysis.set_members import Membership

_MOST_VIEWS_NOTED = 8


@public(AssociationOptions)
def associate(
    result: Result | PathLike | Shaped,
    table: Table,
    *,
    time: Names | None = None,
    event: str | None = None,
    adjust: Names | None = None,
    subject: str | None = None,
    categorical: Names | None = None,
    id_pattern: str | None = None,
    encoding: PerView[str] | None = None,
) -> "pd.DataFrame":
    """Test every component against every column of the samples' annotations.

    Parameters
    ----------
    result
        A `Result` or the folder of one; or the scores that `project` gave, as a DataFrame or a file.
    table
        The annotations: a file, a DataFrame, or an AnnData or MuData for its obs.
    {options}

    Returns
    -------
    DataFrame
        With the columns component, covariate, test, effect, p and q.

    Examples
    --------
    >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
    >>> result = ajive_cli.fit(mice)
    >>> found = ajive_cli.associate(result, "sample_data/nutrimouse/samples.csv")
    >>> found.sort_values("p").iloc[0, :2].tolist()
    ['joint1', 'genotype']
    """
    given = dict(locals())
    return as_frame(association_table(as_scored(result), table, given))


@public()
def features(
    result: Result | PathLike,
    views: Views | None = None,
    *,
    threads: int | None = None,
    memory: int | str | None = None,
    scheduler: str | None = None,
) -> "pd.DataFrame":
    """Test which features carry each component, allowing for its having been made from them.

    Parameters
    ----------
    result
        A `Result`, or the folder of one.
    views
        The fitted views, if they are not in the files that the result names.
    {options}

    Returns
    -------
    DataFrame
        With the columns view, feature, component, loading, p and q.

    Examples
    --------
    >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
    >>> result = ajive_cli.fit(mice)
    >>> len(ajive_cli.features(result).query("view == 'lipid' and component == 'joint1'"))
    21
    """
    given = dict(locals())
    return joined(feature_tables(as_result(result), views, given), FEATURES)


@public()
def enrich(
    result: Result | PathLike,
    sets: PathLike | Mapping[str, Iterable[str]],
    views: Views | None = None,
    *,
    encoding: PerView[str] | None = None,
    threads: int | None = None,
    memory: int | str | None = None,
    scheduler: str | None = None,
) -> "pd.DataFrame":
    """Test sets of genes against each view's loadings, allowing for the correlation within a set.

    Parameters
    ----------
    result
        A `Result`, or the folder of one.
    sets
        A GMT file, or a mapping from the sets' names to their members.
    views
        The fitted views, if they are not in the files that the result names.
    {options}

    Returns
    -------
    DataFrame
        With the columns view, component, set, size, effect, p and q.

    Examples
    --------
    >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
    >>> result = ajive_cli.fit(mice)
    >>> found = ajive_cli.enrich(result, "sample_data/nutrimouse/sets.gmt")
    >>> found.sort_values("p").set.iloc[0]
    'fatty acid oxidation'
    """
    given = dict(locals())
    return joined(enrichment_tables(as_result(result), sets, views, given), SETS)


@public()
def qc(result: Result | PathLike) -> "pd.DataFrame":
    """Find samples that are noisy in a view, that the views disagree on, or that look swapped.

    Parameters
    ----------
    result
        A `Result`, or the folder of one.

    Returns
    -------
    DataFrame
        With the columns sample, view, flag, partner and score; empty if nothing is found.

    Examples
    --------
    >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
    >>> result = ajive_cli.fit(mice)
    >>> "swapped" in set(ajive_cli.qc(result).flag)
    False
    """
    return as_frame(check_table(as_result(result)))


def as_scored(source: Any) -> Result | tuple[Roster, list[Block]]:
    """A result, or the samples and scores of a table that `project` wrote."""
    from ajive_cli.analysis.score_table import is_table, read_scores

    return read_scores(source) if is_table(source) else as_result(source)


def association_table(scored: Result | tuple[Roster, list[Block]], table: Any, given: dict[str, Any]) -> csv_text.Table:
    from ajive_cli.analysis.association import associations

    if isinstance(scored, Result):
        found = associations(score_blocks(scored), as_study(Roster.of_result(scored), scored.subjects, table, given))
    else:
        found = associations(scored[1], as_study(scored[0], None, table, given))
    if found.skipped and len(found.table["p"]):
        notify(f"Not tested, being constant, nearly empty, an identifier or adjusted for: {few(found.skipped, 6)}.")
    elif not len(found.table["p"]):
        notify("Nothing could be tested: the fit has no components, or the table has only constants and identifiers.")
    return found.table


def feature_tables(result: Result, views: Any, given: dict[str, Any]) -> Iterator[csv_text.Table]:
    """A table for each view and component. All the testing is done before the first is given."""
    from ajive_cli.analysis.feature_tests import bytes_held, feature_tests

    if result.record.method == "oracle":
        raise UsageError("Features cannot be tested on a fit by --method oracle, which rests on the truth.")
    views_with_data(result)
    with running(Resources.taken_from(given)) as budget:
        budget.set_aside(bytes_held(result))
        tests = feature_tests(result, reopened(result, views, budget, repair=True))
    return (
        dict(zip(FEATURES, (test.view.name, test.view.features, name, *numbers), strict=True))
        for test in tests
        for name, *numbers in zip(test.view.components, test.view.loadings.T, test.p.T, test.q.T, strict=True)
    )


def enrichment_tables(result: Result, sets: Any, views: Any, given: dict[str, Any]) -> list[csv_text.Table]:
    """A table for each view and component."""
    members = set_members(result, sets, given)
    with running(Resources.taken_from(given)) as budget:
        return tested_sets(result, members, data_at_hand(result, views, budget, repair=True))


def set_members(result: Result, sets: Any, given: dict[str, Any]) -> dict[str, "Membership"]:
    """For the views that have sets to test."""
    from ajive_cli.analysis.set_members import LEAST_MEMBERS, memberships

    named = read_gene_sets(in_encoding(sets, ReadOptions(encoding=given.get("encoding"))))
    names = {name: result.views[name].features for name in views_with_data(result)}
    found = memberships(names, named)
    if not any(own.sets for own in found.values()):
        lines = [
            f"Too few names match: no set has {LEAST_MEMBERS} features of a view. Use the same kind of id in both."
        ]
        lines.append(f"  the sets: {few(list(islice(chain.from_iterable(named.values()), 5)), 5)}")
        lines += [
            f"  {name}, with {found[name].matched:,} matched: {few(own[:5], 5)}"
            for name, own in list(names.items())[:_MOST_VIEWS_NOTED]
        ]
        raise DataError("\n".join(lines))
    for name, own in list(found.items())[:_MOST_VIEWS_NOTED]:
        matched = f"{name}: {own.matched:,} of its {counted(len(names[name]), 'feature')} matched the sets' names"
        notify(f"{matched}, and {len(own.sets):,} of {counted(len(named), 'set')} could be tested.")
    return {name: own for name, own in found.items() if own.sets}


def tested_sets(
    result: Result, members: Mapping[str, "Membership"], data: Mapping[str, Prepared]
) -> list[csv_text.Table]:
    from ajive_cli.analysis.enrichment import enrichment

    if not data:
        notify(
            "The fitted data is not at hand, so each set is taken to be as correlated as any could be, and p is larger "
            "than it need be. Name the views after RESULT."
        )
    return [table for name, own in members.items() for table in enrichment(result, name, own, data.get(name))]


def check_table(result: Result) -> csv_text.Table:
    from ajive_cli.analysis.sample_checks import findings_table, sample_checks

    checks = sample_checks(result)
    if all(np.isnan(view.discord).all() for view in checks.views) or not result.joint_rank:
        notify("The views share too little, or have too few samples, for swapped or discordant ones to show.")
    if result.record.options.values.weights == "none":
        notify("The samples' noise was not measured, as the fit had --weights none.")
    return findings_table(result, checks.findings)
