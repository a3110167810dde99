"""Cells that cannot be used, found deep in a pass and named by their labels at the top."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from ajive_cli.errors import DataError
from ajive_cli.linalg.source import Array
from ajive_cli.linalg.tile import Tile


class BadCell(Exception):
    """Its arguments are the matrix's row, its column, the value, and what is wrong with that."""


def refuse(tile: Tile, bad: Array, complaint: str) -> None:
    """Raise for the first of the tile's stored values that `bad` marks."""
    rows, columns = tile.storing(bad).values.nonzero()
    row, column = int(rows[0]), int(columns[0])
    place = tile.rows.start + row if isinstance(tile.rows, slice) else int(tile.rows[row])
    raise BadCell(place, tile.columns.start + column, float(tile.values[row, column]), complaint)


def refuse_infinities(tile: Tile) -> None:
    infinite = np.isinf(tile.stored)
    if infinite.any():
        refuse(tile, infinite, "Replace it with a number or NaN; if it is the log of 0, use log(1 + x).")


@contextmanager
def naming_cells(place: str, samples: Sequence[str], features: Sequence[str]) -> Iterator[None]:
    try:
        yield
    except BadCell as cell:
        row, column, value, complaint = cell.args
        raise DataError(
            f"{place}: sample {samples[row]!r}, feature {features[column]!r} holds {value:g}. {complaint}"
        ) from None
