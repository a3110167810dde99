"""What every public function has in common: its options' descriptions, and errors that name keywords."""

import inspect
import re
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from functools import wraps
from typing import ParamSpec, TypeVar

from ajive_cli.api.keywords import IN_A_SHELL, declarations, for_caller, in_keywords
from ajive_cli.errors import AjiveError
from ajive_cli.options.groups import Group

P = ParamSpec("P")
R = TypeVar("R")

#: In a docstring, where the descriptions of the options go. They are declared once, for the commands too.
_PLACE = "{options}"
_FORCE = "Replace this function's earlier output, and nothing else."


def public(*groups: type[Group]) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """`groups` describe those of its keywords that mean something else in `fit`."""

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        if not IN_A_SHELL.get():  # A command shows no docstring, and would start a little later for it.
            function.__doc__ = described(function.__doc__, function, *groups)
        return _naming_keywords(function)

    return decorate


def described(docstring: str | None, function: Callable[..., object], *groups: type[Group]) -> str:
    """With an entry for each option among the function's keywords that the docstring does not describe itself."""
    text = inspect.cleandoc(docstring or "")
    own = declarations() | {entry.name: entry.metadata["declared"] for group in groups for entry in fields(group)}
    helps = {"force": _FORCE} | {name: declared.help for name, declared in own.items()}
    entries = []
    for name in inspect.signature(function).parameters:
        if name in helps and not re.search(rf"^{name}$", text, re.MULTILINE):
            choices = own[name].metavar.removeprefix("[NAME=]") if name in own else ""
            words = in_keywords(helps[name]).removesuffix(" Repeats.")
            words += (
                f" One of {choices.replace('|', ', ')}." if re.fullmatch(r"[a-z0-9-]+(\|[a-z0-9-]+)+", choices) else ""
            )
            entries.append(f"{name}\n" + textwrap.fill(words, 110, initial_indent="    ", subsequent_indent="    "))
    return text.replace(_PLACE, "\n".join(entries))


def _naming_keywords(function: Callable[P, R]) -> Callable[P, R]:
    @wraps(function)
    def call(*arguments: P.args, **keywords: P.kwargs) -> R:
        with errors_in_keywords():
            return function(*arguments, **keywords)

    return call


@contextmanager
def errors_in_keywords() -> Iterator[None]:
    try:
        yield
    except AjiveError as error:
        error.args = (for_caller(str(error)),)
        raise
