"""How a view is named: ``[NAME=]PATH[::KEY]``."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ajive_cli.errors import DataError, UsageError, few, paste
from ajive_cli.frozen import Frozen
from ajive_cli.model.hints import NO_HINTS, Hints
from ajive_cli.options.groups import flag_of
from ajive_cli.options.parsers import EVERY_VIEW
from ajive_cli.runtime.patterns import regex

STDIN = "-"
_EXTENSIONS = regex(r"(\.[A-Za-z][A-Za-z0-9]{0,4})?(\.(gz|bz2|xz|zst))?$")
_MOST_CHOICES = 30


class Spec(Frozen):
    name: str | None
    path: str
    key: str | None = None
    hints: Hints = NO_HINTS
    #: The name that options know it by, where that is not its own or its file's.
    alias: str = ""
    #: --layer, by the name of a view.
    layers: Mapping[str, str] | None = None

    def option(self, name: str, value: object) -> str:
        """An option for this input alone, ready to paste."""
        return option_for(self.alias or self.name or self.stem, name, value)

    def if_missing(self, cell: str) -> str:
        return f"If it means not measured, add {self.option('missing', cell.strip()[:40])}"

    def __str__(self) -> str:
        return f"{self.path}::{self.key}" if self.key else self.path

    @property
    def stem(self) -> str:
        """The file's name without its extensions."""
        if self.path == STDIN:
            return "stdin"
        if self.path.startswith(("/dev/fd/", "/proc/self/fd/")):
            return "pipe"
        name = os.path.abspath(self.path).rpartition(os.sep)[2]  # noqa: PTH100 (a link keeps its own name)
        return _EXTENSIONS.sub("", name, count=1) or name

    def choose(self, keys: Sequence[str], what: str = "matrix") -> DataError:
        """The error for a key that is absent or wrong, with each key that would do."""
        if not keys:
            return DataError(f"{self.path} holds no numeric {what}. Check that it is the right file.")
        fault = f"has no {what} {self.key!r}" if self.key else f"holds more than one {what}"
        lines = [f"  {self.path}::{key}" for key in keys[:_MOST_CHOICES]]
        if len(keys) > _MOST_CHOICES:
            lines.append(f"  and {len(keys) - _MOST_CHOICES:,} more")
        return DataError("\n".join([f"{self.path} {fault}. Name one of:", *lines]))

    def refuse_key(self) -> None:
        if self.key:
            raise DataError(f"{self.path} holds one table and no {self.key!r}. Remove '::{self.key}'.")


def layer_for(layers: Mapping[str, str] | None, *names: str) -> str | None:
    return next((layers[name] for name in (*names, EVERY_VIEW) if name in layers), None) if layers else None


def no_layer(place: str, view: str, layer: str, own: Sequence[str]) -> DataError:
    return DataError(
        f"{place} has no layer {layer!r}; it has {few(own) or 'none'}. Name its own: {option_for(view, 'layer', 'X')}"
    )


def option_for(view: str, name: str, value: object) -> str:
    return paste(flag_of(name), f"{view}={value}")


def as_spec(item: Any) -> Spec | None:
    """None for data in memory."""
    if isinstance(item, str):
        return parse_spec(item)
    if isinstance(item, os.PathLike):
        return Spec(None, os.fspath(item))
    return item if isinstance(item, Spec) else None


def parse_spec(text: str) -> Spec:
    """The first reading of `text` whose path exists, or else the plainest."""
    readings = list(_readings(text))
    found = (spec for spec in readings if spec.path == STDIN or os.path.exists(spec.path))  # noqa: PTH110
    spec = next(found, readings[-1])
    if not spec.path:
        raise UsageError(f"{text!r} names no file. Write a view as [NAME=]PATH[::KEY].")
    return spec


def _readings(text: str) -> Iterator[Spec]:
    name, equals, rest = text.partition("=")
    named = [(name or None, rest)] if equals and "/" not in name and "::" not in name else []
    for label, location in [(None, text), *named]:
        yield Spec(label, location)
        for mark in reversed(list(re.finditer("::", location))):
            yield Spec(label, location[: mark.start()], location[mark.end() :] or None)
