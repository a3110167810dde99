"""Tables about the samples: lists of ids, and annotations."""

from typing import Any

from ajive_cli.readers.text import read_rows


def read_ids(path: Any) -> list[str]:
    return [row[0] for row in read_rows(str(path)) if row]


def read_annotations(table: Any) -> dict[str, list[str | None]]:
    columns = zip(*read_rows(str(table)), strict=True)
    return {name or "sample": [None if c in ("", "NA") else c for c in cells] for name, *cells in columns}
