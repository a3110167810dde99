"""Tables about the samples: lists of ids, and annotations."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from ajive_cli.errors import DataError, UsageError
from ajive_cli.readers import h5ad, h5mu, workbook
from ajive_cli.readers.file import File, open_file
from ajive_cli.readers.formats import is_store
from ajive_cli.readers.inputs import as_spec
from ajive_cli.readers.labels import distinct, heads_labels
from ajive_cli.readers.spec import Spec
from ajive_cli.readers.store import Store, open_store
from ajive_cli.readers.tables.cells import NO_TEXT, is_missing, is_number, notation_of
from ajive_cli.readers.tables.grid import BLANKS, Grid, read_grid
from ajive_cli.readers.tables.header import annotation_header, left_edge

Column = list[str | None]
#: Annotation tables are small, so no budget is kept for them beyond one that stops a runaway.
_MEMORY = 8 * 10**9


def read_ids(path: Any) -> list[str]:
    """One id a line, or a table's first column. A heading such as ``sample`` is left out."""
    with open_file(as_spec(path) or path, _MEMORY) as file:
        grid = _grid(file)
        # An id may hold spaces, so a line is cut at them only if numbers follow.
        whole = grid.delimiter in (BLANKS, " ") and grid.width < 3
        left = left_edge(grid)
        rows = ([line.strip('" ')] if whole else grid.split(line) for _, line in grid.lines_from(0))
        ids = [cells[left].strip() if len(cells) > left else "" for cells in rows]
    return [label for label in ids[heads_labels(ids[0]) :] if label]


def read_annotations(table: Any) -> dict[str, Column]:
    """Every column of a table, a sheet, a DataFrame, or the obs of an AnnData or MuData, as text."""
    spec = as_spec(table)
    if spec is None:
        return _from_object(table)
    with open_file(spec, _MEMORY) as file:
        if not is_store(file):
            return _from_grid(_grid(file))
    with open_store(spec.path, _MEMORY) as store:
        return _from_store(store, spec)


def _grid(file: File) -> Grid:
    if file.raw is None:
        raise DataError(f"{file.place} is a folder. Name the table in it.")
    if not workbook.recognises(file):
        file.spec.refuse_key()
        return read_grid(file.place, file.lines())
    grids = workbook.read_sheets(file)
    tables = [name for name, grid in grids.items() if grid.width > 1 and len(grid.rows) > 1] or list(grids)
    if len(tables) > 1:
        raise file.spec.choose(tables, "sheet")
    return grids[tables[0]]


def _from_grid(grid: Grid) -> dict[str, Column]:
    header, left = annotation_header(grid), left_edge(grid)
    rows = (grid.row(line) for line in grid.lines_from(header.number + 1))
    table = [
        grid.fitted(row, len(header.cells))
        for row in rows
        if row.filled
        and (len(row.cells) >= len(header.cells) or (len(row.cells) > 1 and row.cells[0][:1] != "#"))
    ]
    if not table:
        raise DataError(f"{grid.place} has a header but no rows. Check the step that wrote it.")
    columns: list[tuple[str, Column]] = []
    for index, (heading, *cells) in enumerate(zip(header.cells, *table, strict=True)):
        if index == left:
            columns.append((heading or "sample", [cell or None for cell in cells]))
        elif heading or (index > left and any(cells)):
            columns.append((heading or f"column {index + 1}", _from_cells(heading, cells, grid.delimiter)))
    return _named(columns)


def _from_cells(heading: str, cells: Sequence[str], delimiter: str) -> Column:
    """Numbers change only if their notation is not the plain one, so ``007`` stays as it is."""
    if all(is_number(cell) or is_missing(cell) for cell in cells) and not (heading and heads_labels(heading)):
        notation = notation_of(cells, delimiter)
        with suppress(ValueError):
            return [None if is_missing(cell) else _plain(cell, notation.read(cell)) for cell in cells]
    return [None if cell.lower() in NO_TEXT else cell for cell in cells]


def _plain(cell: str, value: float) -> str:
    return (
        repr(value)
        if cell.strip("0123456789+-.eE") or "," in cell or " " in cell or value != float(cell)
        else cell
    )


def _from_store(store: Store, spec: Spec) -> dict[str, Column]:
    if "obs" not in store.names:
        raise DataError(f"{spec.path} holds no annotations. Name a table, an AnnData or a MuData.")
    modalities = h5mu.modalities(store) if h5mu.recognises(store) else []
    if spec.key and spec.key != "obs" and spec.key not in modalities:
        raise spec.choose(["obs", *modalities], "table")

    def obs(frame: str) -> dict[str, Column]:
        names = [h5ad.index_name(store, frame), *h5ad.headings(store, frame)]
        columns = [(name, _from_values(h5ad.column(store, frame, name).tolist())) for name in names]
        return _named(
            [("sample" if names[0] in ("_index", "index") else names[0], columns[0][1]), *columns[1:]]
        )

    if spec.key in modalities:
        return obs(f"mod/{spec.key}/obs")
    return _with_modalities(obs("obs"), {name: obs(f"mod/{name}/obs") for name in modalities})


def _from_object(table: Any) -> dict[str, Column]:
    frame = table if hasattr(table, "iloc") else getattr(table, "obs", None)
    if frame is None:
        raise UsageError(
            f"Annotations cannot be a {type(table).__name__}. Pass a path, a DataFrame or an AnnData."
        )
    frame = frame.to_frame() if frame.ndim == 1 else frame
    levels = frame.index.to_frame()
    series = [(name or "sample", levels.iloc[:, at]) for at, name in enumerate(frame.index.names)]
    columns = _named(
        [
            (str(name), _from_values(cells.astype(object).where(cells.notna(), None)))
            for name, cells in [*series, *frame.items()]
        ]
    )
    modalities = {} if hasattr(table, "iloc") else getattr(table, "mod", {})
    return _with_modalities(columns, {name: _from_object(data) for name, data in modalities.items()})


def _with_modalities(
    shared: dict[str, Column], modalities: dict[str, dict[str, Column]]
) -> dict[str, Column]:
    """A MuData's own obs may lack its modalities' columns; they join it as ``modality:column``."""
    ids = next(iter(shared.values()))
    for modality, columns in modalities.items():
        (_, own_ids), *others = columns.items()
        for name, cells in others:
            if name not in shared:
                by_id = dict(zip(own_ids, cells, strict=True))
                shared.setdefault(f"{modality}:{name}", [by_id.get(label) for label in ids])
    return shared


def _from_values(values: Iterable[Any]) -> Column:
    return [
        None
        if value is None or (isinstance(value, float) and math.isnan(value))
        else value.decode()
        if isinstance(value, bytes)
        else str(value)
        for value in values
    ]


def _named(columns: Sequence[tuple[str, Column]]) -> dict[str, Column]:
    """A real column keeps its name if the index, which comes first, was given the same."""
    names = distinct([name for name, _ in [*columns[1:], columns[0]]])
    return dict(zip([names[-1], *names[:-1]], (cells for _, cells in columns), strict=True))
