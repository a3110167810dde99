"""ajive features"""

from itertools import chain
from typing import Any

from ajive_cli.cli import terminal
from ajive_cli.cli.declaring import Force, ResultPath, TableOut, ViewsAgain, command
from ajive_cli.options.groups import Resources


@command(Resources)
def features(
    result: ResultPath, views: ViewsAgain = None, out: TableOut = None, force: Force = False, **options: Any
) -> None:
    """List which features carry each component, with p and q values."""
    from ajive_cli.api import findings
    from ajive_cli.output.csv_text import header, table_rows

    with terminal.table_output(out, force, result, views or [], findings.FEATURES_MARK) as (loaded, write):
        tables = findings.feature_tables(loaded, views or None, **options)
        write(chain([header(findings.FEATURE_COLUMNS)], chain.from_iterable(map(table_rows, tables))))
