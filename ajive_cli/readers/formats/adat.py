"""SomaScan's ADAT: samples × aptamers, with the aptamers' annotation in rows above the samples' header."""

from collections.abc import Iterator
from itertools import chain, zip_longest

from ajive_cli.errors import DataError
from ajive_cli.model.view import View
from ajive_cli.readers.file import File, Line
from ajive_cli.readers.tables.grid import read_grid
from ajive_cli.readers.tables.reading import table_views


def recognises(file: File) -> bool:
    return file.start.startswith((b"^HEADER", b"!Checksum"))


def read(file: File) -> list[View]:
    file.spec.refuse_key()
    lines = file.lines_after(b"^table_begin") or iter(())
    return table_views(file, read_grid(file.place, chain([_header(file, lines)], lines), "\t"), "SomaScan")


def _header(file: File, lines: Iterator[Line]) -> Line:
    """The samples' headings, and to their right the aptamers' ids."""
    aptamers: list[str] = []
    for number, line in lines:
        cells = line.split("\t")
        if cells[0] and aptamers:
            return number, "\t".join(own or other for own, other in zip_longest(cells, aptamers, fillvalue=""))
        if line.lstrip("\t").startswith("SeqId\t"):
            aptamers = cells
    raise DataError(f"{file.place} has no table with a row of SeqId, as an ADAT file does. Copy it again.")
