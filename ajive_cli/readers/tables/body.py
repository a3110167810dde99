"""The rows below the header, read one at a time into a matrix that is never copied."""

import math
from array import array
from collections.abc import Callable, Sequence

import numpy as np

from ajive_cli.errors import DataError
from ajive_cli.linalg.source import Array
from ajive_cli.readers.labels import axis_named_by
from ajive_cli.readers.tables.cells import is_missing, is_number, is_text, is_word
from ajive_cli.readers.tables.grid import BLANKS, Grid, Row
from ajive_cli.readers.tables.numbers import PlainNumbers
from ajive_cli.readers.tables.plan import Plan, describes_features

_CHECK_BYTES = 2**22
#: What htseq-count and STAR append to the counts of genes.
_COUNTERS = frozenset(
    "__no_feature __ambiguous __too_low_aQual __not_aligned __alignment_not_unique "  # noqa: SIM905
    "N_unmapped N_multimapping N_noFeature N_ambiguous".split()
)


class Body:
    """`values` and `labels` of the rows of data, and the rows that were set aside, by reason."""

    def __init__(self, grid: Grid, plan: Plan, check_growth: Callable[[int], None]) -> None:
        self._grid, self._plan = grid, plan
        self._plain = PlainNumbers(len(plan.data), plan.notation)
        #: Where data runs to the end of the line, only the cells before it are split off.
        self._lead = plan.data[0] if plan.data[0] + len(plan.data) == len(plan.headings) else None
        #: For each column of data that has met a word, the first such line and word.
        self._words: dict[int, tuple[int, str]] = {}
        self._text: list[tuple[int, list[str]]] = []
        self.labels: list[str] = []
        self.aside: dict[str, list[str]] = {}
        self.values = self._read(check_growth)
        self._check_text()

    def worded_columns(self) -> list[int]:
        """The columns of `values` that turned out to hold only words. A word among numbers is an error."""
        for position, (number, word) in self._words.items():
            if not np.isnan(self.values[:, position]).all():
                raise self._not_a_number(number, self._plan.data[position], word)
        return list(self._words)

    def _read(self, check_growth: Callable[[int], None]) -> Array:
        plan, buffer, checkpoint = self._plan, bytearray(), _CHECK_BYTES
        for number, line in self._grid.lines_from(plan.start):
            cells, values = self._read_quickly(line) or self._read_cells(number, line)
            if values is None:
                continue
            label = "" if plan.label is None else cells[plan.label].strip(" \t\u00a0\0")
            if label in _COUNTERS or (not buffer and self._describes_columns(label)):
                self._set_aside("annotation", label)
                continue
            buffer += values
            self.labels.append(label)
            if plan.text:
                self._text.append((number, [cells[index] for index in plan.text]))
            if len(buffer) > checkpoint:
                check_growth(len(buffer))
                checkpoint += _CHECK_BYTES
        check_growth(len(buffer))
        return np.frombuffer(buffer).reshape(-1, len(plan.data))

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
        return (cells, values) if values and cells[-1].strip(delimiter) else None

    def _read_cells(self, number: int, line: str) -> tuple[list[str], bytes | None]:
        """The cells of any line, and its values unless it is set aside."""
        plan, cells = self._plan, self._grid.split(line)
        if len(cells) != len(plan.headings):
            if line.startswith("#") or (len(cells) < len(plan.headings) and self._is_note(cells)):
                return cells, self._set_aside("a note", line.strip()[:60])
            cells = self._grid.fitted(Row(number, cells), len(plan.headings))
        data = [cells[index] for index in plan.data]
        name = (plan.label is not None and cells[plan.label].strip()) or f"{self._grid.unit} {number}"
        unnamed = plan.label is not None and not cells[plan.label].strip()
        if not "".join(data).strip() or (unnamed and all(map(is_missing, data))):
            return cells, self._empty_row(cells, name)
        if values := self._plain.read("\x1f".join(data), "\x1f"):
            return cells, values
        if len(data) > 1 and is_text(data):
            return cells, self._set_aside("annotation", name)
        return cells, array("d", (self._value(number, *cell) for cell in enumerate(data))).tobytes()

    def _is_note(self, cells: Sequence[str]) -> bool:
        """Words on a short line are a note, but a label with missing values after it is a short row."""
        return not any(is_number(cell) or (cell.strip() and is_missing(cell)) for cell in cells[1:]) and (
            self._plan.label is not None or not is_number(cells[0])
        )

    def _empty_row(self, cells: Sequence[str], name: str) -> bytes | None:
        """Without labels, a row's place is its identity, so one of empty cells has to stay."""
        if self._plan.label is None and self._grid.unit == "line":
            return array("d", [math.nan] * len(self._plan.data)).tobytes()
        return self._set_aside("empty", name) if "".join(cells).strip() else None

    def _value(self, number: int, position: int, cell: str) -> float:
        if is_word(cell):
            self._words.setdefault(position, (number, cell))
            return math.nan
        try:
            return self._plan.notation.read(cell)
        except ValueError as error:
            raise self._cell_error(number, self._plan.data[position], f"{cell!r} {error}.") from None

    def _describes_columns(self, label: str) -> bool:
        """A row such as ``Entrez_Gene_Id`` at the top of a portal's table that someone has transposed."""
        return axis_named_by(self._plan.corner) == "columns" and len(label) > 3 and describes_features(label)

    def _check_text(self) -> None:
        """A column that began with words, such as ``ND``, may yet have gone on with numbers."""
        for position, column in enumerate(self._plan.text):
            if not is_text(cells[position] for _, cells in self._text):
                words = (
                    (number, cells[position]) for number, cells in self._text if is_word(cells[position])
                )
                if first := next(words, None):
                    raise self._not_a_number(first[0], column, first[1])

    def _set_aside(self, reason: str, name: str) -> None:
        self.aside.setdefault(reason, []).append(name)

    def _not_a_number(self, number: int, column: int, word: str) -> DataError:
        remedy = (
            "Correct it, or leave the cell empty if the value is missing; remove a column that is not data."
        )
        return self._cell_error(number, column, f"{word[:40]!r} is not a number. {remedy}")

    def _cell_error(self, number: int, column: int, fault: str) -> DataError:
        heading = self._plan.headings[column]
        return self._grid.error(
            number, f", column {column + 1:,}{f' ({heading})' if heading else ''}: {fault}"
        )
