"""ajive report"""

from pathlib import Path
from typing import Annotated, Any

import typer

from ajive_cli.cli import terminal
from ajive_cli.cli.declaring import Annotations, Force, ResultPath, command
from ajive_cli.options.groups import ReadOptions


@command(ReadOptions, only=("id_pattern", "encoding"))
def report(
    result: ResultPath,
    annotations: Annotations = None,
    color_by: Annotated[
        list[str] | None,
        typer.Option("--color-by", metavar="COLUMN", help="Colour the scores by this. Default: the two that fit best."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="FILE", help="Default: RESULT/report.html.")
    ] = None,
    figures: Annotated[
        Path | None, typer.Option("--figures", metavar="DIR", help="Also save each figure as SVG.")
    ] = None,
    force: Force = False,
    **options: Any,
) -> None:
    """Write one offline HTML page about a result."""
    from ajive_cli.api import findings

    page = findings.report(
        result, annotations, out=out, color_by=color_by or (), figures=figures, force=force, **options
    )
    terminal.say(f"Wrote {page}")
