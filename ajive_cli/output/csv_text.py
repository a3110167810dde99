"""CSV as bytes. Numbers get the shortest digits that read back exactly; labels stay text."""

import hashlib
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import orjson

from ajive_cli.linalg.source import Array
from ajive_cli.model.formulas import escaped
from ajive_cli.runtime.patterns import regex
from ajive_cli.storage.marks import Mark, text_mark

_CELLS_AT_ONCE = 20_000
_NEEDS_QUOTES = regex(r'[,"\r\n]|^[ \t#]|[ \t]$')
_MAYBE_NEEDS_QUOTES = b',"# \t\r\n'
_MAYBE_FORMULA = regex(rb"\n[^\w(]")
_LONGEST_NAME = 200

#: Columns by name: arrays of numbers, sequences of text, or one text for every row.
Table = Mapping[str, Any]


def cells(labels: Sequence[str]) -> list[bytes]:
    """Labels as CSV cells."""
    joined = "\n".join(labels).encode()
    simple = len(joined) - len(joined.translate(None, _MAYBE_NEEDS_QUOTES)) == len(labels) - 1
    if simple and not _MAYBE_FORMULA.search(b"\n" + joined):
        return joined.split(b"\n")
    quoted = (
        '"' + label.replace('"', '""') + '"' if _NEEDS_QUOTES.search(label) else label for label in map(escaped, labels)
    )
    return [label.encode() for label in quoted]


def header(names: Sequence[str]) -> bytes:
    return b",".join(cells(names)) + b"\n"


def table_mark(columns: Sequence[str], then_scores: bool = False) -> Mark:
    """A table of ajive's is known by its header. One to which the user has added a column is theirs."""
    return text_mark(
        ",".join(columns) + (r'(,(joint|partial)\d+|,[^,\n]*:individual\d+"?)*' if then_scores else "") + r"\n"
    )


def labelled_rows(labels: Sequence[bytes], values: Array) -> Iterator[bytes]:
    """Each label, then its row of numbers; NaN is an empty cell."""
    step = max(1, _CELLS_AT_ONCE // max(values.shape[1], 1))
    for start in range(0, len(labels), step):
        names, part = labels[start : start + step], values[start : start + step]
        yield _template(part) % tuple([name + b"," for name in names]) if part.shape[1] else _lines(names)


def matrix_text(corner: str, columns: Sequence[str], labels: Sequence[bytes], values: Array) -> Iterator[bytes]:
    yield header([corner, *columns])
    yield from labelled_rows(labels, values)


def long_text(columns: Sequence[str], tables: Iterable[Table]) -> Iterator[bytes]:
    """Tables with the same columns, end to end."""
    yield header(columns)
    for table in tables:
        yield from table_rows(table)


def table_text(table: Table) -> Iterator[bytes]:
    yield header(list(table))
    yield from table_rows(table)


def table_rows(table: Table) -> Iterator[bytes]:
    count, step = (max(len(column) for column in table.values() if not isinstance(column, str)), _CELLS_AT_ONCE // 4)
    for start in range(0, count, step):
        yield _lines(*(_column(column, start, min(start + step, count)) for column in table.values()))


def write(path: Path, chunks: Iterable[bytes]) -> None:
    with path.open("wb") as file:
        file.writelines(chunks)


def file_name(name: str) -> str:
    """A view's name as one harmless part of a path: anything unusual is percent-encoded."""
    safe = re.sub(r"^[.-]|[^\w .+-]|[ .]$", lambda found: _encoded(found[0]), name)
    if sys.getfilesystemencoding() != "utf-8":
        safe = re.sub(r"[^\0-\x7f]", lambda found: _encoded(found[0]), safe)
    if len(safe.encode()) <= _LONGEST_NAME:
        return safe
    return f"{safe[: _LONGEST_NAME // 5]}~{hashlib.sha256(name.encode()).hexdigest()[:12]}"


def _encoded(character: str) -> str:
    return f"%{ord(character):02X}" if character.isascii() else quote(character)


def _column(column: Any, start: int, stop: int) -> list[bytes]:
    if isinstance(column, str):
        return cells([column]) * (stop - start)
    part = column[start:stop]
    return _numbers(part)[1:-1].split(b",") if isinstance(part, np.ndarray) else cells(part)


def _numbers(values: Array) -> bytes:
    # A JSON array of numbers is all but CSV already, and orjson writes it many times as fast as Python can.
    text = orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY)
    return text.replace(b"null", b"") if b"n" in text else text


def _template(values: Array) -> bytes:
    """``[[1,2],[3,4]]`` as lines that start with ``%b``. It is as long, so the brackets are overwritten in place."""
    text = np.frombuffer(bytearray(_numbers(values)), np.uint8)[:-1]
    ends = np.flatnonzero(text == ord("]"))
    starts = np.concatenate([[0], ends[:-1] + 1])
    text[ends], text[starts], text[starts + 1] = b"\n%b"
    return text.tobytes()


def _lines(*columns: Sequence[bytes]) -> bytes:
    return b"\n".join(map(b",".join, zip(*columns, strict=True))) + b"\n"
