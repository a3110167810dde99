"""One look for every plot, and SVG that is the same on every run."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from ajive_cli.storage.marks import text_mark

#: Okabe and Ito's palette, which readers with colour blindness can tell apart.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#7a5c00", "#000000")
GREY = "#c3c8ce"
_AXIS_COLOUR = "#6b7280"

_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "axes.edgecolor": _AXIS_COLOUR,
    "font.size": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "ajive",
    "text.parse_math": False,
    "text.usetex": False,
}
#: matplotlib's settings are global, so threads that changed them in turn would restore each other's.
_STYLE_LOCK = threading.RLock()
#: Other SVG from matplotlib has metadata where ours has its first definitions, and other colours.
SVG_MARK = text_mark(rf"<\?xml[^>]*>\s*<!DOCTYPE svg[^>]*>\s*<svg [^>]*>\s*<defs>.*{_AXIS_COLOUR}")


@contextmanager
def figure(count: int, columns: int, size: tuple[float, float]) -> Iterator[tuple[Figure, list[Axes]]]:
    """A grid of `count` panels, each of `size` inches."""
    columns = min(columns, count)
    rows = -(-count // columns)
    with _STYLE_LOCK, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # Text stays text in the SVG, so the browser finds a font for letters that matplotlib's lacks.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        whole = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
        yield whole, [whole.add_subplot(rows, columns, place + 1) for place in range(count)]


def logarithmic(axes: Axes, which: Literal["x", "y"], low: float, high: float) -> None:
    """A log axis at least a decade long, so that a flat curve looks flat."""
    margin = max(1.2, np.sqrt(10 * low / high))
    axes.set(**{f"{which}scale": "log", f"{which}lim": (low / margin, high * margin)})
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_locator(NullLocator())


def svg(whole: Figure) -> bytes:
    stream = io.BytesIO()
    whole.savefig(stream, format="svg", dpi=130, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return stream.getvalue()
