"""What each column of a table is: the labels, annotation, or data."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import field
from itertools import islice, takewhile

from ajive_cli.errors import DataError
from ajive_cli.frozen import Frozen
from ajive_cli.model.hints import Hints
from ajive_cli.readers.labels import axis_named_by, bare, chosen_columns, find_column, heads_labels, numbered_from
from ajive_cli.readers.tables.cells import Notation, is_integer, notation_of
from ajive_cli.readers.tables.grid import Grid, Row
from ajive_cli.readers.tables.header import holds_numbers, left_edge, matrix_header, with_corner
from ajive_cli.readers.tables.label_column import Column, label_column
from ajive_cli.readers.tables.recognition import Known
from ajive_cli.runtime.patterns import regex

#: Numbers that describe a feature, as featureCounts, cBioPortal, RSEM and DESeq2 head them.
_GENE_FACTS = regex(
    r"entrez(gene)?(id)?|(gene|transcript|effective|exon|sequence)?length|locusid|gweight"
    r"|basemean|log2foldchange|logfc|lfcse|pvalue|padj|adjpval|fdr"
)
_COORDINATES = regex(
    r"chr|chrom|chromosome(name)?|seqnames?|(chrom|gene)?(start|end|stop)(position|pos)?|strand|width|pos"
    r"|position|mapinfo|genomiccoordinate|gc(content)?|(row)?(mz|rt|retentiontime)"
)
_TOTAL = regex(r"(grand|row|column)?(totals?|sum|mean|average|median|sd|stdev)")
_NOTATION_COLUMNS = 2000


class Roles(Frozen):
    """The places of a table's columns, by what they are."""

    label: int | None
    #: With the name of each.
    data: Mapping[int, str]
    #: The columns that are annotation only for as long as they go on holding words.
    text: Sequence[int] = ()


class Plan(Frozen):
    #: A heading for each column; all "" where the table has no header.
    headings: list[str]
    #: The number of the first line below the header.
    start: int
    roles: Roles
    notation: Notation = field(default_factory=Notation)
    #: Columns, and the cells in them that mark a row as no sample or feature.
    flags: Sequence[tuple[int, re.Pattern[str]]] = ()

    @property
    def corner(self) -> str:
        return "" if self.roles.label is None else self.headings[self.roles.label]


def make_plan(grid: Grid, hints: Hints, known: Known | None = None) -> Plan:
    header = with_corner(grid, known.header) if known else matrix_header(grid)
    headings = header.cells if header else [""] * grid.width
    rows = _rows_of_data(grid, header, len(headings))
    cells = zip(*(row.cells for row in rows), strict=False)
    columns = [Column(index, *column) for index, column in enumerate(zip(headings, cells, strict=False))]
    columns = columns[left_edge(grid) :]
    if not columns:
        raise no_numbers(grid.place)
    if known:
        roles = column_roles(columns, hints, grid.place, known.label(headings), known.values(grid, columns))
    else:
        roles = column_roles(columns, hints, grid.place)
    sample = [row.cells[index] for index in islice(roles.data, _NOTATION_COLUMNS) for row in rows]
    return Plan(
        headings,
        start=header.number + 1 if header else rows[0].number,
        roles=roles,
        notation=notation_of(sample, grid.delimiter),
        flags=known.flags(headings) if known else (),
    )


def column_roles(
    columns: Sequence[Column], hints: Hints, place: str, ids: int | None = None, values: Mapping[int, str] | None = None
) -> Roles:
    """The user's word comes first, then a known layout's `ids` and `values`, then what the columns look like."""
    headings, first = [column.heading for column in columns], columns[0].index
    has_header, text = any(headings), [column for column in columns if column.is_text]
    if hints.id_column:
        ids = first + find_column(headings, hints.id_column, "--id-column", place)
    label = label_column(columns, text, has_header) if ids is None else columns[ids - first]
    known = {label.index} if label else set()
    if hints.columns:
        values = {first + at: name for at, name in chosen_columns(headings, hints.columns, place).items()}
        known |= {first} if _counts_rows(columns[0], label) and not headings[0] else set()
    else:
        known |= _known_annotation(columns, label, has_header)
    names = dict(enumerate(headings, first)) if values is None else values
    words = {column.index for column in text}
    data = {index: name for index, name in names.items() if index not in known and index not in words}
    if not data:
        raise no_numbers(place)
    return Roles(label.index if label else None, data, sorted(words.intersection(names) - known))


def _rows_of_data(grid: Grid, header: Row | None, width: int) -> list[Row]:
    """The full rows of numbers in the head."""
    left = left_edge(grid)
    rows = [row for row in grid.rows if row.number > (header.number if header else 0) and holds_numbers(row, left)]
    full = [row for row in rows if len(row.cells) >= width]
    if not full:
        raise grid.wrong_width(rows[0], width) if rows else no_numbers(grid.place)
    return full


def no_numbers(place: str) -> DataError:
    return DataError(
        f"{place} holds no table of numbers. A view needs a row or column of numbers for each sample, with "
        "commas, semicolons, tabs or spaces between them."
    )


def describes_features(heading: str) -> bool:
    return _is_gene_fact(heading) or bool(_COORDINATES.fullmatch(bare(heading)))


def is_total(heading: str) -> bool:
    return bool(_TOTAL.fullmatch(bare(heading)))


def _known_annotation(columns: Sequence[Column], label: Column | None, has_header: bool) -> set[int]:
    """The columns whose headings show that they are no measurements, whatever they hold."""
    first = columns[0]
    known = [column for column in columns if column.holds_ids]
    if _counts_rows(first, label) or (has_header and heads_labels(first.heading) and all(map(is_integer, first.cells))):
        known.append(first)
    known += takewhile(lambda column: is_total(column.heading), columns[:2:-1])
    return {column.index for column in [*known, *_feature_descriptions(columns, label)]}


def _counts_rows(first: Column, label: Column | None) -> bool:
    return label is not None and len(first.cells) > 2 and numbered_from(first.cells) is not None


def _feature_descriptions(columns: Sequence[Column], label: Column | None) -> list[Column]:
    """Columns such as ``Start`` and ``Length``, which are annotation only where the rows are features."""

    def precedes_data(column: Column) -> bool:
        return column is label or column.is_text or column.holds_ids or describes_features(column.heading)

    leading = [column for column in takewhile(precedes_data, columns) if describes_features(column.heading)]
    axis = axis_named_by(label.heading if label else "")
    if axis == "columns":
        return leading + [column for column in columns if _is_gene_fact(column.heading)]
    telling = len(leading) > 1 or any(_is_gene_fact(column.heading) for column in leading)
    return leading if axis is None and telling else []


def _is_gene_fact(heading: str) -> bool:
    return bool(_GENE_FACTS.fullmatch(bare(heading)))
