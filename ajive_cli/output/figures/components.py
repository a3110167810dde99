"""Figures of one component: its scores, the views' agreement on it, its features, and what it goes with."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from ajive_cli.analysis.columns import SIGNIFICANT
from ajive_cli.analysis.cox import kaplan_meier
from ajive_cli.analysis.scores import scores_on
from ajive_cli.analysis.top_features import TopFeatures, TopValues
from ajive_cli.errors import UsageError, few
from ajive_cli.model.covariates import Covariate
from ajive_cli.model.result import Result, numbered
from ajive_cli.output.figures.plotting import COLOURS, GREY, colour_of, legend_beside, row_labels, scale_beside, short
from ajive_cli.output.figures.points import MOST_LEVELS, drawn, point_style, points
from ajive_cli.samples.levels import evenly
from ajive_cli.samples.survival import Survival

_MOST_COMPARED, _MOST_STEPS, _SETS_SHOWN = 5, 400, 8


def scores(axes: Axes, result: Result, x: str | None, y: str, by: Covariate | None, key: bool = True) -> None:
    """Without `x`, against the samples' order."""
    across = np.arange(1.0, len(result.samples) + 1) if x is None else scores_on(result, x)
    points(axes, across, scores_on(result, y), by, key=key)
    owner, _, name = y.rpartition(":")
    axes.set(title=short(owner), xlabel=short((x or "sample").removeprefix(f"{owner}:")), ylabel=name)


def by_annotation(axes: Axes, result: Result, component: str, by: Covariate) -> None:
    """Against numbers, or by group with each group's quartiles."""
    values = scores_on(result, component)
    if by.levels is None:
        points(axes, by.values, values)
        axes.set(xlabel=short(by.name), ylabel=short(component))
        return
    known = drawn(by.values, values)
    sizes = np.bincount(by.values[known].astype(int))
    codes = np.sort(np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), MOST_LEVELS)]).tolist()
    jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(values))
    for place, code in enumerate(codes):
        members = known[by.values[known] == code]
        axes.scatter(values[members], place + jitter[members], c=colour_of(code), **point_style(len(known)))
    low, middle, high = (
        np.array([np.quantile(values[known][by.values[known] == code], [0.25, 0.5, 0.75]) for code in codes])
        .reshape(-1, 3)
        .T
    )
    axes.hlines(range(len(codes)), low, high, "black", linewidth=1.2)
    axes.vlines(middle, np.arange(len(codes)) - 0.3, np.arange(len(codes)) + 0.3, "black", linewidth=1.5)
    row_labels(axes, [by.levels[code] for code in codes], longest=18)
    axes.set(xlabel=short(component), title=short(by.name))
    axes.locator_params(axis="x", nbins=3)


def agreement(axes: Axes, result: Result, component: str, views: Sequence[str] | None = None) -> None:
    """The first view's own scores on a joint component, against those of each of the others."""
    if component not in (joint := numbered("joint", result.joint_rank)):
        raise UsageError(f"Only joint components have a score from each view. The fit has {few(joint) or 'none'}.")
    own = {}
    for name in list(views or views_with_own_scores(result))[:_MOST_COMPARED]:
        own[name] = np.full(len(result.samples), np.nan)
        own[name][result.views[name].rows] = result.views[name].own_joint_scores[:, joint.index(component)]
    (first, x), *others = own.items()
    for name, y in others:
        points(axes, x, y, colour=_view_colour(result, name))
    axes.set(
        xlabel=f"{component} in {short(first, 18)}",
        ylabel=f"in {short(others[0][0], 18) if len(others) == 1 else 'the others'}",
    )
    if len(others) > 1:
        _view_legend(axes, result, [name for name, _ in others])


def views_with_own_scores(result: Result) -> list[str]:
    return [name for name, view in result.views.items() if view.own_joint_scores.shape[1]]


def loadings(axes: Axes, result: Result, component: str, tops: Sequence[TopFeatures]) -> None:
    """Each view has its own units, so its loadings are shown over its largest."""
    relative = [top.loadings / max(np.abs(top.loadings).max(), 1e-300) for top in tops]
    lengths, colours = np.concatenate([np.zeros(0), *relative]), _feature_colours(result, tops)
    axes.hlines(range(len(lengths)), 0, lengths, colours, linewidth=min(110 / max(len(lengths), 1), 9))
    axes.axvline(0, color=GREY, linewidth=0.8)
    row_labels(axes, [name for top in tops for name in top.names], longest=20)
    axes.set(xlim=(-1.05, 1.05), xticks=[-1, 0, 1], xlabel=f"loading on {short(component)} / largest")
    _view_legend(axes, result, [top.view for top in tops])


def heatmap(axes: Axes, result: Result, component: str, top: TopValues) -> None:
    image = axes.imshow(top.values, cmap="RdBu_r", vmin=-2.5, vmax=2.5, aspect="auto", interpolation="none")
    names = [name for own in top.features for name in own.names]
    row_labels(axes, names, _feature_colours(result, top.features), longest=20)
    axes.set(xticks=[], xlabel=f"samples, by {short(component)} from low to high")
    axes.spines[:].set_visible(False)
    scale_beside(axes, image, "SD from the mean")


def survival(axes: Axes, result: Result, component: str, outcome: Survival) -> None:
    """Kaplan–Meier curves of the samples above and below the median score. Ticks mark those that are censored."""
    values = scores_on(result, component)
    known = ~np.isnan(values) & ~np.isnan(outcome.time)
    high, curves = values > np.median(values[known]), {}
    for name, members, colour in ("high", known & high, COLOURS[4]), ("low", known & ~high, COLOURS[0]):
        if members.any():
            time, event = outcome.time[members], outcome.event[members]
            times, shares = kaplan_meier(time, event)
            some = evenly(len(times), _MOST_STEPS)
            [curves[f"{name} (n = {members.sum():,})"]] = axes.step(
                [0, *times[some]], [1, *shares[some]], where="post", color=colour
            )
            if len(censored := time[event == 0]) <= _MOST_STEPS:
                axes.plot(censored, shares[np.searchsorted(times, censored)], "|", color=colour, markersize=4)
    axes.legend(curves.values(), curves, title=short(component), loc="best")
    axes.set(xlabel=short(outcome.name), ylabel="share without the event", ylim=(0, 1.03), xlim=(0, None))
    axes.locator_params(nbins=4)


def enrichment(axes: Axes, table: Mapping[str, Any], count: int = _SETS_SHOWN) -> None:
    """The rows of least p: to the right if the set rises with the score, and grey unless q is below 0.05."""
    rows = np.argsort(np.asarray(table["p"]), kind="stable")[:count].tolist()
    p, q, effect = (np.asarray(table[column], dtype=float)[rows] for column in ("p", "q", "effect"))
    colours = np.where(q < SIGNIFICANT, np.where(effect > 0, COLOURS[4], COLOURS[0]), GREY).tolist()
    axes.hlines(range(len(rows)), 0, -np.log10(np.maximum(p, 1e-300)) * np.sign(effect), colours, linewidth=8)
    axes.axvline(0, color=GREY, linewidth=0.8)
    sets, views = ([list(table[column])[row] for row in rows] for column in ("set", "view"))
    several = len(set(views)) > 1
    names = [
        short(set_name(name), 30) + f" ({short(view, 12)})" * several for name, view in zip(sets, views, strict=True)
    ]
    row_labels(axes, names, longest=46)
    axes.set(xlabel="signed −log₁₀ p", title="" if several or not views else short(views[0]))
    axes.locator_params(axis="x", nbins=3)


def set_name(name: str) -> str:
    """Without the prefix that a whole collection of MSigDB's has."""
    return re.sub("^(HALLMARK|GOBP|GOMF|GOCC|KEGG|REACTOME|WP)_", "", name)


def _view_colour(result: Result, name: str) -> str:
    return colour_of(list(result.views).index(name))


def _feature_colours(result: Result, tops: Sequence[TopFeatures]) -> list[str]:
    return [_view_colour(result, top.view) for top in tops for _ in top.names]


def _view_legend(axes: Axes, result: Result, names: Sequence[str]) -> None:
    legend_beside(
        axes, [Patch(color=_view_colour(result, name)) for name in names], [short(name, 14) for name in names]
    )
