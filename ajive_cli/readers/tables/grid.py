"""Lines of text as rows of cells: the delimiter, quotes, and the first rows by which a table is judged."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from ajive_cli.errors import DataError
from ajive_cli.frozen import Frozen
from ajive_cli.readers.file import Line
from ajive_cli.readers.tables.cells import is_number, is_word
from ajive_cli.runtime.patterns import regex

#: The delimiter of aligned text: any run of spaces and tabs.
BLANKS = "  "
#: The head ends after so many lines, or so many characters of numbers; a line counts for at most a sixth.
_HEAD_LINES, _HEAD_CHARACTERS = 100, 18_000
_HAS_NUMBER = regex(r'[\t;,| ]"?-?\d')
_CLOSED_QUOTES = regex(r'(?:^|(?<=[\t;,| ]))"(?:[^"]|"")*+"')
_OPEN_QUOTE = regex(r'(?:^|[\t;,|] ?)"')
_MOST_LINES_IN_CELL = 200


class Row(Frozen):
    number: int
    cells: list[str]

    @cached_property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


class Grid(Frozen):
    place: str
    delimiter: str
    #: The ``#`` lines at the top, the first lines after them, and all further lines.
    comments: list[Line]
    head: list[Line]
    rest: Iterator[Line]
    #: What messages call a line.
    unit: str = "line"

    def split(self, line: str) -> list[str]:
        return split(line, self.delimiter)

    def row(self, line: Line) -> Row:
        return Row(line[0], [cell.strip() for cell in self.split(line[1])])

    @cached_property
    def rows(self) -> list[Row]:
        """The rows of the head that hold anything."""
        return [row for row in map(self.row, self.head) if row.filled]

    @cached_property
    def width(self) -> int:
        """The number of cells in the rows that hold most of the head."""
        weights: Counter[int] = Counter()
        for row in self.rows:
            weights[len(row.cells)] += row.filled
        return max(weights, key=weights.__getitem__)

    def lines_from(self, number: int) -> Iterator[Line]:
        yield from (line for line in self.head if line[0] >= number)
        yield from self.rest

    def with_cells_replaced(self, replacements: Mapping[str, str]) -> "Grid":
        """Whole cells, in quotes or not, are rewritten line by line, so that the quick way through a row stays open."""
        edge = r"\s" if self.delimiter == BLANKS else re.escape(self.delimiter)
        padding = "" if self.delimiter in (BLANKS, " ") else " *"
        words = "|".join(map(re.escape, replacements))
        cell = re.compile(rf'(?<![^{edge}]){padding}("?)({words})\1{padding}(?![^{edge}])')

        def rewritten(line: Line) -> Line:
            return line[0], cell.sub(lambda found: replacements[found[2]], line[1])

        return replace(self, head=list(map(rewritten, self.head)), rest=map(rewritten, self.rest))

    @property
    def commented_header(self) -> Row | None:
        """The last line of comments, as a row."""
        return next(
            (self.row((number, line.replace("#", "", 1).lstrip(" "))) for number, line in self.comments[-1:]), None
        )

    def error(self, number: int, fault: str) -> DataError:
        return DataError(f"{self.place}, {self.unit} {number:,}{fault}")

    def fitted(self, row: Row, width: int) -> list[str]:
        """The row's cells, if there are `width` of them apart from empty ones at the end."""
        if len(row.cells) < width or any(cell.strip() for cell in row.cells[width:]):
            raise self.wrong_width(row, width)
        return row.cells[:width]

    def wrong_width(self, row: Row, width: int) -> DataError:
        count = "is one cell" if len(row.cells) == 1 else f"are {len(row.cells):,} cells"
        return self.error(
            row.number,
            f": there {count} where the table has {width:,}. Check whether the file was "
            "cut short, or a cell holds the delimiter and needs quotes; start a line of notes with '#'.",
        )


def read_grid(place: str, lines: Iterable[Line], delimiter: str | None = None, unit: str = "line") -> Grid:
    records = _records(place, iter(lines))
    comments: list[Line] = []
    head: list[Line] = []
    characters = 0
    for number, line in records:
        is_comment = not head and line.startswith(("#", '"#')) and len(comments) < 100 * _HEAD_LINES
        (comments if is_comment else head).append((number, line))
        if _HAS_NUMBER.search(line, max(len(line) // 2 - 100, 0), len(line) // 2 + 100) and head:
            characters += min(len(line), _HEAD_CHARACTERS // 6)
        if len(head) == _HEAD_LINES or characters >= _HEAD_CHARACTERS:
            break
    if any(line.count("\0") > 1 + len(line) // 4 for _, line in head[:1]):
        raise DataError(
            f"{place} is not UTF-8 text, nor any format that ajive reads. If it is text, name its encoding, as in "
            "--encoding utf-16-le. Otherwise export it as CSV or h5ad."
        )
    grid = Grid(place, delimiter or _delimiter([line for _, line in head]), comments, head, records, unit)
    if not grid.rows:
        raise DataError(f"{place} holds no table. Check the step that wrote it.")
    return grid


def split(line: str, delimiter: str) -> list[str]:
    if '"' not in line:
        return line.split(None if delimiter == BLANKS else delimiter)
    if delimiter == BLANKS:
        line = line.replace("\t", " ").strip()
    try:
        return next(csv.reader([line], delimiter=delimiter[0], skipinitialspace=delimiter != " "))
    except csv.Error:  # A quoted cell longer than the module allows.
        return [cell.strip('"') for cell in line.split(delimiter[0])]


def _records(place: str, lines: Iterator[Line]) -> Iterator[Line]:
    """The lines that are not blank, joined where a quoted cell runs over several."""
    for number, line in lines:
        while '"' in line and line[0] not in "#!" and _ends_in_quotes(line):
            following = next(lines, None)
            if following is None or following[0] - number > _MOST_LINES_IN_CELL:
                raise DataError(f"{place}, line {number:,}: a quote opens and never closes. Close or remove it.")
            line += "\n" + following[1]
        if line and not line.isspace():
            yield number, line


def _ends_in_quotes(line: str) -> bool:
    return line.count('"') % 2 == 1 and bool(_OPEN_QUOTE.search(_CLOSED_QUOTES.sub("", line)))


def _delimiter(lines: Sequence[str]) -> str:
    """The delimiter that cuts most lines alike and frees most numbers.

    Labels hold spaces and numbers hold commas, so a tab needs no numbers to win, and a space needs many.
    """
    fits = {mark: fit for mark in ("\t", ";", ",", "|") if (fit := _fit(lines, mark))}
    if "\t" in fits:
        return "\t"
    best = max(fits, key=lambda mark: (fits[mark].numbers, fits[mark].lines), default=None)
    spaced = {mark: fit for mark in (BLANKS, " ") if (fit := _fit(lines, mark))}
    space = max(spaced, key=lambda mark: spaced[mark].lines, default=None)
    if space and (not best or (spaced[space].numbers > fits[best].numbers and spaced[space].numeric)):
        return space
    return best or next((mark for mark in "\t;" if mark in "".join(lines)), ",")


class _Fit(Frozen):
    #: The lines cut to the usual width; the numbers in the last few; whether those have few words.
    lines: int
    numbers: int
    numeric: bool


def _fit(lines: Sequence[str], delimiter: str) -> _Fit | None:
    """None unless the lines that are cut to one width hold most of the text, titles aside."""
    by_width: dict[int, list[tuple[str, list[str]]]] = {}
    for line in lines:
        if delimiter[0] in line:
            cells = split(line, delimiter)
            by_width.setdefault(len(cells), []).append((line, cells))
    by_width.pop(1, None)
    usual = max(by_width.values(), key=lambda rows: len(rows) * len(rows[0][1]) ** 0.5, default=[])
    cut = [line for rows in by_width.values() for line, _ in rows]
    if 2 * len(cut) < len(lines) and 2 * sum(map(len, cut)) < sum(map(len, lines)):
        return None
    cells = [cell for _, cells in usual[-5:] for cell in cells[1:50]]
    numbers = sum(map(is_number, cells))
    return _Fit(len(usual), numbers, 2 * sum(map(is_word, cells)) < len(cells)) if usual else None
