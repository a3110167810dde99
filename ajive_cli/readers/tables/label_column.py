"""Which column of a table names its rows: usually the first, but not row numbers or a group."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ajive_cli.readers.labels import axis_named_by, bare, covariates_among, heads_labels, numbered_from
from ajive_cli.readers.tables.cells import is_integer, is_number, is_text, is_word
from ajive_cli.runtime.patterns import regex

#: Features of a spectrum are named by a decimal number.
_SPECTRAL_AXIS = regex("(row)?mz|ppm|wavelength(nm)?|wavenumber|chemicalshift")


@dataclass(slots=True)
class Column:
    """A column as the first rows of data show it."""

    index: int
    heading: str
    cells: Sequence[str]

    @property
    def is_text(self) -> bool:
        """A column with few words so far is left to the rest of the table to decide."""
        cells = self.cells
        if len(cells) < 10 and is_number(cells[0]) and is_number(cells[-1]):
            return False
        return 2 * sum(map(is_word, cells)) >= len(cells) and is_text(cells)

    @property
    def has_fractions(self) -> bool:
        return any(is_number(cell) and not is_integer(cell) for cell in self.cells)

    @property
    def all_differ(self) -> bool:
        return len(set(self.cells) - {""}) == len(self.cells)

    @property
    def is_headed_as_labels(self) -> bool:
        return bool(self.heading) and heads_labels(self.heading)

    @property
    def holds_ids(self) -> bool:
        """Whether the heading says so outright. ``protein`` or ``tumor`` may well head measurements."""
        heading = self.heading.lower()
        named = heading == "sample" or (heading.endswith("id") and heading != "lipid")
        return named and self.is_headed_as_labels and not self.has_fractions


def label_column(columns: Sequence[Column], text: Sequence[Column], has_header: bool) -> Column | None:
    """`text` are the columns of words."""
    first = columns[0]
    others = [column for column in columns[1:] if column.holds_ids]
    others += [column for column in text if column is not first and column.all_differ]
    if numbered_from(first.cells) is not None:
        others += [column for column in columns[1:2] if _are_serial_numbers(column, columns[2:])]
    if first.is_text and (not first.heading or first.is_headed_as_labels):
        # Only the samples' own column outranks these, as in ``patient, sample, ...``.
        rivals = (column for column in others if first.heading and _names_samples(column))
        return first if _names_samples(first) or axis_named_by(first.heading) == "columns" else next(rivals, first)
    options = [first, *others] if first.is_text or _numbers_are_labels(columns, has_header) else others
    return max(options, key=lambda column: (_claim(column), -column.index), default=None)


def _claim(column: Column) -> int:
    if _names_samples(column):
        return 4
    if axis_named_by(column.heading) or column.holds_ids:
        return 3
    if numbered_from(column.cells) is not None:
        return 0
    return 2 if column.is_headed_as_labels else int(column.all_differ)


def _are_serial_numbers(column: Column, others: Sequence[Column]) -> bool:
    """Distinct whole numbers of one length, such as a biobank gives, where the measurements have fractions."""
    lengths = set(map(len, column.cells))
    whole = column.all_differ and len(lengths) == 1 and lengths.pop() > 3 and all(map(str.isdecimal, column.cells))
    return whole and bool(others) and others[0].has_fractions and others[-1].has_fractions


def _names_samples(column: Column) -> bool:
    return bare(column.heading).startswith("sample") and column.is_headed_as_labels


def _numbers_are_labels(columns: Sequence[Column], has_header: bool) -> bool:
    """Whether a first column of numbers, or of numbers and words, names the rows."""
    first, cells = columns[0], columns[0].cells
    if has_header and heads_labels(first.heading):
        measurable = axis_named_by(first.heading) == "columns" and bare(first.heading) != "feature"
        return not (measurable and first.has_fractions)
    if _SPECTRAL_AXIS.fullmatch(bare(first.heading)) and not any(column.is_text for column in columns):
        return True
    if first.has_fractions or not first.all_differ or len(columns) == 1:
        return False
    if sum(map(is_word, cells)) > 1 or any(len(cell) > 1 and cell[0] == "0" for cell in cells):
        return True
    if has_header and (_stem(first.heading) == _stem(columns[1].heading) or covariates_among([first.heading])):
        return False
    if len(cells) > 4 and numbered_from(cells) is not None:
        return True
    among_fractions = columns[1].has_fractions or columns[-1].has_fractions
    return has_header and among_fractions and len(cells) > 2 and all(map(is_integer, cells))


def _stem(heading: str) -> str:
    """What ``V1`` and ``V2`` have in common."""
    return re.sub(r"\d+", "", heading)
