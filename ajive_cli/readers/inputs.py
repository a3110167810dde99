"""From whatever the user passed to a list of views with distinct names."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ajive_cli.errors import UsageError
from ajive_cli.model.view import View
from ajive_cli.readers.formats.registry import read_file
from ajive_cli.readers.labels import distinct, tidied
from ajive_cli.readers.objects import read_object
from ajive_cli.readers.spec import STDIN, Spec, parse_spec
from ajive_cli.runtime.forks import map_forked

_MANY_FILES = 200


def read_views(inputs: Any, *, memory: int, processes: int = 1) -> list[View]:
    """Read a sequence of items, a mapping from names to items, or one item.

    An item is a ``[NAME=]PATH[::KEY]`` string, a path, a `Spec`, an array, a sparse matrix, a DataFrame, an
    AnnData or a MuData. `memory` is the bytes that the views may hold between them.
    """
    items = [(name, as_spec(item) or item) for name, item in _named_items(inputs)]
    if sum(isinstance(item, Spec) and item.path == STDIN for _, item in items) > 1:
        raise UsageError("Only one view can come from stdin ('-'). Pass the others as files or with <(...).")

    def read(place: int) -> list[View]:
        nonlocal memory
        name, item = items[place]
        if not isinstance(item, Spec):
            return read_object(item, name or f"view{place + 1}")
        found = read_file(item, memory)
        memory -= sum(view.source.layout.resident for view in found)
        return found

    many_files = len(items) >= _MANY_FILES and all(isinstance(item, Spec) for _, item in items)
    views: list[View] = []
    for (name, item), found in zip(
        items, map_forked(read, range(len(items)), processes if many_files else 1), strict=True
    ):
        name, default = (name or item.name, item.stem) if isinstance(item, Spec) else (name, f"view{len(views) + 1}")
        views += [replace(view, name=_name(name, view.name, default, len(found))) for view in found]
    names = distinct([view.name for view in views], str.casefold)
    return [
        tidied(view if view.name == name else replace(view, name=name)) for view, name in zip(views, names, strict=True)
    ]


def as_spec(item: Any) -> Spec | None:
    """None for data in memory."""
    if isinstance(item, str):
        return parse_spec(item)
    if isinstance(item, os.PathLike):
        return Spec(None, os.fspath(item))
    return item if isinstance(item, Spec) else None


def _named_items(inputs: Any) -> list[tuple[str | None, Any]]:
    if isinstance(inputs, Mapping) and not hasattr(inputs, "mod"):
        return [(str(name), item) for name, item in inputs.items()]
    several = isinstance(inputs, Sequence) and not isinstance(inputs, str)
    return [(None, item) for item in (inputs if several else [inputs])]


def _name(given: str | None, own: str, default: str, siblings: int) -> str:
    if given and siblings > 1:
        return f"{given}_{own}"
    return given or own or default
