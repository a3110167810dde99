"""GEO series matrix: probes × samples between two marker lines, after lines of ``!`` metadata."""

from collections.abc import Iterator

from ajive_cli.errors import DataError
from ajive_cli.model.view import View
from ajive_cli.readers.file import File, Line
from ajive_cli.readers.tables.grid import read_grid
from ajive_cli.readers.tables.plan import Plan
from ajive_cli.readers.tables.view import table_view


def recognises(file: File) -> bool:
    return file.start.lstrip().lower().startswith((b"!series_", b"!sample_"))


def read(file: File) -> list[View]:
    file.spec.refuse_key()
    grid = read_grid(file.place, _table_lines(file), "\t")
    header, *rows = grid.rows
    if not rows or len(header.cells) < 2:
        raise DataError(
            f"{file.place}: the series matrix has an empty table, as GEO leaves it for sequencing studies. "
            "Use the table among the series' supplementary files."
        )
    plan = Plan(header.cells, start=header.number + 1, label=0, data=list(range(1, len(header.cells))))
    return [table_view(file, grid, plan, "GEO series matrix", "columns")]


def _table_lines(file: File) -> Iterator[Line]:
    inside = False
    for number, line in file.lines():
        if line.startswith("!series_matrix_table_end"):
            return
        if inside:
            yield number, line
        inside = inside or line.startswith("!series_matrix_table_begin")
    raise DataError(f"{file.place} is cut short: it has no !series_matrix_table_end line. Download it again.")
