"""GEO's series matrices and SOFT data sets: probes × samples between two marker lines, after lines of metadata."""

from collections.abc import Iterator

from ajive_cli.errors import DataError
from ajive_cli.model.view import View
from ajive_cli.readers.file import File, Line
from ajive_cli.readers.tables.grid import read_grid
from ajive_cli.readers.tables.reading import declared_view, table_views

_SERIES, _SOFT = (b"!series_", b"!sample_"), (b"^database", b"^dataset", b"^series")


def recognises(file: File) -> bool:
    return file.start.lstrip().lower().startswith(_SERIES + _SOFT)


def read(file: File) -> list[View]:
    file.spec.refuse_key()
    is_soft = file.start.lstrip().startswith(b"^")
    marker = "!dataset_table" if is_soft else "!series_matrix_table"
    lines = file.lines_after(f"{marker}_begin".encode())
    if lines is None and is_soft:
        raise DataError(
            f"{file.place} is a SOFT file with no data set's table; a family file has one for each sample. "
            "Use the series matrix of the same accession."
        )
    grid = read_grid(file.place, _until(f"{marker}_end", lines or iter(()), file.place), "\t")
    header, *rows = grid.rows
    if not rows or len(header.cells) < 2:
        raise DataError(
            f"{file.place}: the series matrix has an empty table, as GEO leaves it for sequencing studies. "
            "Use the table among the series' supplementary files."
        )
    return (
        table_views(file, grid, "GEO SOFT") if is_soft else [declared_view(file, grid, header, 1, "GEO series matrix")]
    )


def _until(end: str, lines: Iterator[Line], place: str) -> Iterator[Line]:
    for number, line in lines:
        if line.startswith(end):
            return
        yield number, line
    raise DataError(f"{place} is cut short: it has no {end} line. Download it again.")
