"""Delimited text of any kind."""

from ajive_cli.model.view import View
from ajive_cli.readers.file import File
from ajive_cli.readers.tables.grid import read_grid
from ajive_cli.readers.tables.reading import named_by_key, table_views


def recognises(file: File) -> bool:
    return file.raw is not None


def read(file: File) -> list[View]:
    return named_by_key(file, table_views(file, read_grid(file.place, file.lines()), "text"))
