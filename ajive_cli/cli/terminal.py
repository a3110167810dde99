"""Showing things: results on stdout, progress on stderr, and neither colour nor animation off a terminal."""

import io
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from ajive_cli.errors import UsageError
from ajive_cli.runtime import progress
from ajive_cli.runtime.patterns import regex

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

    from ajive_cli.storage.marks import Mark

MOST_ROWS = 20
_NOT_CSV = (".tsv", ".xlsx", ".xls", ".gz", ".bz2", ".xz", ".zst", ".json", ".parquet")
_UNBOUNDED = 10_000
_CONTROL = regex(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_display = ExitStack()


def open_streams() -> None:
    """Let any text be printed: a stream that was closed leads nowhere, and one that lacks a letter escapes it."""
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def printable(text: str) -> str:
    """With control characters spelt out, so that a label cannot drive the terminal."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def tell(message: str) -> None:
    """To stderr, above any progress bar. That nobody reads it is no failure."""
    try:
        print(printable(message), file=sys.stderr, flush=True)
    except OSError:
        discard(sys.stderr)


def discard(stream: TextIO) -> None:
    """Lead a stream nowhere, or Python would try to flush it once more on its way out."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def progress_shown(wanted: bool) -> Iterator[None]:
    if not (wanted and sys.stderr.isatty()):
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task("Starting", total=None)

    def show(activity: str, done: int, total: int | None) -> None:
        bar.tasks[0].total = total
        bar.update(task, description=printable(activity), completed=min(done, (total or 1) - 1e-6))

    with _display:
        _display.enter_context(bar)
        _display.enter_context(progress.reported_to(show))
        yield


def console() -> "Console":
    """For results. Users' labels are never taken for markup."""
    from rich.console import Console

    class Results(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError

        def render_str(self, text: str, **options: Any) -> "Text":
            return super().render_str(printable(text), **options)

    _display.close()
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _UNBOUNDED
    return Results(markup=False, emoji=False, highlight=False, width=width)


def show_table(out: "Console", header: Sequence[str], rows: Sequence[Sequence[object]], text_columns: int = 1) -> None:
    from rich.table import Table

    table = Table(box=None, header_style="bold", pad_edge=False)
    for place, title in enumerate(header):
        table.add_column(title, justify="left" if place < text_columns else "right", overflow="fold")
    for row in rows[:MOST_ROWS]:
        table.add_row(*map(str, row))
    out.print(table)
    if len(rows) > MOST_ROWS:
        out.print(f"… and {len(rows) - MOST_ROWS:,} more", style="dim")


def write(chunks: Iterable[bytes]) -> None:
    """To stdout."""
    _display.close()
    if sys.stdout.isatty():
        sys.stdout.writelines(printable(chunk.decode()) for chunk in chunks)
    else:
        sys.stdout.buffer.writelines(chunks)


def write_json(record: object) -> None:
    from ajive_cli.output.folder import json_text

    write([json_text(record)])


@contextmanager
def table_output(
    out: Path | None, force: bool, mark: "Mark", *inputs: Any
) -> Iterator[Callable[[Iterable[bytes]], None]]:
    """A function that writes to stdout, or to a file that appears whole and is none of the `inputs`."""
    from ajive_cli.api.arguments import refuse_inputs
    from ajive_cli.output import csv_text
    from ajive_cli.storage import staging

    if out is None or str(out) == "-":
        yield write
    else:
        if out.suffix.lower() in _NOT_CSV:
            raise UsageError(f"-o {out}: the table is plain CSV. Name it .csv, or leave -o out and pipe it on.")
        refuse_inputs(out, *inputs)
        with staging.whole_file(out, force, mark) as path:
            yield partial(csv_text.write, path)


def say(message: str) -> None:
    """To stderr."""
    _display.close()
    tell(message)
