"""ajive associate"""

from typing import Annotated

import typer

from ajive_cli.cli import terminal
from ajive_cli.cli.declaring import Force, ResultPath, TableOut, command
from ajive_cli.options.groups import ReadOptions


@command(ReadOptions, only=("id_pattern", "encoding"))
def associate(
    result: ResultPath,
    table: Annotated[
        str, typer.Argument(metavar="TABLE", help="A table about the samples, or an AnnData for its obs.")
    ],
    out: TableOut = None,
    force: Force = False,
    **options: str,
) -> None:
    """Test the components against sample annotations."""
    from ajive_cli.api import findings
    from ajive_cli.output.csv_text import table_text

    with terminal.table_output(out, force, result, [table], findings.ASSOCIATIONS_MARK) as (loaded, write):
        write(table_text(findings.association_table(loaded, table, **options)))
