"""ajive project"""

from typing import Annotated, Any

import typer

from ajive_cli.cli import terminal
from ajive_cli.cli.declaring import Force, ResultPath, TableOut, Views, command
from ajive_cli.options.groups import DesignOptions, ReadOptions, Resources


@command(ReadOptions, DesignOptions, Resources, without=("adjust", "subject"))
def project(
    result: ResultPath,
    views: Views,
    individual: Annotated[bool, typer.Option("--individual", help="Also give the views' individual scores.")] = False,
    embedding: Annotated[
        bool, typer.Option("--embedding", help="Give the samples' places in X_ajive_all instead.")
    ] = False,
    out: TableOut = None,
    force: Force = False,
    **options: Any,
) -> None:
    """Score new samples, from all of the views or only some."""
    from ajive_cli.api import predicting
    from ajive_cli.api.arguments import as_result
    from ajive_cli.output.csv_text import table_mark, table_text

    loaded, mark = as_result(result), table_mark(("sample",), then_scores=True)
    with terminal.table_output(out, force, mark, loaded, result, views, options.get("annotations")) as write:
        write(table_text(predicting.projection_table(loaded, views, individual, embedding, options)))
