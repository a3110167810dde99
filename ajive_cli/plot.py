"""The report's figures, one at a time. Each function takes ``ax=`` and returns it, for matplotlib to refine or save."""

from collections.abc import Callable, Sequence
from typing import Any

from matplotlib.axes import Axes

from ajive_cli.analysis import sample_checks as checks
from ajive_cli.analysis.reopening import reopened
from ajive_cli.analysis.scores import scores_on
from ajive_cli.analysis.top_features import SHOWN, top_features, top_values
from ajive_cli.api.arguments import as_annotations, as_result, running
from ajive_cli.api.public import public
from ajive_cli.api.types import Names, PathLike, Table, Views
from ajive_cli.errors import UsageError, few
from ajive_cli.model.covariates import Covariate
from ajive_cli.model.result import Result
from ajive_cli.options.groups import ReadOptions, Resources
from ajive_cli.options.parsers import column_names
from ajive_cli.output.figures import components, overview, plotting
from ajive_cli.prepare.prepared import Prepared
from ajive_cli.samples.annotations import Annotations, Roster
from ajive_cli.samples.survival import survival_of

__all__ = [
    "agreement",
    "associations",
    "by_annotation",
    "enrichment",
    "heatmap",
    "joint_spectrum",
    "loadings",
    "principal_angles",
    "sample_checks",
    "scores",
    "scree",
    "survival",
    "variance",
    "variance_by_component",
]


@public()
def variance(result: Result | PathLike, *, ax: Axes | None = None) -> Axes:
    """Each view's variance, in its joint, individual and residual parts.

    Parameters
    ----------
    result
        A `Result`, or the folder of one.
    ax
        The matplotlib Axes to draw on. By default a new figure's.

    Returns
    -------
    Axes

    Examples
    --------
    >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
    >>> result = ajive_cli.fit(mice)
    >>> ax = ajive_cli.plot.variance(result)
    """
    return _drawn(ax, overview.variance_parts, as_result(result))


@public()
def variance_by_component(result: Result | PathLike, *, ax: Axes | None = None) -> Axes:
    """Each component's share of each view's variance, as a grid.

    Parameters
    ----------
    result
        A `Result`, or the folder of one.
    ax
        The matplotlib Axes to draw on. By default a new figure's.

    Returns
    -------
    Axes

    Examples
    --------
    >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
    >>> result = ajive_cli.fit(mice)
    >>> ax = ajive_cli.plot.variance_by_component(result)
    """
    return _drawn(ax, overview.variance_by_component, as_result(result))


@public()
def scores(
    result: Result | PathLike,
    x: str = "joint1",
    y: str = "joint2",
    *,
    annotations: Table | None = None,
    color: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The samples on two components.

    Parameters
    ----------
    result
        A `Result`, or the folder of one.
    x
        Such as joint1 or ``rna:individual2``.
    y
        The same.
    annotations
        The samples' table: a file, a DataFrame, or an AnnData or MuData for its obs.
    color
        The column of those that colours the points.
    ax
        The matplotlib Axes to draw on. By default a new figure's.

    Returns
    -------
    Axes

    Examples
    --------
    >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
    >>> result = ajive_cli.fit(mice)
    >>> ax = ajive_cli.plot.scores(result, annotations="sample_data/nutrimouse/samples.csv", color="diet")
    """
    loaded = as_result(result)
    return _drawn(ax, components.scores, loaded, x, y, _covariate(loaded, annotations, color) if color else None)


@public()
def by_annotation(
    result: Result | PathLike, component: str, annotations: Table, column: str, *, ax: Axes | None = None
) -> Axes:
    """One component's scores by group, or against numbers.

    Parameters
    ----------
    result
        A `Result`, or the folder of one.
    component
        Such as joint1 or ``rna:individual2``.
    annotations
        The samples' table: a file, a DataFrame, or an AnnData or MuData for its obs.
    column
        Of that table.
    ax
        The matplotlib Axes to draw on. By default a new figure's.

    Returns
    -------
    Axes

    Examples
    --------
    >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
    >>> result = ajive_cli.fit(mice)
    >>> ax = ajive_cli.plot.by_annotation(result, "joint2", "sample_data/nutrimouse/samples.csv", "diet")
    """
    loaded = as_result(result)
    return _drawn(ax, components.by_annotation, loaded, component, _covariate(loaded, annotations, column))


@public()
def agreement(
    result: Result | PathLike, component: str = "joint1", views: Sequence[str] | None = None, *, ax: Axes | None = None
) -> Axes:
    """The views' own scores on a joint component, against each other.

    Parameters
    ----------
    result
        A `Result`, or the folder of one.
    component
        Such as joint1.
    views
        Their names. The first lies along the x axis. By default the first five.
    ax
        The matplotlib Axes to draw on. By default a new figure's.

    Returns
    -------
    Axes

    Examples
    --------
    >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
    >>> result = ajive_cli.fit(mice)
    >>> ax = ajive_cli.plot.agreement(result, "joint2")
    """
    loaded = as_result(result)
    known = components.views_with_own_scores(loaded)
    if views is not None and (len(set(views)) < 2 or not set(views) <= set(known)):
        raise UsageError(f"Name two or more of the views {few(known, 8)}.")
    return _drawn(ax, components.agreement, loaded, component, views)


@public()
def loadings(
    result: Result | PathLike,
    component: str = "joint1",
    view: str | None = None,
    *,
    count: int = SHOWN,
    ax: Axes | None = None,
) -> Axes:
    """The features with the largest loadings on a component.

    Parameters
    ----------
    result
        A `Result`, or the folder of one.
    component
        Such as joint1 or ``rna:individual2``.
    view
        Show only this view's.
    count
        Of all the views together.
    ax
        The matplotlib Axes to draw on. By default a new figure's.

    Returns
    -------
    Axes

    Examples
    --------
    >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
    >>> result = ajive_cli.fit(mice)
    >>> ax = ajive_cli.plot.loadings(result, "joint1", "gene", count=10)
    """
    loaded = as_result(result)
    scores_on(loaded, component)
    tops = top_features(loaded, component, count, view and loaded.view_named(view).name)
    return _drawn(ax, components.loadings, loaded, component, tops)


@public()
def heatmap(
    result: Result | PathLike, component: str = "joint1", views: Views | None = None, *, ax: Axes | None = None
) -> Axes:
    """A component's top features in the samples, which are sorted by their scores.

    Parameters
    ----------
    result
        A `Result`, or the folder of one.
    component
        Such as joint1 or ``rna:individual2``.
    views
        The fitted views, if they are not in the files that the result names.
    ax
        The matplotlib Axes to draw on. By default a new figure's.

    Returns
    -------
    Axes

    Examples
    --------
    >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
    >>> result = ajive_cli.fit(mice)
    >>> ax = ajive_cli.plot.heatmap(result, "joint1")
    """
    loaded = as_result(result)
    scores_on(loaded, component)
    with running(Resources()) as budget:
        data = {
            one.view.name: one for one in reopened(loaded, views, budget, repair=False) if isinstance(one, Prepared)
        }
        values = top_values(loaded, [component], data)
    if not values:
        raise UsageError(f"{component} has no features: its views were given as summaries.")
    return _drawn(ax, components.heatmap, loaded, component, values[component])


@public()
def associations(table: Any, *, ax: Axes | None = None) -> Axes:
    """Components against annotations, as a grid. A dot marks a false discovery rate below 5%.

    Parameters
    ----------
    table
        What `ajive_cli.associate` returned, or a part of it.
    ax
        The matplotlib Axes to draw on. By default a new figure's.

    Returns
    -------
    Axes

    Examples
    --------
    >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
    >>> result = ajive_cli.fit(mice)
    >>> ax = ajive_cli.plot.associations(ajive_cli.associate(result, "sample_data/nutrimouse/samples.csv"))
    """
    return _drawn(ax, overview.associations, table)


@public()
def survival(
    result: Result | PathLike, component: str, annotations: Table, *, time: Names, event: str, ax: Axes | None = None
) -> Axes:
    """Kaplan–Meier curves of the samples above and below a component's median.

    Parameters
    ----------
    result
        A `Result`, or the folder of one.
    component
        Such as joint1 or ``rna:individual2``.
    annotations
        The samples' table: a file, a DataFrame, or an AnnData or MuData for its obs.
    {options}
    ax
        The matplotlib Axes to draw on. By default a new figure's.

    Returns
    -------
    Axes

    Examples
    --------
    >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
    >>> result = ajive_cli.fit(mice)
    >>> table = result.scores().assign(days=range(10, 50), died=[0, 1] * 20)
    >>> ax = ajive_cli.plot.survival(result, "joint1", table, time="days", event="died")
    """
    loaded = as_result(result)
    outcome = survival_of(_table(loaded, annotations), column_names(time), event)
    return _drawn(ax, components.survival, loaded, component, outcome)


@public()
def enrichment(table: Any, component: str = "joint1", *, count: int = 8, ax: Axes | None = None) -> Axes:
    """The sets that a component moves most. They are grey unless q is below 0.05.

    Parameters
    ----------
    table
        What `ajive_cli.enrich` returned, or a part of it.
    component
        Such as joint1 or ``rna:individual2``.
    count
        Of sets.
    ax
        The matplotlib Axes to draw on. By default a new figure's.

    Returns
    -------
    Axes

    Examples
    --------
    >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
    >>> result = ajive_cli.fit(mice)
    >>> ax = ajive_cli.plot.enrichment(ajive_cli.enrich(result, "sample_data/nutrimouse/sets.gmt"))
    """
    view, _, name = component.rpartition(":")
    rows = table[(table["component"] == name) & ((table["view"] == view) | (view == ""))]
    if not len(rows):
        raise UsageError(f"The table has no component {component!r}. It has {few(table['component'].unique(), 8)}.")
    return _drawn(ax, components.enrichment, rows, count)


@public()
def sample_checks(result: Result | PathLike, view: str, *, ax: Axes | None = None) -> Axes:
    """Each sample's noise in a view, against how badly it fits the other views.

    Parameters
    ----------
    result
        A `Result`, or the folder of one.
    view
        Its name.
    ax
        The matplotlib Axes to draw on. By default a new figure's.

    Returns
    -------
    Axes

    Examples
    --------
    >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
    >>> result = ajive_cli.fit(mice)
    >>> ax = ajive_cli.plot.sample_checks(result, "lipid")
    """
    loaded = as_result(result)
    return _drawn(ax, overview.sample_checks, loaded, checks.sample_checks(loaded), loaded.view_named(view).name)


@public()
def scree(result: Result | PathLike, view: str, *, ax: Axes | None = None) -> Axes:
    """A view's singular values, with those that are signal in blue.

    Parameters
    ----------
    result
        A `Result`, or the folder of one.
    view
        Its name.
    ax
        The matplotlib Axes to draw on. By default a new figure's.

    Returns
    -------
    Axes

    Examples
    --------
    >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
    >>> result = ajive_cli.fit(mice)
    >>> ax = ajive_cli.plot.scree(result, "gene")
    """
    loaded = as_result(result)
    return _drawn(ax, overview.scree, loaded, loaded.view_named(view).name)


@public()
def joint_spectrum(result: Result | PathLike, *, ax: Axes | None = None) -> Axes:
    """How many views hold each direction, with the joint ones in blue.

    Parameters
    ----------
    result
        A `Result`, or the folder of one.
    ax
        The matplotlib Axes to draw on. By default a new figure's.

    Returns
    -------
    Axes

    Examples
    --------
    >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
    >>> result = ajive_cli.fit(mice)
    >>> ax = ajive_cli.plot.joint_spectrum(result)
    """
    return _drawn(ax, overview.joint_spectrum, as_result(result))


@public()
def principal_angles(result: Result | PathLike, *, ax: Axes | None = None) -> Axes:
    """The angles between the views' signals: 0° is the same pattern, and 90° an unrelated one.

    Parameters
    ----------
    result
        A `Result`, or the folder of one.
    ax
        The matplotlib Axes to draw on. By default a new figure's.

    Returns
    -------
    Axes

    Examples
    --------
    >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
    >>> result = ajive_cli.fit(mice)
    >>> ax = ajive_cli.plot.principal_angles(result)
    """
    return _drawn(ax, overview.principal_angles, as_result(result))


def _drawn(ax: Axes | None, draw: Callable[..., None], *arguments: Any) -> Axes:
    with plotting.styled():
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.subplots(figsize=(5, 3.4), layout="constrained")[1]
        draw(ax, *arguments)
    return ax


def _table(result: Result, annotations: Table | None) -> Annotations:
    if annotations is None:
        raise UsageError("That names a column of the annotations: give the table too, as annotations=.")
    return as_annotations(Roster.of_result(result), annotations, ReadOptions())


def _covariate(result: Result, annotations: Table | None, column: str) -> Covariate:
    table = _table(result, annotations)
    return table.covariate(table.heading(column, "annotations"))
