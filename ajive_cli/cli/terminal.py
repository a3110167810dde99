"""Showing things: results on stdout, progress on stderr, and neither colour nor animation off a terminal."""

import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ajive_cli.errors import UsageError
from ajive_cli.runtime import progress

if TYPE_CHECKING:
    from rich.console import Console

    from ajive_cli.model.result import Result

MOST_ROWS = 20
_NOT_CSV = (".tsv", ".xlsx", ".xls", ".gz", ".bz2", ".xz", ".zst", ".json", ".parquet")
_UNBOUNDED = 10_000
_display = ExitStack()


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
        bar.update(task, description=activity, completed=min(done, (total or 1) - 1e-6))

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
    sys.stdout.buffer.writelines(chunks)


def write_json(record: object) -> None:
    from ajive_cli.output.folder import json_text

    write([json_text(record)])


@contextmanager
def table_output(
    out: Path | None, force: bool, result: Path, inputs: Sequence[str]
) -> Iterator[tuple["Result", Callable[[Iterable[bytes]], None]]]:
    """A result to work on, and a function that writes to stdout or to a file that appears whole."""
    from ajive_cli.api.arguments import as_result, refuse_inputs
    from ajive_cli.output import csv_text
    from ajive_cli.storage import staging

    loaded = as_result(result)
    if out is None or str(out) == "-":
        yield loaded, write
    else:
        if out.suffix.lower() in _NOT_CSV:
            raise UsageError(f"-o {out}: the table is plain CSV. Name it .csv, or leave -o out and pipe it on.")
        refuse_inputs(out, loaded, result, *inputs)
        with staging.whole_file(out, force) as path:
            yield loaded, partial(csv_text.write, path)


def say(message: str) -> None:
    """To stderr."""
    _display.close()
    print(message, file=sys.stderr)
