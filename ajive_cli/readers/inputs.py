"""From whatever the user passed to a list of views with distinct names."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ajive_cli.errors import UsageError
from ajive_cli.model.view import Input, View
from ajive_cli.readers.formats.registry import read_file
from ajive_cli.readers.labels import distinct, tidied
from ajive_cli.readers.objects import read_object
from ajive_cli.readers.spec import STDIN, Spec, parse_spec
from ajive_cli.runtime import progress


def read_views(inputs: Any, *, memory: int) -> list[Input]:
    """Read a sequence of items, a mapping from names to items, or one item.

    An item is a ``[NAME=]PATH[::KEY]`` string, a path, a `Spec`, an array, a sparse matrix, a DataFrame, an
    AnnData or a MuData. `memory` is the bytes that the views may hold between them.
    """
    items = [(name, as_spec(item) or item) for name, item in _named_items(inputs)]
    if sum(isinstance(item, Spec) and item.path == STDIN for _, item in items) > 1:
        raise UsageError("Only one view can come from stdin ('-'). Pass the others as files or with <(...).")
    views: list[Input] = []
    for name, item in progress.counted(items, len(items)):
        if isinstance(item, Spec):
            name, default, found = name or item.name, item.stem, read_file(item, memory)
            memory -= sum(view.source.layout.resident for view in found if isinstance(view, View))
        else:
            default = f"view{len(views) + 1}"
            found = read_object(item, name or default)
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
    name = f"{given}_{own}" if given and siblings > 1 else given or own or default
    # A name from the command line or from a file's name can hold bytes that are not text.
    return name.encode(errors="surrogateescape").decode(errors="replace")
