"""Parquet and Feather: one data frame, with the index that pandas may have stored in it."""

import io
from typing import Any

from ajive_cli.model.view import View
from ajive_cli.readers.file import File, reading
from ajive_cli.readers.frames import frame_in_file
from ajive_cli.readers.limits import check_memory
from ajive_cli.readers.tables.reading import named_by_key
from ajive_cli.runtime import workers

_PARQUET, _FEATHER = b"PAR1", (b"ARROW1", b"FEA1")
#: A cell is held by Arrow or pandas, and in the matrix.
_BYTES_PER_CELL = 16


def recognises(file: File) -> bool:
    return file.start.startswith((_PARQUET, *_FEATHER))


def read(file: File) -> list[View]:
    format = "Parquet" if file.start.startswith(_PARQUET) else "Feather"
    return named_by_key(file, frame_in_file(file, read_frame(file), format))


def read_frame(file: File) -> Any:
    from pyarrow import feather, parquet

    threads = workers.current().threads > 1
    with reading(file.place):
        source = io.BytesIO(file.content())
        if file.start.startswith(_PARQUET):
            stored = parquet.ParquetFile(source)
            cells = stored.metadata.num_rows * stored.metadata.num_columns
            check_memory(file.place, _BYTES_PER_CELL * cells, file.memory)
            table = stored.read(use_threads=threads, use_pandas_metadata=True)
        else:
            table = feather.read_table(source, use_threads=threads)
            check_memory(file.place, _BYTES_PER_CELL * table.num_rows * table.num_columns, file.memory)
        return table.to_pandas(use_threads=threads)
