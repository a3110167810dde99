"""ajive export"""

from pathlib import Path
from typing import Annotated, Any

import typer

from ajive_cli.cli import terminal
from ajive_cli.cli.declaring import Annotations, Force, ResultPath, ViewsAgain, command
from ajive_cli.options.groups import ReadOptions, Resources

_Format = Annotated[
    str | None,
    typer.Option(
        "--format",
        metavar="h5mu|h5ad|scores|multiqc|matrices",
        help="MuData; AnnData; each view's own joint scores as CSV; MultiQC custom content; or a folder of "
        "joint, individual and residual matrices. Default: by the extension of -o, or h5mu.",
    ),
]


@command(ReadOptions, Resources, of_reading=("id_pattern", "encoding"))
def export(
    result: ResultPath,
    views: ViewsAgain = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="PATH", help="Default: a name that starts ajive.")
    ] = None,
    format: _Format = None,
    into: Annotated[
        Path | None,
        typer.Option("--into", metavar="FILE", help="Write a copy of your .h5ad or .h5mu, with the result added."),
    ] = None,
    annotations: Annotations = None,
    force: Force = False,
    **options: Any,
) -> None:
    """Write a result for scanpy, muon, R or MultiQC, or into your own file."""
    from ajive_cli.api import exporting

    written = exporting.export(
        result, views or None, out=out, format=format, into=into, annotations=annotations, force=force, **options
    )
    terminal.say(f"Wrote {written}")
