"""What each column of a table is: the labels, annotation, or data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from ajive_cli.errors import DataError
from ajive_cli.readers.labels import axis_named_by, heads_labels, numbered_from, plain
from ajive_cli.readers.tables.cells import Notation, is_integer, is_number, is_text, is_word, notation_of
from ajive_cli.readers.tables.grid import Grid
from ajive_cli.readers.tables.header import holds_numbers, left_edge, matrix_header

#: Numbers that describe a feature, as featureCounts, cBioPortal, GISTIC, RSEM and BED-like tables head them.
_GENE_FACTS = re.compile(r"entrez(gene)?(id)?|(gene|transcript|effective|exon)?length|locusid|gweight")
_COORDINATES = re.compile(
    r"chr|chrom|chromosome(name)?|seqnames?|(chrom|gene)?(start|end|stop)(position|pos)?|strand|width|pos"
    r"|position|mapinfo|genomiccoordinate|gc(content)?|(row)?(mz|rt|retentiontime)"
)
_TOTAL = re.compile(r"(grand|row|column)?(totals?|sum|mean|average)")


@dataclass(frozen=True)
class Plan:
    #: A heading for each column; all "" where the table has no header.
    headings: list[str]
    #: The number of the first line below the header.
    start: int
    label: int | None
    data: list[int]
    notation: Notation = field(default_factory=Notation)
    #: The columns that are annotation only for as long as they go on holding words.
    text: Sequence[int] = ()

    @property
    def corner(self) -> str:
        return "" if self.label is None else self.headings[self.label]


def make_plan(grid: Grid) -> Plan:
    left, header = left_edge(grid), matrix_header(grid)
    below = [row for row in grid.rows if not header or row.number > header.number]
    headings = header.cells if header else [""] * grid.width
    rows = [row for row in below if len(row.cells) >= len(headings) and holds_numbers(row, left)]
    if not rows or left >= len(headings):
        for row in below:
            if holds_numbers(row, left):
                grid.fitted(row, len(headings))
        raise no_numbers(grid.place)
    columns = list(zip(*(row.cells[: len(headings)] for row in rows), strict=True))
    text = [index for index in range(left, len(columns)) if _mostly_words(columns[index])]
    label = _label_column(headings, columns, text, left)
    facts = _numeric_annotation(headings, columns, text, label, left)
    aside = {label, *text, *facts}
    data = [index for index in range(left, len(columns)) if index not in aside]
    if not data:
        raise no_numbers(grid.place)
    commas = any("," in "".join(row.cells) for row in rows)
    sample = [cell for index in data[: 5000 if commas else 20] for cell in columns[index]]
    start = header.number + 1 if header else rows[0].number
    checked = [index for index in text if index != label and index not in facts]
    return Plan(headings, start, label, data, notation_of(sample, grid.delimiter), checked)


def no_numbers(place: str) -> DataError:
    return DataError(
        f"{place} holds no table of numbers. A view needs a row or column of numbers for each sample, with "
        "commas, semicolons, tabs or spaces between them."
    )


def describes_features(heading: str) -> bool:
    return bool(_GENE_FACTS.fullmatch(plain(heading)) or _COORDINATES.fullmatch(plain(heading)))


def is_total(heading: str) -> bool:
    return bool(_TOTAL.fullmatch(plain(heading)))


def _mostly_words(cells: Sequence[str]) -> bool:
    """A column with few words so far is left to the rest of the table to decide."""
    if is_number(cells[0]) and is_number(cells[-1]) and len(cells) < 10:
        return False
    return 2 * sum(map(is_word, cells)) >= len(cells) and is_text(cells)


def _label_column(
    headings: Sequence[str], columns: Sequence[Sequence[str]], text: Sequence[int], left: int
) -> int | None:
    """The column with the best claim to name the rows: usually the first, but not row numbers or a group."""
    others = [index for index in _id_columns(headings, columns, left) if index != left]
    others += [index for index in text if index != left and _all_differ(columns[index])]
    first = [left] if left in text or _is_numeric_label(headings, columns, left) else []

    def claim(index: int) -> int:
        heading, cells = headings[index], columns[index]
        if index == left and index in text and not heading:
            return 4
        if axis_named_by(heading):
            return 3 if plain(heading).startswith("sample") or axis_named_by(heading) == "columns" else 2
        if numbered_from(cells) is not None and not plain(heading).endswith("id"):
            return 0
        return 2 if heading and heads_labels(heading) else int(index in text and _all_differ(cells))

    named_first = first and _names_labels(headings[left]) and left in text
    options = first + [
        index for index in others if not named_first or plain(headings[index]).startswith("sample")
    ]
    return max(options, key=lambda index: (claim(index), -index), default=None)


def _names_labels(heading: str) -> bool:
    return bool(heading) and heads_labels(heading)


def _id_columns(headings: Sequence[str], columns: Sequence[Sequence[str]], left: int) -> list[int]:
    """Columns of whole numbers whose heading calls them ids."""
    hinted = (index for index in range(left, len(headings)) if headings[index][-2:].lower() in ("id", "le"))
    return [
        index
        for index in hinted
        if heads_labels(headings[index])
        and plain(headings[index]) not in ("lipid", "variable")
        and all(is_integer(cell) or not is_number(cell) for cell in columns[index])
    ]


def _is_numeric_label(headings: Sequence[str], columns: Sequence[Sequence[str]], left: int) -> bool:
    """Whether a first column of numbers, or of numbers and words, names the rows."""
    heading, cells, has_header = headings[left], columns[left], any(headings)
    whole = all(is_integer(cell) or not is_number(cell) for cell in cells)
    if has_header and heads_labels(heading):
        return whole or not axis_named_by(heading) or _all_differ(cells)
    if not whole or not _all_differ(cells) or len(columns) == left + 1:
        return False
    if sum(map(is_word, cells)) > 1 or any(len(cell) > 1 and cell[0] == "0" for cell in cells):
        return True
    fractions = any(is_number(cell) and not is_integer(cell) for cell in columns[left + 1] + columns[-1])
    counting = len(cells) > 4 and numbered_from(cells) is not None
    return counting or (has_header and fractions and len(cells) > 2 and all(map(is_integer, cells)))


def _numeric_annotation(
    headings: Sequence[str],
    columns: Sequence[Sequence[str]],
    text: Sequence[int],
    label: int | None,
    left: int,
) -> set[int]:
    """Columns of numbers that are no measurements. ``Length`` is one only where rows are features."""
    aside = set(_id_columns(headings, columns, left))
    if any(headings) and (not headings[left] or heads_labels(headings[left])) and label != left:
        aside |= {left} if all(map(is_integer, columns[left])) else set()
    if is_total(headings[-1]) and len(headings) - left > 3:
        aside.add(len(headings) - 1)
    axis = axis_named_by("" if label is None else headings[label])
    leading = []
    for index in range(left, len(headings)):
        if describes_features(headings[index]):
            leading.append(index)
        elif index != label and index not in text and index not in aside:
            break
    if axis == "columns":
        short = (index for index, heading in enumerate(headings) if heading[-2:].lower() in ("th", "ez"))
        aside.update(leading, (index for index in short if _GENE_FACTS.fullmatch(plain(headings[index]))))
    elif axis is None and (
        len(leading) > 1 or any(_GENE_FACTS.fullmatch(plain(headings[i])) for i in leading)
    ):
        aside.update(leading)
    return aside


def _all_differ(cells: Sequence[str]) -> bool:
    return len(set(cells) - {""}) == len(cells)
