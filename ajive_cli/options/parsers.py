"""Option values from the text of a command line or from Python objects. Each raises ValueError if it can't."""

import codecs
import math
import operator
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

Parser = Callable[[Any], Any]
#: In a per-view option, the key of the value that applies to every view not named.
EVERY_VIEW = ""

_BYTES = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4}


def whole(least: int) -> Parser:
    def parse(value: Any) -> int:
        try:
            number = int(value) if isinstance(value, str) else operator.index(value)
        except (TypeError, ValueError):
            number = None
        if number is None or number < least:
            raise ValueError(f"expected a whole number, {least} or more")
        return number

    return parse


def real(value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not 0 <= number < math.inf:
        raise ValueError("expected a number, 0 or more")
    return number


def flag(value: Any) -> bool:
    if value not in (True, False):
        raise ValueError("expected True or False")
    return bool(value)


def one_of(names: Collection[str]) -> Parser:
    def parse(value: Any) -> str:
        if not isinstance(value, str) or value not in names:
            raise ValueError(f"expected one of {', '.join(names)}")
        return value

    return parse


def rank(value: Any) -> int | None:
    """A rank, or None for ``auto``."""
    return None if value is None or value == "auto" else whole(0)(value)


def listed(parse_item: Parser) -> Parser:
    """``a,b,c``, a Python sequence, or one value."""

    def parse(value: Any) -> tuple[Any, ...]:
        if isinstance(value, str):
            value = [item.strip() for item in value.split(",")]
        return tuple(map(parse_item, value if isinstance(value, Iterable) else [value]))

    return parse


def ranks(given: Any) -> tuple[int | None, ...] | dict[str, int | None]:
    """In the views' order; or by their names, as a mapping or as ``NAME=N,NAME=N``."""
    if isinstance(given, str) and "=" in given:
        given = dict(_named(item.strip(), free_text=False) for item in given.split(","))
    return per_view(rank)(given) if isinstance(given, Mapping) else listed(rank)(given)


def column_names(given: Any) -> tuple[str, ...]:
    """Repeats of ``COLUMN,...``, which add up."""
    return tuple(column for item in names(given) for column in listed(str)(item) if column)


def per_view(parse_value: Parser, free_text: bool = False) -> Parser:
    """Repeats of ``[NAME=]VALUE``, a mapping from view names, or one value. `free_text` values may hold ``=``."""

    def parse(given: Any) -> dict[str, Any]:
        if isinstance(given, Mapping):
            return {name: parse_value(value) for name, value in given.items()}
        values: dict[str, Any] = {}
        for item in given if isinstance(given, list | tuple) else [given]:
            name, value = _named(item, free_text)
            if values.setdefault(name, parse_value(value)) != parse_value(value):
                raise ValueError("two values for one view; write NAME=VALUE to give each view its own")
        return values

    return parse


def _named(item: Any, free_text: bool) -> tuple[str, Any]:
    """The ``=`` of a pattern such as ``S(?=1)`` ends no name."""
    pattern = r"([^=(\[\\^<>]*)=(.*)" if free_text else r"(.*)=(.*)"
    found = re.fullmatch(pattern, item, re.DOTALL) if isinstance(item, str) else None
    return (found[1], found[2]) if found else (EVERY_VIEW, item)


def values_per_view(given: Any) -> dict[str, tuple[str, ...]]:
    """Repeats of ``[NAME=]VALUE``, which add up, or a mapping from view names to one value or several."""

    def several(own: Any) -> Iterable[Any]:
        return own if isinstance(own, list | tuple) else [own]

    if isinstance(given, Mapping):
        return {name: tuple(map(str, several(own))) for name, own in given.items()}
    values: dict[str, tuple[str, ...]] = {}
    for name, value in (_named(item, free_text=True) for item in several(given)):
        values[name] = (*values.get(name, ()), str(value))
    return values


def long_columns(value: Any) -> tuple[str, ...]:
    if len(columns := listed(str)(value)) != 3 or len(set(columns) - {""}) != 3:
        raise ValueError("expected the names of three columns, as SAMPLE,FEATURE,VALUE")
    return columns


def encoding(value: Any) -> str:
    try:
        "".encode(value)
    except (LookupError, TypeError):
        raise ValueError("expected a text encoding, such as cp1252, latin-1 or utf-16") from None
    return re.sub("^utf-8$", "utf-8-sig", codecs.lookup(value).name)


def names(given: Any) -> tuple[str, ...]:
    """Repeats of a name, or one."""
    if not isinstance(given, Iterable) or isinstance(given, Mapping):
        raise ValueError("expected a name, or a list of names")
    return (given,) if isinstance(given, str) else tuple(map(str, given))


def columns_per_view(given: Any) -> dict[str, tuple[str, ...]]:
    """Repeats of ``[NAME=]COLUMN,...``, which add up, or a mapping from view names to columns."""
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        pairs = [item.split("=", 1) if "=" in item else (EVERY_VIEW, item) for item in names(given)]  # type: ignore[misc]
    columns: dict[str, tuple[str, ...]] = {}
    for name, own in pairs:
        columns[name] = tuple(dict.fromkeys([*columns.get(name, ()), *listed(str)(own)]))
        if "" in columns[name]:
            raise ValueError("expected the names of columns, with commas between them")
    return columns


def size(value: Any) -> int:
    """Bytes from ``2GB`` (powers of 1000), ``2GiB`` (of 1024) or a plain number."""
    found = re.fullmatch(r"(\d+\.?\d*)\s*([kmgt]?)(i?)b?", str(value).strip().lower())
    if not found:
        raise ValueError("expected a size such as 500MB or 2GB")
    number, prefix, binary = found.groups()
    return int(float(number) * (1024 if binary else 1000) ** _BYTES[prefix])


def pattern(value: Any) -> str:
    try:
        return re.compile(value).pattern
    except (re.error, TypeError) as error:
        raise ValueError(f"not a regular expression ({error})") from None


def as_given(value: Any) -> Any:
    return value
