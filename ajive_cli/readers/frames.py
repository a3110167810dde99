"""DataFrames as views: those in memory, whose rows are samples, and those from files, which may lie either way."""

import io
from dataclasses import replace
from typing import Any

import numpy as np

from ajive_cli.errors import DataError
from ajive_cli.model.hints import Hints
from ajive_cli.model.omissions import LeftOut, Omission
from ajive_cli.model.orientation import OrientedBy
from ajive_cli.model.view import View
from ajive_cli.readers.arrays import in_memory
from ajive_cli.readers.file import File
from ajive_cli.readers.labels import axis_named_by, find_column, heads_labels
from ajive_cli.readers.spec import Spec
from ajive_cli.readers.tables.grid import Row, read_grid
from ajive_cli.readers.tables.label_column import Column
from ajive_cli.readers.tables.long import long_places, refuse_long
from ajive_cli.readers.tables.plan import column_roles
from ajive_cli.readers.tables.reading import table_views
from ajive_cli.readers.tables.recognition import Known, recognised
from ajive_cli.readers.views import make_view

#: A frame's columns are judged by its first rows: so many, or as many as hold so many cells, but no fewer than these.
_HEAD_ROWS, _HEAD_CELLS, _LEAST_ROWS = 100, 20_000, 6


def frame_in_memory(frame: Any, name: str, hints: Hints, memory: int) -> View:
    """Columns of text are set aside. One of them gives the ids if the index only counts rows."""
    import pandas as pd

    frame, place = pd.DataFrame(frame).infer_objects(), f"view {name!r}"
    if hints.long:
        file = File(Spec(name, place, hints=hints), memory, None)
        return replace(_as_text(file, _with_index_as_column(frame), None, "DataFrame")[0], path=None)
    if hints.id_column and hints.id_column != frame.index.name:
        frame = frame.set_index(frame.columns[find_column(texts(frame.columns), hints.id_column, "--id-column", place)])
    elif isinstance(frame.index, pd.RangeIndex):
        ids = sorted((own for own in frame.columns if _holds_ids(frame, own)), key=lambda own: not axis_named_by(own))
        frame = frame.set_index(ids[0]) if ids else frame
    return replace(_numeric_view(frame, place, hints), name=name, hints=Hints(id_column=hints.id_column))


def frame_in_file(file: File, frame: Any, format: str) -> list[View]:
    """It is read as the same table would be from text, but its numbers are never written out."""
    frame, hints = _with_index_as_column(frame), file.spec.hints
    headings = texts(frame.columns)
    known = recognised([Row(1, headings)])
    if known or hints.long:
        return _as_text(file, frame, known, format)
    if frame.empty:
        raise DataError(f"{file.place} is empty: its shape is {frame.shape}. Check how it was exported.")
    head = frame.head(min(_HEAD_ROWS, max(_LEAST_ROWS, _HEAD_CELLS // len(headings)))).to_numpy(object).T.tolist()
    columns = [Column(index, headings[index], list(map(_cell_text, cells))) for index, cells in enumerate(head)]
    roles = column_roles(columns, hints, file.place)
    if not hints.columns:
        words = [index for index in (roles.label, *roles.text) if index is not None]
        numeric = list(roles.data.values())
        refuse_long(file.place, file.spec, lambda: {headings[at]: texts(frame.iloc[:, at]) for at in words}, numeric)
    data = frame.iloc[:, list(roles.data)].set_axis(list(roles.data.values()), axis=1)
    if roles.label is not None:
        data = data.set_axis(list(map(_cell_text, frame.iloc[:, roles.label].tolist())))
    view = _numeric_view(data, file.place, hints)
    aside = [heading for index, heading in enumerate(headings) if index != roles.label and index not in roles.data]
    cause = Omission.NOT_CHOSEN if hints.columns else Omission.ANNOTATION
    return [
        replace(
            view,
            format=format,
            path=file.spec.path,
            samples_in=None,
            oriented_by=OrientedBy.DEFAULT,
            orientation_reason="",
            corner="" if roles.label is None else headings[roles.label],
            left_out=[*view.left_out, *([LeftOut("column", cause, aside)] if aside else [])],
            hints=replace(hints, missing=None),
        )
    ]


def texts(index: Any) -> list[str]:
    return ["_".join(map(str, label)) if isinstance(label, tuple) else str(label) for label in index.tolist()]


def _holds_ids(frame: Any, heading: Any) -> bool:
    if not (isinstance(heading, str) and heading and heads_labels(heading)) or axis_named_by(heading) == "columns":
        return False
    return bool(frame[heading].ndim == 1 and frame[heading].dtype.kind not in "fb" and frame[heading].is_unique)


def _with_index_as_column(frame: Any) -> Any:
    import pandas as pd

    if isinstance(frame.index, pd.RangeIndex):
        return frame
    labels = pd.DataFrame({frame.index.name or "": texts(frame.index)})
    return pd.concat([labels, frame.reset_index(drop=True)], axis=1)


def _as_text(file: File, frame: Any, known: Known | None, format: str) -> list[View]:
    """For the layouts, whose rules are written for text. Of a long table, only the columns that they look at."""
    headings = texts(frame.columns)
    if file.spec.hints.long or (known and known.layout.long):
        needed = long_places(headings, file.spec, known, file.place) + (known.places(headings) if known else [])
        frame = frame.iloc[:, sorted(set(needed))]
    lines = (line.rstrip("\n") for line in io.StringIO(frame.to_csv(sep="\t", index=False, lineterminator="\n")))
    return table_views(replace(file, size=0), read_grid(file.place, enumerate(lines, 1), "\t", "row"), format)


def _cell_text(value: Any) -> str:
    if isinstance(value, bool):
        return str(int(value))
    return repr(value).removesuffix(".0") if isinstance(value, float) else "" if value is None else str(value)


def _numeric_view(frame: Any, place: str, hints: Hints) -> View:
    numeric = np.array([dtype.kind in "biuf" for dtype in frame.dtypes], dtype=bool)
    if not numeric.all():
        frame = frame.copy(deep=False)
    for index in np.flatnonzero(~numeric).tolist():
        if (numbers := _as_numbers(frame.iloc[:, index], place, hints)) is not None:
            frame.isetitem(index, numbers)
            numeric[index] = True
    data = frame if numeric.all() else frame.iloc[:, numeric]
    values = data.to_numpy()
    if values.dtype.kind == "O":
        values = data.to_numpy(dtype=float, na_value=np.nan)
    view = make_view(
        in_memory(values, place), texts(frame.index), texts(data.columns), format="DataFrame", samples_in="rows"
    )
    aside = texts(frame.columns[~numeric])
    return replace(view, free_form=True, left_out=[LeftOut("column", Omission.ANNOTATION, aside)] if aside else ())


def _as_numbers(column: Any, place: str, hints: Hints) -> Any:
    """None for annotation. A column that is mostly numbers is data, with gaps in it or with a fault."""
    import pandas as pd

    if column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype):
        return None
    coded = column.isin(hints.missing or ())
    present = column[~coded].dropna()
    words = present[pd.to_numeric(present, errors="coerce").isna()]
    if 2 * len(words) >= len(present):
        return None
    if len(words) or (isinstance(present.iloc[0], str) and not hints.missing):
        fault = f"row {words.index[0]!r}: {words.iloc[0]!r} is not a number" if len(words) else "it is text"
        raise DataError(f"{place}, column {column.name!r}, {fault}. Convert the column to numbers, or drop it.")
    return column.mask(coded).astype(float)
