"""ajive project"""

from typing import Any

from ajive_cli.cli import terminal
from ajive_cli.cli.declaring import Force, ResultPath, TableOut, Views, command
from ajive_cli.options.groups import DesignOptions, ReadOptions, Resources


@command(ReadOptions, DesignOptions, Resources, without=("adjust", "subject"))
def project(result: ResultPath, views: Views, out: TableOut = None, force: Force = False, **options: Any) -> None:
    """Score new samples, from all of the views or only some."""
    from ajive_cli.api import findings
    from ajive_cli.output.csv_text import table_text

    with terminal.table_output(out, force, result, [views, options.get("annotations")], findings.PROJECTION_MARK) as (
        loaded,
        write,
    ):
        write(table_text(findings.projection_table(loaded, views, **options)))
