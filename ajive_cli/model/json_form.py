"""Records as JSON and back. A field's name is its key, and a field with a default may be absent."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import field, fields, is_dataclass
from enum import Enum
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints
from urllib.parse import unquote_to_bytes

import numpy as np
import orjson

from ajive_cli.options.groups import Options

T = TypeVar("T")
_URI = "file://"


def where_it_applies() -> Any:
    """A field that is None unless some option is given, and then has no key."""
    return field(default=None, metadata={"optional": True})


def to_json(value: Any) -> Any:
    """As strict JSON gives it back: lists for arrays, None for NaN and infinity, text for other objects."""
    return orjson.loads(orjson.dumps(value, _simplified, orjson.OPT_PASSTHROUGH_DATACLASS))


def from_json(kind: type[T], value: Any) -> T:
    return _reader(kind)(value)  # type: ignore[arg-type]


def path_text(path: str | os.PathLike[str]) -> str:
    """A path as text that JSON can hold. One whose bytes are not text becomes a file URI."""
    text = os.fspath(path)
    try:
        text.encode()
    except UnicodeEncodeError:
        return Path(text).absolute().as_uri()
    return text


def text_path(text: str) -> str:
    """The inverse of `path_text`."""
    return os.fsdecode(unquote_to_bytes(text.removeprefix(_URI))) if text.startswith(_URI) else text


def _simplified(value: Any) -> Any:
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and value.ndim == 1):
        return value.tolist()
    if isinstance(value, Options):
        flat = value.flat()
        return flat | {name: path_text(flat[name]) for name in ("keep", "truth", "annotations") if _is_path(flat[name])}
    if is_dataclass(value):
        kind: Any = type(value)
        absent = [name for name in _optional_fields(kind) if getattr(value, name) is None]
        return {name: item for name, item in vars(value).items() if name not in absent}
    return f"<{type(value).__name__}>"


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


@cache
def _optional_fields(kind: Any) -> list[str]:
    return [entry.name for entry in fields(kind) if entry.metadata.get("optional")]


@cache
def _reader(kind: Any) -> Callable[[Any], Any]:
    """The function that turns a JSON value into one of this type."""
    origin, arguments = get_origin(kind), get_args(kind)
    if kind is Options:
        return lambda flat: Options.taken_from(dict(flat))
    if isinstance(kind, type) and is_dataclass(kind):
        readers = {name: _reader(hint) for name, hint in get_type_hints(kind).items()}
        return lambda keys: kind(**{name: read(keys[name]) for name, read in readers.items() if name in keys})
    if origin in (Union, UnionType):
        read = _reader(next(argument for argument in arguments if argument is not NoneType))
        return lambda value: None if value is None else read(value)
    if origin is Sequence:
        read = _reader(arguments[0])
        return lambda items: list(map(read, items))
    if origin is Mapping:
        read = _reader(arguments[1])
        return lambda items: {key: read(item) for key, item in items.items()}
    return kind if isinstance(kind, type) and issubclass(kind, Enum) else lambda value: value
