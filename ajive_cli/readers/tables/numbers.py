"""The quick way from a row of plain numbers to bytes.

A row of numbers between commas is a JSON array, which orjson reads four to eight times as fast as
``numpy.loadtxt``, correctly rounded. JSON is strict, so whatever is in doubt is left to `cells`.
"""

import struct
from contextlib import suppress

import numpy as np
import orjson

from ajive_cli.readers.tables.cells import Notation

#: The marks of JSON that is not a number: strings, arrays, objects, ``true`` and ``false``.
_NOT_NUMBERS = '"[{rs'
_MISSING = (",,", ",NA,", ",NaN,", ",nan,")


class PlainNumbers:
    def __init__(self, count: int, notation: Notation) -> None:
        self._count, self._mark = count, notation.mark
        self._pack = struct.Struct(f"{count}d").pack

    def read(self, text: str, delimiter: str) -> bytes | None:
        """The float64 values of `text`, or None unless it is just the right count of plain numbers."""
        if self._mark == "," and "." in text:
            return None
        if delimiter != ",":
            if "," in text and self._mark == ".":
                return None
            text = text.replace(",", ".").replace(delimiter, ",")
        for mark in _NOT_NUMBERS:
            if mark in text:
                return None
        try:
            return self._pack(*orjson.loads(f"[{text}]"))
        except (ValueError, struct.error):
            return self._read_with_gaps(f",{text},")

    def _read_with_gaps(self, text: str) -> bytes | None:
        for missing in _MISSING:
            # Twice, because neighbours share a comma.
            text = text.replace(missing, ",null,").replace(missing, ",null,")
        with suppress(ValueError):
            values = orjson.loads(f"[{text[1:-1]}]")
            if len(values) == self._count:
                return np.array(values, dtype=float).tobytes()
        return None
