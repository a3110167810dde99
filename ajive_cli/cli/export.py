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


@command(ReadOptions, Resources, only=("id_pattern", "encoding", "threads", "memory", "scheduler"))
def export(
    result: ResultPath,
    views: ViewsAgain = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="PATH", help="Default: a name that starts ajive.")
    ] = None,
    format: _Format = None,
    annotations: Annotations = None,
    force: Force = False,
    **options: Any,
) -> None:
    """Write a result for scanpy, muon or MultiQC, or as matrices."""
    from ajive_cli.api import findings

    written = findings.export(
        result, views or None, out=out, format=format, annotations=annotations, force=force, **options
    )
    terminal.say(f"Wrote {written}")
