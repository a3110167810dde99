"""The report's figures. Each function gives SVG, or None if the result has nothing to show in it."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ajive_cli.linalg.source import Array
from ajive_cli.model.covariates import Covariate
from ajive_cli.model.result import Result, ViewResult, numbered
from ajive_cli.output import plotting
from ajive_cli.output.plotting import COLOURS, GREY

#: Views with panels of their own, and views with a bar or a row.
MOST_PANELS, MOST_ROWS = 12, 50
MOST_LEVELS = 2 * len(COLOURS)
_RASTER_FROM = 1500
_LONGEST_LABEL = 28
_PART_COLOURS = {"joint": COLOURS[0], "partial": COLOURS[2], "individual": COLOURS[1], "residual": GREY}


def variance(result: Result) -> bytes:
    views = result.record.views[:MOST_ROWS]
    with plotting.figure(1, 1, (8, 1.1 + min(0.36, max(0.16, 4 / len(views))) * len(views))) as (figure, (axes,)):
        left, places = np.zeros(len(views)), np.arange(len(views))
        for part, colour in _PART_COLOURS.items():
            shares = 100 * np.array([view.variance.parts.get(part, 0) for view in views])
            if shares.any():
                axes.barh(places, shares, 0.7, left, color=colour, label=part)
            left += shares
        axes.set_yticks(places, [_short(view.name) for view in views])
        axes.set(xlim=(0, 100), ylim=(len(views) - 0.5, -0.5), xlabel="% of the view's variance")
        figure.legend(loc="outside upper center", ncols=4)
        return plotting.svg(figure)


def scree(result: Result) -> bytes:
    views = list(islice(zip(result.views.values(), result.record.views, strict=True), MOST_PANELS))
    with plotting.figure(len(views), 4, _panel_size(len(views))) as (figure, panels):
        for (view, record), axes in zip(views, panels, strict=True):
            rank = record.signal_rank
            values = view.spectrum[: max(20, 2 * rank + 5)] / view.spectrum[0]
            _ranked_points(axes, values, np.arange(len(values)) < rank)
            if record.signal_threshold is not None:
                axes.axhline(record.signal_threshold / view.spectrum[0], color=COLOURS[4], linewidth=1, linestyle="--")
            axes.set(title=f"{_short(view.name)}: rank {rank}", ylim=(0, 1.06))
        figure.supxlabel("component", fontsize=9)
        figure.supylabel("singular value / largest", fontsize=9)
        return plotting.svg(figure)


def joint_spectrum(result: Result) -> bytes | None:
    record = result.record
    if not record.candidates:
        return None
    values = np.array(record.joint_spectrum[: max(12, len(record.candidates) + 5)])
    joint = [candidate.index - 1 for candidate in record.candidates if candidate.joint]
    names = {"wedin": "Wedin cutoff", "random_direction": "random directions", "permutation": "shuffled samples"}
    with plotting.figure(1, 1, (8, 2.8)) as (figure, (axes,)):
        _ranked_points(axes, values, np.isin(np.arange(len(values)), joint))
        cutoffs = {key: cutoff for key, cutoff in vars(record.thresholds).items() if cutoff is not None}
        for (key, cutoff), colour, style in zip(cutoffs.items(), COLOURS[4:1:-1], ("--", ":", "-."), strict=False):
            axes.axhline(cutoff, color=colour, linewidth=1.2, linestyle=style, label=names[key])
        views = sum(view.signal_rank > 0 for view in record.views)
        axes.set(xlabel="direction", ylabel="views that hold it", ylim=(0, 1.06 * views))
        if cutoffs:
            figure.legend(loc="outside upper center", ncols=3)
        return plotting.svg(figure)


def angles(result: Result) -> bytes | None:
    table, names = result.principal_angles, [*map(_short, result.views), "joint"]
    if not len(table):
        return None
    pairs, which = np.unique(table[:, :2].astype(int), axis=0, return_inverse=True)
    if len(pairs) > 15:
        return _angle_histogram(table[table[:, 2] <= max(result.joint_rank, 1), 3])
    with plotting.figure(1, 1, (8, 0.9 + 0.3 * len(pairs))) as (figure, (axes,)):
        joint = table[:, 2] <= result.joint_rank
        axes.scatter(table[:, 3], which.ravel(), 22, np.where(joint, COLOURS[0], GREY), clip_on=False)
        axes.set_yticks(range(len(pairs)), [f"{names[a]} and {names[b]}" for a, b in pairs])
        axes.set(xlim=(0, 90), xticks=range(0, 91, 15), ylim=(len(pairs) - 0.5, -0.5), xlabel="degrees")
        return plotting.svg(figure)


def joint_scores(result: Result, colour_by: Covariate | None) -> bytes | None:
    scores = np.hstack([result.joint_scores, result.partial_scores])
    names = [*numbered("joint", result.joint_rank), *numbered("partial", result.partial_scores.shape[1])]
    panels = [("", scores[:, first : first + 2], names[first : first + 2]) for first in _pair_starts(len(names))]
    return _score_panels([(*panel, slice(None)) for panel in panels], colour_by)


def individual_scores(result: Result, colour_by: Covariate | None) -> bytes | None:
    views: list[ViewResult] = [view for view in result.views.values() if view.individual_scores.shape[1]]
    names = numbered("individual", 2)
    panels = [(_short(view.name), view.individual_scores[:, :2], names, view.rows) for view in views[:MOST_PANELS]]
    return _score_panels(panels, colour_by)


def _pair_starts(count: int) -> list[int]:
    """Up to three pairs of neighbouring components; an odd one out is paired with the one before it."""
    return [max(0, min(first, count - 2)) for first in range(0, min(count, 6), 2)]


def _score_panels(
    panels: Sequence[tuple[str, Array, Sequence[str], Array | slice]], by: Covariate | None
) -> bytes | None:
    if not panels:
        return None
    width, height = _panel_size(len(panels))
    with plotting.figure(len(panels), 4, (min(width, 4.5), height + 0.5)) as (figure, grid):
        for (title, scores, names, rows), axes in zip(panels, grid, strict=True):
            lone = scores.shape[1] == 1
            x, y = (np.arange(1, len(scores) + 1), scores[:, 0]) if lone else scores.T
            _scatter(figure, axes, x, y, by, rows, legend=axes is grid[0])
            axes.set(title=title, xlabel="sample" if lone else names[0], ylabel=names[0 if lone else 1])
            axes.locator_params(nbins=3)
        return plotting.svg(figure)


def _scatter(
    figure: Figure, axes: Axes, x: Array, y: Array, by: Covariate | None, rows: Array | slice, legend: bool
) -> None:
    size = float(np.clip(3000 / len(x), 1.5, 24))
    style = {"linewidths": 0, "alpha": 0.85 if len(x) < _RASTER_FROM else 0.5, "rasterized": len(x) >= _RASTER_FROM}
    values = np.full(len(x), np.nan) if by is None else by.values[rows]
    unknown = np.isnan(values)
    axes.scatter(x[unknown], y[unknown], size, GREY if by else COLOURS[0], **style)  # type: ignore[arg-type]
    if by is None:
        return
    if by.levels is None:
        limits = {"vmin": np.nanmin(by.values), "vmax": np.nanmax(by.values)}
        points = axes.scatter(x[~unknown], y[~unknown], size, values[~unknown], **limits, **style)  # type: ignore[arg-type]
        if legend:
            figure.colorbar(points, ax=figure.axes, label=_short(by.name), aspect=25)
        return
    handles = []
    for code in range(len(by.levels)):
        lap, colour = divmod(code, len(COLOURS))
        own = values == code
        handles.append(axes.scatter(x[own], y[own], size, COLOURS[colour], marker="o^"[lap], **style))  # type: ignore[arg-type]
    if legend:
        labels = [_short(level) for level in by.levels]
        figure.legend(handles, labels, title=_short(by.name), loc="outside right upper", markerscale=(30 / size) ** 0.5)


def _angle_histogram(degrees: Array) -> bytes:
    with plotting.figure(1, 1, (8, 2.4)) as (figure, (axes,)):
        axes.stairs(*np.histogram(degrees, 45, (0, 90)), fill=True)
        axes.set(xlim=(0, 90), xticks=range(0, 91, 15), xlabel="degrees (smallest angles of each pair)", ylabel="count")
        return plotting.svg(figure)


def _ranked_points(axes: Axes, values: Array, chosen: Array) -> None:
    axes.scatter(np.arange(1, len(values) + 1), values, 16, np.where(chosen, COLOURS[0], GREY), clip_on=False)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))


def _panel_size(count: int) -> tuple[float, float]:
    return 9 / min(count, 4), 2.8 if count <= 2 else 2.1


def _short(label: str) -> str:
    """Also without control characters, which SVG cannot hold."""
    text = "".join(character if character.isprintable() else " " for character in label)
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"
