"""GCT 1.2 and 1.3: features × samples, with the extent of the annotation declared on line 2."""

import re
from dataclasses import replace
from itertools import islice

from ajive_cli.errors import DataError
from ajive_cli.model.omissions import LeftOut, Omission
from ajive_cli.model.view import View
from ajive_cli.readers.file import File
from ajive_cli.readers.limits import check_memory, check_shape
from ajive_cli.readers.tables.grid import Row, read_grid, split
from ajive_cli.readers.tables.reading import declared_view


def recognises(file: File) -> bool:
    return bool(re.match(rb"#1\.[23][\t ]*[\r\n]", file.start))


def read(file: File) -> list[View]:
    file.spec.refuse_key()
    lines = file.lines()
    _, sizes, header = [*(line for _, line in islice(lines, 3)), "", ""][:3]
    features, samples, lead, notes = _declared(file, sizes)
    headings = split(header.rstrip("\t"), "\t")
    if len(headings) != lead + samples:
        raise _inconsistent(file, f"{samples:,} samples after {lead} columns", f"{len(headings):,} columns")
    annotation = [line.partition("\t")[0] for _, line in islice(lines, notes)]
    view = declared_view(file, read_grid(file.place, lines, "\t"), Row(3 + notes, headings), lead, "GCT")
    found = view.source.layout.shape[1] + sum(len(out.labels) for out in view.left_out if out.cause == Omission.BLANK)
    if found != features:
        raise _inconsistent(file, f"{notes} annotation rows and {features:,} features", f"{notes + found:,} rows")
    rows = [LeftOut("row", Omission.ANNOTATION, annotation)] if annotation else []
    return [replace(view, left_out=[*rows, *view.left_out])]


def _declared(file: File, line: str) -> tuple[int, int, int, int]:
    """Features, samples, columns before the data, and annotation rows. Version 1.2 has two such columns."""
    sizes = line.split()
    if len(sizes) not in (2, 4) or not all(size.isdecimal() and len(size) < 19 for size in sizes):
        raise DataError(f"{file.place}, line 2: a GCT file gives its size here, not {line[:40]!r}. Export it again.")
    features, samples, *more = map(int, sizes)
    check_shape(file.place, (features, samples))
    check_memory(file.place, 8 * features * samples, file.memory)
    columns, rows = more or (int(file.start.startswith(b"#1.2")), 0)
    return features, samples, 1 + columns, rows


def _inconsistent(file: File, declared: str, found: str) -> DataError:
    return DataError(
        f"{file.place}, line 2: this GCT file declares {declared}, but its table has {found} in all. "
        "It is inconsistent or cut short: correct line 2, or export it again."
    )
