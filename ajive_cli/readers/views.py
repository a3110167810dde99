"""The one way in which readers make a view of a matrix and its labels."""

from collections.abc import Sequence
from dataclasses import replace

from ajive_cli.errors import DataError
from ajive_cli.linalg.source import Array, Source, Transposed
from ajive_cli.model.orientation import Axis, OrientedBy
from ajive_cli.model.view import View
from ajive_cli.readers.labels import feature_names, picked, row_labels
from ajive_cli.readers.limits import check_shape
from ajive_cli.readers.sources import some_columns, some_rows

Labels = Sequence[str] | None


def make_view(
    source: Source,
    rows: Labels,
    columns: Labels,
    *,
    format: str,
    samples_in: Axis | None,
    path: str | None = None,
    key: str | None = None,
    name: str = "",
) -> View:
    """`rows` and `columns` label `source` as it is stored; `samples_in` is the format's rule, if it has one.

    A view with no `name` is later named for its file.
    """
    shape, stored = source.layout.shape, source.layout.nonzeros
    reason = f"the rule for {format}" if samples_in else ""
    if samples_in == "columns":
        source, rows, columns, shape = Transposed(source), columns, rows, shape[::-1]
    view = View(
        name=name,
        source=source,
        samples=rows,
        features=columns,
        path=path,
        key=key,
        format=format,
        samples_in=samples_in,
        oriented_by=OrientedBy.FORMAT if samples_in else OrientedBy.DEFAULT,
        orientation_reason=reason,
    )
    check_shape(view.place, shape, stored)
    for labels, count, kind in (rows, shape[0], "sample"), (columns, shape[1], "feature"):
        if labels is not None and len(labels) != count:
            raise DataError(
                f"{view.place} has {len(labels):,} {kind} names for {count:,} {kind}s. "
                "The labels do not belong to this matrix: write the file again."
            )
    return view


def with_features(view: View, kept: Array) -> View:
    return replace(view, source=some_columns(view.source, kept), features=picked(feature_names(view), kept))


def with_samples(view: View, kept: Array) -> View:
    samples = picked(row_labels(view) or (), kept) or None
    return replace(view, source=some_rows(view.source, kept), samples=samples, numbered_from=None)
