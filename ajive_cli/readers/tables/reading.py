"""From the rows of a table to its views: by the user's options, by a known layout, or by what the table looks like."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ajive_cli.model.hints import Hints, numbers_among
from ajive_cli.model.view import View
from ajive_cli.readers.file import File
from ajive_cli.readers.labels import chosen_columns, find_column
from ajive_cli.readers.sources import with_gaps
from ajive_cli.readers.tables.cells import is_number
from ajive_cli.readers.tables.grid import Grid, Row
from ajive_cli.readers.tables.long import long_views
from ajive_cli.readers.tables.plan import Plan, Roles, make_plan
from ajive_cli.readers.tables.recognition import Known, recognised
from ajive_cli.readers.tables.view import one_sample, table_view

_LOGICALS = dict.fromkeys(("TRUE", "True", "true"), "1") | dict.fromkeys(("FALSE", "False", "false"), "0")
_GLANCE = 200


def table_views(file: File, grid: Grid, format: str) -> list[View]:
    """Several only where a long table has a column of views. Each then bears its name there."""
    hints = file.spec.hints
    known = recognised([*filter(None, [grid.commented_header]), *grid.rows])
    if known and known.layout.one_sample:
        raise one_sample(grid.place, known.layout.name)
    # With --columns the values may be another measure than the layout's, in which 0 is a value.
    missing = known.layout.missing if known and not hints.columns else ()
    grid = with_plain_cells(grid, hints, missing)
    if hints.long or (known and known.layout.long):
        views = long_views(file, grid, known, known.layout.name if known else "a long table")
    else:
        views = [_wide_view(file, grid, known, format)]
    codes = numbers_among(missing)
    return [replace(view, source=with_gaps(view.source, codes), zero_is_gap=0 in codes) for view in views]


def _wide_view(file: File, grid: Grid, known: Known | None, format: str) -> View:
    plan = make_plan(grid, file.spec.hints, known)
    if known is None:
        return replace(table_view(file, grid, plan, format), free_form=True)
    layout = known.layout
    view = table_view(file, grid, plan, layout.name, layout.samples_in)
    return replace(view, free_form=not layout.values and not layout.after)


def declared_view(file: File, grid: Grid, header: Row, lead: int, format: str) -> View:
    """Of a format that says where its values are: features by samples, after `lead` columns of labels."""
    hints, names = file.spec.hints, header.cells[lead:]
    chosen = chosen_columns(names, hints.columns, grid.place) if hints.columns else dict(enumerate(names))
    label = find_column(header.cells[:lead], hints.id_column, "--id-column", grid.place) if hints.id_column else 0
    plan = Plan(header.cells, header.number + 1, Roles(label, {lead + at: name for at, name in chosen.items()}))
    return table_view(file, with_plain_cells(grid, hints), plan, format, "columns")


def with_plain_cells(grid: Grid, hints: Hints, missing: Sequence[str] = ()) -> Grid:
    """With NA for the words that mean not measured, and numbers for TRUE and FALSE unless those are annotation."""
    words = [word for word in (*missing, *(hints.missing or ())) if not any(map(math.isfinite, numbers_among([word])))]
    replacements = dict.fromkeys(filter(None, words), "NA")
    cells = [cell for row in grid.rows[-3:] for cell in row.cells[:_GLANCE]]
    logicals = sum(cell in _LOGICALS for cell in cells)
    if logicals and (hints.columns or hints.long or logicals > sum(map(is_number, cells))):
        replacements = _LOGICALS | replacements
    return grid.with_cells_replaced(replacements) if replacements else grid


def named_by_key(file: File, views: list[View]) -> list[View]:
    """The view that ``::KEY`` picks among those of a long table."""
    if len(views) == 1:
        file.spec.refuse_key()
    if file.spec.key and file.spec.key not in (keys := [view.name for view in views]):
        raise file.spec.choose(keys, "view")
    return [view for view in views if file.spec.key in (None, view.key)]
