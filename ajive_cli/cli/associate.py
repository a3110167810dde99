"""ajive associate"""

from pathlib import Path
from typing import Annotated, Any

import typer

from ajive_cli.cli import terminal
from ajive_cli.cli.declaring import Force, TableOut, command
from ajive_cli.options.groups import AssociationOptions, ReadOptions


@command(AssociationOptions, ReadOptions, of_reading=("id_pattern", "encoding"))
def associate(
    result: Annotated[
        Path, typer.Argument(metavar="RESULT", help="A result folder, or the scores that project wrote.")
    ],
    table: Annotated[
        str, typer.Argument(metavar="TABLE", help="A table about the samples, or an AnnData for its obs.")
    ],
    out: TableOut = None,
    force: Force = False,
    **options: Any,
) -> None:
    """Test the components against sample annotations and survival."""
    from ajive_cli.analysis import columns
    from ajive_cli.api import findings
    from ajive_cli.output.csv_text import table_mark, table_text

    scored = findings.as_scored(result)
    with terminal.table_output(out, force, table_mark(columns.ASSOCIATIONS), scored, result, table) as write:
        write(table_text(findings.association_table(scored, table, options)))
