"""Long tables, which have a row for each value: telling one, and turning it into matrices."""

import math
import re
from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from ajive_cli.errors import DataError
from ajive_cli.linalg.source import InMemory
from ajive_cli.model.formulas import unescaped
from ajive_cli.model.omissions import LeftOut, Omission
from ajive_cli.model.view import View
from ajive_cli.readers.file import File
from ajive_cli.readers.labels import axis_named_by, find_column, numbered_from
from ajive_cli.readers.limits import check_memory
from ajive_cli.readers.spec import Spec
from ajive_cli.readers.tables.cells import Notation, is_word, notation_of
from ajive_cli.readers.tables.grid import Grid, Row
from ajive_cli.readers.tables.header import annotation_header, with_corner
from ajive_cli.readers.tables.recognition import Known, is_flagged, place_of
from ajive_cli.readers.views import make_view
from ajive_cli.runtime.patterns import regex

#: A table with more columns of numbers is taken for a wide one.
_MOST_NUMERIC_COLUMNS = 12
_VALUE_HEADING = regex("value|count|abundance|intensity|expr|area|quantity|conc|level|tpm|freq", re.IGNORECASE)
_CHECK_ROWS = 2**17


def refuse_long(
    place: str, spec: Spec, text: Callable[[], Mapping[str, Sequence[str]]], numeric: Sequence[str]
) -> None:
    """A table is long if no column names its rows, and two columns of repeated names do so together."""
    if len(numeric) > _MOST_NUMERIC_COLUMNS:
        return
    columns = {heading: cells for heading, cells in text().items() if numbered_from(cells) is None}
    levels = {heading: len(set(cells)) for heading, cells in columns.items()}
    if any(levels[heading] == len(cells) for heading, cells in columns.items()):
        return
    repeating = [heading for heading, cells in columns.items() if 2 < levels[heading] <= len(cells) / 2]
    for first, second in combinations(repeating, 2):
        if len(set(zip(columns[first], columns[second], strict=True))) == len(columns[first]):
            if axis_named_by(first) == "columns" or axis_named_by(second) == "rows":
                first, second = second, first
            value = next(filter(_VALUE_HEADING.search, numeric), numeric[-1])
            raise DataError(
                f"{place} is a long table: it has a row for each pair of {first!r} and {second!r}. Name its columns "
                "of samples, features and values, in that order, as in "
                f"{spec.option('long', f'{first},{second},{value}')}"
            )


def long_places(headings: Sequence[str], spec: Spec, known: Known | None, place: str) -> list[int]:
    """Of the samples, the features and the values, and of the views if the table has several."""
    if spec.hints.long or not known:
        return [find_column(headings, name, "--long", place) for name in spec.hints.long or ()]
    places = (place_of(pattern, headings) for pattern in known.layout.long)
    return [index for index in places if index is not None]


def long_views(file: File, grid: Grid, known: Known | None, format: str) -> list[View]:
    """A pair that has no row is missing."""
    header = with_corner(grid, known.header) if known else annotation_header(grid)
    sample, feature, value, *by_view = long_places(header.cells, file.spec, known, grid.place)
    flags = known.flags(header.cells) if known else ()
    head = [row.cells[value] for row in grid.rows if row.number > header.number and len(row.cells) > value]
    notation = notation_of(head, grid.delimiter)
    tables: dict[str, _Entries] = {}
    flagged: tuple[set[str], set[str]] = set(), set()
    for count, (number, cells) in enumerate(_rows(grid, header), 1):
        if flags and is_flagged(cells, flags):
            flagged[0].add(cells[sample].strip())
            flagged[1].add(cells[feature].strip())
            continue
        name = cells[by_view[0]].strip() if by_view else ""
        entries = tables.get(name) or tables.setdefault(name, _Entries())
        entries.add(
            number, cells[sample].strip(), cells[feature].strip(), _value(file, grid, notation, number, cells[value])
        )
        if count % _CHECK_ROWS == 0:
            file.check_growth(_Entries.BYTES * count)
    if not tables:
        raise DataError(f"{grid.place} has a header but no rows of values. Check the step that wrote it.")
    views = [
        replace(entries.view(file, grid, format), name=name, key=name, left_out=entries.wholly_flagged(*flagged))
        for name, entries in tables.items()
    ]
    return views if len(views) > 1 else [replace(views[0], name="", key=None)]


def _rows(grid: Grid, header: Row) -> Iterator[tuple[int, list[str]]]:
    width = len(header.cells)
    for number, line in grid.lines_from(header.number + 1):
        cells = grid.split(line)
        if len(cells) != width and (len(cells) == 1 or line.startswith("#")):
            continue
        if any(cells) and cells != header.cells:
            yield number, cells if len(cells) == width else grid.fitted(Row(number, cells), width)


def _value(file: File, grid: Grid, notation: Notation, number: int, cell: str) -> float:
    try:
        return notation.read(cell)
    except ValueError as error:
        fault = "is not a number" if is_word(cell) else error
        raise grid.error(number, f": {cell[:40]!r} {fault}. {file.spec.if_missing(cell)}") from None


@dataclass
class _Entries:
    """One view's values, with a number for each sample and feature in the order in which they come."""

    BYTES = 32

    samples: dict[str, int] = field(default_factory=dict)
    features: dict[str, int] = field(default_factory=dict)
    #: For each value: its line, sample and feature.
    places: "array[int]" = field(default_factory=lambda: array("q"))
    values: "array[float]" = field(default_factory=lambda: array("d"))

    def add(self, line: int, sample: str, feature: str, value: float) -> None:
        row = self.samples.setdefault(sample, len(self.samples))
        column = self.features.setdefault(feature, len(self.features))
        if not math.isnan(value):
            self.places.extend((line, row, column))
            self.values.append(value)

    def view(self, file: File, grid: Grid, format: str) -> View:
        samples, features = list(map(unescaped, self.samples)), list(map(unescaped, self.features))
        check_memory(grid.place, 8 * len(samples) * len(features), file.memory)
        (lines, rows, columns), values = np.asarray(self.places).reshape(-1, 3).T, np.asarray(self.values)
        matrix = np.full((len(samples), len(features)), np.nan)
        matrix[rows, columns] = values
        # A value may be repeated, as a protein's is for each of its peptides.
        if len(clashes := np.flatnonzero(matrix[rows, columns] != values)):
            at = clashes[0]
            raise grid.error(
                int(lines[at]),
                f": sample {samples[rows[at]]!r} has another value for {features[columns[at]]!r} too. Name columns "
                "that tell the rows apart with --long, or keep one row for each pair.",
            )
        view = make_view(InMemory(matrix), samples, features, format=format, samples_in="rows", path=file.spec.path)
        return replace(view, hints=replace(file.spec.hints, missing=None, columns=None))

    def wholly_flagged(self, samples: set[str], features: set[str]) -> list[LeftOut]:
        """Of those that had a row flagged, the ones that have no other."""
        gone = [*sorted(samples - self.samples.keys()), *sorted(features - self.features.keys())]
        return [LeftOut("row", Omission.FLAGGED, gone)] if gone else []
