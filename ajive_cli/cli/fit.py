"""ajive fit"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ajive_cli.cli import terminal
from ajive_cli.cli.declaring import Quiet, Views, command
from ajive_cli.options.groups import (
    DesignOptions,
    MethodOptions,
    RankOptions,
    ReadOptions,
    Resources,
    SampleOptions,
    Seed,
    ValueOptions,
)

if TYPE_CHECKING:
    from ajive_cli.model.record import Record


@command(RankOptions, MethodOptions, Seed, ReadOptions, SampleOptions, ValueOptions, DesignOptions, Resources)
def fit(
    views: Views,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="The result folder.")] = Path("ajive_out"),
    force: Annotated[
        bool, typer.Option("--force", help="Replace ajive's own files in a folder that is not empty.")
    ] = False,
    no_tables: Annotated[bool, typer.Option("--no-tables", help="Write only result.h5 and diagnostics.json.")] = False,
    report: Annotated[bool, typer.Option("--report", help="Write report.html too.")] = False,
    json: Annotated[bool, typer.Option("--json", help="Print the diagnostics in place of the summary.")] = False,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Choose ranks, run AJIVE, and write the result folder."""
    from ajive_cli.api import fitting

    result = fitting.fit_quietly(views, out, force, not no_tables, report, options)
    if json:
        terminal.write_json(result.diagnostics)
    elif not quiet:
        _show_summary(result.record, out)


def _show_summary(record: "Record", out: Path) -> None:
    from ajive_cli.output import narrative
    from ajive_cli.output.notes import notes

    console = terminal.console()
    console.print(narrative.headline(record), style="bold")
    header, rows = narrative.evidence_table(record)
    if rows:
        console.print()
        terminal.show_table(console, [title.replace(" ", "\n") for title in header], rows)
        console.print()
    for sentence in [*narrative.reading_the_evidence(record), *narrative.partly_shared(record)]:
        console.print(sentence)
    console.print()
    header, rows = narrative.views_table(record)
    terminal.show_table(console, [title.replace(" ", "\n") for title in header], rows)
    console.print()
    for sentence in narrative.trust(record):
        console.print(sentence)
    for sentence in notes(record):
        console.print(f"Note: {sentence}", style="yellow")
    for sentence in narrative.orientations(record)[: terminal.MOST_ROWS]:
        console.print(sentence, style="dim")
    console.print(f"Wrote {out}", style="dim")
