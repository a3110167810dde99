"""Matrix Market files, with their labels beside them, in a folder or a tar file."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from ajive_cli.errors import DataError
from ajive_cli.linalg.source import InMemory
from ajive_cli.model.view import View
from ajive_cli.readers.file import File, decompressed, reading
from ajive_cli.readers.formats.feature_types import by_feature_type
from ajive_cli.readers.formats.mtx_labels import MATRIX, Opener, labels_beside
from ajive_cli.readers.limits import check_memory, check_shape
from ajive_cli.readers.views import make_view
from ajive_cli.runtime import workers

#: Bytes for a stored value while it is held both by its coordinates and in compressed form.
_BYTES_PER_VALUE = 28


def recognises(file: File) -> bool:
    return file.raw is None or file.start.startswith(b"%%MatrixMarket") or _is_tar(file)


def read(file: File) -> list[View]:
    with reading(file.place):
        if file.raw and not file.size:
            raise DataError(f"{file.place} is a pipe, which only tables can be read from. Name the file itself.")
        if _is_tar(file):
            import tarfile

            with tarfile.open(file.spec.path) as archive:
                names = [member.name for member in archive if member.isfile()]
                return _read_among(file, names, archive.extractfile)
        path = Path(file.spec.path)
        folder = path.parent if file.raw else path
        names = sorted(member.name for member in folder.iterdir())
        return _read_among(file, names, lambda name: (folder / name).open("rb"), path.name if file.raw else None)


def _is_tar(file: File) -> bool:
    return file.start[257:262] == b"ustar"


def _read_among(file: File, names: Sequence[str], opener: Opener, only: str | None = None) -> list[View]:
    spec = file.spec
    matrices = [only] if only else [n for n in names if MATRIX.fullmatch(n) and not Path(n).name.startswith(".")]
    if not matrices:
        raise DataError(
            f"{spec.path} is neither a Zarr store nor 10x output with a matrix.mtx. Name the file that holds "
            "the view, after unpacking it if it is in an archive."
        )
    named = (name for name in matrices if len(matrices) == 1 or f"{spec.key}/".startswith(f"{name}/"))
    if (matrix := next(named, None)) is None:
        raise spec.choose(matrices)
    values = _matrix(file, opener, matrix)
    labels = labels_beside(spec.path, matrix, values.shape, names, opener)
    view = make_view(
        InMemory(values),
        labels.rows,
        labels.columns,
        format="10x Matrix Market" if labels.samples_in else "Matrix Market",
        samples_in=labels.samples_in,
        path=spec.path,
        key=matrix if len(matrices) > 1 else None,
    )
    return by_feature_type(view, labels.feature_types, spec)


class _Guarded:
    """SciPy's parser runs off its buffer at a zero byte, or at a last line without an end, and the process dies."""

    def __init__(self, stream: Any, place: str) -> None:
        self._stream, self._place, self._in_line = stream, place, False

    def read(self, size: int = -1) -> bytes:
        chunk = self._stream.read(size) or (b"\n" if self._in_line else b"")
        if b"\0" in chunk:
            raise DataError(f"{self._place} holds zero bytes, as a copy that was cut short does. Copy it again.")
        self._in_line = bool(chunk) and not chunk.endswith(b"\n")
        return chunk


def _matrix(file: File, opener: Opener, name: str) -> Any:
    from scipy import sparse
    from scipy.io import mminfo, mmread

    with opener(name) as raw:
        sizes: list[bytes] = next((line.split() for line in decompressed(raw) if line.strip() and line[:1] != b"%"), [])
    if len(sizes) not in (2, 3) or not all(size.isdigit() for size in sizes):
        raise DataError(f"{file.place}: {name} does not state its size as Matrix Market files do. Write it again.")
    rows, columns, *entries = map(int, sizes)
    stored = entries[0] if entries else rows * columns
    check_shape(file.place, (rows, columns), stored)
    check_memory(file.place, _BYTES_PER_VALUE * stored + 8 * columns, file.memory)
    # SciPy loads its parser on first use, and only then can its threads be capped.
    mminfo(io.StringIO("%%MatrixMarket matrix array real general\n0 0\n"))
    with opener(name) as raw, threadpool_limits(workers.current().threads, user_api="scipy"):
        values = mmread(_Guarded(decompressed(raw), f"{file.place}: {name}"), spmatrix=False)
    if values.dtype.kind == "c":
        raise DataError(f"{file.place}: {name} holds complex numbers. A view needs real ones.")
    return sparse.csc_array(values) if entries else values
