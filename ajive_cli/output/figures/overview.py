"""Figures of a fit as a whole: its variance, its ranks, and the checks on its samples."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ajive_cli.analysis.columns import SIGNIFICANT
from ajive_cli.analysis.sample_checks import Flag, SampleChecks
from ajive_cli.linalg.source import Array
from ajive_cli.model.result import Result, numbered
from ajive_cli.output.figures.plotting import COLOURS, GREY, legend_beside, row_labels, scale_beside, short
from ajive_cli.output.figures.points import points

#: Views with a bar or a row, and the components of each kind that get a column.
MOST_ROWS, _MOST_SHARED, _MOST_INDIVIDUAL = 50, 30, 8
_MOST_TESTED, _MOST_ANNOTATIONS, _MOST_PAIRS = 30, 15, 15
_PART_COLOURS = {"joint": COLOURS[0], "partial": COLOURS[2], "individual": COLOURS[1], "residual": GREY}
_FLAG_COLOURS = {Flag.SWAPPED: COLOURS[4], Flag.DISCORDANT: COLOURS[3], Flag.NOISY: COLOURS[1]}


def variance_parts(axes: Axes, result: Result) -> None:
    views = result.record.views[:MOST_ROWS]
    left, bars = np.zeros(len(views)), {}
    for part, colour in _PART_COLOURS.items():
        shares = 100 * np.array([view.variance.parts.get(part, 0) for view in views])
        if shares.any():
            bars[part] = axes.barh(np.arange(len(views)), shares, 0.7, left, color=colour)
        left += shares
    row_labels(axes, [view.name for view in views])
    axes.set(xlim=(0, 100), xlabel="% of the view's variance")
    legend_beside(axes, list(bars.values()), list(bars))


def variance_by_component(axes: Axes, result: Result) -> None:
    views = list(islice(result.views.values(), MOST_ROWS))
    individual = min(max(view.individual_scores.shape[1] for view in views), _MOST_INDIVIDUAL)
    names = [*result.shared_components[:_MOST_SHARED], *numbered("individual", individual)]
    own = (dict(zip(view.components, view.variance.tolist(), strict=False)) for view in views)
    shares = 100 * np.array([[by_name.get(name, np.nan) for name in names] for by_name in own])
    _grid(axes, shares, [view.name for view in views], names, "% of variance", np.nanmax(shares, initial=0))
    if shares.size <= 150:
        for (row, column), share in np.ndenumerate(shares):
            if not np.isnan(share):
                dark = share > 0.55 * np.nanmax(shares)
                axes.text(
                    column, row, f"{share:.0f}", ha="center", va="center", size=7, color="white" if dark else "black"
                )


def associations(axes: Axes, table: Mapping[str, Any]) -> None:
    """The shared components and, as far as there is room, the individual ones that go with anything."""
    q = dict(zip(zip(table["covariate"], table["component"], strict=True), table["q"], strict=True))
    by_strength = sorted(q, key=q.__getitem__)
    covariates = list(dict.fromkeys(name for name, _ in by_strength))[:_MOST_ANNOTATIONS]
    found = dict.fromkeys(component for name, component in by_strength if q[name, component] < SIGNIFICANT)
    all_components = list(dict.fromkeys(table["component"]))
    chosen = list(dict.fromkeys([*(name for name in all_components if ":" not in name), *found]))[:_MOST_TESTED]
    components = [name for name in all_components if name in chosen] or all_components[:_MOST_INDIVIDUAL]
    values = np.array([[q.get((name, one), np.nan) for one in components] for name in covariates], dtype=float)
    _grid(axes, -np.log10(np.maximum(values, 1e-300)), covariates, components, "−log₁₀ q", 10)
    rows, columns = np.nonzero(values < SIGNIFICANT)
    axes.scatter(columns, rows, 9, "white", edgecolors="black", linewidths=0.5)


def sample_checks(axes: Axes, result: Result, checks: SampleChecks, name: str) -> None:
    view = next(view for view in checks.views if view.name == name)
    discord, flagged = np.nan_to_num(view.discord), [one for one in checks.findings if one.view == name]
    points(axes, discord, view.noise, colour=GREY)
    handles = {}
    for flag, colour in _FLAG_COLOURS.items():
        if len(places := np.searchsorted(view.rows, [one.sample for one in flagged if one.flag == flag])):
            handles[str(flag)] = axes.scatter(
                discord[places], view.noise[places], 24, colour, rasterized=len(places) > 300
            )
    if handles:
        axes.legend(handles.values(), handles, handletextpad=0.2, borderaxespad=0.1)
    axes.set(title=short(name), xlabel="log odds of a mismatch", ylabel="noise / typical")
    axes.set_ylim(0, 1.1 * max(view.noise.max(), 2))


def scree(axes: Axes, result: Result, name: str) -> None:
    view, record = result.views[name], result.record_of(name)
    values = view.spectrum[: max(20, 2 * record.signal_rank + 5)] / view.spectrum[0]
    _ranked_points(axes, values, np.arange(len(values)) < record.signal_rank)
    if record.signal_threshold is not None:
        axes.axhline(record.signal_threshold / view.spectrum[0], color=COLOURS[4], linewidth=1, linestyle="--")
    axes.set(title=f"{short(name)}: rank {record.signal_rank}", ylim=(0, 1.06))
    axes.set(xlabel="component", ylabel="singular value / largest")


def joint_spectrum(axes: Axes, result: Result) -> None:
    record = result.record
    values = np.array(record.joint_spectrum[: max(12, len(record.candidates) + 5)])
    joint = [candidate.index - 1 for candidate in record.candidates if candidate.joint]
    names = {"wedin": "Wedin cutoff", "random_direction": "random directions", "permutation": "shuffled samples"}
    _ranked_points(axes, values, np.isin(np.arange(len(values)), joint))
    cutoffs = {names[key]: cutoff for key, cutoff in vars(record.thresholds).items() if cutoff is not None}
    styles = zip(cutoffs.values(), COLOURS[4:1:-1], ("--", ":", "-."), strict=False)
    lines = [axes.axhline(cutoff, color=colour, linewidth=1.2, linestyle=style) for cutoff, colour, style in styles]
    views = sum(view.signal_rank > 0 for view in record.views)
    axes.set(xlabel="direction", ylabel="views that hold it", ylim=(0, 1.06 * max(views, 1)))
    if lines:
        legend_beside(axes, lines, list(cutoffs))


def principal_angles(axes: Axes, result: Result) -> None:
    table, names = result.principal_angles, [*(short(name, 16) for name in result.views), "joint"]
    pairs, which = np.unique(table[:, :2].astype(int), axis=0, return_inverse=True)
    if len(pairs) > _MOST_PAIRS:
        axes.stairs(*np.histogram(table[table[:, 2] <= max(result.joint_rank, 1), 3], 45, (0, 90)), fill=True)
        axes.set(xlabel="degrees (smallest angles of each pair)", ylabel="count")
    elif len(pairs):
        joint = table[:, 2] <= result.joint_rank
        axes.scatter(table[:, 3], which.ravel(), 22, np.where(joint, COLOURS[0], GREY), clip_on=False)
        row_labels(axes, [f"{names[a]} and {names[b]}" for a, b in pairs], longest=40)
        axes.set(xlabel="degrees")
    axes.set(xlim=(0, 90), xticks=range(0, 91, 15))


def _grid(axes: Axes, values: Array, rows: Sequence[str], columns: Sequence[str], scale: str, top: float) -> None:
    if not values.size:
        return
    edges = (np.arange(count + 1) - 0.5 for count in values.shape[::-1])
    mesh = axes.pcolormesh(*edges, values, cmap="Blues", vmin=0, vmax=top, edgecolors="white", linewidth=0.5)
    row_labels(axes, rows)
    labels = [short(name.replace("individual", "ind"), 22) for name in columns]
    axes.set_xticks(range(len(labels)), labels, rotation=45, ha="right", rotation_mode="anchor", fontsize=8)
    axes.tick_params(axis="x", length=0)
    axes.spines[:].set_visible(False)
    scale_beside(axes, mesh, scale)


def _ranked_points(axes: Axes, values: Array, chosen: Array) -> None:
    axes.scatter(np.arange(1, len(values) + 1), values, 16, np.where(chosen, COLOURS[0], GREY), clip_on=False)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
