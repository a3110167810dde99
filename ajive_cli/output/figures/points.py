"""Samples as points, however many there are."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ajive_cli.linalg.source import Array
from ajive_cli.model.covariates import Covariate
from ajive_cli.output.figures.plotting import COLOURS, GREY, colour_of, legend_beside, scale_beside
from ajive_cli.samples.levels import evenly

MOST_LEVELS = 2 * len(COLOURS)
#: From so many, points are drawn as pixels; beyond so many, an evenly spread part of them is.
_RASTER_FROM, _MOST_DRAWN = 300, 8000


def point_style(count: int) -> dict[str, Any]:
    size = float(np.clip(2500 / max(count, 1), 1.5, 22))
    return {"s": size, "linewidths": 0, "alpha": 0.85 if count < 1500 else 0.5, "rasterized": count >= _RASTER_FROM}


def drawn(*coordinates: Array) -> Array:
    """The samples to draw, of those that have every coordinate."""
    known = np.flatnonzero(~np.isnan(np.column_stack(coordinates)).any(axis=1))
    return known[evenly(len(known), _MOST_DRAWN)]


def points(
    axes: Axes, x: Array, y: Array, by: Covariate | None = None, colour: str = COLOURS[0], key: bool = True
) -> None:
    """`by` colours them, and `key` says how."""
    shown = drawn(x, y)
    x, y, style = x[shown], y[shown], point_style(len(shown))
    values = np.full(len(x), np.nan) if by is None else by.values[shown]
    unknown = np.isnan(values)
    axes.scatter(x[unknown], y[unknown], c=GREY if by else colour, **style)
    axes.locator_params(nbins=3)
    if by is not None and by.levels is None:
        limits = {"vmin": np.nanmin(by.values), "vmax": np.nanmax(by.values)}
        scattered = axes.scatter(x[~unknown], y[~unknown], c=values[~unknown], **limits, **style)
        if key:
            scale_beside(axes, scattered, by.name)
    elif by is not None and by.levels is not None:
        handles = [
            axes.scatter(x[values == code], y[values == code], c=colour_of(code), marker=_marker(code), **style)
            for code in range(len(by.levels))
        ]
        if key:
            legend_beside(axes, handles, by.levels, by.name, (30 / style["s"]) ** 0.5)


def _marker(code: int) -> str:
    return "o^sv"[code // len(COLOURS) % 4]
