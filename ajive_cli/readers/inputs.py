"""From whatever the user passed to a list of views with distinct names."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ajive_cli.errors import UsageError
from ajive_cli.model.hints import NO_HINTS, Hints
from ajive_cli.model.view import Input, View
from ajive_cli.options.groups import ReadOptions, for_each_view
from ajive_cli.readers.formats.registry import read_file
from ajive_cli.readers.hinted import with_hints
from ajive_cli.readers.labels import distinct, tidied
from ajive_cli.readers.objects import read_object
from ajive_cli.readers.spec import STDIN, Spec, as_spec
from ajive_cli.runtime import progress

_NO_OPTIONS = ReadOptions()


def read_views(inputs: Any, *, memory: int, options: ReadOptions = _NO_OPTIONS) -> list[Input]:
    """Read a sequence of items, a mapping from names to items, or one item.

    An item is a ``[NAME=]PATH[::KEY]`` string, a path, a `Spec`, an array, a sparse matrix, a DataFrame, an
    AnnData or a MuData. `memory` is the bytes that the views may hold between them.
    """
    items = [(name, as_spec(item) or item) for name, item in _named_items(inputs)]
    if sum(isinstance(item, Spec) and item.path == STDIN for _, item in items) > 1:
        raise UsageError("Only one view can come from stdin ('-'). Pass the others as files or with <(...).")
    # Options name views, and a view's name may lie in its file. Until that is read, it goes by this one.
    aliases = distinct([_alias(name, item, place) for place, (name, item) in enumerate(items)], str.casefold)
    views: list[Input] = []
    origins: list[tuple[str, Hints]] = []
    for (name, item), alias in progress.counted(zip(items, aliases, strict=True), len(items)):
        hints = Hints.given_for(options, alias)
        if isinstance(item, Spec):
            spec = replace(
                item, hints=hints if item.hints == NO_HINTS else item.hints, alias=alias, layers=options.layer
            )
            name, default, found = name or item.name, item.stem, read_file(spec, memory)
            memory -= sum(view.source.layout.resident for view in found if isinstance(view, View))
        else:
            default = f"view{len(views) + 1}"
            found = read_object(item, name or default, hints, options.layer, memory)
        views += [replace(view, name=_name(name, view.name, default, len(found))) for view in found]
        origins += [(alias, item.hints if isinstance(item, Spec) else NO_HINTS)] * len(found)
    names = distinct([view.name for view in views], str.casefold)
    for option in "layer", "columns", "id_column", "long", "missing":
        for_each_view(getattr(options, option), list(dict.fromkeys([*names, *aliases])), option)
    return [
        _finished(view, name, Hints.given_for(options, name, alias) if own == NO_HINTS else own)
        for view, name, (alias, own) in zip(views, names, origins, strict=True)
    ]


def _finished(view: Input, name: str, hints: Hints) -> Input:
    return tidied(with_hints(view if view.name == name else replace(view, name=name), hints))


def _alias(name: str | None, item: Any, place: int) -> str:
    return name or ((item.name or item.key or item.stem) if isinstance(item, Spec) else f"view{place + 1}")


def _named_items(inputs: Any) -> list[tuple[str | None, Any]]:
    if isinstance(inputs, Mapping) and not hasattr(inputs, "mod"):
        return [(str(name), item) for name, item in inputs.items()]
    several = isinstance(inputs, Sequence) and not isinstance(inputs, str)
    return [(None, item) for item in (inputs if several else [inputs])]


def _name(given: str | None, own: str, default: str, siblings: int) -> str:
    name = f"{given}_{own}" if given and siblings > 1 else given or own or default
    # A name from the command line or from a file's name can hold bytes that are not text.
    return name.encode(errors="surrogateescape").decode(errors="replace")
