"""Excel and OpenDocument workbooks. A sheet becomes lines of text, so that one logic reads every table."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ajive_cli.errors import DataError
from ajive_cli.model.hints import NO_HINTS
from ajive_cli.model.view import View
from ajive_cli.readers.file import File, Line, reading
from ajive_cli.readers.limits import check_memory
from ajive_cli.readers.tables.cells import is_number
from ajive_cli.readers.tables.grid import Grid, read_grid
from ajive_cli.readers.tables.plan import no_numbers
from ajive_cli.readers.tables.reading import table_views, with_plain_cells
from ajive_cli.readers.tables.recognition import recognised

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
#: Memory held for each byte of a sheet's XML, and for each cell of its declared extent.
_BYTES_PER_XML_BYTE, _BYTES_PER_CELL = 2, 32


def recognises(file: File) -> bool:
    return file.magic.startswith((_ZIP, _OLD_EXCEL))


def read(file: File) -> list[View]:
    """Without a key, the only sheet that holds a table of numbers; sheets of notes do not count."""
    grids = read_sheets(file)
    tables = [name for name, grid in grids.items() if len(grids) == 1 or _holds_matrix(grid)]
    if not tables:
        raise no_numbers(file.place)
    if len(tables) > 1:
        raise file.spec.choose(tables, "sheet")
    view, *others = table_views(file, grids[tables[0]], "workbook")
    if others:
        raise DataError(f"{file.place}::{tables[0]} holds several views. Save the sheet as CSV, or give each its own.")
    return [replace(view, key=tables[0], name=file.spec.key or "")]


def read_sheets(file: File) -> dict[str, Grid]:
    """The sheet that the key names, or else every sheet that is not empty."""
    from python_calamine import CalamineWorkbook

    with reading(file.place):
        content = io.BytesIO(file.raw.read())
        if file.magic.startswith(_ZIP):
            _check_archive(file, zipfile.ZipFile(content))
        content.seek(0)
        book = CalamineWorkbook.from_filelike(content)
        if file.spec.key and file.spec.key not in book.sheet_names:
            raise file.spec.choose(book.sheet_names, "sheet")
        names = [file.spec.key] if file.spec.key else book.sheet_names
        sheets = {name: sheet for name in names if (sheet := book.get_sheet_by_name(name, load_merged_cells=False)).end}
    if not sheets:
        raise DataError(f"{file.place} holds no table: the sheet is empty. Check the step that wrote it.")
    return {name: read_grid(f"{file.place}::{name}", _lines(sheet), "\t", "row") for name, sheet in sheets.items()}


def _check_archive(file: File, archive: zipfile.ZipFile) -> None:
    members = archive.infolist()
    if not any(member.filename.startswith(("xl/", "content.xml")) for member in members):
        raise DataError(f"{file.place} is a zip archive but no workbook. Unpack it, and name what it holds.")
    needed = _BYTES_PER_XML_BYTE * sum(member.file_size for member in members)
    for member in members:
        if member.filename.startswith("xl/worksheets/"):
            with archive.open(member) as sheet:
                cells = _extent(re.findall(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"', sheet.read(2048)))
            if needed <= file.memory < _BYTES_PER_CELL * cells:
                # The declared extent counts cells that are only formatted, which take no room.
                cells = _extent(re.findall(rb'<c r="([A-Z]+)(\d+)"[^>/]*>\s*<(?:v|is|f)\b', archive.read(member)))
            needed = max(needed, _BYTES_PER_CELL * cells)
    check_memory(file.place, needed, file.memory)


def _extent(cells: Sequence[tuple[bytes, bytes]]) -> int:
    """Of the rectangle that reaches these columns and rows. A sheet is held as one, however few cells are used."""
    letters = max((column for column, _ in cells), key=lambda column: (len(column), column), default=b"")
    columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
    return columns * max((int(row) for _, row in cells), default=0)


def _holds_matrix(grid: Grid) -> bool:
    rows = with_plain_cells(grid, NO_HINTS).rows
    return sum(sum(map(is_number, row.cells[:100])) > 1 for row in rows) > 1 or recognised(rows) is not None


def _lines(sheet: Any) -> Iterator[Line]:
    for number, row in enumerate(sheet.to_python(skip_empty_area=False), 1):
        yield number, "\t".join(map(_cell_text, row))


def _cell_text(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    text = str(value)
    return '"' + text.replace('"', '""') + '"' if re.search('["\t\r\n]', text) else text
