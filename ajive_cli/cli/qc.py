"""ajive qc"""

from ajive_cli.cli import terminal
from ajive_cli.cli.declaring import Force, ResultPath, TableOut, command


@command()
def qc(result: ResultPath, out: TableOut = None, force: Force = False) -> None:
    """Find samples that are noisy, discordant or swapped."""
    from ajive_cli.analysis import columns
    from ajive_cli.api import findings
    from ajive_cli.api.arguments import as_result
    from ajive_cli.output.csv_text import table_mark, table_text

    loaded = as_result(result)
    with terminal.table_output(out, force, table_mark(columns.CHECKS), loaded, result) as write:
        write(table_text(findings.check_table(loaded)))
