"""The sizes past which a file is refused, before anything is allocated for it."""

from collections.abc import Sequence

from ajive_cli.errors import DataError

MOST_LABELS = 50_000_000
MOST_VALUES = 10**12
#: Annotations and gene sets are small, so no budget is kept for them beyond one that stops a runaway.
SIDE_FILE_MEMORY = 8 * 10**9


def check_shape(place: str, shape: Sequence[int], stored: int | None = None) -> None:
    """`stored` is the number of values that a sparse matrix holds."""
    rows, columns = map(int, shape)
    if min(rows, columns) < 1:
        raise DataError(f"{place} is empty: its shape is {rows:,} × {columns:,}. Check how it was exported.")
    if max(rows, columns) > MOST_LABELS or (rows * columns if stored is None else stored) > MOST_VALUES:
        raise DataError(
            f"{place} declares a {rows:,} × {columns:,} matrix, past the limit of {MOST_LABELS:,} samples or "
            f"features and {MOST_VALUES:.0e} values. If the file is not damaged, take a subset of it."
        )


def check_written(place: str, shape: Sequence[int], stored_bytes: int) -> None:
    """For a matrix that may have gaps. No compression packs 10,000 values into a byte."""
    if shape[0] * shape[1] > 10_000 * stored_bytes:
        raise DataError(
            f"{place} declares a {shape[0]:,} × {shape[1]:,} matrix but stores only {stored_bytes:,} bytes of it. "
            "It was never written in full: write it again."
        )


def check_memory(place: str, needed: float, memory: int) -> None:
    if needed > memory:
        raise DataError(
            f"{place} must be held in memory and needs about {_size(needed)}, but {_size(memory)} is free "
            "for it. Raise --memory, or save it as HDF5 or h5ad, which are read from disk in blocks."
        )


def _size(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{max(count, 0) / 1e6:.3g} MB"
