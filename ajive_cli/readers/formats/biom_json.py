"""BIOM 1, which is JSON: observations × samples, in full or as triples of row, column and value."""

import re

import numpy as np
import orjson

from ajive_cli.errors import DataError
from ajive_cli.model.view import View
from ajive_cli.readers.arrays import in_memory
from ajive_cli.readers.file import File, reading
from ajive_cli.readers.views import make_view


def recognises(file: File) -> bool:
    return bool(re.match(rb'\s*\{\s*"', file.start))


def read(file: File) -> list[View]:
    from scipy import sparse

    file.spec.refuse_key()
    with reading(file.place):
        table = orjson.loads(file.content())
        if not {"rows", "columns", "data", "matrix_type"} <= table.keys():
            raise DataError(f"{file.place} is JSON, but no BIOM table. Export it as CSV.")
        features, samples = ([str(entry["id"]) for entry in table[axis]] for axis in ("rows", "columns"))
        values = np.array(table["data"], dtype=float)
        if table["matrix_type"] == "sparse":
            rows, columns, counts = values.reshape(-1, 3).T
            values = sparse.csc_array((counts, (rows.astype(int), columns.astype(int))), (len(features), len(samples)))
    source = in_memory(values, file.place)
    return [make_view(source, features, samples, format="BIOM", samples_in="columns", path=file.spec.path)]
