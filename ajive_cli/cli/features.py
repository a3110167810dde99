"""ajive features"""

from typing import Any

from ajive_cli.cli import terminal
from ajive_cli.cli.declaring import Force, ResultPath, TableOut, ViewsAgain, command
from ajive_cli.options.groups import Resources


@command(Resources)
def features(
    result: ResultPath, views: ViewsAgain = None, out: TableOut = None, force: Force = False, **options: Any
) -> None:
    """List which features carry each component, with p and q values."""
    from ajive_cli.analysis import columns
    from ajive_cli.api import findings
    from ajive_cli.api.arguments import as_result
    from ajive_cli.output.csv_text import long_text, table_mark

    loaded = as_result(result)
    with terminal.table_output(out, force, table_mark(columns.FEATURES), loaded, result, views) as write:
        write(long_text(columns.FEATURES, findings.feature_tables(loaded, views or None, options)))
