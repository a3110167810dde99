"""ajive enrich"""

from typing import Annotated, Any

import typer

from ajive_cli.cli import terminal
from ajive_cli.cli.declaring import Force, ResultPath, TableOut, ViewsAgain, command
from ajive_cli.options.groups import ReadOptions, Resources


@command(ReadOptions, Resources, of_reading=("encoding",))
def enrich(
    result: ResultPath,
    sets: Annotated[str, typer.Argument(metavar="SETS.gmt", help="Sets of genes or other features.")],
    views: ViewsAgain = None,
    out: TableOut = None,
    force: Force = False,
    **options: Any,
) -> None:
    """Test gene sets against each view's loadings."""
    from ajive_cli.analysis import columns
    from ajive_cli.api import findings
    from ajive_cli.api.arguments import as_result
    from ajive_cli.output.csv_text import long_text, table_mark

    loaded = as_result(result)
    with terminal.table_output(out, force, table_mark(columns.SETS), loaded, result, sets, views) as write:
        write(long_text(columns.SETS, findings.enrichment_tables(loaded, sets, views or None, options)))
