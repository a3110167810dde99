"""Turning a function and some option groups into a command."""

import inspect
from collections.abc import Callable
from dataclasses import Field, fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from ajive_cli.cli.running import cap_library_threads, guarded
from ajive_cli.options.groups import Group, ReadOptions, flag_of

Views = Annotated[
    list[str], typer.Argument(metavar="VIEW...", help="A file of samples × features, as [NAME=]PATH[::KEY].")
]
ViewsAgain = Annotated[
    list[str] | None,
    typer.Argument(metavar="[VIEW...]", help="The fitted views, if they are no longer where they were."),
]
ResultPath = Annotated[Path, typer.Argument(metavar="RESULT", help="A result folder of ajive fit.")]
TableOut = Annotated[
    Path | None, typer.Option("--out", "-o", metavar="FILE", help="Write the table here, not to stdout.")
]
Annotations = Annotated[
    str | None,
    typer.Option("--annotations", metavar="TABLE", help="A table about the samples, or an AnnData for its obs."),
]
Force = Annotated[bool, typer.Option("--force", help="Replace this command's earlier output.")]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Show no summary and no progress.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
_Debug = Annotated[bool, typer.Option("--debug", help="Show a traceback with an error.")]

Command = Callable[..., None]


def command(
    *groups: type[Group], of_reading: tuple[str, ...] = (), without: tuple[str, ...] = ()
) -> Callable[[Command], Command]:
    """Give a function, as its ``**options``, those options of `groups` that the user has set.

    A command that reads no views takes only some of the options for reading.
    """
    unread = [entry.name for entry in fields(ReadOptions) if of_reading and entry.name not in of_reading]
    entries = [entry for group in groups for entry in fields(group) if entry.name not in (*without, *unread)]

    def decorate(function: Command) -> Command:
        @wraps(function)
        def run(debug: bool, **given: Any) -> None:
            unset = {entry.name for entry in entries if given[entry.name] in (None, [])}
            cap_library_threads(given.get("threads"))
            with guarded(debug, quiet=given.get("quiet", False)):
                function(**{name: value for name, value in given.items() if name not in unset})

        own = [one for one in inspect.signature(function).parameters.values() if one.kind != one.VAR_KEYWORD]
        parameters = [*own, *map(_parameter, entries), _keyword("debug", _Debug, False)]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _parameter(entry: Field[Any]) -> inspect.Parameter:
    declared, flag, default = entry.metadata["declared"], flag_of(entry.name), entry.default
    if isinstance(default, bool):
        names = f"{flag}/{flag_of(f'no_{entry.name}')}" if default else flag
        return _keyword(entry.name, Annotated[bool, typer.Option(names, help=declared.help)], default)
    shown = ",".join(map(str, default)) if isinstance(default, tuple) else default
    text = declared.help if default is None else f"{declared.help} Default: {shown}."
    info = typer.Option(flag, *declared.also, metavar=declared.metavar, help=text, show_default=False)
    kind: Any = list[str] if declared.repeats else str
    return _keyword(entry.name, Annotated[kind | None, info], None)


def _keyword(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
