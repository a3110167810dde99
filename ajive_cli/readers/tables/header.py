"""Which row names a table's columns, among titles, notes, group names and units, if any row does."""

from collections.abc import Sequence
from itertools import pairwise

from ajive_cli.readers.labels import heads_labels
from ajive_cli.readers.tables.cells import is_integer, is_number, is_word
from ajive_cli.readers.tables.grid import Grid, Row

#: A header fills at least this share of the cells that the fullest row does; a title fills fewer.
_FULL = 0.6
#: Cells of a row that are enough to tell words from numbers.
_GLANCE = 200


def left_edge(grid: Grid) -> int:
    """The table's first column; on a sheet, empty ones may come before it."""
    fullest = max(row.filled for row in grid.rows)
    rows = [row for row in grid.rows if row.filled > fullest / 2]
    return min(next(index for index, cell in enumerate(row.cells) if cell) for row in rows)


def annotation_header(grid: Grid) -> Row:
    """The header of a table that need hold no numbers."""
    left, rows = left_edge(grid), _spanning(grid)
    named = (row for row in rows[:10] if _corner(grid, row, left) and heads_labels(row.cells[left]))
    first = rows[0]
    return with_corner(grid, first if heads_labels(_corner(grid, first, left)) else next(named, first))


def matrix_header(grid: Grid) -> Row | None:
    """The header of a table of numbers. Of several rows of names, it is the one with most distinct names."""
    left, rows = left_edge(grid), _spanning(grid)
    data = next((index for index in range(len(rows)) if _starts_numbers(rows[index : index + 2], left)), len(rows))
    below = [row for row in grid.rows if row.number > rows[min(data, len(rows) - 1)].number]
    candidates = [row for row in rows[:data] if not holds_numbers(row, left)]
    if data < len(rows) and _is_numeric_header(grid, rows[data], below, left):
        candidates.append(rows[data])
    if not candidates:
        return _header_out_of_line(grid, rows[0])

    def merit(row: Row) -> tuple[int, bool]:
        names = row.cells[left + (len(row.cells) >= grid.width) :]
        return len(set(names) - {""}), heads_labels(_corner(grid, row, left))

    return with_corner(grid, max(candidates, key=merit))


def _header_out_of_line(grid: Grid, first: Row) -> Row | None:
    """A header written as a comment. One that has too few cells must not pass for a title."""
    above = [row for row in grid.rows if row.number == first.number - 1]
    if above and max(grid.width / 3, 2) <= above[0].filled <= len(above[0].cells) < grid.width:
        raise grid.wrong_width(above[0], grid.width)
    comment = grid.commented_header
    if comment and grid.width - 1 <= len(comment.cells) <= grid.width and comment.filled > _FULL * first.filled:
        return with_corner(grid, comment)
    return None


def holds_numbers(row: Row, left: int) -> bool:
    """Whether a row is data. Annotation and gaps may take up most of it, so one number is enough."""
    cells = row.cells[left + 1 :] or row.cells
    cells = cells if len(cells) <= _GLANCE else cells[:: len(cells) // _GLANCE]
    return any(map(is_number, cells))


def with_corner(grid: Grid, header: Row) -> Row:
    """The header with a cell for each column: R's ``write.table`` leaves out the corner."""
    cells, width, left = header.cells, grid.width, left_edge(grid)
    below = [row.cells for row in grid.rows if row.number > header.number and len(row.cells) == width]
    named = max(index for index, cell in enumerate(cells) if cell) + 1
    one_short = left < named < width and any(row[named] for row in below) and all(cells[left:named])
    if one_short and not heads_labels(cells[left]):
        cells = [*cells[:left], "", *cells[left:]]
    elif len(cells) < width and any(any(row[len(cells) :]) for row in below):
        raise grid.wrong_width(header, width)
    return Row(header.number, cells if any(cells[width:]) else (cells + [""] * width)[:width])


def _spanning(grid: Grid) -> list[Row]:
    """The rows that reach across the table."""
    left = left_edge(grid)
    counts = [row.filled - bool(_corner(grid, row, left)) for row in grid.rows]
    least = _FULL * max(count for count, row in zip(counts, grid.rows, strict=True) if len(row.cells) == grid.width)
    rows = [row for row, count in zip(grid.rows, counts, strict=True) if count >= least]
    return [row for row in rows if len(row.cells) >= grid.width - 1 and not _is_title(grid, row)] or rows


def _is_title(grid: Grid, row: Row) -> bool:
    """A short line is a title, not a header without a corner, if a full row of words follows it."""
    following = next((other for other in grid.rows if other.number > row.number), row)
    full_header = len(following.cells) == grid.width and heads_labels(following.cells[0])
    return len(row.cells) < grid.width and full_header


def _corner(grid: Grid, row: Row, left: int) -> str:
    return row.cells[left] if len(row.cells) >= max(grid.width, left + 1) else ""


def _starts_numbers(rows: Sequence[Row], left: int) -> bool:
    return all(holds_numbers(row, left) for row in rows)


def _is_numeric_header(grid: Grid, row: Row, below: Sequence[Row], left: int) -> bool:
    """Whether the first row with numbers in it is names: years, wavelengths, numbered samples."""
    rows = [other.cells for other in below if len(other.cells) == grid.width]
    if not rows:
        return False
    corner, labels = _corner(grid, row, left), [cells[left] for cells in rows]
    if corner and heads_labels(corner):
        return True
    if not corner and (any(map(is_word, labels)) or _are_numeric_ids(labels)):
        return True
    numeric = [index for index, cell in enumerate(rows[-1][: len(row.cells)][:_GLANCE]) if is_number(cell)]
    names = [row.cells[index] for index in numeric]
    if _are_numeric_ids(names) and not _has_digit(corner) and all(map(_has_digit, labels)):
        return True
    return _differ_from_data(names, [[cells[index] for index in numeric] for cells in rows])


def _differ_from_data(names: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Names are distinct, and hold words, or are whole above fractions, or are in order as data is not."""
    if len(set(names) - {""}) < len(names):
        return False
    if words := sum(map(is_word, names)):
        return words > 1 or sum(map(is_integer, names)) == len(names) - 1
    numbered = len(names) > 2 and _are_numeric_ids(names)
    if numbered and all(any(is_number(cell) and not is_integer(cell) for cell in row) for row in rows):
        return True
    counting = numbered and int(names[-1]) - int(names[0]) == len(names) - 1
    return (counting or len(names) >= 10) and _ordered(names) and not all(map(_ordered, rows))


def _are_numeric_ids(cells: Sequence[str]) -> bool:
    return all(map(is_integer, cells)) and len(set(cells)) == len(cells) > 0


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _ordered(cells: Sequence[str]) -> bool:
    try:
        values = [float(cell.replace(",", ".")) for cell in cells]
    except ValueError:
        return False
    return all(a < b for a, b in pairwise(values)) or all(a > b for a, b in pairwise(values))
