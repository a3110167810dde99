"""ajive report"""

from pathlib import Path
from typing import Annotated, Any

import typer

from ajive_cli.cli import terminal
from ajive_cli.cli.declaring import Annotations, Force, ResultPath, ViewsAgain, command
from ajive_cli.options.groups import AssociationOptions, ReadOptions, Resources


@command(AssociationOptions, ReadOptions, Resources, of_reading=("id_pattern", "encoding"))
def report(
    result: ResultPath,
    views: ViewsAgain = None,
    annotations: Annotations = None,
    gene_sets: Annotated[
        str | None, typer.Option("--gene-sets", metavar="SETS.gmt", help="Show the sets that each component moves.")
    ] = None,
    color_by: Annotated[
        list[str] | None,
        typer.Option("--color-by", metavar="COLUMN", help="Colour the scores by this. Default: the two that fit best."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="FILE", help="Default: RESULT/report.html.")
    ] = None,
    figures: Annotated[
        Path | None, typer.Option("--figures", metavar="DIR", help="Also save each figure as a file.")
    ] = None,
    figure_format: Annotated[str, typer.Option("--figure-format", metavar="svg|pdf", help="Of those files.")] = "svg",
    force: Force = False,
    **options: Any,
) -> None:
    """Write one offline HTML page about a result."""
    from ajive_cli.api import reporting

    shown = {"views": views or None, "gene_sets": gene_sets, "color_by": color_by or (), **options}
    page = reporting.report(
        result, annotations, out=out, figures=figures, figure_format=figure_format, force=force, **shown
    )
    terminal.say(f"Wrote {page}")
