"""Which known layout a table has, and what that makes of its columns."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from ajive_cli.frozen import Frozen
from ajive_cli.readers.tables.cells import is_integer, is_number
from ajive_cli.readers.tables.grid import Grid, Row
from ajive_cli.readers.tables.label_column import Column
from ajive_cli.readers.tables.layouts import LAYOUTS, Layout
from ajive_cli.runtime.patterns import regex

#: Marks are sought in so many of the first rows, and among so many of a row's first and last cells.
_ROWS, _FIRST_CELLS, _LAST_CELLS = 12, 80, 40
#: A sample that is named by its raw file.
_RAW_FILE = regex(r"(?:.*[\\/])?(.+?)(?:\.(?:raw|d|mzml|mzxml|mzdata|wiff2?|dia|cdf|abf))+", re.IGNORECASE)


@cache
def whole_cell(pattern: str) -> re.Pattern[str]:
    return re.compile(f"^(?:{pattern.replace(' ', '[ ._]')})$", re.IGNORECASE | re.MULTILINE)


def place_of(pattern: str, headings: Sequence[str]) -> int | None:
    return next((index for index, found in enumerate(map(whole_cell(pattern).match, headings)) if found), None)


def is_flagged(cells: Sequence[str], flags: Sequence[tuple[int, re.Pattern[str]]]) -> bool:
    return any(pattern.match(cells[place].strip()) for place, pattern in flags)


def sample_name(label: str) -> str:
    return found[1] if (found := _RAW_FILE.fullmatch(label)) else label


class Known(Frozen):
    """A layout, and the header that showed it."""

    layout: Layout
    header: Row

    def label(self, headings: Sequence[str]) -> int | None:
        places = (place_of(pattern, headings) for pattern in self.layout.ids)
        return next((place for place in places if place is not None), None)

    def places(self, headings: Sequence[str]) -> list[int]:
        """Of the columns by which the layout is known, and by which it flags rows."""
        patterns = (*self.layout.marks, *self.layout.long, *self.layout.flagged)
        return [place for pattern in patterns if (place := place_of(pattern, headings)) is not None]

    def flags(self, headings: Sequence[str]) -> list[tuple[int, re.Pattern[str]]]:
        places = ((place_of(heading, headings), cell) for heading, cell in self.layout.flagged.items())
        return [(place, whole_cell(cell)) for place, cell in places if place is not None]

    def values(self, grid: Grid, columns: Sequence[Column]) -> dict[int, str]:
        """Of `columns`, the places of those that may hold values, and their labels."""
        layout = self.layout
        if layout.after and (last := place_of(layout.after, [column.heading for column in columns])) is not None:
            columns = columns[last + 1 :]
        if layout.tallies_of:
            columns = _without_tallies(columns, layout.tallies_of)
        if layout.annotation:
            columns = [column for column in columns if not whole_cell(layout.annotation).match(column.heading)]
        for name, cell in layout.under.items():
            rows = [row for row in grid.rows if row.number < self.header.number and _places(name, row)]
            marked = {index for row in rows for index in _places(cell, row)}
            columns = [column for column in columns if column.index not in marked]
        below = _row_below(grid.rows, self.header)
        if kind := next(filter(None, (_places(pattern, below) for pattern in layout.above)), None):
            columns = [column for column in columns if column.index in kind]
        labels = {column.index: column.heading for column in columns}
        labels = _by_pattern(layout.values, labels) if layout.values else labels
        return {index: sample_name(label) for index, label in labels.items()}


def recognised(rows: Sequence[Row]) -> Known | None:
    """`rows` are the first of a table."""
    for row in _possible_headers(rows):
        glance = "\n".join(row.cells[:_FIRST_CELLS] + row.cells[_FIRST_CELLS:][-_LAST_CELLS:])
        for layout in LAYOUTS:
            marked = all(whole_cell(mark).search(glance) for mark in (*layout.long[:3], *layout.marks))
            if marked and _fits(layout, row, rows):
                return Known(layout, row)
    return None


def _possible_headers(rows: Sequence[Row]) -> Iterator[Row]:
    return (row for place, row in enumerate(rows[:_ROWS]) if row.filled > 1 and not (place and is_number(row.cells[1])))


def _fits(layout: Layout, header: Row, rows: Sequence[Row]) -> bool:
    if layout.below:
        firsts = (layout.marks[0], header.cells[0]), (layout.below, _row_below(rows, header).cells[0])
        return all(whole_cell(pattern).match(cell) for pattern, cell in firsts)
    return not layout.values or bool(_by_pattern(layout.values, dict(enumerate(header.cells))))


def _by_pattern(patterns: Sequence[str], headings: dict[int, str]) -> dict[int, str]:
    for match in (whole_cell(pattern).match for pattern in patterns):
        if labels := {index: found[1] for index, heading in headings.items() if (found := match(heading))}:
            return labels
    return {}


def _without_tallies(columns: Sequence[Column], heading: str) -> Sequence[Column]:
    """XCMS follows ``npeaks`` with a count for each class of samples, under the class's own name."""
    place = place_of(heading, [column.heading for column in columns])
    if place is None or not all(map(is_integer, columns[place].cells)):
        return columns
    stop, limits = place + 1, list(map(int, columns[place].cells))
    while stop < len(columns) and all(
        is_integer(cell) and int(cell) <= limit for cell, limit in zip(columns[stop].cells, limits, strict=True)
    ):
        stop += 1
    return [*columns[:place], *columns[stop:]]


def _places(pattern: str, row: Row) -> set[int]:
    return {index for index, cell in enumerate(row.cells) if whole_cell(pattern).match(cell)}


def _row_below(rows: Sequence[Row], header: Row) -> Row:
    return next((row for row in rows if row.number > header.number), Row(0, [""]))
