"""Delimited text of any kind, cBioPortal's and featureCounts' tables included."""

from ajive_cli.model.view import View
from ajive_cli.readers.file import File
from ajive_cli.readers.tables.grid import read_grid
from ajive_cli.readers.tables.plan import make_plan
from ajive_cli.readers.tables.view import table_view


def recognises(file: File) -> bool:
    return file.raw is not None


def read(file: File) -> list[View]:
    file.spec.refuse_key()
    grid = read_grid(file.place, file.lines())
    return [table_view(file, grid, make_plan(grid), "text")]
