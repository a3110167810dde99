"""The rows below the header, read one at a time into a matrix that is never copied."""

import math
import re
from array import array
from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np

from ajive_cli.errors import DataError
from ajive_cli.linalg.source import Array
from ajive_cli.model.omissions import Omission
from ajive_cli.readers.labels import axis_named_by
from ajive_cli.readers.spec import Spec
from ajive_cli.readers.tables.cells import is_missing, is_number, is_text, is_word
from ajive_cli.readers.tables.grid import BLANKS, Grid, Row
from ajive_cli.readers.tables.layouts import COUNTERS
from ajive_cli.readers.tables.numbers import PlainNumbers
from ajive_cli.readers.tables.plan import Plan, describes_features
from ajive_cli.readers.tables.recognition import is_flagged

_CHECK_BYTES = 2**22
_UNIT_SEPARATOR = "\x1f"
_COUNTERS = frozenset(chain.from_iterable(COUNTERS.values()))


class Body:
    """`values` and `labels` of the rows of data, and the rows that were set aside, by reason."""

    def __init__(self, grid: Grid, plan: Plan, spec: Spec, check_growth: Callable[[int], None]) -> None:
        self._grid, self._plan, self._spec = grid, plan, spec
        self._data, self._label = list(plan.roles.data), plan.roles.label
        self._plain = PlainNumbers(len(self._data), plan.notation)
        #: Where data runs to the end of the line, only the cells before it are split off.
        self._lead = self._data[0] if self._data[0] + len(self._data) == len(plan.headings) else None
        #: For each column of data that has met a word, the first such line and word.
        self._words: dict[int, tuple[int, str]] = {}
        self._text: list[tuple[int, list[str]]] = []
        self.labels: list[str] = []
        self.aside: dict[Omission, list[str]] = {}
        self.values = self._read(check_growth)
        self._check_text()

    def worded_columns(self) -> list[int]:
        """The columns of `values` that turned out to hold only words. A word among numbers is an error."""
        for position, (number, word) in self._words.items():
            if not np.isnan(self.values[:, position]).all():
                raise self._not_a_number(number, self._data[position], word)
        return list(self._words)

    def columns_of_text(self) -> dict[str, list[str]]:
        """By heading, the labels and the columns of words."""
        plan = self._plan
        text = {
            plan.headings[index]: [cells[at] for _, cells in self._text] for at, index in enumerate(plan.roles.text)
        }
        return text if self._label is None else {plan.corner: self.labels} | text

    def _read(self, check_growth: Callable[[int], None]) -> Array:
        plan, buffer, checkpoint = self._plan, bytearray(), _CHECK_BYTES
        for number, line in self._grid.lines_from(plan.start):
            row = self._read_quickly(line) or self._read_cells(number, line)
            if row is None:
                continue
            cells, values = row
            label = self._label_of(cells)
            if label in _COUNTERS or (not buffer and self._describes_columns(label)):
                self._set_aside(Omission.ANNOTATION, label)
                continue
            buffer += values
            self.labels.append(label)
            if plan.roles.text:
                self._text.append((number, [cells[index] for index in plan.roles.text]))
            if len(buffer) > checkpoint:
                check_growth(len(buffer))
                checkpoint += _CHECK_BYTES
        check_growth(len(buffer))
        return np.frombuffer(buffer).reshape(-1, len(self._data))

    def _read_quickly(self, line: str) -> tuple[list[str], bytes] | None:
        lead, delimiter = self._lead, self._grid.delimiter
        if lead is None or delimiter == BLANKS:
            return None
        cells: list[str] = []
        if '"' in line:
            cut = line.find(delimiter, line.rfind('"'))
            if cut < 0 or len(cells := self._grid.split(line[:cut])) > lead:
                return None
            line = line[cut + 1 :]
        cells += line.split(delimiter, lead - len(cells))
        values = self._plain.read(cells[-1], delimiter) if len(cells) > lead else None
        return (cells, values) if values and cells[-1].strip(delimiter) and not self._is_flagged(cells) else None

    def _label_of(self, cells: Sequence[str]) -> str:
        return "" if self._label is None else cells[self._label].strip(" \t\u00a0\0")

    def _is_flagged(self, cells: Sequence[str]) -> bool:
        return bool(self._plan.flags) and is_flagged(cells, self._plan.flags)

    def _read_cells(self, number: int, line: str) -> tuple[list[str], bytes] | None:
        """The cells and values of any line; None if it is set aside."""
        plan, cells = self._plan, self._grid.split(line)
        if len(cells) != len(plan.headings):
            if line.startswith("#") or (len(cells) < len(plan.headings) and self._is_note(cells)):
                self._set_aside(Omission.NOTE, line.strip()[:60])
                return None
            cells = self._grid.fitted(Row(number, cells), len(plan.headings))
        data = [cells[index] for index in self._data]
        label = self._label_of(cells)
        if self._is_flagged(cells):
            self._set_aside(Omission.FLAGGED, label)
            return None
        if self._is_empty(label, data):
            if label:
                self._set_aside(Omission.BLANK, label)
            return None
        if values := self._plain.read(_UNIT_SEPARATOR.join(data), _UNIT_SEPARATOR):
            return cells, values
        if len(data) > 1 and is_text(data):
            self._refuse_second_table(number, label, data)
            self._set_aside(Omission.ANNOTATION, label or f"{self._grid.unit} {number}")
            return None
        return cells, array("d", (self._value(number, *cell) for cell in enumerate(data))).tobytes()

    def _is_note(self, cells: Sequence[str]) -> bool:
        """Words on a short line are a note, unless they look like the start of a row that was cut off."""
        first, *others = (cell.strip() for cell in cells or [""])
        if any(cell and not is_word(cell) for cell in others) or is_number(first):
            return False
        return any(others) or not first or not (self.labels and _style(self.labels[-1]).startswith(_style(first)))

    def _is_empty(self, label: str, data: Sequence[str]) -> bool:
        """In text without labels a row's place is its identity, so even one of empty cells has to stay."""
        if self._label is None:
            return self._grid.unit == "row" and not "".join(data).strip()
        return not "".join(data).strip() or (not label and all(map(is_missing, data)))

    def _refuse_second_table(self, number: int, label: str, data: Sequence[str]) -> None:
        """A header that is only repeated, as when files are concatenated, does no harm."""
        plan = self._plan
        same = [cell.strip() for cell in data] == [plan.headings[index] for index in self._data]
        if self.labels and label == plan.corner and not same:
            raise self._grid.error(number, ": a second table starts here. Give each table a file of its own.")

    def _value(self, number: int, position: int, cell: str) -> float:
        if is_word(cell):
            self._words.setdefault(position, (number, cell))
            return math.nan
        try:
            return self._plan.notation.read(cell)
        except ValueError as error:
            raise self._cell_error(
                number, self._data[position], f"{cell!r} {error}. {self._spec.if_missing(cell)}"
            ) from None

    def _describes_columns(self, label: str) -> bool:
        """A row such as ``Entrez_Gene_Id`` at the top of a portal's table that someone has transposed."""
        return axis_named_by(self._plan.corner) == "columns" and len(label) > 3 and describes_features(label)

    def _check_text(self) -> None:
        """A column that began with words, such as ``ND``, may yet have gone on with numbers."""
        for position, column in enumerate(self._plan.roles.text):
            if not is_text(cells[position] for _, cells in self._text):
                words = ((number, cells[position]) for number, cells in self._text if is_word(cells[position]))
                if first := next(words, None):
                    raise self._not_a_number(first[0], column, first[1])

    def _set_aside(self, cause: Omission, name: str) -> None:
        self.aside.setdefault(cause, []).append(name)

    def _not_a_number(self, number: int, column: int, word: str) -> DataError:
        remedy = f"Correct it, or leave out a column that is not data with --columns. {self._spec.if_missing(word)}"
        return self._cell_error(number, column, f"{word[:40]!r} is not a number. {remedy}")

    def _cell_error(self, number: int, column: int, fault: str) -> DataError:
        heading = self._plan.headings[column]
        return self._grid.error(number, f", column {column + 1:,}{f' ({heading})' if heading else ''}: {fault}")


def _style(label: str) -> str:
    """``mouse07`` and ``TP53`` are both ``a0``."""
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", label))
