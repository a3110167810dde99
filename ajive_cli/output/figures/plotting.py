"""One look for every plot, and files that are the same on every run."""

import io
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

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
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "font.size": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "ajive",
    "text.parse_math": False,
    "text.usetex": False,
}
#: matplotlib's settings are global, so threads that changed them in turn would restore each other's.
_STYLE_LOCK = threading.RLock()
#: Other SVG from matplotlib has metadata where ours has its first definitions. Those of 0.1.0 have no id of ajive's.
SVG_MARK = text_mark(rf"<\?xml[^>]*>\s*<!DOCTYPE svg[^>]*>\s*<svg [^>]*>\s*<defs>.*(<g id=.ajive.>|{_AXIS_COLOUR})")


def _is_own_pdf(path: Path) -> bool:
    with suppress(OSError):
        return (content := path.read_bytes()).startswith(b"%PDF") and b"/Creator (ajive)" in content
    return False


MARKS = {"svg": SVG_MARK, "pdf": _is_own_pdf}
_METADATA: dict[str, dict[str, str | None]] = {
    "svg": dict.fromkeys(("Creator", "Date", "Format", "Type")),
    "pdf": {"Creator": "ajive", "CreationDate": None},
}
#: Of the parts that are drawn as pixels, such as thousands of points.
SCREEN_DPI, PRINT_DPI = 110, 300
_LONGEST_LABEL = 28


@contextmanager
def styled() -> Iterator[None]:
    with _STYLE_LOCK, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # Text stays text in the SVG, so the browser finds a font for letters that matplotlib's lacks.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield


@contextmanager
def figure(count: int, columns: int, size: tuple[float, float]) -> Iterator[tuple[Figure, list[Axes]]]:
    """A grid of `count` panels, each of `size` inches."""
    columns = min(columns, count)
    rows = -(-count // columns)
    with styled():
        whole = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained", gid="ajive")
        yield whole, [whole.add_subplot(rows, columns, place + 1) for place in range(count)]


def logarithmic(axes: Axes, which: Literal["x", "y"], low: float, high: float) -> None:
    """A log axis at least a decade long, so that a flat curve looks flat."""
    margin = max(1.2, np.sqrt(10 * low / high))
    axes.set(**{f"{which}scale": "log", f"{which}lim": (low / margin, high * margin)})
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_locator(NullLocator())


def saved(whole: Figure, format: str = "svg", dpi: int = SCREEN_DPI) -> bytes:
    stream = io.BytesIO()
    if layout := whole.get_layout_engine():  # Left to savefig, it would come with a trial drawing of everything.
        layout.execute(whole)
        whole.set_layout_engine(None)
    whole.savefig(stream, format=format, dpi=dpi, metadata=_METADATA[format])
    return stream.getvalue()


def short(label: str, longest: int = _LONGEST_LABEL) -> str:
    """Also without control characters, which SVG cannot hold."""
    text = "".join(character if character.isprintable() else " " for character in label)
    return text if len(text) <= longest else text[: longest - 1] + "…"


def colour_of(place: int) -> str:
    return COLOURS[place % len(COLOURS)]


def legend_beside(axes: Axes, handles: Sequence[Any], labels: Sequence[str], title: str = "", scale: float = 1) -> None:
    """Labels are given outright, or matplotlib would pass over those that start with an underscore."""
    options = {"title": short(title) or None, "markerscale": scale, "handletextpad": 0.3, "borderaxespad": 0.2}
    axes.legend(handles, list(map(short, labels)), loc="upper left", bbox_to_anchor=(1, 1), **options)


def scale_beside(axes: Axes, colours: ScalarMappable, label: str) -> None:
    assert axes.figure is not None
    bar = axes.figure.colorbar(colours, ax=axes, label=short(label), aspect=18, pad=0.03, ticks=MaxNLocator(4))
    bar.outline.set_visible(False)


def row_labels(
    axes: Axes, labels: Sequence[str], colours: Sequence[str] | None = None, longest: int = _LONGEST_LABEL
) -> None:
    """One for each whole number on the y axis, from the top down."""
    axes.set_yticks(range(len(labels)), [short(label, longest) for label in labels], fontsize=8)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    for label, colour in zip(axes.get_yticklabels(), colours or (), strict=False):
        label.set_color(colour)
